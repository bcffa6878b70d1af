// What a command inherits from its caller: streams, variables and a PATH. Every
// launcher treats them alike.

#ifndef SJ_RUNTIME_LAUNCH_INHERITANCE_H
#define SJ_RUNTIME_LAUNCH_INHERITANCE_H

#include "runtime/format/CompiledPolicy.h"

namespace sj::rt {

/// Throws a Failure if a standard stream would be a way out of the jail.
void checkStreams();

/// Throws a Failure if this program has more rights than its caller, as it
/// would hand them on.
void checkUnprivileged();

/// Throws a Failure.
std::string currentFolder();

/// The NAME=VALUE entries of a command that starts in `folder`.
std::vector<std::string> environmentFor(const PolicyHeader &header,
                                        const std::string &folder);

/// Whether the caller could have run `program`.
bool hostCanRun(const std::string &program);

/// Says why `program` did not start, and gives the exit status for that.
int reportNotRun(const char *program, int error, bool existsOnHost);

/// Each link on the way along `path`, and last what it leads to. To replace one
/// of those would do as well as to replace the thing itself.
std::vector<std::string> linksAndTarget(const std::string &path);

} // namespace sj::rt

#endif
