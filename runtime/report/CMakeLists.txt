sj_library(sjReport SOURCES AuditLog.cpp Report.cpp
  PUBLIC sjFormat sjSupport PRIVATE nlohmann_json::nlohmann_json)
