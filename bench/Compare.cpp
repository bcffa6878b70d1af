// Times `compare` on lowered policies, carve-outs included: everyday ones
// beside the safe preset, and pairs of 1,000 rules. docs/proofs.md has the
// figures.

#include "ir/Containment.h"
#include "ir/Parser.h"
#include "passes/Pipeline.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/FormatVariadic.h"

#include <ctime>

using namespace llvm;
using namespace sj;

namespace {

constexpr unsigned rounds = 11;

constexpr const char *preset = R"(
  allow write "$WORKSPACE" program any program shell
  allow built "$WORKSPACE" allow built "$TMP" allow built "~/.*")";
constexpr const char *everyday = R"(
  allow read "$WORKSPACE" allow write "$WORKSPACE/out/**"
  program "python3" program "git" program shell)";
constexpr const char *demanding = R"(
  allow read "~" allow write "$WORKSPACE" allow write "~/.config/tool/**"
  program "python3" program shell host "api.example.com" env "TOKEN"
  declare git-hooks "installs a hook")";

/// Rules that go round `shapes`, with a number in place of `{0}`.
std::string many(ArrayRef<const char *> shapes, unsigned count = 1000,
                 unsigned first = 0) {
  std::string rules;
  for (unsigned i = 0; i < count; ++i)
    rules += formatv(shapes[i % shapes.size()], first + i).str() + "\n";
  return rules;
}

CanonicalPolicy lowerRules(const std::string &rules, const std::string &root) {
  Diagnostics diagnostics;
  auto parsed =
      parsePolicies("bench", "policy @p {" + rules + "}", diagnostics);
  auto context = makeContext(diagnostics, root + "/skill", root + "/home/work",
                             root + "/home");
  if (parsed && context)
    if (auto policy = lower(std::get<TemplatePolicy>(parsed->at(0)), *context))
      return std::move(*policy);
  diagnostics.print(errs());
  report_fatal_error("cannot lower a policy", /*gen_crash_diag=*/false);
}

void measure(const char *name, const CanonicalPolicy &older,
             const CanonicalPolicy &newer) {
  Comparison comparison;
  std::vector<double> times;
  for (unsigned round = 0; round < rounds; ++round) {
    std::clock_t start = std::clock();
    comparison = compare(older, newer);
    times.push_back(1000.0 * double(std::clock() - start) / CLOCKS_PER_SEC);
  }
  llvm::sort(times);
  outs() << format("%-34s %5zu %5zu %9zu %9.2f%s\n", name,
                   older.rules.files.size(), newer.rules.files.size(),
                   comparison.witnesses.size(), times[rounds / 2],
                   comparison.cannotProve ? "  cannot prove" : "");
}

} // namespace

int main() {
  SmallString<128> folder;
  std::error_code error = sys::fs::createUniqueDirectory("sj-bench", folder);
  std::string root(folder);
  auto cleanUp = make_scope_exit([&] {
    if (sys::fs::remove_directories(root))
      errs() << "cannot remove " << root << "\n";
  });
  for (const char *place : {"/skill", "/home/work"})
    if (!error)
      error = sys::fs::create_directories(root + place);
  if (error) {
    errs() << "cannot make a temporary folder: " << error.message() << "\n";
    return 1;
  }

  std::vector<const char *> wide = {R"(allow read "$WORKSPACE/src/m{0}")",
                                    R"(allow write "$WORKSPACE/out/m{0}/**")",
                                    R"(allow read "$WORKSPACE/**/*.e{0}")",
                                    R"(allow write "~/data/d{0}/*.json")"};
  std::vector<const char *> narrow = {
      R"(allow read "$WORKSPACE/src/m{0}/*.c")",
      R"(allow write "$WORKSPACE/out/m{0}/**/*.o")",
      R"(allow read "$WORKSPACE/*/a*.e{0}")",
      R"(allow write "~/data/d{0}/[a-z]*.json")"};
  const char *globs = R"(allow write "$WORKSPACE/**/*part{0}_*")";
  const char *narrowGlobs = R"(allow write "$WORKSPACE/**/*part{0}_*.md")";
  std::string tail(24, '?');

  const std::tuple<const char *, std::string, std::string> cases[] = {
      {"preset, no manifest", preset, ""},
      {"preset, everyday skill", preset, everyday},
      {"preset, demanding skill", preset, demanding},
      {"preset, 1,000 mixed", preset, many(wide)},
      {"1,000 mixed, the same", many(wide), many(wide)},
      {"1,000 mixed, each narrower", many(wide), many(narrow)},
      {"1,000 mixed, each wider", many(narrow), many(wide)},
      {"1,000 mixed, unrelated", many(wide), many(wide, 1000, 1000)},
      {"1,000 overlapping, each narrower", many(globs), many(narrowGlobs)},
      {"1,000 overlapping, each wider", many(narrowGlobs), many(globs)},
      {"3,000 overlapping, each narrower", many(globs, 3000),
       many(narrowGlobs, 3000)},
      {"10,000 folders, each narrower", many(wide[1], 10000),
       many(narrow[1], 10000)},
      {"24 wildcards after a star", "allow read \"~/*a" + tail + "\"",
       "allow read \"~/*b" + tail + "\""}};
  outs()
      << "older, newer                        file rules witnesses    CPU ms\n";
  for (const auto &[name, older, newer] : cases)
    measure(name, lowerRules(older, root), lowerRules(newer, root));
}
