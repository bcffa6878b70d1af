// skilljail diff: proves that one policy grants nothing that another does not.

#include "passes/HostFiles.h"
#include "passes/Versions.h"
#include "runtime/support/Failure.h"
#include "runtime/support/Text.h"
#include "tools/skilljail/Json.h"
#include "tools/skilljail/Terminal.h"

#include "llvm/Support/JSON.h"

#include <filesystem>
#include <fstream>
#include <unistd.h>

namespace sj {
namespace {

/// An empty workspace and an empty skill, apart from each other and from the
/// home. Where places overlap, a grant on one would hide a new one on another.
class NeutralPlaces {
public:
  NeutralPlaces()
      : root(std::filesystem::temp_directory_path() / "skilljail-XXXXXX") {
    if (!mkdtemp(root.data()))
      rt::failWithErrno("make", root, "set TMPDIR to a folder of yours");
    std::filesystem::create_directory(workspace());
    std::filesystem::create_directory(skill());
    std::ofstream(skill() + "/SKILL.md") << "---\nname: skill\n---\n";
  }
  NeutralPlaces(const NeutralPlaces &) = delete;
  ~NeutralPlaces() {
    std::error_code ignored;
    std::filesystem::remove_all(root, ignored);
  }

  std::string workspace() const { return root + "/workspace"; }
  std::string skill() const { return root + "/skill"; }

private:
  std::string root;
};

void printComparison(const Comparison &comparison, const Places &places,
                     llvm::raw_ostream &out) {
  if (!comparison.widens())
    out << paint(Tone::Good, "No wider") << ": it grants nothing new.\n";
  if (!comparison.witnesses.empty())
    out << paint(Tone::Bad, "Wider") << ": it can now\n";
  for (const Witness &witness : comparison.witnesses) {
    out << "  " << rt::harmless(describe(witness, places));
    if (const Location &at = witness.location; at.line)
      out << "  "
          << paint(Tone::Faint, "(" + rt::harmless(at.file) + ":" +
                                    std::to_string(at.line) + ")");
    out << '\n';
  }
  if (comparison.cannotProve)
    out << paint(Tone::Bad, "Cannot prove") << ": "
        << (comparison.changedProgram.empty()
                ? "the patterns are too intricate to compare"
                : rt::harmless(describeChangedProgram(comparison)))
        << ", which counts as wider.\n";
}

void printComparisonAsJson(const Comparison &comparison, const Places &places,
                           llvm::raw_ostream &out) {
  llvm::json::OStream json(out);
  json.object([&] {
    json.attribute("version", jsonVersion);
    json.attribute("widens", comparison.widens());
    json.attributeArray("witnesses", [&] {
      for (const Witness &witness : comparison.witnesses)
        json.object([&] {
          json.attribute("kind", toString(witness.kind));
          json.attribute("example", rt::harmless(spell(witness, places)));
        });
    });
  });
  out << '\n';
}

/// What lies above a stand-in says nothing of what lies above the real place.
void refuseClimbs(const Rules<PathTemplate> &manifest, PathBase standIn,
                  const char *cure) {
  auto check = [&](const PathTemplate &path) {
    if (path.base == standIn &&
        llvm::is_contained(path.segments, Segment(Name{".."})))
      throw rt::Failure{"what '" + toString(path) +
                            "' grants depends on where the skill is used",
                        cure};
  };
  for (const FileRule<PathTemplate> &rule : manifest.files)
    check(rule.pattern);
  for (const Program<PathTemplate> &program : manifest.programs)
    if (auto *path = std::get_if<PathTemplate>(&program.what))
      check(*path);
}

std::optional<CanonicalPolicy> lowerSide(const CompileOptions &options,
                                         llvm::StringRef side, bool inStandIn) {
  Diagnostics diagnostics;
  std::optional<CanonicalPolicy> policy =
      lowerOther(options, side, inStandIn, diagnostics);
  if (!policy)
    diagnostics.print(llvm::errs());
  return policy;
}

int diff(const Arguments &arguments) {
  if (arguments.operands.size() != 2)
    wrongUsage("expected the old one and the new one");
  const std::string &oldSide = arguments.operands[0];
  const std::string &newSide = arguments.operands[1];

  NeutralPlaces neutral;
  CompileOptions options{.skill = isFolder(newSide)   ? newSide
                                  : isFolder(oldSide) ? oldSide
                                                      : neutral.skill(),
                         .workspace = arguments.workspace.empty()
                                          ? neutral.workspace()
                                          : arguments.workspace};
  std::optional<CanonicalPolicy> older, newer;
  auto lowerBoth = [&](bool inStandIn) {
    older = lowerSide(options, oldSide, inStandIn);
    newer = older ? lowerSide(options, newSide, inStandIn) : std::nullopt;
    return newer.has_value();
  };
  if (!lowerBoth(/*inStandIn=*/false))
    return WrongUsage;

  for (const CanonicalPolicy *policy : {&*older, &*newer}) {
    if (options.workspace == neutral.workspace())
      refuseClimbs(policy->manifest, PathBase::Workspace,
                   "name the workspace with --workspace");
    if (options.skill == neutral.skill())
      refuseClimbs(policy->manifest, PathBase::Skill,
                   "give the skill's folder as one of the two");
  }

  Comparison comparison = compareVersions(*older, *newer);
  // A grant that happens to cover one empty workspace hides what is new there.
  if (!comparison.widens() && arguments.workspace.empty()) {
    if (!lowerBoth(/*inStandIn=*/true))
      return WrongUsage;
    comparison = compareVersions(*older, *newer);
  }
  (arguments.json ? printComparisonAsJson
                  : printComparison)(comparison, newer->places, llvm::outs());
  return comparison.widens() ? Refused : Success;
}

} // namespace

constexpr Command diffCommand{
    "diff",
    "[OPTION...] OLD NEW",
    "Prove that an update grants nothing new, or show what it does",
    R"(OLD and NEW are each a skill's folder, a manifest or a skilljail.lock. Without
--workspace they are compared in an empty one, and not in the current folder.

Exit status: 0 nothing new, 1 wider, 2 wrong usage or an error in either.
)",
    "--workspace",
    diff,
    WrongUsage,
    WrongUsage};

} // namespace sj
