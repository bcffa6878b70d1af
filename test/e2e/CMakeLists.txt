sj_program(sj-probe
  SOURCES probe/Call.cpp probe/Main.cpp probe/Race.cpp probe/Without.cpp
  LINK Threads::Threads)
set_target_properties(sj-probe PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test/bin)
add_subdirectory(darwin)

add_test(NAME e2e COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run)
add_test(NAME e2e-ordinary-user COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run --ordinary-user)
set_tests_properties(e2e e2e-ordinary-user PROPERTIES
  ENVIRONMENT "SJ_BIN=${CMAKE_RUNTIME_OUTPUT_DIRECTORY}"
  RUN_SERIAL ON
  SKIP_RETURN_CODE 77
  TIMEOUT 900)
