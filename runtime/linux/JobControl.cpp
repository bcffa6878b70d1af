#include "runtime/linux/JobControl.h"
#include "runtime/launch/Handover.h"
#include "runtime/linux/Paths.h"
#include "runtime/support/Failure.h"

#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

namespace sj::rt {

std::string terminalName() {
  for (int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO})
    if (const char *name = ttyname(stream))
      return name;
  return {};
}

JobControl::JobControl()
    : tty(open("/dev/tty", O_RDWR | O_NOCTTY | O_CLOEXEC)) {}

bool JobControl::usesTerminal() const {
  return isatty(STDIN_FILENO) || isatty(STDOUT_FILENO) || isatty(STDERR_FILENO);
}

void JobControl::leaveUnusedTerminal() const {
  if (tty && !usesTerminal())
    check(ioctl(tty.get(), TIOCNOTTY), "leave the terminal");
}

void JobControl::holdSignals() {
  sigset_t all;
  sigfillset(&all);
  check(sigprocmask(SIG_SETMASK, &all, &mask), "block signals");
  // Were SIGCHLD ignored, the command's status would be thrown away.
  struct sigaction byDefault = {};
  check(sigaction(SIGCHLD, &byDefault, &onChild), "handle a signal");
}

void JobControl::restoreSignals() const {
  sigaction(SIGCHLD, &onChild, nullptr);
  sigprocmask(SIG_SETMASK, &mask, nullptr);
}

int JobControl::await(pid_t child) const {
  sigset_t all;
  sigfillset(&all);
  int status = 0;
  for (;;) {
    siginfo_t info;
    int number = sigwaitinfo(&all, &info);
    // What the terminal sends goes to the whole process group, and the command
    // has it already. Only a hang-up goes to the session's leader alone.
    if (number > 0 && number != SIGCHLD &&
        (info.si_code != SI_KERNEL || number == SIGALRM ||
         (number == SIGHUP && getsid(0) == getpid())))
      kill(child, number);
    if (number != SIGCHLD ||
        waitpid(child, &status, WNOHANG | WUNTRACED) != child)
      continue;
    if (!WIFSTOPPED(status))
      break;
    // The shell learns of a stop from its own child. With no terminal, what
    // continues the command may be in the jail, and could not continue us.
    if (tty || WSTOPSIG(status) != SIGSTOP) {
      suffer(WSTOPSIG(status));
      kill(child, SIGCONT);
    }
  }
  // A shell in the jail takes the terminal, and cannot name our process group
  // to give it back.
  if (pid_t front = tty ? tcgetpgrp(tty.get()) : 0;
      front > 0 && front != getpgrp() &&
      (front == child || (kill(-front, 0) < 0 && errno == ESRCH)))
    tcsetpgrp(tty.get(), getpgrp());
  return status;
}

} // namespace sj::rt
