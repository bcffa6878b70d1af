sj_library(sjDriver
  SOURCES Compile.cpp Findings.cpp Output.cpp
  PUBLIC sjIR sj::llvm
  PRIVATE sjFrontend sjPasses sjTargets sjSupport)
