#include "runtime/support/Failure.h"

#include "runtime/support/Fd.h"
#include "runtime/support/Text.h"

#include <cstring>
#include <unistd.h>

namespace sj::rt {

void printFailure(const Failure &failure) {
  std::string text = "sj-exec: error: " + harmless(failure.cause) + "\n";
  if (!failure.cure.empty())
    text += "note: " + harmless(failure.cure) + "\n";
  writeAll(STDERR_FILENO, text);
}

void failWithErrno(std::string_view action, std::string_view subject,
                   std::string_view cure) {
  const char *error = std::strerror(errno);
  std::string cause = "cannot " + std::string(action);
  if (!subject.empty())
    cause += " '" + std::string(subject) + "'";
  throw Failure{cause + ": " + error, std::string(cure)};
}

} // namespace sj::rt
