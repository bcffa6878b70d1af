// Follows the symbolic links of a path that need not exist.

#include "passes/RealPath.h"

#include "llvm/ADT/STLExtras.h"

#include <array>
#include <climits>
#include <sys/stat.h>
#include <unistd.h>

using namespace llvm;

namespace sj {

/// As many as Linux follows in one lookup.
static constexpr size_t maxLinks = 40;

static std::optional<std::string> readLink(const std::string &path) {
  std::array<char, PATH_MAX> target;
  ssize_t size = ::readlink(path.c_str(), target.data(), target.size());
  if (size <= 0)
    return std::nullopt;
  return std::string(target.data(), size);
}

/// That of the outermost RememberedNames.
static thread_local StringMap<unsigned> *remembered = nullptr;

RememberedNames::RememberedNames() {
  if (!remembered)
    remembered = &modes;
}

RememberedNames::~RememberedNames() {
  if (remembered == &modes)
    remembered = nullptr;
}

/// 0 if there is no such name.
static unsigned modeOf(const std::string &path) {
  auto ask = [&]() -> unsigned {
    struct stat status;
    return ::lstat(path.c_str(), &status) == 0 ? status.st_mode : 0;
  };
  if (!remembered)
    return ask();
  auto [entry, isNew] = remembered->try_emplace(path);
  return isNew ? entry->second = ask() : entry->second;
}

RealPath resolvePathIn(StringRef folder, StringRef relative) {
  RealPath real;
  real.isFolder = true;
  // The root is the empty string until the end, so that names simply append.
  std::string &path = real.path;
  path = folder.rtrim('/').str();
  // How many of the last names of `path` do not exist.
  size_t missing = 0;

  std::string text = relative.str();
  for (StringRef rest = text; !rest.empty();) {
    StringRef name;
    std::tie(name, rest) = rest.split('/');
    if (name.empty() || name == ".")
      continue;
    if (name == "..") {
      path.resize(path.empty() ? 0 : path.rfind('/'));
      missing -= missing > 0 ? 1 : 0;
      real.isFolder = true;
      continue;
    }

    size_t parentSize = path.size();
    path.append("/").append(name);
    unsigned mode = missing > 0 ? 0 : modeOf(path);
    if (mode == 0) {
      ++missing;
      continue;
    }
    real.isFolder = S_ISDIR(mode);
    if (!S_ISLNK(mode))
      continue;

    real.loops |= real.links.size() == maxLinks;
    std::optional<std::string> target = readLink(path);
    if (real.loops || !target) {
      ++missing;
      continue;
    }
    real.links.emplace_back(path, *target);
    real.isFolder = true;
    path.resize(target->front() == '/' ? 0 : parentSize);
    text = *target + "/" + rest.str();
    rest = text;
  }

  if (path.empty())
    path = "/";
  real.exists = missing == 0 && !real.loops;
  real.isFolder &= real.exists;
  return real;
}

RealPath resolvePath(StringRef absolute) {
  return resolvePathIn("/", absolute);
}

void addLinks(CanonicalPolicy &policy, const RealPath &real, StringRef pass) {
  for (const auto &link : real.links) {
    auto isSame = [&](const Furniture &item) {
      return item.kind == Furniture::Kind::Link && item.path == link.first;
    };
    if (none_of(policy.furniture, isSame))
      policy.furniture.push_back(
          {Furniture::Kind::Link, link.first, link.second, {{}, pass.str()}});
  }
}

} // namespace sj
