// sjc: compiles a skill to the policy that sj-exec enforces.

#include "ir/Printer.h"
#include "runtime/support/Text.h"
#include "tools/driver/Findings.h"
#include "tools/driver/Output.h"

#include "llvm/Support/CommandLine.h"

namespace cl = llvm::cl;
using llvm::StringRef;
using namespace sj;

enum ExitStatus { Compiled = 0, Refused = 1, WrongUsage = 2 };

static cl::OptionCategory category("Options");

namespace {
struct TextOption : cl::opt<std::string> {
  TextOption(StringRef name, StringRef value, StringRef help,
             cl::OptionHidden hidden = cl::NotHidden)
      : opt(name, cl::value_desc(value), cl::desc(help), hidden,
            cl::cat(category)) {}
};
} // namespace

static cl::list<std::string> skills(cl::Positional, cl::desc("SKILL"),
                                    cl::cat(category));
static TextOption output("o", "DIR",
                         "Write policy/, policy.sjir and skilljail.lock here");
static TextOption workspace("workspace", "DIR",
                            "$WORKSPACE (default: the current folder)");
static TextOption home("home", "DIR", "$HOME and ~ (default: your own)");
static TextOption manifest("manifest", "FILE",
                           "Use this manifest, and not the skill's");
static TextOption emit("emit", "ir", "Print the final IR; -o is then optional");
static TextOption format("format", "text|json",
                         "Report on stderr as text, or on stdout as JSON");
static TextOption target("target", "linux", "The system to compile for");
static TextOption lock("lock", "FILE", "Not yet supported", cl::Hidden);
static TextOption within("within", "FILE", "Not yet supported", cl::Hidden);
static cl::opt<bool> strict("strict", cl::desc("Not yet supported"), cl::Hidden,
                            cl::cat(category));

/// Hiding LLVM's own options would leave them accepted.
static void removeForeignOptions() {
  std::vector<cl::Option *> foreign;
  for (const auto &entry : cl::getRegisteredOptions())
    if (!llvm::is_contained(entry.second->Categories, &category) &&
        !llvm::is_contained({"help", "h", "version"}, entry.first()))
      foreign.push_back(entry.second);
  for (cl::Option *option : foreign)
    option->removeArgument();
  // Its own text points to --help-hidden, which has just gone.
  cl::getRegisteredOptions()["help"]->setDescription("Display this help");
}

/// What is wrong with the command line, if anything.
static std::optional<std::string> findMisuse() {
  for (const TextOption *option :
       {&output, &workspace, &home, &manifest, &emit, &format, &target}) {
    std::string name = (option == &output ? "-" : "--") + option->ArgStr.str();
    if (option->getNumOccurrences() > 1)
      return name + " is given more than once";
    // An unset shell variable must not select the default.
    if (option->getNumOccurrences() == 1 && option->empty())
      return name + " has an empty value";
  }

  const std::pair<bool, const char *> unsupported[] = {
      {target == "macos", "--target macos"},
      {format == "sarif", "--format sarif"},
      {lock.getNumOccurrences() > 0, "--lock"},
      {within.getNumOccurrences() > 0, "--within"},
      {strict.getNumOccurrences() > 0, "--strict"},
      {skills.size() > 1, "compiling several skills at once"}};
  for (auto [isAsked, what] : unsupported)
    if (isAsked)
      return std::string(what) + " is not yet supported";

  if (!target.empty() && target != "linux")
    return "--target takes 'linux', not '" + target + "'";
  if (!format.empty() && format != "text" && format != "json")
    return "--format takes 'text' or 'json', not '" + format + "'";
  if (!emit.empty() && emit != "ir")
    return "--emit takes 'ir', not '" + emit + "'";
  if (!emit.empty() && format == "json")
    return "--emit ir and --format json both print on stdout: choose one";
  if (skills.empty() || skills.front().empty())
    return "no skill is given: name the folder that holds SKILL.md";
  if (output.empty() && emit.empty())
    return "no output is given: add -o DIR, or --emit ir";
  return std::nullopt;
}

static std::optional<CanonicalPolicy> run(Diagnostics &diagnostics) {
  CompileOptions options{.skill = skills.front(),
                         .workspace = workspace,
                         .home = home,
                         .manifest = manifest,
                         .outputFolder = output};
  if (output.empty())
    return lowerSkill(options, diagnostics);
  std::optional<Compilation> compilation = compileSkill(options, diagnostics);
  if (!compilation || !writeOutput(*compilation, output, diagnostics))
    return std::nullopt;
  return std::move(compilation->policy);
}

int main(int argc, char **argv) {
  removeForeignOptions();
  cl::SetVersionPrinter(
      [](llvm::raw_ostream &out) { out << "sjc " SJ_VERSION "\n"; });
  if (!cl::ParseCommandLineOptions(
          argc, argv,
          "Compiles a skill to the policy that sj-exec enforces.\n\n"
          "  sjc my-skill -o build\n"
          "  sj-exec build/policy -- COMMAND\n\n"
          "Exit status: 0 compiled, 1 refused, 2 wrong usage.\n",
          &llvm::errs()))
    return WrongUsage;
  if (std::optional<std::string> misuse = findMisuse()) {
    llvm::errs() << "sjc: error: " << rt::harmless(*misuse)
                 << "\nnote: see 'sjc --help'\n";
    return WrongUsage;
  }

  Diagnostics diagnostics;
  std::optional<CanonicalPolicy> policy;
  try {
    policy = run(diagnostics);
  } catch (const std::bad_alloc &) {
    diagnostics.error({skills.front()}, "out of memory")
        .note("raise the limit on memory, or make the manifest shorter");
  }

  llvm::raw_fd_ostream &out = llvm::outs();
  if (format == "json") {
    printFindings(diagnostics, out);
  } else {
    llvm::errs().SetBuffered();
    diagnostics.print(llvm::errs());
    llvm::errs().flush();
  }
  if (policy && !emit.empty())
    printPolicy(std::move(*policy), out);
  out.flush();
  if (out.has_error()) {
    llvm::errs() << "sjc: error: cannot write to stdout: "
                 << out.error().message() << '\n';
    out.clear_error();
    return Refused;
  }
  return policy ? Compiled : Refused;
}
