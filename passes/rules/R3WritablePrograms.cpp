// R3: the skill can overwrite a program that it names, so the name says nothing
// of what would run.

#include "passes/HostFiles.h"
#include "passes/HostLayout.h"
#include "passes/Lowering.h"
#include "passes/rules/Checker.h"
#include "passes/rules/Reach.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace sj::rules {

/// The real place of each program that `exec.allow` names, with its origin.
static std::vector<Rule> findNamedPrograms(const CanonicalPolicy &policy) {
  StringRef searchPath;
  for (const EnvRule &rule : policy.rules.env)
    if (rule.name == "PATH" && rule.value)
      searchPath = *rule.value;

  std::vector<Rule> programs;
  for (const Program<CanonicalPattern> &program : policy.rules.programs) {
    std::optional<CanonicalPattern> place;
    if (const auto *path = std::get_if<CanonicalPattern>(&program.what)) {
      place = *path;
      if (isLiteral(path->segments))
        place = literalPattern(resolvePath(literalPrefix(path->segments)).path);
    } else if (const auto *name = std::get_if<Name>(&program.what)) {
      for (StringRef folder : split(searchPath, ':'))
        if (std::string file = joinPath(folder, name->text);
            !place && isExecutableFile(file))
          place = literalPattern(resolvePath(file).path);
    }
    if (!place)
      continue;
    programs.push_back(regionOf(std::move(*place)));
    programs.back().origin = program.origin;
  }
  return programs;
}

/// Takes out of `programs` those that can be written outside `spared`, and
/// gives each with a path that shows it.
static std::vector<std::pair<Location, std::string>>
takeWritable(const CanonicalPolicy &policy, std::vector<Rule> &programs,
             ArrayRef<Rule> spared) {
  std::vector<std::pair<Location, std::string>> writable;
  // One grant has one witness, though it may cover several programs.
  while (!programs.empty() && writable.size() < maxShown) {
    Comparison found = findGranted(policy, Access::Write, programs, spared);
    if (found.witnesses.empty()) {
      if (found.cannotProve)
        writable.emplace_back(programs.front().origin.location,
                              "what may be a program");
      break;
    }
    const std::string &path = found.witnesses.front().example;
    erase_if(programs, [&](const Rule &program) {
      if (!covers(program, path, FileKind::File))
        return false;
      writable.emplace_back(program.origin.location,
                            quotePattern(literalSegments(path), policy.places));
      return true;
    });
  }
  return writable;
}

void checkWritablePrograms(Checker &checker) {
  const CanonicalPolicy &policy = checker.policy;
  std::vector<Rule> programs = findNamedPrograms(policy);
  std::vector<Rule> built;
  for (const Rule &rule : policy.rules.files)
    if (hasAny(rule.access, Access::Built))
      built.push_back(regionOf(rule.pattern));

  auto refused = takeWritable(policy, programs, built);
  for (const auto &[location, path] : refused)
    checker.report("R3", Decision::Deny, location,
                   "it can overwrite " + path + ", which exec.allow names",
                   {"a file that the skill can write does not run, since it "
                    "could be made into any program",
                    "narrow fs.write; or, to run what the skill writes there, "
                    "name it in exec.built"});
  if (built.empty() || refused.size() >= maxShown)
    return;

  // To name a program asks for less than the safe preset's "*" does.
  auto asked = takeWritable(policy, programs, {});
  if (asked.empty() || !checker.beyondPreset().widens())
    return;
  for (const auto &[location, path] : asked)
    checker.report("R3", Decision::Ask, location,
                   "it can overwrite " + path +
                       ", which exec.allow names, and then run it",
                   {"it lies under exec.built or in a PATH folder of the "
                    "workspace, so it could be made into any program",
                    "narrow fs.write, or approve the skill"});
}

} // namespace sj::rules
