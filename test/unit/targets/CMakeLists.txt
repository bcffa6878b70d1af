sj_unit_test(TargetsTest
  SOURCES AutomatonTest.cpp PlansTest.cpp PolicyFolderTest.cpp SeccompTest.cpp
  LINK sjTargets sjTestGenerators)

# The kernel's own lists of system calls. A test skips if its list is missing.
find_file(SJ_UNISTD_X86_64 asm/unistd_64.h PATHS /usr/include/x86_64-linux-gnu
  NO_DEFAULT_PATH)
find_file(SJ_UNISTD_GENERIC asm-generic/unistd.h)
target_compile_definitions(TargetsTest PRIVATE
  SJ_UNISTD_X86_64="${SJ_UNISTD_X86_64}" SJ_UNISTD_GENERIC="${SJ_UNISTD_GENERIC}")

# A model of Seatbelt, in which the macOS profiles are tried.
sj_library(sjSbplModel SOURCES sbpl/Profile.cpp sbpl/Regex.cpp
  PRIVATE sjGrammar sjSupport)
target_compile_options(sjSbplModel PRIVATE -O1)
sj_unit_test(SbplTest SOURCES SbplTest.cpp
  LINK sjSbplModel sjTargets sjTestGenerators)
sj_program(sbpl-eval SOURCES sbpl/Main.cpp LINK sjSbplModel)
set_target_properties(sbpl-eval PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test/bin/darwin)
