// Joins the compiler to the user's state.

#include "tools/skilljail/Skill.h"

#include "passes/HostFiles.h"
#include "passes/HostLayout.h"
#include "passes/ProgramFile.h"
#include "passes/Tables.h"
#include "runtime/support/Failure.h"
#include "tools/driver/Findings.h"
#include "tools/skilljail/Terminal.h"
#include "tools/skilljail/state/Approvals.h"

#include "llvm/Support/ThreadPool.h"

using llvm::StringRef;

namespace sj {

static constexpr size_t maxChains = 10'000;

SkillReview reviewSkill(const State &state, const Arguments &arguments,
                        StringRef folder) {
  std::string path = realPath(folder);
  std::string ownManifest =
      arguments.manifest.empty() ? findOwnManifest(state, path) : "";
  std::string lock = findApprovedLock(state, path);

  using Approval = AssessOptions::Approval;
  SkillReview review{
      assessSkill(
          {.skill = folder.str(),
           .workspace = arguments.workspace,
           .manifest = ownManifest.empty() ? arguments.manifest : ownManifest},
          {.approval = lock.empty() ? Approval::Never : Approval::Approved,
           .lockFile = lock}),
      folder.str(), path, !ownManifest.empty()};

  if (review.policy && review.policy->places.skill != path)
    throw rt::Failure{"'" + review.folder + "' was moved while it was read",
                      "try again"};
  // Where the approval is kept matters to the user only if it is damaged.
  if (!lock.empty() && !review.diagnostics.hasErrors())
    for (Finding &finding : review.findings)
      if (finding.location.file == lock)
        finding.location = {review.folder};
  return review;
}

void reviewEach(const State &state, const Arguments &arguments,
                llvm::ArrayRef<std::string> folders,
                llvm::function_ref<void(SkillReview &&)> take) {
  llvm::DefaultThreadPool pool;
  // Enough that one slow skill does not leave the other cores idle.
  const size_t window = size_t{16} * pool.getMaxConcurrency();
  std::deque<std::shared_future<std::shared_ptr<SkillReview>>> pending;
  ProgressBar progress(folders.size());
  for (size_t started = 0, done = 0; done < folders.size(); ++done) {
    for (; started < std::min(folders.size(), done + window); ++started)
      pending.push_back(pool.async([&, folder = StringRef(folders[started])] {
        return std::make_shared<SkillReview>(
            reviewSkill(state, arguments, folder));
      }));
    progress.show(done);
    std::shared_ptr<SkillReview> review = pending.front().get();
    pending.pop_front();
    progress.hide();
    take(std::move(*review));
  }
}

Decision Composition::decision() const {
  Decision gravest = decide(chains);
  for (const SkillReview &skill : skills)
    gravest = std::max(gravest, skill.decision());
  return gravest;
}

Composition composeSkills(const State &state, std::vector<SkillReview> skills) {
  std::vector<Party> parties;
  parties.reserve(skills.size());
  for (const SkillReview &skill : skills)
    parties.push_back(skill.party);

  std::vector<Finding> findings;
  for (auto &[holder, sender, finding] :
       chainParties(parties, /*strict=*/false, maxChains)) {
    // The last one stands for all that were left out, approved or not.
    if (findings.size() + 1 < maxChains &&
        isPairApproved(state, skills[holder].policy.value(),
                       skills[sender].policy.value())) {
      finding.decision = Decision::Allow;
      finding.notes = {"you have approved this pair"};
    }
    findings.push_back(std::move(finding));
  }
  sortFindings(findings);
  return {std::move(skills), std::move(findings)};
}

void addDiagnostics(SkillReview &review, const Diagnostics &diagnostics) {
  for (const Diagnostic &found : diagnostics.all())
    review.findings.push_back(toFinding(found));
  sortFindings(review.findings);
}

std::string addOuterShell(CanonicalPolicy &policy) {
  auto allow = [&](Access access, const std::string &path) {
    policy.rules.files.push_back({.access = access,
                                  .pattern = literalPattern(realPath(path)),
                                  .origin = {{}, "add-baseline"}});
  };
  // Not from PATH, which may lead to the workspace. The baseline makes these
  // folders readable, and the libraries that their programs need.
  for (StringRef folder : tables::standardFolders.words()) {
    std::string bash = joinPath(folder, "bash");
    if (!isExecutableFile(bash))
      continue;
    allow(Access::Exec, bash);
    if (std::optional<ElfFile> elf = readElf(bash); elf && !elf->loader.empty())
      allow(Access::Load, elf->loader);
    return bash;
  }
  return "";
}

} // namespace sj
