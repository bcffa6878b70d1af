# sjHost is all that the IR takes from the runtime: one normaliser for both.
sj_library(sjHost SOURCES Host.cpp)
