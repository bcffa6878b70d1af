// The passes, in the order in which they run. Each reports what it refuses to
// `diagnostics` and carries on, so that one run finds every error.

#ifndef SJ_PASSES_PASSES_H
#define SJ_PASSES_PASSES_H

#include "ir/Policy.h"
#include "ir/System.h"

namespace sj {

struct Review;

/// All that a pass may know of the host, apart from its files.
struct PassContext {
  Diagnostics &diagnostics;
  /// Absolute, and as the user spelt them: they may pass through links.
  std::string skill;
  std::string workspace;
  std::string home;
  /// SkillJail's state folder.
  std::string state;
  /// SkillJail's own programs.
  std::vector<std::string> ownPrograms;
  /// The real paths of what this compilation will write. No lock covers them.
  std::vector<std::string> outputs;
  /// The user's environment. Passes never call getenv.
  llvm::StringMap<std::string> environment;
  /// For `check-rules` and `compose`, which need one. See Review.h.
  Review *review = nullptr;
  System target = hostSystem;
};

AbsolutePolicy expandVariables(TemplatePolicy policy, PassContext &context);
CanonicalPolicy canonicalizePaths(AbsolutePolicy policy, PassContext &context);
CanonicalPolicy resolvePrograms(CanonicalPolicy policy, PassContext &context);
CanonicalPolicy addBaseline(CanonicalPolicy policy, PassContext &context);
CanonicalPolicy carveClasses(CanonicalPolicy policy, PassContext &context);
CanonicalPolicy simplify(CanonicalPolicy policy, PassContext &context);
CanonicalPolicy hashLock(CanonicalPolicy policy, PassContext &context);
CanonicalPolicy checkRules(CanonicalPolicy policy, PassContext &context);
CanonicalPolicy compose(CanonicalPolicy policy, PassContext &context);

} // namespace sj

#endif
