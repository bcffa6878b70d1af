sj_library(sjPasses
  SOURCES
    RealPath.cpp
  PUBLIC sjIR sj::llvm
  PRIVATE sjSupport)
