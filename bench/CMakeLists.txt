sj_program(sj-bench-compare SOURCES Compare.cpp LINK sjPasses)
set_target_properties(sj-bench-compare PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench)
