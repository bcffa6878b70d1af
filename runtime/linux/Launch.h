// Runs one command in a jail.
//
//   sj-exec ── command            in the jail, and confined
//      └── keeper ── sj-proxy     outside
//             └── init            in the jail: the broker
//
// The command is a true child of sj-exec, in a kept jail too. So it inherits
// the caller's terminal, process group, limits and signal mask, as it would
// without a jail.

#ifndef SJ_RUNTIME_LINUX_LAUNCH_H
#define SJ_RUNTIME_LINUX_LAUNCH_H

#include <string>

namespace sj::rt {

inline constexpr int exitNoJail = 125;
inline constexpr int exitNotAllowed = 126;
inline constexpr int exitNotFound = 127;

struct LaunchOptions {
  std::string policy;
  std::string keep;
  std::string audit;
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
