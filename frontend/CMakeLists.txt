sj_library(sjFrontend
  SOURCES Frontend.cpp Frontmatter.cpp Manifest.cpp Schema.cpp Source.cpp Yaml.cpp
  PUBLIC sjIR sj::llvm
  PRIVATE sjSupport sj::yaml)
