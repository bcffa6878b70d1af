sj_program(sj-opt
  SOURCES Main.cpp Query.cpp
  LINK sjPasses sjTargets sjIR sjSupport)
