sj_unit_test(sjPassesTest
  SOURCES ClassesTest.cpp Host.cpp HostFactsTest.cpp SimplifyTest.cpp
  LINK sjPasses sjTestGenerators)

sj_unit_test(sjPassLawsTest
  SOURCES Host.cpp LoweredContainmentTest.cpp PassLawsTest.cpp PathLawsTest.cpp
  LINK sjPasses sjTestGenerators)
