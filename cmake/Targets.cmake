# How SkillJail's libraries, programs and unit tests are declared.

function(sj_configure name)
  target_include_directories(${name} PUBLIC ${PROJECT_SOURCE_DIR})
  target_compile_definitions(${name} PRIVATE
    SJ_VERSION="${PROJECT_VERSION}" _GLIBCXX_ASSERTIONS
    $<$<NOT:$<CONFIG:Debug>>:_FORTIFY_SOURCE=2>)
  target_compile_options(${name} PRIVATE
    -Wall -Wextra -Wno-missing-field-initializers
    -fstack-protector-strong -ffunction-sections -fdata-sections)
endfunction()

function(sj_configure_source name)
  sj_configure(${name})
  if(SJ_WERROR)
    target_compile_options(${name} PRIVATE -Werror)
  endif()
endfunction()

# sj_library(NAME SOURCES file... [PUBLIC lib...] [PRIVATE lib...])
function(sj_library name)
  cmake_parse_arguments(ARG "" "" "SOURCES;PUBLIC;PRIVATE" ${ARGN})
  add_library(${name} STATIC ${ARG_SOURCES})
  sj_configure_source(${name})
  target_link_libraries(${name} PUBLIC ${ARG_PUBLIC} PRIVATE ${ARG_PRIVATE})
endfunction()

# sj_program(NAME [STATIC] SOURCES file... LINK lib...). Without STATIC, only
# the C library is shared.
function(sj_program name)
  cmake_parse_arguments(ARG "STATIC" "" "SOURCES;LINK" ${ARGN})
  add_executable(${name} ${ARG_SOURCES})
  sj_configure_source(${name})
  target_link_libraries(${name} PRIVATE ${ARG_LINK})
  if(APPLE) # It has no static C or C++ library.
    target_link_options(${name} PRIVATE LINKER:-dead_strip,-dead_strip_dylibs)
  else()
    target_link_options(${name} PRIVATE
      "$<IF:$<BOOL:${ARG_STATIC}>,-static-pie,-static-libstdc++;-static-libgcc>"
      LINKER:--as-needed,--gc-sections,-z,relro,-z,now)
  endif()
endfunction()

# sj_unit_test(NAME SOURCES file... LINK lib...): GoogleTest and RapidCheck.
function(sj_unit_test name)
  cmake_parse_arguments(ARG "" "" "SOURCES;LINK" ${ARGN})
  add_executable(${name} ${ARG_SOURCES})
  sj_configure(${name})
  # Tests take far longer to optimise than to run.
  target_compile_options(${name} PRIVATE -O0 -U_FORTIFY_SOURCE)
  target_link_libraries(${name} PRIVATE ${ARG_LINK} GTest::gtest_main rapidcheck)
  set_target_properties(${name} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test/bin)
  add_test(NAME ${name} COMMAND ${name})
endfunction()
