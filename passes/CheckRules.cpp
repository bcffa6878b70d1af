// check-rules: applies the rules that judge one skill, then the user's approval
// and strictness. It leaves the policy as it is.

#include "passes/rules/Checker.h"

using namespace llvm;

namespace sj {

/// Keeps the first few findings of each rule, and counts the rest on the last.
static void keepFew(std::vector<Finding> sorted, std::vector<Finding> &kept) {
  StringMap<size_t> totals, counts;
  for (const Finding &finding : sorted)
    ++totals[finding.rule];
  for (Finding &finding : sorted) {
    size_t count = ++counts[finding.rule];
    size_t rest = totals[finding.rule] - count;
    if (count == rules::maxShown && rest > 0)
      finding.notes.insert(finding.notes.begin(),
                           std::to_string(rest) + " more of " + finding.rule +
                               " are not shown");
    if (count <= rules::maxShown)
      kept.push_back(std::move(finding));
  }
}

CanonicalPolicy checkRules(CanonicalPolicy policy, PassContext &context) {
  rules::Checker checker(policy, context);
  for (auto check :
       {rules::checkClassWrites, rules::checkWritablePrograms,
        rules::checkBroadGrants, rules::checkApproval,
        rules::checkSecretAndNetwork, rules::checkActs, rules::checkCeiling})
    check(checker);

  Review &review = checker.review;
  for (Finding &finding : checker.findings) {
    if (review.matchesLock && finding.decision == Decision::Ask) {
      finding.decision = Decision::Allow;
      finding.notes.back() = "this was approved";
    }
    if (review.strict)
      rules::applyStrict(finding);
  }
  // Gravest first, and then as they stand in the manifest.
  std::ranges::sort(checker.findings, {}, [](const Finding &finding) {
    const Location &at = finding.location;
    return std::tuple(-static_cast<int>(finding.decision),
                      StringRef(finding.rule), StringRef(at.file), at.line,
                      at.column, StringRef(finding.message));
  });
  keepFew(std::move(checker.findings), review.findings);
  return policy;
}

Diagnostic toDiagnostic(const Finding &finding) {
  Diagnostic diagnostic{Severity::Warning, finding.location, finding.message,
                        finding.notes};
  if (finding.decision == Decision::Deny)
    diagnostic.severity = Severity::Error;
  else if (finding.decision == Decision::Allow && !finding.rule.empty())
    diagnostic.severity = Severity::Note;
  // That an error is an error needs no tag.
  if (!finding.rule.empty() && finding.rule != "R0")
    diagnostic.message += " [" + finding.rule + "]";
  return diagnostic;
}

} // namespace sj
