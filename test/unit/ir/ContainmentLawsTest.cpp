// Holds each verdict of `compare` to the reference evaluator, on random pairs
// of policies.

#include "ir/Containment.h"
#include "ir/NameClasses.h"
#include "ir/NameMatch.h"
#include "test/unit/ir/Generators.h"

#include "llvm/ADT/STLExtras.h"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <set>

namespace sj::test {
namespace {

using Rule = FileRule<CanonicalPattern>;
using Kind = Witness::Kind;

size_t below(size_t limit) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange<size_t>(0, limit));
}

/// Unrelated policies nearly always differ at once, so most are a few edits
/// away from `policy`.
CanonicalPolicy pickNeighbour(CanonicalPolicy policy) {
  CanonicalPolicy other = *genPolicy();
  if (below(8) == 7)
    return other;
  if (below(4) == 3) {
    policy.rules.hosts = other.rules.hosts;
    policy.rules.env = other.rules.env;
  }
  std::vector<Rule> &rules = policy.rules.files;
  for (size_t edits = 1 + below(3); edits > 0; --edits) {
    size_t edit = below(5);
    if (rules.empty() || edit == 0) {
      rules.push_back(*genFileRule());
      continue;
    }
    auto rule = rules.begin() + static_cast<ptrdiff_t>(below(rules.size()));
    CanonicalPattern pattern = *genPattern();
    if (edit == 1)
      rules.erase(rule);
    else if (edit == 2)
      rule->pattern = pattern;
    else if (edit == 3)
      rule->excepts.push_back(pattern);
    else
      llvm::append_range(rule->pattern.segments, pattern.segments);
  }
  return policy;
}

/// Two policies, and the evaluator's word on what the newer one gains.
struct Pair {
  CanonicalPolicy older = *genPolicy();
  CanonicalPolicy newer = pickNeighbour(older);
  CanonicalPolicy olderHost = onHost(older);
  CanonicalPolicy newerHost = onHost(newer);

  Pair() {
    for (auto [number, rule] : llvm::enumerate(newer.rules.files))
      rule.origin.location = {"m", static_cast<unsigned>(number + 1)};
  }

  static CanonicalPolicy onHost(CanonicalPolicy policy) {
    llvm::erase_if(policy.rules.files, std::mem_fn(&Rule::isPrivate));
    return policy;
  }

  bool gainsFile(Kind right, llvm::StringRef path,
                 const Rule *by = nullptr) const {
    FileOp op = right == Kind::Read    ? FileOp::Read
                : right == Kind::Write ? FileOp::Write
                : right == Kind::Exec  ? FileOp::Exec
                                       : FileOp::Connect;
    bool isExec = right == Kind::Exec;
    for (FileKind kind : {FileKind::File, FileKind::Folder, FileKind::Symlink})
      if ((!by || covers(*by, path, kind)) &&
          evaluateFile(isExec ? newer : newerHost, op, path, kind).allowed &&
          !evaluateFile(isExec ? older : olderHost, op, path, kind).allowed)
        return true;
    return false;
  }
  bool gainsHost(llvm::StringRef host, uint16_t port) const {
    return evaluateHost(newer, host, port) && !evaluateHost(older, host, port);
  }
  bool gainsVariable(llvm::StringRef name) const {
    return evaluateVariable(newer, name) && !evaluateVariable(older, name);
  }
};

/// Every path of up to two names, with one name for each way in which the
/// generators' globs can match, and some deeper ones.
std::vector<std::string> somePaths() {
  const char *names[] = {"a",  "b",  "c",  "ab", ".a", "é",  "\xff",
                         "ac", "ca", "cb", "cc", ".b", ".c", "0"};
  std::vector<std::string> paths{"/"};
  for (std::string first : names) {
    paths.push_back("/" + first);
    for (const char *second : names)
      paths.push_back("/" + first + "/" + second);
  }
  for (int i = 0; i < 40; ++i)
    paths.push_back(*genPath());
  return paths;
}

size_t depthOf(llvm::StringRef path) { return literalSegments(path).size(); }

bool hasKind(const Comparison &comparison, std::initializer_list<Kind> kinds) {
  return llvm::any_of(comparison.witnesses, [&](const Witness &witness) {
    return llvm::is_contained(kinds, witness.kind);
  });
}

constexpr std::initializer_list<Kind> fileKinds = {Kind::Read, Kind::Write,
                                                   Kind::Exec, Kind::Socket};

