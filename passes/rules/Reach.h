// What a finished policy really lets a skill do with the host's files, once
// every carve-out is counted and the jail's own files are set aside.

#ifndef SJ_PASSES_RULES_REACH_H
#define SJ_PASSES_RULES_REACH_H

#include "ir/Containment.h"
#include "ir/Evaluator.h"
#include "passes/Passes.h"
#include "passes/PatternIndex.h"
#include "passes/Review.h"

namespace sj::rules {

using Rule = FileRule<CanonicalPattern>;

/// The evaluator, on the few rules that bear on a path.
class HostRights {
public:
  explicit HostRights(const CanonicalPolicy &policy);

  /// Where the rule that allows it stands, if one does.
  std::optional<Location> grantOf(FileOp op, llvm::StringRef path,
                                  FileKind kind) const;

private:
  const CanonicalPolicy &policy;
  PatternIndex index;
};

/// A deny of everything that `pattern` covers, for `findGranted`.
Rule regionOf(CanonicalPattern pattern);

/// The paths that some deny of `region` covers, that none of `spared` does, and
/// on which the policy allows `access`: Read, or else Write.
Comparison findGranted(const CanonicalPolicy &policy, Access access,
                       llvm::ArrayRef<Rule> region,
                       llvm::ArrayRef<Rule> spared = {});

/// A declared class that the policy does reach.
struct ClassUse {
  const Declaration *declaration;
  /// A path in quotes, or other words for what is reached.
  std::string example;
  Location location;
};

/// For Read, only what a class hides counts.
std::vector<ClassUse> findClassUses(const CanonicalPolicy &policy,
                                    const PassContext &context, Access access);

std::vector<Secret> findSecrets(const CanonicalPolicy &policy,
                                const PassContext &context);

} // namespace sj::rules

#endif
