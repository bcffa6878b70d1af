include(${PROJECT_SOURCE_DIR}/cmake/Antlr.cmake)

sj_grammar_library(sjGrammar HostSyntax PathSyntax SbplProfile SbplRegex
  TextualIr)
