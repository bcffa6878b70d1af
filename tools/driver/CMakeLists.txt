sj_library(sjDriver
  SOURCES Assess.cpp Compile.cpp Findings.cpp Output.cpp Sarif.cpp
  PUBLIC sjIR sj::llvm
  PRIVATE sjFrontend sjPasses sjTargets sjSupport)
