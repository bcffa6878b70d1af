#include "runtime/support/Fd.h"

#include <cerrno>
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

namespace sj::rt {

Fd::~Fd() {
  if (fd < 0)
    return;
  int saved = errno;
  close(fd);
  errno = saved;
}

Fd Fd::duplicate() const { return Fd(fcntl(fd, F_DUPFD_CLOEXEC, 0)); }

bool isReadable(const Fd &fd, int milliseconds) {
  pollfd watched{fd.get(), POLLIN, 0};
  return fd && poll(&watched, 1, milliseconds) > 0;
}

std::optional<std::string> readFile(int folder, const char *path,
                                    size_t limit) {
  // O_NONBLOCK: a FIFO in the file's place must not hang us.
  Fd file(openat(folder, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY));
  if (!file)
    return std::nullopt;
  std::string text;
  char buffer[16384];
  while (ssize_t size = read(file.get(), buffer, sizeof buffer)) {
    if (size < 0)
      return std::nullopt;
    text.append(buffer, size);
    if (text.size() > limit) {
      errno = EFBIG;
      return std::nullopt;
    }
  }
  return text;
}

bool writeAll(int fd, std::string_view data) {
  while (!data.empty()) {
    ssize_t size = write(fd, data.data(), data.size());
    if (size < 0 && errno != EINTR)
      return false;
    if (size > 0)
      data.remove_prefix(size);
  }
  return true;
}

} // namespace sj::rt
