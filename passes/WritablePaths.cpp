// Where a jail can leave a link, and where it must not.

#include "passes/WritablePaths.h"

#include "ir/Evaluator.h"
#include "passes/HostFiles.h"
#include "passes/Lowering.h"

using namespace llvm;

namespace sj {

using Rule = FileRule<CanonicalPattern>;

void WritablePaths::add(const Segments &pattern) {
  if (!known.insert(pattern).second)
    return;
  index.add(pattern, rules.size());
  rules.push_back({.access = Access::Write, .pattern = {pattern}});
}

WritablePaths::Answer WritablePaths::ask(StringRef path) {
  auto [entry, isNew] = answers.try_emplace(path, Answer::No);
  Answer &answer = entry->second;
  size_t budget = 64;
  if (isNew)
    index.anyAround(literalSegments(path), [&](size_t number) {
      if (sj::covers(rules[number], path, FileKind::Symlink))
        answer = Answer::Yes;
      else if (--budget == 0)
        answer = Answer::Unknown;
      return answer != Answer::No;
    });
  return answer;
}

static bool isHostGrant(const Rule &rule, Access access) {
  return rule.level == Level::Grant && !rule.isPrivate &&
         hasAny(rule.access, access);
}

static std::set<std::string> findWays(const CanonicalPolicy &policy,
                                      WritablePaths &writable) {
  const Places &places = policy.places;
  // A link there either stays within what is granted, or is an error.
  bool hasWorkspace = writable.covers(places.workspace);
  std::set<std::string> ways;
  for (const Rule &rule : policy.rules.files) {
    if (!isHostGrant(rule, Access::Read | Access::Write))
      continue;
    std::string path = literalPrefix(rule.pattern.segments);
    // The workspace and the home are in use, so neither can be replaced.
    for (; !isWithin(places.workspace, path) && !isWithin(places.home, path) &&
           writable.mayCover(path);
         path = folderOf(path))
      if (!isWithin(path, places.workspace) ||
          (!hasWorkspace && !writable.covers(folderOf(path))))
        ways.insert(path);
  }
  return ways;
}

void forbidLinksAtGrants(CanonicalPolicy &policy, WritablePaths &writable,
                         const std::set<std::string> &placeLinks,
                         StringRef pass) {
  std::set<Segments> patterns;
  std::set<std::string> folders;
  for (const std::string &path : findWays(policy, writable)) {
    patterns.insert(literalSegments(path));
    if (!isFolder(path) && !writable.covers(folderOf(path)))
      folders.insert(folderOf(path));
  }
  // A file is renamed only between places with the same rules for links, and
  // `a.json` is saved by way of `a.json.*`.
  for (const Rule &rule : policy.rules.files) {
    const Segments &pattern = rule.pattern.segments;
    if (isHostGrant(rule, Access::Write) &&
        literalLength(pattern) + 1 == pattern.size() &&
        std::holds_alternative<Glob>(pattern.back()) &&
        folders.contains(literalPrefix(pattern)))
      patterns.insert(pattern);
  }

  auto deny = [&](Segments pattern, Only only, const char *reason) {
    policy.rules.files.push_back({.effect = Effect::Deny,
                                  .level = Level::State,
                                  .access = Access::Write,
                                  .pattern = {std::move(pattern)},
                                  .only = only,
                                  .reason = reason,
                                  .origin = {{}, pass.str()}});
  };
  for (const Segments &pattern : patterns)
    deny(pattern, Only::Symlinks,
         "a link here would move a grant in the next run");
  for (const std::string &link : placeLinks)
    if (writable.mayCover(link))
      deny(literalSegments(link), Only::Anything,
           "this link leads to the skill, the workspace or the home");
}

} // namespace sj
