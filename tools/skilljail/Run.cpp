// skilljail run: compiles a skill into the state, and becomes sj-exec.

#include "passes/HostFiles.h"
#include "runtime/support/Failure.h"
#include "targets/Targets.h"
#include "tools/skilljail/Json.h"
#include "tools/skilljail/Screen.h"
#include "tools/skilljail/Terminal.h"
#include "tools/skilljail/state/PolicyStore.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/raw_ostream.h"

#include <unistd.h>

namespace sj {

static std::vector<std::string> commandFor(const Arguments &arguments,
                                           const std::string &bash) {
  if (arguments.operands.size() > 1)
    return arguments.operands;
  if (bash.empty())
    throw rt::Failure{"there is no bash in /usr/bin or /bin",
                      "install it, or give the command as several arguments"};
  // It names a start-up file, and a manifest could pass it.
  unsetenv("BASH_ENV");
  return {bash, "--noprofile",         "--norc", "-c",
          "--", arguments.operands[0], "bash"};
}

[[noreturn]] static void becomeJail(const State &state,
                                    const Arguments &arguments,
                                    const std::string &policy,
                                    const std::vector<std::string> &command) {
  std::string self = llvm::sys::fs::getMainExecutable("", nullptr);
  std::vector<std::string> words{
      joinPath(folderOf(self), "sj-exec"), "--audit",
      arguments.audit.empty() ? state.path("audit.jsonl") : arguments.audit};
  if (arguments.quiet)
    words.emplace_back("--quiet");
  words.insert(words.end(), {policy, "--"});
  llvm::append_range(words, command);

  std::vector<char *> argv(words.size() + 1);
  llvm::transform(words, argv.begin(),
                  [](std::string &word) { return word.data(); });
  execv(argv[0], argv.data());
  rt::failWithErrno("run", words[0],
                    "keep SkillJail's programs together in one folder");
}

static void warnOfRisks(const SkillReview &review, const Arguments &arguments,
                        llvm::raw_ostream &out) {
  size_t risks = llvm::count_if(review.findings, [](const Finding &finding) {
    return finding.decision == Decision::Ask;
  });
  out << "skilljail: " << paint(Tone::Risky, "warning:") << " '"
      << clip(review.name, 64)
      << "': " << clip(review.findings.front().message, 200);
  if (risks > 1)
    out << " (and " << countOf(risks - 1, "more risk") << ')';
  out << "\nnote: ";
  if (review.lockState == Assessment::LockState::Matches)
    out << clip(review.findings.front().notes.back(), 200) << '\n';
  else
    out << "to review the skill, run   " << approveLine(review, arguments)
        << '\n';
}

static void refuse(const SkillReview &review, llvm::raw_ostream &out) {
  printDenial(review, out);
  out << "skilljail: '" << clip(review.name, 64)
      << "' is denied, so nothing ran\n";
}

static int run(const Arguments &arguments) {
  if (arguments.beforeDashes > 0)
    wrongUsage("expected '--' before the command '" + arguments.operands[0] +
               "'");
  if (arguments.skill.empty())
    wrongUsage("no skill is given: add --skill DIR");
  if (arguments.operands.empty())
    wrongUsage("no command is given");

  State state;
  SkillReview review = reviewSkill(state, arguments, arguments.skill);
  std::string bash;
  std::optional<FileSet> files;
  if (review.policy && review.decision() != Decision::Deny) {
    Diagnostics diagnostics;
    bash = addOuterShell(*review.policy);
    files = emitLinux(*review.policy, hostArch(), diagnostics);
    addDiagnostics(review, diagnostics);
  }
  // Warnings and notes are left to `check`: they would come with every command.
  if (arguments.json)
    printJson(review, llvm::errs());
  else if (!files)
    refuse(review, llvm::errs());
  else if (review.decision() == Decision::Ask && !arguments.quiet)
    warnOfRisks(review, arguments, llvm::errs());
  if (!files)
    return NothingRan;
  becomeJail(state, arguments, storePolicy(state, *files),
             commandFor(arguments, bash));
}

constexpr Command runCommand{
    "run",
    "--skill DIR [OPTION...] -- COMMAND [ARG...]",
    "Run a command with only the rights of a skill",
    R"(One argument is a bash command line; several are a program and its arguments.
stdout belongs to the command, so --json reports on stderr.

  skilljail run --skill csv-report -- 'python3 summarize.py in.csv | head'

The exit status is the command's, or 125 (nothing ran), 126 (the program is not
allowed) or 127 (it was not found).
)",
    "--skill --workspace --manifest --audit --quiet",
    run,
    NothingRan,
    NothingRan};

} // namespace sj
