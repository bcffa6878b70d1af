cmake_minimum_required(VERSION 3.21)
project(SkillJail VERSION 0.1.0 LANGUAGES C CXX)

option(SJ_BUILD_TESTS "Build the tests" ON)
option(SJ_WERROR "Make warnings in SkillJail's own source errors" ON)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

include(cmake/Dependencies.cmake)
include(cmake/Targets.cmake)

add_subdirectory(runtime)
add_subdirectory(grammar)
add_subdirectory(ir)
add_subdirectory(frontend)
add_subdirectory(passes)
add_subdirectory(targets)
add_subdirectory(tools)
add_subdirectory(bench EXCLUDE_FROM_ALL)

if(SJ_BUILD_TESTS)
  enable_testing()
  add_subdirectory(test)
endif()
