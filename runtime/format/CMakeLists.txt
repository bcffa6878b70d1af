# sjHost is all that the IR takes from the runtime: one normaliser for both.
sj_library(sjHost SOURCES Host.cpp)

sj_library(sjFormat
  SOURCES Allowlist.cpp Automaton.cpp CompiledPolicy.cpp CompiledPolicyWriter.cpp
  PUBLIC sjHost sjSupport
  PRIVATE nlohmann_json::nlohmann_json sj::sodium)
