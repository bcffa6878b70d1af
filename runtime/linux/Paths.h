// Opening paths with no link followed, and naming open files.

#ifndef SJ_RUNTIME_LINUX_PATHS_H
#define SJ_RUNTIME_LINUX_PATHS_H

#include "runtime/support/Fd.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <vector>

namespace sj::rt {

/// openat, but ELOOP if any name of `path` is a link. With O_PATH | O_NOFOLLOW
/// the last one may be.
Fd openReal(int folder, const std::string &path, int flags = O_PATH,
            mode_t mode = 0);

/// For a path of the policy: empty if it does not exist, and a Failure if it
/// has come to pass through a link or cannot be opened.
Fd openGranted(const std::string &path);

std::optional<std::string> readLink(int folder, const std::string &path);
/// The names in a folder, without `.` and `..`.
std::vector<std::string> listFolder(int folder, const std::string &path);

/// memfd_create. Landlock does not cover such a file, so it is made unable to
/// be run. It can still be mapped, as compilers at run time do.
Fd memoryFile(const std::string &name, unsigned flags);

/// A path through /proc that leads to exactly this open file.
std::string selfPath(const Fd &fd);

std::string parentOf(std::string_view path);
std::string nameOf(std::string_view path);
std::string joinPath(std::string_view folder, std::string_view name);

inline bool sameFile(const struct stat &a, const struct stat &b) {
  return a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

} // namespace sj::rt

#endif
