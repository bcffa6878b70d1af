// The last steps into the jail, which each command takes for itself.

#ifndef SJ_RUNTIME_LINUX_CONFINEMENT_H
#define SJ_RUNTIME_LINUX_CONFINEMENT_H

#include "runtime/format/CompiledPolicy.h"
#include "runtime/linux/Landlock.h"

namespace sj::rt {

/// Members throw a Failure.
class Confinement {
public:
  /// Outside the jail. A Landlock rule holds for a file wherever it is mounted.
  Confinement(const CompiledPolicy &policy, bool kept);
  /// Inside, for the jail's own files.
  void addInsideRules();
  /// Applies Landlock and the seccomp filter. Gives the filter's listener.
  Fd enter();

private:
  void addRules(bool inside);

  const CompiledPolicy &policy;
  LandlockRuleset ruleset;
};

/// Changes to `path` in the jail. Where that is not in view it makes an empty
/// stand-in, and gives the topmost folder that it made.
std::string enterFolder(const std::string &path);

} // namespace sj::rt

#endif
