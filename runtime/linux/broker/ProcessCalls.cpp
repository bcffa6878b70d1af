// The calls that start a program, and those that could signal a process outside
// the jail without naming it.

#include "runtime/linux/Paths.h"
#include "runtime/linux/broker/Broker.h"

#include <algorithm>
#include <csignal>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace sj::rt {

/// The program that a script's first line names, or nothing.
static std::string interpreterOf(const Place &script) {
  Fd file(open(selfPath(script.pin()).c_str(),
               O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY));
  char buffer[256];
  ssize_t size = file ? read(file.get(), buffer, sizeof buffer) : 0;
  std::string_view line(buffer, std::max<ssize_t>(size, 0));
  if (!line.starts_with("#!"))
    return {};
  line.remove_prefix(std::min(line.find_first_not_of(" \t", 2), line.size()));
  return std::string(line.substr(0, line.find_first_of({" \t\n\0", 4})));
}

/// Only the kernel can run a program, and Landlock judges the one that it runs.
/// The broker is more exact, and gives the reason.
Reply Broker::exec(const Caller &caller, int folder, uint64_t path, int flags) {
  Place place = resolver.at(caller, folder, path, flags);
  constexpr int deepestScript = 5;
  for (int depth = 0; depth < deepestScript; ++depth) {
    if (!place.status)
      return judge.missing(caller, FileOp::Exec, place);
    mode_t mode = place.status->st_mode;
    if (!S_ISREG(mode) || !(mode & (S_IXUSR | S_IXGRP | S_IXOTH)))
      return Reply::failure(S_ISLNK(mode) ? ELOOP : EACCES);
    judge.require(caller, FileOp::Exec, place, FileKind::File);
    std::string interpreter = interpreterOf(place);
    if (interpreter.empty())
      break;
    place = resolver.resolve(caller, AT_FDCWD, interpreter, Last::Follow);
  }
  return Reply::proceed();
}

Reply Broker::makeMemoryFile(const Caller &caller) {
  return Reply::descriptor(
      memoryFile(caller.readString(caller.arg(0)), caller.intArg(1)),
      caller.intArg(1) & MFD_CLOEXEC);
}

/// The oldest ancestor of `process` that its command still has.
static pid_t forebearOf(pid_t process) {
  try {
    for (pid_t parent;
         (parent = static_cast<pid_t>(statusField(process, "PPid"))) > 1;)
      process = parent;
    return process;
  } catch (const CallError &) {
    return 0;
  }
}

/// kill(0). A command stays in its caller's process group, so that job control
/// works; only the members inside the jail are signalled.
Reply Broker::signalOwnGroup(const Caller &caller) {
  // A group made in the jail has no other members, and there is no way back.
  if (getpgid(caller.thread()) > 0)
    return Reply::proceed();
  pid_t self = caller.process();
  pid_t forebear = kept ? forebearOf(self) : 0;
  std::vector<pid_t> members;
  for (const std::string &name : listFolder(AT_FDCWD, "/proc")) {
    auto process = static_cast<pid_t>(std::strtol(name.c_str(), nullptr, 10));
    if (process > 1 && process != self && getpgid(process) == 0 &&
        (!kept || forebearOf(process) == forebear))
      members.push_back(process);
  }
  // One that has ended since is no error.
  for (pid_t process : members)
    kill(process, caller.intArg(1));
  return Reply::of(kill(self, caller.intArg(1)));
}

/// O_ASYNC on a terminal makes the kernel signal its foreground process group.
Reply Broker::setAsync(const Caller &caller) {
  Fd file = caller.descriptor(caller.intArg(0));
  int on = 1;
  if (caller.number() == SYS_ioctl)
    caller.read(caller.arg(2), &on, sizeof on);
  if (on && isatty(file.get()))
    return Reply::failure(EPERM);
  return Reply::of(caller.number() == SYS_ioctl
                       ? ioctl(file.get(), FIOASYNC, &on)
                       : fcntl(file.get(), F_SETFL, caller.intArg(2)));
}

} // namespace sj::rt
