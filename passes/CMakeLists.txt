sj_library(sjPasses
  SOURCES
    CanonicalizePaths.cpp
    CarveClasses.cpp
    ClassPlaces.cpp
    ClassRequests.cpp
    ClassTable.cpp
    ExpandVariables.cpp
    GitClass.cpp
    HashLock.cpp
    Lowering.cpp
    OwnFiles.cpp
    PatternIndex.cpp
    Pipeline.cpp
    AddBaseline.cpp
    BaselineSettings.cpp
    GitConfig.cpp
    HostFiles.cpp
    HostLayout.cpp
    ProgramClosure.cpp
    ProgramFile.cpp
    RealPath.cpp
    Registries.cpp
    ResolvePrograms.cpp
    SearchPath.cpp
    Simplify.cpp
  PUBLIC sjIR sj::llvm
  PRIVATE sjSupport)
