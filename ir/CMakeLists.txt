sj_library(sjIR
  SOURCES
    Diagnostic.cpp
    Evaluator.cpp
    HostPattern.cpp
    NameMatch.cpp
    Parser.cpp
    Pattern.cpp
    PatternParser.cpp
    PatternRelations.cpp
    Printer.cpp
    Verifier.cpp
  PUBLIC sj::llvm
  PRIVATE sjGrammar sjHost sjSupport)
