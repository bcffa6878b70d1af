// The audit log: one JSON object a line, for every refusal and connection.

#ifndef SJ_RUNTIME_REPORT_AUDITLOG_H
#define SJ_RUNTIME_REPORT_AUDITLOG_H

#include "runtime/support/Event.h"

namespace sj::rt {

inline constexpr unsigned auditFormatVersion = 1;

/// Whether the path stands for one of this process's own streams.
bool namesStream(const std::string &path);

/// Opens the log for appending. Throws a Failure.
Fd openAuditLog(const std::string &path);

/// The line is ASCII, and ends in a line break.
std::string auditLine(const std::string &skill, const Event &event);

} // namespace sj::rt

#endif
