#include "tools/sjc/Batch.h"

#include "tools/driver/Findings.h"
#include "tools/driver/Output.h"

using llvm::ArrayRef;

namespace sj {

static Finding refusal(const std::string &folder, std::string message,
                       std::string cure) {
  return {
      "R0", Decision::Deny, {folder}, std::move(message), {std::move(cure)}};
}

void Batch::assess(ArrayRef<std::string> folders) {
  for (const std::string &folder : folders) {
    CompileOptions compile = common;
    compile.skill = folder;
    try {
      assessments.push_back(assessSkill(compile, options));
      assessments.back().findings = abridge(assessments.back().findings);
    } catch (const std::bad_alloc &) {
      assessments.emplace_back().findings.push_back(
          refusal(folder, "out of memory",
                  "raise the limit on memory, or make the manifest shorter"));
    }
  }
  for (Chain &chain : findChains(assessments, options.strict, maxShownChains))
    assessments[chain.sender].findings.push_back(std::move(chain.finding));
}

void Batch::checkNames(ArrayRef<std::string> folders) {
  // In lower case, as some file systems take both for one name.
  llvm::StringMap<std::string> owners;
  for (auto [skill, folder] : llvm::zip_equal(assessments, folders)) {
    if (!skill.policy)
      continue;
    auto [owner, isNew] =
        owners.try_emplace(llvm::StringRef(skill.name).lower(), folder);
    std::optional<std::string> fault = whyNotFolderName(skill.name);
    if (!fault && !isNew)
      fault = "the skill in '" + owner->second + "' has that name too";
    if (fault)
      skill.findings.push_back(refusal(
          folder,
          "this skill's output cannot be named '" + skill.name + "': " + *fault,
          "change 'name' in its SKILL.md, or compile it by itself"));
  }
}

bool Batch::isDenied() const {
  return llvm::any_of(assessments, [](const Assessment &skill) {
    return decide(skill.findings) == Decision::Deny;
  });
}

void Batch::forEach(llvm::function_ref<void(size_t, Diagnostics &)> step) {
  if (isDenied())
    return;
  for (auto [number, skill] : llvm::enumerate(assessments)) {
    Diagnostics diagnostics;
    step(number, diagnostics);
    for (const Diagnostic &diagnostic : diagnostics.all())
      skill.findings.push_back(toFinding(diagnostic));
  }
}

bool Batch::run(ArrayRef<std::string> folders) {
  bool writes = !common.outputFolder.empty();
  common.outputByName = writes && folders.size() > 1;
  assess(folders);
  if (common.outputByName)
    checkNames(folders);

  forEach([&](size_t number, Diagnostics &diagnostics) {
    CanonicalPolicy &policy = assessments[number].policy.value();
    if (!writes)
      compiled.push_back({std::move(policy)});
    else if (auto compilation =
                 emitPolicy(std::move(policy), common.target, diagnostics))
      compiled.push_back(std::move(*compilation));
  });
  auto onOutput = [&](auto step) {
    forEach([&](size_t number, Diagnostics &diagnostics) {
      step(compiled[number], outputFolderOf(common, assessments[number].name),
           diagnostics);
    });
  };
  if (common.outputByName)
    onOutput(checkNamedOutput);
  if (writes)
    onOutput(writeOutput);

  for (Assessment &skill : assessments)
    sortFindings(skill.findings);
  return !isDenied();
}

std::vector<Finding> Batch::findings() const {
  std::vector<Finding> all;
  for (const Assessment &skill : assessments)
    llvm::append_range(all, skill.findings);
  sortFindings(all);
  return all;
}

} // namespace sj
