// The one way in which setting up a jail goes wrong: with a cause and a cure.

#ifndef SJ_RUNTIME_SUPPORT_FAILURE_H
#define SJ_RUNTIME_SUPPORT_FAILURE_H

#include <cerrno>
#include <string>
#include <string_view>

namespace sj::rt {

struct Failure {
  std::string cause;
  std::string cure;
};

/// On stderr, in the name of sj-exec, and safe for a terminal.
void printFailure(const Failure &failure);

/// Throws "cannot ACTION SUBJECT: <errno's text>".
[[noreturn]] void failWithErrno(std::string_view action,
                                std::string_view subject = {},
                                std::string_view cure = {});

/// Passes a system call's result through, unless it is negative.
template <typename Result>
Result check(Result result, std::string_view action,
             std::string_view subject = {}, std::string_view cure = {}) {
  if (result < 0)
    failWithErrno(action, subject, cure);
  return result;
}

} // namespace sj::rt

#endif
