sj_unit_test(sjPassesTest
  SOURCES ClassesTest.cpp Host.cpp HostFactsTest.cpp SimplifyTest.cpp
  LINK sjPasses sjTestGenerators)
