#include "runtime/support/Failure.h"

#include <cstring>

namespace sj::rt {

void failWithErrno(std::string_view action, std::string_view subject,
                   std::string_view cure) {
  const char *error = std::strerror(errno);
  std::string cause = "cannot " + std::string(action);
  if (!subject.empty())
    cause += " '" + std::string(subject) + "'";
  throw Failure{cause + ": " + error, std::string(cure)};
}

} // namespace sj::rt
