sj_library(sjLandlock SOURCES Landlock.cpp PUBLIC sjSupport)
