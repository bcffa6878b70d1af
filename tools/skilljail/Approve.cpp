// skilljail approve: shows skills, asks, and pins what was shown. A skill is
// read once, so one that changes while the user thinks is not approved.

#include "runtime/support/Failure.h"
#include "tools/skilljail/Json.h"
#include "tools/skilljail/Screen.h"
#include "tools/skilljail/state/Approvals.h"

#include <cstdio>
#include <unistd.h>

namespace sj {

/// R5 denies only for want of this very approval.
static void refuseDenied(const SkillReview &review) {
  for (const Finding &finding : review.findings)
    if (finding.decision == Decision::Deny && finding.rule != "R5")
      throw rt::Failure{"'" + review.folder + "' is denied by rule " +
                            finding.rule + ", which no approval can lift",
                        "'skilljail check' shows the cause and the cure"};
}

/// `screen` is where the skills were shown, which the user must have seen.
static bool confirm(const Composition &shown, llvm::raw_ostream &screen) {
  if (!isatty(STDIN_FILENO) || !screen.is_displayed())
    throw rt::Failure{"there is no terminal on which to confirm, so nothing "
                      "was approved",
                      "run it in a terminal or, in a script, add --yes"};
  screen << '\n'
         << paint(Tone::Strong, shown.skills.size() == 1
                                    ? "Approve this skill? [y/N] "
                                    : "Approve both, and the pair? [y/N] ");
  screen.flush();
  std::string line;
  for (int c; (c = std::getchar()) != '\n'; line += static_cast<char>(c))
    if (c == EOF) {
      screen << '\n';
      return false;
    }
  std::string answer = llvm::StringRef(line).trim().lower();
  return answer == "y" || answer == "yes";
}

static void show(const Composition &composition, llvm::raw_ostream &screen) {
  llvm::StringRef gap;
  for (const SkillReview &review : composition.skills) {
    screen << std::exchange(gap, "\n\n");
    printScreen(review, Detail::Whole, screen);
  }
  if (composition.skills.size() > 1)
    printChains(composition, Detail::Whole, screen);
  screen.flush();
}

static void pin(const State &state, const Composition &shown) {
  for (const SkillReview &review : shown.skills)
    approveSkill(state, review.policy.value());
  if (!shown.chains.empty())
    approvePair(state, shown.skills[0].policy.value(),
                shown.skills[1].policy.value());
}

static int approve(const Arguments &arguments) {
  const std::vector<std::string> &folders = arguments.operands;
  if (folders.empty() || folders.size() > 2)
    wrongUsage("expected one skill, or a pair");
  if (folders.size() == 2 && realPath(folders[0]) == realPath(folders[1]))
    wrongUsage("both folders are the same skill");
  if (folders.size() == 2 && !arguments.manifest.empty())
    wrongUsage("--manifest is for one skill, and not for a pair");
  refuseInsideJail("approve");

  State state;
  std::vector<SkillReview> skills;
  skills.reserve(folders.size());
  for (const std::string &folder : folders)
    skills.push_back(reviewSkill(state, arguments, folder));
  Composition shown = composeSkills(state, std::move(skills));

  llvm::raw_ostream &screen = arguments.json ? llvm::errs() : llvm::outs();
  if (!arguments.json || !arguments.yes)
    show(shown, screen);
  auto report = [&](bool isApproved) {
    if (arguments.json)
      printJson(shown, llvm::outs(), isApproved);
  };
  bool isApproved = false;
  try {
    llvm::for_each(shown.skills, refuseDenied);
    isApproved = arguments.yes || confirm(shown, screen);
    if (isApproved)
      pin(state, shown);
  } catch (const rt::Failure &) {
    report(false);
    throw;
  }
  report(isApproved);
  if (!arguments.json)
    screen << (arguments.yes ? "\n" : "")
           << (isApproved ? "Approved, until a file or the manifest changes.\n"
                          : "Nothing was approved.\n");
  return isApproved ? Success : Refused;
}

constexpr Command approveCommand{
    "approve",
    "[OPTION...] DIR [DIR]",
    "Accept a skill's risks, for as long as it stays as it is",
    R"(Shows what 'check' shows, and asks on the terminal. With two skills it approves
each of them, and what 'compose' finds that they can do together.

Exit status: 0 approved, 1 not approved, 2 wrong usage.
)",
    "--workspace --manifest --yes",
    approve};

} // namespace sj
