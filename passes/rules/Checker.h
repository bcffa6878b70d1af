// The rules that judge one skill, and what they share.

#ifndef SJ_PASSES_RULES_CHECKER_H
#define SJ_PASSES_RULES_CHECKER_H

#include "ir/Containment.h"
#include "passes/Passes.h"
#include "passes/Review.h"

namespace sj::rules {

/// The most findings of one rule, and the most items of one list, that are
/// shown.
inline constexpr size_t maxShown = 20;

/// A Finding's `whyUnapproved`.
inline constexpr llvm::StringLiteral dueToPlace =
    "it arises from where the skill is used: work in a project's folder, apart "
    "from the skill's, or spell out the path in the manifest";

class Checker {
public:
  Checker(const CanonicalPolicy &policy, PassContext &context)
      : policy(policy), context(context), review(*context.review) {}

  Finding &report(llvm::StringRef rule, Decision decision,
                  const Location &location, const llvm::Twine &message,
                  std::vector<std::string> notes);

  /// What the policy grants beyond `other`, lowered for the same skill and
  /// places. Nothing, and errors in `faults`, if `other` does not compile here.
  std::optional<Comparison> beyond(const Yardstick &other,
                                   Diagnostics &faults) const;
  /// The same for the safe preset.
  const Comparison &beyondPreset();
  /// One sentence for each witness, each starting with `lead`.
  std::vector<std::string> listRights(const Comparison &comparison,
                                      llvm::StringRef lead) const;

  const CanonicalPolicy &policy;
  PassContext &context;
  Review &review;
  std::vector<Finding> findings;

private:
  std::optional<Comparison> presetComparison;
};

void checkClassWrites(Checker &checker);      // R2
void checkWritablePrograms(Checker &checker); // R3
void checkBroadGrants(Checker &checker);      // R4
void checkApproval(Checker &checker);         // R5
void checkSecretAndNetwork(Checker &checker); // R6
void checkActs(Checker &checker);             // R7
void checkCeiling(Checker &checker);          // R8

/// Makes a deny of an ask, and says why.
void applyStrict(Finding &finding);

/// Cuts `items` down to `maxShown`, and one more that counts the rest.
void shorten(std::vector<std::string> &items, llvm::StringRef what);

} // namespace sj::rules

#endif
