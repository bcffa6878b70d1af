sj_library(sjTargets
  SOURCES
    Automaton.cpp
    AutomatonPrinter.cpp
    Bpf.cpp
    Landlock.cpp
    Lock.cpp
    Mounts.cpp
    Proxy.cpp
    Sbpl.cpp
    SbplFiles.cpp
    SbplFilter.cpp
    SbplPaths.cpp
    Seccomp.cpp
    Syscalls.cpp
    Targets.cpp
  PUBLIC sjIR sjFormat)
