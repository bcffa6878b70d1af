// What `exec.allow: [$SKILL/run]` grants depends on the file: on its `#!` line,
// or on where it leads. So one manifest can be wider than itself.

#include "passes/Versions.h"

#include "passes/HostFiles.h"
#include "passes/Pipeline.h"

using namespace llvm;

namespace sj {

using Rule = FileRule<CanonicalPattern>;

bool namesOwnProgram(const CanonicalPolicy &policy) {
  return any_of(policy.rules.programs, [&](const auto &program) {
    const auto *path = std::get_if<CanonicalPattern>(&program.what);
    return path && isWithin(literalPrefix(path->segments), policy.places.skill);
  });
}

/// Gives `policy` what the programs of `own` need outside the skill, in place
/// of what its own do.
static void takeClosure(CanonicalPolicy &policy, const CanonicalPolicy &own) {
  auto isClosureOf = [](const CanonicalPolicy &owner) {
    return [&owner](const Rule &rule) {
      return rule.origin.pass == "resolve-programs" &&
             !isWithin(literalPrefix(rule.pattern.segments),
                       owner.places.skill);
    };
  };
  erase_if(policy.rules.files, isClosureOf(policy));
  copy_if(own.rules.files, std::back_inserter(policy.rules.files),
          isClosureOf(own));
}

std::optional<CanonicalPolicy> lowerVersion(TemplatePolicy version,
                                            const std::string &source,
                                            PassContext &context) {
  auto before = [](StringRef name) {
    return allPasses().take_until(
        [&](const PassInfo &pass) { return pass.name == name; });
  };
  ArrayRef<PassInfo> early = before("add-baseline");
  ArrayRef<PassInfo> late = before("hash-lock").drop_front(early.size());

  std::optional<Lock> lock = std::exchange(version.lock, std::nullopt);
  std::optional<AnyPolicy> lowered = runPasses(early, version, context);
  if (!lowered)
    return std::nullopt;
  auto &policy = std::get<CanonicalPolicy>(*lowered);
  if (namesOwnProgram(policy) && isFolder(source) &&
      realPathOf(source) != policy.places.skill) {
    PassContext there = reportingTo(context.diagnostics, context);
    there.skill = realPathOf(source);
    std::optional<AnyPolicy> own = runPasses(early, std::move(version), there);
    if (!own)
      return std::nullopt;
    takeClosure(policy, std::get<CanonicalPolicy>(*own));
  }
  policy.lock = std::move(lock);
  lowered = runPasses(late, std::move(*lowered), context);
  if (!lowered)
    return std::nullopt;
  return std::get<CanonicalPolicy>(std::move(*lowered));
}

/// A link or an executable file that is new or changed. Any of them may lie on
/// the way from a named program to its interpreter.
static std::string findChangedProgram(const Lock &older, const Lock &newer) {
  StringMap<const LockedFile *> known;
  for (const LockedFile &file : older.files)
    known[file.path] = &file;
  for (const LockedFile &file : newer.files)
    if (file.kind == LockedFile::Kind::Symlink || (file.mode & 0111) != 0)
      if (const LockedFile *was = known.lookup(file.path); !was || *was != file)
        return file.path;
  return "";
}

/// Such a deny keeps a grant of its own policy in place, and goes with it.
static bool guardsGrant(const Rule &rule) {
  return rule.only == Only::Symlinks && rule.level == Level::State;
}

Comparison compareVersions(CanonicalPolicy older, CanonicalPolicy newer) {
  erase_if(older.rules.files, guardsGrant);
  erase_if(newer.rules.files, guardsGrant);
  Comparison result = withoutUnlikelySockets(compare(older, newer));
  if (older.lock && newer.lock &&
      (namesOwnProgram(older) || namesOwnProgram(newer)))
    result.changedProgram = findChangedProgram(*older.lock, *newer.lock);
  result.cannotProve |= !result.changedProgram.empty();
  return result;
}

std::string describeChangedProgram(const Comparison &comparison) {
  return "exec.allow names a program of the skill, '" +
         comparison.changedProgram +
         "' has changed, and a lock does not say what that used to run";
}

} // namespace sj
