sj_library(sjLaunch SOURCES Inheritance.cpp PUBLIC sjFormat sjSupport)
