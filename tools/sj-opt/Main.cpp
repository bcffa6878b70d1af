// sj-opt: reads textual IR, runs the named passes on it and prints the result.

#include "ir/Parser.h"
#include "ir/Printer.h"
#include "ir/Verifier.h"
#include "passes/Pipeline.h"
#include "passes/Review.h"
#include "runtime/support/Text.h"
#include "targets/Targets.h"
#include "tools/sj-opt/Query.h"

#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/WithColor.h"

#include <unistd.h>

extern "C" char **environ;

using namespace sj;
using llvm::StringRef;
namespace cl = llvm::cl;

namespace {

enum ExitStatus { Success, Refused, WrongUsage };

struct Options {
  cl::OptionCategory category{"Options"};
  cl::opt<std::string> input{cl::Positional, cl::desc("[FILE|-]"),
                             cl::init("-"), cl::cat(category)};
  cl::list<const PassInfo *> passes{cl::desc("Passes, run in the order given:"),
                                    cl::cat(category)};
  cl::opt<std::string> skill{"skill", cl::desc("What $SKILL stands for"),
                             cl::value_desc("DIR"), cl::init("/skill"),
                             cl::cat(category)};
  cl::opt<std::string> workspace{
      "workspace", cl::desc("What $WORKSPACE stands for"),
      cl::value_desc("DIR"), cl::init("/workspace"), cl::cat(category)};
  cl::opt<std::string> home{"home", cl::desc("What $HOME stands for"),
                            cl::value_desc("DIR"), cl::cat(category)};
  cl::opt<bool> printOrigins{"print-origins",
                             cl::desc("Print where each rule came from"),
                             cl::cat(category)};
  /// Null for the IR.
  cl::opt<const TextForm *> emit{"emit", cl::desc("What to print"),
                                 cl::cat(category)};
  cl::opt<Arch> arch{
      "arch", cl::desc("The machine to emit for"), cl::init(hostArch()),
      cl::values(clEnumValN(Arch::X86_64, "x86_64", "64-bit x86"),
                 clEnumValN(Arch::AArch64, "aarch64", "64-bit Arm")),
      cl::cat(category)};
  cl::opt<System> target{
      "target", cl::desc("The system that the passes lower for"),
      cl::init(hostSystem),
      cl::values(clEnumValN(System::Linux, "linux", "Linux"),
                 clEnumValN(System::MacOS, "macos", "macOS")),
      cl::cat(category)};
  cl::list<std::string> queries{
      "query",
      cl::desc("Print the verdict on 'read|write|list|mkdir|exec|load|connect "
               "PATH', 'net HOST:PORT' or 'env NAME'"),
      cl::value_desc("QUERY"), cl::cat(category)};

  Options() {
    for (const PassInfo &pass : allPasses())
      passes.getParser().addLiteralOption(pass.name, &pass, pass.summary);
    emit.getParser().addLiteralOption("ir", nullptr, "The IR (the default)");
    for (const TextForm &form : allTextForms())
      emit.getParser().addLiteralOption(form.name, &form, "");
    cl::HideUnrelatedOptions(category);
  }
};

ExitStatus wrongUsage(const llvm::Twine &message) {
  llvm::WithColor::error(llvm::errs(), "sj-opt")
      << rt::harmless(message.str()) << '\n';
  return WrongUsage;
}

std::string absolute(StringRef path) {
  llvm::SmallString<128> result(path);
  // With no current folder it stays relative, and the verifier refuses it.
  if (llvm::sys::fs::make_absolute(result))
    return path.str();
  return std::string(result);
}

PassContext contextFor(const Options &options, Diagnostics &diagnostics) {
  PassContext context{diagnostics};
  for (char **entry = environ; *entry; ++entry) {
    auto [name, value] = StringRef(*entry).split('=');
    context.environment.try_emplace(name, value);
  }
  context.target = options.target;
  context.skill = absolute(options.skill);
  context.workspace = absolute(options.workspace);
  context.home =
      absolute(options.home.empty() ? context.environment.lookup("HOME")
                                    : options.home.getValue());
  std::string state = context.environment.lookup("SKILLJAIL_HOME");
  context.state =
      state.empty() ? context.home + "/.skilljail" : absolute(state);
  return context;
}

void print(const AnyPolicy &policy, const Options &options,
           llvm::ArrayRef<Query> queries, Diagnostics &diagnostics) {
  llvm::raw_ostream &out = llvm::outs();
  const TextForm *form = options.emit;
  if (!form && queries.empty())
    return printPolicy(policy, out,
                       options.printOrigins ? Origins::Print : Origins::Omit);

  const auto *canonical = std::get_if<CanonicalPolicy>(&policy);
  if (!canonical) {
    diagnostics.error({}, "--emit and --query need a canonical policy")
        .note("run --expand-variables and --canonicalize-paths first");
    return;
  }
  if (form)
    return form->print(*canonical, options.arch, out);
  out << "policy @" << rt::harmless(canonical->name) << '\n';
  for (auto [text, query] : llvm::zip_equal(options.queries, queries))
    out << rt::harmless(text) << ": " << query(*canonical) << '\n';
}

ExitStatus run(const Options &options, llvm::ArrayRef<Query> queries,
               const llvm::MemoryBuffer &input) {
  Diagnostics all;
  std::vector<AnyPolicy> policies =
      parsePolicies(input.getBufferIdentifier(), input.getBuffer(), all)
          .value_or(std::vector<AnyPolicy>());
  std::vector<PassInfo> passes;
  for (const PassInfo *pass : options.passes)
    passes.push_back(*pass);

  std::vector<Party> parties;
  for (AnyPolicy &policy : policies) {
    // Apart, so that an error in one policy does not stop the passes on the
    // next.
    Diagnostics own;
    PassContext context = contextFor(options, own);
    Review review;
    context.review = &review;
    if (verify(policy, own))
      if (auto result = runPasses(passes, std::move(policy), context))
        print(*result, options, queries, own);
    for (const Diagnostic &diagnostic : own.all())
      all.error({}, "") = diagnostic;
    for (const Finding &finding : review.findings)
      all.error({}, "") = toDiagnostic(finding);
    llvm::append_range(parties, review.parties);
  }
  for (const Chain &chain :
       chainParties(parties, /*strict=*/false, maxShownChains))
    all.error({}, "") = toDiagnostic(chain.finding);
  llvm::outs().flush();
  all.print(llvm::errs());
  return all.hasErrors() ? Refused : Success;
}

} // namespace

int main(int argc, char **argv) {
  Options options;
  cl::SetVersionPrinter(
      [](llvm::raw_ostream &out) { out << "sj-opt " SJ_VERSION "\n"; });
  if (!cl::ParseCommandLineOptions(
          argc, argv, "Runs passes on SkillJail's IR. See docs/ir.md.\n",
          &llvm::errs()))
    return WrongUsage;
  if (options.emit.getNumOccurrences() && !options.queries.empty())
    return wrongUsage("give --emit or --query, not both");

  std::vector<Query> queries;
  for (const std::string &text : options.queries) {
    llvm::Expected<Query> query = parseQuery(text);
    if (!query)
      return wrongUsage("cannot answer '" + text +
                        "': " + llvm::toString(query.takeError()));
    queries.push_back(std::move(*query));
  }

  auto input = llvm::MemoryBuffer::getFileOrSTDIN(options.input);
  if (!input)
    return wrongUsage("cannot read '" + options.input +
                      "': " + input.getError().message());
  return run(options, queries, **input);
}
