// Makes sj-exec stand in for its command: signals, stops and the exit status
// pass through.

#ifndef SJ_RUNTIME_LINUX_JOBCONTROL_H
#define SJ_RUNTIME_LINUX_JOBCONTROL_H

#include "runtime/support/Fd.h"

#include <csignal>

namespace sj::rt {

/// The path of the terminal on a standard stream, or nothing.
std::string terminalName();

class JobControl {
public:
  /// Outside the jail.
  JobControl();
  /// The controlling terminal, if there is one.
  const Fd &terminal() const { return tty; }
  /// Whether a standard stream is a terminal.
  bool usesTerminal() const;
  /// In the child. A command that was given no terminal must not find the
  /// keyboard through /dev/tty. Throws a Failure.
  void leaveUnusedTerminal() const;

  /// Before the fork. Throws a Failure.
  void holdSignals();
  /// In the child: back to what sj-exec was started with.
  void restoreSignals() const;
  /// Gives the child's wait status.
  int await(pid_t child) const;

private:
  Fd tty;
  sigset_t mask;
  struct sigaction onChild;
};

} // namespace sj::rt

#endif