RC_GTEST_PROP(ContainmentLaw, AWitnessIsAllowedByTheNewerAndRefusedByTheOlder,
              ()) {
  Pair pair;
  Comparison comparison = compare(pair.older, pair.newer);
  RC_ASSERT(!comparison.cannotProve);
  std::set<unsigned> lines;
  for (const auto &[kind, example, location] : comparison.witnesses) {
    if (kind == Kind::Env) {
      RC_ASSERT(pair.gainsVariable(example));
    } else if (kind == Kind::Net) {
      auto [host, port] = llvm::StringRef(example).rsplit(':');
      RC_ASSERT(pair.gainsHost(host, std::stoi(port.str())));
    } else {
      const Rule &rule = pair.newer.rules.files.at(location.line - 1);
      RC_ASSERT(rule.effect == Effect::Allow);
      RC_ASSERT(lines.insert(location.line).second);
      RC_ASSERT(literalPrefix(literalSegments(example)) == example);
      RC_ASSERT(pair.gainsFile(kind, example,
                               kind == Kind::Socket ? nullptr : &rule));
    }
  }
}

RC_GTEST_PROP(ContainmentLaw, AContainedPolicyHasNoCounterexample, ()) {
  Pair pair;
  RC_PRE(!hasKind(compare(pair.older, pair.newer), fileKinds));
  for (const std::string &path : somePaths())
    for (Kind kind : fileKinds)
      RC_ASSERT(!pair.gainsFile(kind, path));
}

RC_GTEST_PROP(ContainmentLaw, NoWitnessHasFewerNames, ()) {
  Pair pair;
  std::vector<std::string> paths = somePaths();
  for (const Witness &witness : compare(pair.older, pair.newer).witnesses) {
    if (witness.location.line == 0 || witness.kind == Kind::Socket)
      continue;
    const Rule &rule = pair.newer.rules.files.at(witness.location.line - 1);
    for (const std::string &path : paths)
      if (depthOf(path) < depthOf(witness.example))
        RC_ASSERT(!pair.gainsFile(witness.kind, path, &rule));
  }
}

RC_GTEST_PROP(ContainmentLaw, NoNewHostOrVariableIsMissed, ()) {
  Pair pair;
  Comparison comparison = compare(pair.older, pair.newer);
  for (int i = 0; i < 100; ++i)
    if (pair.gainsHost(*genHost(), *genPort()))
      RC_ASSERT(hasKind(comparison, {Kind::Net}));
  for (const char *name : {"A", "AA", "AB", "ABC", "B", "C"})
    if (pair.gainsVariable(name))
      RC_ASSERT(hasKind(comparison, {Kind::Env}));
}

RC_GTEST_PROP(ContainmentLaw, Reflexive, ()) {
  CanonicalPolicy policy = *genPolicy();
  RC_ASSERT(!compare(policy, policy).widens());
}

RC_GTEST_PROP(ContainmentLaw, Transitive, ()) {
  Pair pair;
  RC_PRE(!compare(pair.older, pair.newer).widens());
  CanonicalPolicy newest = pickNeighbour(pair.newer);
  RC_PRE(!compare(pair.newer, newest).widens());
  RC_ASSERT(!compare(pair.older, newest).widens());
}

/// To take Write away is the one way to gain by losing: a program runs only
/// while it cannot be written.
void assertNarrows(const CanonicalPolicy &older, const CanonicalPolicy &newer,
                   const Rule &changed) {
  Comparison comparison = compare(older, newer);
  if (hasAny(changed.access, Access::Write))
    llvm::erase_if(comparison.witnesses, [](const Witness &witness) {
      return witness.kind == Kind::Exec;
    });
  RC_ASSERT(!comparison.widens());
}

RC_GTEST_PROP(ContainmentLaw, DroppingAnAllowOrAddingADenyNeverWidens, ()) {
  CanonicalPolicy without = *genPolicy();
  CanonicalPolicy with = without;
  const Rule &rule = with.rules.files.emplace_back(*genFileRule());
  if (rule.effect == Effect::Allow)
    assertNarrows(with, without, rule);
  else
    assertNarrows(without, with, rule);
}

RC_GTEST_PROP(ContainmentLaw, EveryNameIsLikeOneOfTheSamples, ()) {
  Segments segments;
  for (int i = 0; i < 5; ++i) {
    CanonicalPattern pattern = *genPattern();
    llvm::append_range(segments, pattern.segments);
  }
  auto verdicts = [&](const std::string &name) {
    std::string text;
    for (const Segment &segment : segments)
      text += admits(segment, name) ? 'y' : 'n';
    return text;
  };
  proof::Budget budget;
  std::set<std::string> classes;
  std::vector<const Segment *> alphabet;
  for (const Segment &segment : segments)
    alphabet.push_back(&segment);
  for (const std::string &name : proof::sampleNames(alphabet, budget)) {
    RC_ASSERT(!name.empty() && name != "." && name != "..");
    RC_ASSERT(name.find_first_of("/\0", 0, 2) == std::string::npos);
    classes.insert(verdicts(name));
  }
  const char *chars[] = {"", "a", "b", "c", ".", "é", "ü", "\xff"};
  for (std::string first : chars)
    for (const char *second : chars)
      for (const char *third : chars)
        if (std::string name = first + second + third;
            !name.empty() && name != "." && name != "..")
          RC_ASSERT(classes.contains(verdicts(name)));
}

} // namespace
} // namespace sj::test
