sj_library(sjFrontend
  SOURCES
    Acts.cpp Frontend.cpp Frontmatter.cpp LockFile.cpp Manifest.cpp Schema.cpp
    Source.cpp Yaml.cpp
  PUBLIC sjIR sj::llvm
  PRIVATE sjSupport sj::yaml)
