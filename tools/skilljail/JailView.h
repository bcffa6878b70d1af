// The files that a jail would show at a path: the host's, its own, or none.

#ifndef SJ_TOOLS_SKILLJAIL_JAILVIEW_H
#define SJ_TOOLS_SKILLJAIL_JAILVIEW_H

#include "runtime/format/CompiledPolicy.h"

#include "llvm/ADT/StringRef.h"

namespace sj {

class JailView {
public:
  enum class Backing {
    Nothing,
    Host,
    Tmp,
    Scratch,
    Generated, ///< /proc, /dev, or a stand-in for a tool's settings.
  };

  explicit JailView(rt::MountPlan plan) : steps(std::move(plan.steps)) {}

  /// Follows the links that the jail holds, which are not all of the host's.
  std::string resolve(llvm::StringRef absolute) const;
  /// `path` is resolved.
  Backing backing(llvm::StringRef path) const;

private:
  const rt::MountStep *find(llvm::StringRef path,
                            rt::MountStep::Kind kind) const;
  std::optional<std::string> readLink(const std::string &path) const;

  std::vector<rt::MountStep> steps;
};

} // namespace sj

#endif
