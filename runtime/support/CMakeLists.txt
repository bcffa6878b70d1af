sj_library(sjSupport SOURCES Channel.cpp Event.cpp Failure.cpp Fd.cpp Text.cpp)
