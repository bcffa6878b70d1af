sj_library(sjLaunch SOURCES Handover.cpp Inheritance.cpp PUBLIC sjFormat sjSupport)
