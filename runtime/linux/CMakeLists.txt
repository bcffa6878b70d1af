sj_library(sjLandlock SOURCES Landlock.cpp PUBLIC sjSupport)

sj_library(sjJail
  SOURCES
    Confinement.cpp
    Init.cpp
    JobControl.cpp
    KeepFolder.cpp
    Keeper.cpp
    Launch.cpp
    Mounts.cpp
    Paths.cpp
    Process.cpp
    ProxyStarter.cpp
    Scratch.cpp
    View.cpp
    broker/Broker.cpp
    broker/Caller.cpp
    broker/EntryCalls.cpp
    broker/Judge.cpp
    broker/MetadataCalls.cpp
    broker/OpenCalls.cpp
    broker/ProcessCalls.cpp
    broker/Resolver.cpp
    broker/SocketCalls.cpp
    broker/StandInLocks.cpp
    broker/Waiters.cpp
  PUBLIC sjFormat sjLandlock sjLaunch sjReport sjSupport Threads::Threads)
