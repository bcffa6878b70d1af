// What sj-exec asks of the launcher of a platform: linux/ or darwin/.

#ifndef SJ_RUNTIME_LAUNCH_LAUNCH_H
#define SJ_RUNTIME_LAUNCH_LAUNCH_H

#include <string>

namespace sj::rt {

inline constexpr int exitNoJail = 125;
inline constexpr int exitNotAllowed = 126;
inline constexpr int exitNotFound = 127;

struct LaunchOptions {
  std::string policy;
  std::string keep;
  std::string audit;
  /// Empty unless one was asked for.
  std::string tier;
  bool quiet = false;
  /// Ends with a null pointer.
  char **command = nullptr;
};

/// Ends this process as the command ended. Throws a Failure if nothing ran.
[[noreturn]] void launch(const LaunchOptions &options);

/// Ends the jail of `options.keep`, if there is one. Throws a Failure.
void endKeptJail(const LaunchOptions &options);

} // namespace sj::rt

#endif
