#include "runtime/linux/Paths.h"
#include "runtime/support/Failure.h"

#include <algorithm>
#include <climits>
#include <dirent.h>
#include <linux/openat2.h>
#include <memory>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace sj::rt {

Fd openReal(int folder, const std::string &path, int flags, mode_t mode) {
  open_how how{.flags = static_cast<unsigned>(flags | O_CLOEXEC),
               .mode = mode,
               .resolve = RESOLVE_NO_SYMLINKS};
  return Fd(syscall(SYS_openat2, folder, path.c_str(), &how, sizeof how));
}

Fd openGranted(const std::string &path) {
  Fd fd = openReal(AT_FDCWD, path);
  // What the user cannot reach is as good as absent.
  if (fd || errno == ENOENT || errno == ENOTDIR || errno == EACCES)
    return fd;
  if (errno == ELOOP)
    throw Failure{"'" + path +
                      "' has changed since the policy was compiled: it now "
                      "passes through a symbolic link",
                  "see where the link leads, then compile again with sjc"};
  failWithErrno("open", path);
}

std::optional<std::string> readLink(int folder, const std::string &path) {
  char buffer[PATH_MAX];
  ssize_t size = readlinkat(folder, path.c_str(), buffer, sizeof buffer);
  if (size < 0)
    return std::nullopt;
  return std::string(buffer, size);
}

std::vector<std::string> listFolder(int folder, const std::string &path) {
  std::vector<std::string> names;
  Fd fd = openReal(folder, path, O_RDONLY | O_DIRECTORY);
  std::unique_ptr<DIR, int (*)(DIR *)> stream(
      fd ? fdopendir(fd.get()) : nullptr, closedir);
  if (!stream)
    return names;
  fd.release();
  while (dirent *entry = readdir(stream.get()))
    if (std::string name = entry->d_name; name != "." && name != "..")
      names.push_back(std::move(name));
  return names;
}

Fd memoryFile(const std::string &name, unsigned flags) {
  constexpr unsigned noExecSeal = 0x8, mayExec = 0x10;
  flags = (flags & ~mayExec) | MFD_CLOEXEC;
  Fd file(memfd_create(name.c_str(), flags | noExecSeal));
  if (!file && errno == EINVAL) // Before Linux 6.3.
    file = Fd(memfd_create(name.c_str(), flags));
  return file;
}

std::string selfPath(const Fd &fd) {
  return "/proc/self/fd/" + std::to_string(fd.get());
}

std::string parentOf(std::string_view path) {
  return std::string(path.substr(0, std::max<size_t>(path.rfind('/'), 1)));
}

std::string nameOf(std::string_view path) {
  return std::string(path.substr(path.rfind('/') + 1));
}

std::string joinPath(std::string_view folder, std::string_view name) {
  std::string path(folder);
  if (path != "/")
    path += '/';
  return path += name;
}

} // namespace sj::rt
