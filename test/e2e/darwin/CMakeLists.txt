# The programs as macOS gets them, for the tests alone. Each names the POSIX
# files itself, so the linker takes nothing from their Linux counterparts.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test/bin/darwin)
set(runtime ${PROJECT_SOURCE_DIR}/runtime)

function(sj_darwin_program name)
  sj_program(darwin-${name} ${ARGN})
  set_target_properties(darwin-${name} PROPERTIES OUTPUT_NAME ${name})
endfunction()

sj_darwin_program(sj-exec
  SOURCES ${PROJECT_SOURCE_DIR}/tools/sj-exec/Main.cpp
    ${runtime}/support/ChannelPosix.cpp
  LINK sjDarwinJail)
sj_darwin_program(sj-proxy
  SOURCES ${PROJECT_SOURCE_DIR}/tools/sj-proxy/Main.cpp
    ${runtime}/proxy/PlatformPosix.cpp ${runtime}/support/ChannelPosix.cpp
  LINK sjProxy sjSupport)
sj_darwin_program(sj-enter SOURCES ${runtime}/darwin/Enter.cpp)
