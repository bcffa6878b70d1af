#include "runtime/darwin/Process.h"
#include "runtime/launch/Handover.h"
#include "runtime/launch/Launch.h"
#include "runtime/support/Failure.h"

#include <charconv>
#include <climits>
#include <fcntl.h>
#include <filesystem>
#include <unistd.h>
#ifdef __APPLE__
#include <mach-o/dyld.h>
#endif

namespace sj::rt::darwin {

namespace fs = std::filesystem;

static fs::path ownPath() {
#ifdef __APPLE__
  char path[PATH_MAX];
  uint32_t size = sizeof path;
  if (_NSGetExecutablePath(path, &size) != 0)
    throw Failure{"the path of sj-exec is too long", "install it elsewhere"};
  return fs::canonical(path);
#else
  return fs::canonical("/proc/self/exe");
#endif
}

std::string programPath(const char *name) {
  return fs::weakly_canonical(ownPath().parent_path() / name);
}

void closeStrayDescriptors() {
  std::vector<int> open;
  for (const fs::directory_entry &entry : fs::directory_iterator("/dev/fd")) {
    std::string name = entry.path().filename();
    std::from_chars(name.data(), name.data() + name.size(),
                    open.emplace_back());
  }
  // One of them was the listing's own, and is closed already.
  for (int fd : open)
    if (fd > STDERR_FILENO)
      close(fd);
}

Fd adopt(int result, std::string_view action) {
  Fd fd(check(result, action));
  check(fcntl(fd.get(), F_SETFD, FD_CLOEXEC), action);
  return fd;
}

Pipe::Pipe() {
  int ends[2];
  check(pipe(ends), "make a pipe");
  reading = adopt(ends[0], "make a pipe");
  writing = adopt(ends[1], "make a pipe");
  for (int end : ends)
    check(fcntl(end, F_SETFL, O_NONBLOCK), "make a pipe");
}

pid_t spawn(std::vector<std::string> words,
            std::vector<std::string> environment, const std::vector<int> &fds,
            void (*prepare)(), std::string_view cure) {
  check(access(words[0].c_str(), X_OK), "run", words[0], cure);
  std::vector<char *> arguments = pointersTo(words);
  std::vector<char *> variables = pointersTo(environment);
  // Out of the way first, so that none is overwritten before it is placed.
  int number = STDERR_FILENO + 1;
  std::vector<Fd> copies;
  for (int fd : fds)
    copies.emplace_back(
        check(fcntl(fd, F_DUPFD_CLOEXEC, number + static_cast<int>(fds.size())),
              "copy a descriptor"));

  if (pid_t child = check(fork(), "start", words[0]))
    return child;
  try {
    for (const Fd &copy : copies)
      check(dup2(copy.get(), number++), "copy a descriptor");
    prepare();
    execve(arguments[0], arguments.data(), variables.data());
    failWithErrno("run", words[0], cure);
  } catch (const Failure &failure) {
    printFailure(failure);
  }
  _exit(exitNoJail);
}

} // namespace sj::rt::darwin
