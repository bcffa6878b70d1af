#include "runtime/report/AuditLog.h"
#include "runtime/support/Failure.h"

#include <nlohmann/json.hpp>

#include <ctime>
#include <fcntl.h>
#include <sys/stat.h>

namespace sj::rt {

bool namesStream(const std::string &path) {
  return path == "/dev/null" || path == "/dev/stdout" || path == "/dev/stderr";
}

Fd openAuditLog(const std::string &path) {
  constexpr std::string_view cure =
      "give --audit a plain file, in a folder that you can write";
  // An earlier command could have left a link or a FIFO in its place.
  int wary = namesStream(path) ? 0 : O_NOFOLLOW | O_NONBLOCK;
  Fd log(check(open(path.c_str(),
                    O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NOCTTY | wary,
                    0600),
               "open the audit log", path, cure));
  struct stat status;
  check(fstat(log.get(), &status), "examine the audit log", path);
  if (wary && !S_ISREG(status.st_mode))
    throw Failure{"the audit log '" + path + "' is not a plain file",
                  std::string(cure)};
  return log;
}

static std::string timeNow() {
  timespec now;
  clock_gettime(CLOCK_REALTIME, &now);
  tm parts;
  char text[32];
  std::strftime(text, sizeof text, "%FT%T.", gmtime_r(&now.tv_sec, &parts));
  return text + std::to_string(1000 + now.tv_nsec / 1000000).substr(1) + "Z";
}

std::string auditLine(const std::string &skill, const Event &event) {
  using Outcome = Event::Outcome;
  bool allowed =
      event.outcome == Outcome::Allowed || event.outcome == Outcome::Failed;
  nlohmann::ordered_json line{{"version", auditFormatVersion},
                              {"time", timeNow()},
                              {"skill", skill},
                              {"decision", allowed ? "allow" : "deny"},
                              {"operation", event.operation},
                              {"target", event.target},
                              {"reason", event.reason}};
  if (!event.address.empty())
    line["address"] = event.address;
  if (!event.program.empty())
    line["program"] = event.program;
  if (event.outcome == Outcome::Failed)
    line["failed"] = true;
  if (event.outcome == Outcome::Quiet || event.outcome == Outcome::Hint)
    line["quiet"] = true;
  return line.dump(-1, ' ', /*ensure_ascii=*/true,
                   nlohmann::json::error_handler_t::replace) +
         "\n";
}

} // namespace sj::rt
