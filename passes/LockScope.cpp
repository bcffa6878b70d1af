// A skill may hold its own lock and compiled policy, which no lock can cover.
// Anyone can give a file such a name, so what is left out is also shut. The
// output of this very run needs neither: it is not listed, and is replaced.

#include "passes/LockScope.h"

#include "passes/HostFiles.h"
#include "passes/HostLayout.h"
#include "passes/Lowering.h"
#include "passes/Tables.h"

#include "llvm/ADT/StringSet.h"

using namespace llvm;

namespace sj {

/// Each costs rules. Those past the limit are locked as any other files are.
static constexpr size_t maxOutputFolders = 64;
static constexpr size_t maxLinkWarnings = 5;

static constexpr StringLiteral lockName = "skilljail.lock";
static constexpr tables::List outputNames{
    "skilljail.lock policy.sjir policy/policy.json policy/mounts.json "
    "policy/landlock.json policy/proxy.json policy/seccomp.bpf "
    "policy/broker.bin policy/profile.sb"};

static bool isPlainData(const LockedFile &file) {
  return file.kind == LockedFile::Kind::File && (file.mode & 07111) == 0;
}

void leaveOutOutputs(std::vector<LockedFile> &files, CanonicalPolicy &policy) {
  const std::string &skill = policy.places.skill;
  if (skill.empty())
    return;

  StringSet<> outputs;
  size_t folders = 0;
  for (const LockedFile &file : files)
    if (nameOf(file.path) == lockName && isPlainData(file) &&
        ++folders <= maxOutputFolders)
      for (StringRef name : outputNames.words())
        outputs.insert(
            (StringRef(file.path).drop_back(lockName.size()) + name).str());
  std::vector<std::string> shut;
  erase_if(files, [&](const LockedFile &file) {
    bool isOutput = outputs.contains(file.path) && isPlainData(file);
    if (isOutput)
      shut.push_back(joinPath(skill, file.path));
    return isOutput;
  });

  for (const std::string &path : shut)
    policy.rules.files.push_back(
        {.effect = Effect::Deny,
         .level = Level::State,
         .access = Access::Read | Access::Write,
         .pattern = literalPattern(path),
         .reason = "the skill's lock does not cover sjc's output",
         .origin = {{}, "hash-lock"}});
}

void warnOfLinksOut(ArrayRef<LockedFile> files, const CanonicalPolicy &policy,
                    PassContext &context) {
  const Places &places = policy.places;
  std::optional<HostLayout> layout;
  size_t count = 0;
  for (const LockedFile &file : files) {
    if (file.kind != LockedFile::Kind::Symlink || places.skill.empty())
      continue;
    std::string target = resolvePathIn(places.skill, file.path).path;
    if (isWithin(target, places.skill) ||
        (layout ? *layout : layout.emplace(policy, context)).isSystem(target))
      continue;
    Diagnostic &warning = context.diagnostics.warning(
        {joinPath(places.skill, file.path)},
        "this link leads out of the skill, so the lock pins the link and not " +
            quotePattern(literalSegments(target), places));
    if (++count == maxLinkWarnings)
      warning.note("further links like it are not shown");
    warning.note("if that is a part of the skill, put a copy in its place");
    if (count == maxLinkWarnings)
      return;
  }
}

} // namespace sj
