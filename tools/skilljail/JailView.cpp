// Reads a mount plan as the kernel would see the root that is built from it.

#include "tools/skilljail/JailView.h"

#include "passes/HostFiles.h"
#include "targets/Mounts.h"

#include <filesystem>

using llvm::StringRef;

namespace sj {

using Kind = rt::MountStep::Kind;

/// As many as Linux follows.
static constexpr unsigned maxLinks = 40;

const rt::MountStep *JailView::find(StringRef path, Kind kind) const {
  auto step = llvm::find_if(steps, [&](const rt::MountStep &step) {
    return step.kind == kind && step.path == path;
  });
  return step == steps.end() ? nullptr : &*step;
}

JailView::Backing JailView::backing(StringRef path) const {
  if (find(path, Kind::File))
    return Backing::Generated;
  const rt::MountStep *holder = findHolder(steps, path);
  if (!holder)
    return Backing::Nothing;
  return holder->kind == Kind::Bind      ? Backing::Host
         : holder->kind == Kind::Tmp     ? Backing::Tmp
         : holder->kind == Kind::Scratch ? Backing::Scratch
                                         : Backing::Generated;
}

std::optional<std::string> JailView::readLink(const std::string &path) const {
  // A Dev step makes these links.
  if (path == "/dev/ptmx")
    return "pts/ptmx";
  if (path == "/dev/fd")
    return "/proc/self/fd";
  if (backing(path) != Backing::Host) {
    const rt::MountStep *link = find(path, Kind::Link);
    return link ? std::optional(link->data) : std::nullopt;
  }
  std::error_code isNoLink;
  std::string target = std::filesystem::read_symlink(path, isNoLink);
  return isNoLink ? std::nullopt : std::optional(target);
}

std::string JailView::resolve(StringRef absolute) const {
  std::string done = "/", rest = absolute.str();
  for (unsigned links = 0; !rest.empty();) {
    std::string name = StringRef(rest).split('/').first.str();
    rest.erase(0, name.size() + 1);
    if (name.empty() || name == ".")
      continue;
    std::string next = name == ".." ? folderOf(done) : joinPath(done, name);
    std::optional<std::string> target = readLink(next);
    if (!target || ++links > maxLinks) {
      done = std::move(next);
      continue;
    }
    rest.insert(0, *target + "/");
    if (target->starts_with('/'))
      done = "/";
  }
  return done;
}

} // namespace sj
