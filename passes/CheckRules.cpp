// check-rules: applies the rules that judge one skill, then the user's approval
// and strictness. It leaves the policy as it is.

#include "passes/Pipeline.h"
#include "passes/Versions.h"
#include "passes/rules/Checker.h"

#include <set>

using namespace llvm;

namespace sj {

static void clip(std::string &text) {
  size_t size = 500;
  if (text.size() <= size)
    return;
  while (size > 0 && (text[size] & 0xC0) == 0x80)
    --size;
  text.replace(size, std::string::npos, "...");
}

std::vector<Finding> abridge(ArrayRef<Finding> findings) {
  StringMap<size_t> totals, counts;
  for (const Finding &finding : findings)
    ++totals[finding.rule];
  std::vector<Finding> kept;
  for (const Finding &finding : findings) {
    bool isCompilers = finding.rule.empty() || finding.rule == "R0";
    size_t count = ++counts[finding.rule];
    if (isCompilers || count <= rules::maxShown)
      kept.push_back(finding);
    if (isCompilers || count > rules::maxShown)
      continue;
    std::vector<std::string> &notes = kept.back().notes;
    if (finding.rule == "R7") {
      clip(kept.back().message);
      for_each(notes, clip);
    }
    if (size_t rest = totals[finding.rule] - count;
        count == rules::maxShown && rest > 0)
      notes.insert(notes.begin(), std::to_string(rest) + " more of " +
                                      finding.rule + " are not shown");
  }
  return kept;
}

static std::string topicOf(const Finding &finding) {
  return finding.rule +
         (finding.topic.empty() ? finding.message : finding.topic);
}

/// The topics of R2, R4 and R6 for a workspace that holds nothing.
static std::set<std::string> findTopicsAnywhere(const rules::Checker &checker) {
  Diagnostics ignored;
  PassContext aside = reportingTo(ignored, checker.context);
  aside.skill = checker.policy.places.skill;
  aside.workspace = standInWorkspace;
  aside.review = &checker.review;
  TemplatePolicy asked{.name = checker.policy.name,
                       .rules = checker.policy.manifest};
  // Programs take long to resolve, and open no class.
  asked.rules.programs.clear();
  erase_if(asked.rules.files, [](const FileRule<PathTemplate> &rule) {
    return rule.pattern.base == PathBase::Workspace &&
           is_contained(rule.pattern.segments, Segment(Name{".."}));
  });
  std::optional<CanonicalPolicy> policy = lowerRights(std::move(asked), aside);
  if (!policy)
    return {};
  rules::Checker elsewhere(*policy, aside);
  rules::checkClassWrites(elsewhere);
  rules::checkBroadGrants(elsewhere);
  rules::checkSecretAndNetwork(elsewhere);
  auto topics = map_range(elsewhere.findings, topicOf);
  return {topics.begin(), topics.end()};
}

/// A lock does not say where it was approved, so it answers only the asks that
/// would have been shown anywhere.
static void applyApproval(rules::Checker &checker) {
  std::optional<std::set<std::string>> anywhere;
  for (Finding &finding : checker.findings) {
    if (finding.decision != Decision::Ask)
      continue;
    if (is_contained({"R2", "R4", "R6"}, finding.rule)) {
      if (!anywhere)
        anywhere = findTopicsAnywhere(checker);
      if (!anywhere->contains(topicOf(finding)))
        finding.whyUnapproved = rules::dueToPlace;
    }
    if (finding.whyUnapproved.empty()) {
      finding.decision = Decision::Allow;
      finding.notes.back() = "this was approved";
    } else {
      finding.notes.back() =
          "no approval covers this, as " + finding.whyUnapproved;
    }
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
  if (review.matchesLock)
    applyApproval(checker);
  if (review.strict)
    for_each(checker.findings, rules::applyStrict);
  // Gravest first, and then as they stand in the manifest.
  std::ranges::sort(checker.findings, {}, [](const Finding &finding) {
    const Location &at = finding.location;
    return std::tuple(-static_cast<int>(finding.decision),
                      StringRef(finding.rule), StringRef(at.file), at.line,
                      at.column, StringRef(finding.message));
  });
  append_range(review.findings, checker.findings);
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
