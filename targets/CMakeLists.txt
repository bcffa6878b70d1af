sj_library(sjTargets
  SOURCES
    Automaton.cpp
    AutomatonPrinter.cpp
    Bpf.cpp
    Landlock.cpp
    Lock.cpp
    Mounts.cpp
    Proxy.cpp
    Seccomp.cpp
    Syscalls.cpp
    Targets.cpp
  PUBLIC sjIR sjFormat)
