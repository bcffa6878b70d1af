// Makes sj-exec stand in for its command: signals and the exit status pass
// through. A stop from the terminal reaches both, as they share a process
// group.

#ifndef SJ_RUNTIME_DARWIN_SIGNALS_H
#define SJ_RUNTIME_DARWIN_SIGNALS_H

#include <sys/types.h>

namespace sj::rt::darwin {

/// Before the fork. Throws a Failure.
void holdSignals();
/// In the child: back to what sj-exec was started with.
void restoreSignals();
/// In the parent. Writes a byte to `wake` whenever some child has ended.
void forwardSignals(pid_t command, int wake);
/// Whether the command has ended. It is then reaped, and gets no more signals.
bool reapCommand(int &status);
/// Whether sj-exec has been sent this signal.
bool wasReceived(int number);

} // namespace sj::rt::darwin

#endif
