// Descriptors and child processes, in plain POSIX.

#ifndef SJ_RUNTIME_DARWIN_PROCESS_H
#define SJ_RUNTIME_DARWIN_PROCESS_H

#include "runtime/support/Fd.h"

#include <sys/types.h>
#include <vector>

namespace sj::rt::darwin {

/// The real path of `name` beside this program, or of `name` if it is absolute.
std::string programPath(const char *name);

/// Closes every descriptor but the standard three. Throws a Failure.
void closeStrayDescriptors();

/// Owns the result of a call that made a descriptor, which no child inherits.
/// Throws a Failure.
Fd adopt(int result, std::string_view action);

struct Pipe {
  /// Neither end ever blocks. Throws a Failure.
  Pipe();
  Fd reading, writing;
};

/// Starts `words[0]` with `fds` as its descriptors from 3 on. `prepare` runs in
/// the child. Throws a Failure if the program cannot be run.
pid_t spawn(std::vector<std::string> words,
            std::vector<std::string> environment, const std::vector<int> &fds,
            void (*prepare)(), std::string_view cure);

} // namespace sj::rt::darwin

#endif
