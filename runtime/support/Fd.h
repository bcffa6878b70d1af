// An owned file descriptor, and whole reads and writes.

#ifndef SJ_RUNTIME_SUPPORT_FD_H
#define SJ_RUNTIME_SUPPORT_FD_H

#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace sj::rt {

class Fd {
public:
  Fd() = default;
  /// Takes a system call's result. A negative one makes an empty Fd.
  explicit Fd(long result) : fd(result < 0 ? -1 : static_cast<int>(result)) {}
  Fd(Fd &&other) noexcept : fd(other.release()) {}
  Fd &operator=(Fd &&other) noexcept {
    Fd old(std::exchange(fd, other.release()));
    return *this;
  }
  /// Leaves errno alone, so that a failure outlives the clean-up after it.
  ~Fd();

  explicit operator bool() const { return fd >= 0; }
  int get() const { return fd; }
  int release() { return std::exchange(fd, -1); }
  Fd duplicate() const;

private:
  int fd = -1;
};

/// Whether a read would not block, now or within that time.
bool isReadable(const Fd &fd, int milliseconds = 0);

/// Nothing, and errno, on failure; EFBIG for more than `limit` bytes.
std::optional<std::string> readFile(int folder, const char *path, size_t limit);
bool writeAll(int fd, std::string_view data);

} // namespace sj::rt

#endif
