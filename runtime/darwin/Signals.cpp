#include "runtime/darwin/Signals.h"
#include "runtime/support/Failure.h"

#include <csignal>
#include <sys/wait.h>
#include <tuple>
#include <unistd.h>

namespace sj::rt::darwin {

constexpr int handled[] = {SIGCHLD, SIGHUP,  SIGINT,  SIGQUIT,
                           SIGTERM, SIGUSR1, SIGUSR2, SIGALRM};

// Handlers see these only while they do not change.
static pid_t commandId;
static int wakeFd = -1;
static volatile sig_atomic_t received[NSIG];

static sigset_t startingMask;
static struct sigaction startingOnChild;

static sigset_t handledSet() {
  sigset_t set;
  sigemptyset(&set);
  for (int number : handled)
    sigaddset(&set, number);
  return set;
}

static void setHandled(int how, sigset_t *before = nullptr) {
  sigset_t set = handledSet();
  check(sigprocmask(how, &set, before), "block signals");
}

static void handle(int number, siginfo_t *info, void * /*context*/) {
  int saved = errno;
  received[number] = 1;
  // What the terminal sends has no sender, and goes to the whole process group.
  // Only a hang-up goes to the session's leader alone.
  if (number == SIGCHLD)
    std::ignore = write(wakeFd, "", 1);
  else if (info->si_pid != 0 || number == SIGALRM ||
           (number == SIGHUP && getsid(0) == getpid()))
    kill(commandId, number);
  errno = saved;
}

void holdSignals() {
  setHandled(SIG_BLOCK, &startingMask);
  // Were SIGCHLD ignored, the command's status would be thrown away.
  struct sigaction action = {};
  action.sa_sigaction = handle;
  action.sa_flags = SA_SIGINFO | SA_RESTART;
  check(sigaction(SIGCHLD, &action, &startingOnChild), "handle a signal");
}

void restoreSignals() {
  sigaction(SIGCHLD, &startingOnChild, nullptr);
  sigprocmask(SIG_SETMASK, &startingMask, nullptr);
}

void forwardSignals(pid_t command, int wake) {
  commandId = command;
  wakeFd = wake;
  struct sigaction action = {};
  sigaction(SIGCHLD, nullptr, &action);
  for (int number : handled)
    sigaction(number, &action, nullptr);
  signal(SIGPIPE, SIG_IGN);
  setHandled(SIG_UNBLOCK);
}

bool reapCommand(int &status) {
  // Once it is reaped, its number may be another process's.
  setHandled(SIG_BLOCK);
  if (waitpid(commandId, &status, WNOHANG) == commandId)
    return true;
  setHandled(SIG_UNBLOCK);
  return false;
}

bool wasReceived(int number) { return received[number]; }

} // namespace sj::rt::darwin
