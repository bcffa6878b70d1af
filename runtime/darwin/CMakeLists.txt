# The macOS launcher. It is plain POSIX, so the tests build it everywhere.
sj_library(sjDarwinJail
  SOURCES Launch.cpp OwnFolders.cpp Process.cpp Proxy.cpp Signals.cpp
  PUBLIC sjFormat sjLaunch sjReport sjSupport)

# Elsewhere it runs a stand-in, which a test puts beside it.
target_compile_definitions(sjDarwinJail PRIVATE
  SJ_SANDBOX_EXEC="$<$<PLATFORM_ID:Darwin>:/usr/bin/>sandbox-exec")

if(APPLE)
  add_library(sjJail ALIAS sjDarwinJail)
  sj_program(sj-enter SOURCES Enter.cpp)
endif()
