// The options of every command, in one table for the parser and for --help.

#include "tools/skilljail/CommandLine.h"

#include "ir/Diagnostic.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/raw_ostream.h"

using llvm::StringRef;

namespace sj {
namespace {

struct Option {
  StringRef name;
  StringRef value;
  StringRef help;
  std::string Arguments::*text = nullptr;
  bool Arguments::*flag = nullptr;
};

constexpr Option optionTable[] = {
    {"--skill", "DIR", "the folder that holds SKILL.md", &Arguments::skill},
    {"--workspace", "DIR", "the folder that $WORKSPACE stands for",
     &Arguments::workspace},
    {"--manifest", "FILE", "use this manifest, and not the skill's",
     &Arguments::manifest},
    {"--audit", "FILE", "log here (default: audit.jsonl in the state folder)",
     &Arguments::audit},
    {"--quiet", "", "do not report risks and refusals on stderr", nullptr,
     &Arguments::quiet},
    {"--yes", "", "do not ask for confirmation", nullptr, &Arguments::yes},
    {"--json", "", "report as JSON", nullptr, &Arguments::json},
    {"--help", "", "print this help", nullptr, &Arguments::help},
};

bool takes(const Command &command, const Option &option) {
  return option.name == "--json" || option.name == "--help" ||
         llvm::is_contained(llvm::split(command.options, ' '), option.name);
}

const Option &findOption(const Command &command, StringRef name) {
  std::vector<StringRef> known;
  for (const Option &option : optionTable) {
    if (!takes(command, option))
      continue;
    if (option.name == name)
      return option;
    known.push_back(option.name);
  }
  std::optional<StringRef> guess = didYouMean(name, known);
  wrongUsage("'" + command.name + "' has no option '" + name + "'" +
             (guess ? "; did you mean '" + guess->str() + "'?" : ""));
}

} // namespace

void wrongUsage(const llvm::Twine &cause) { throw UsageError{cause.str()}; }

Arguments parseArguments(const Command &command, llvm::ArrayRef<char *> words) {
  Arguments arguments;
  auto take = [&] {
    StringRef word = words.front();
    words = words.drop_front();
    return word;
  };
  auto hasMore = [&] { return !words.empty() && StringRef(words[0]) != "--"; };

  while (hasMore() && !arguments.help) {
    StringRef word = take();
    if (!word.starts_with("-")) {
      arguments.operands.push_back(word.str());
      continue;
    }
    auto [name, value] = word.split('=');
    const Option &option = findOption(command, name == "-h" ? "--help" : name);
    if (option.flag) {
      if (name != word)
        wrongUsage(name + " takes no value");
      arguments.*option.flag = true;
      continue;
    }
    if (name == word && hasMore())
      value = take();
    // An unset shell variable must not select the default.
    if (value.empty())
      wrongUsage(name + " needs a value");
    if (!(arguments.*option.text).empty())
      wrongUsage(name + " is given more than once");
    arguments.*option.text = value;
  }

  arguments.beforeDashes = arguments.operands.size();
  if (!words.empty())
    arguments.operands.insert(arguments.operands.end(), words.begin() + 1,
                              words.end());
  // Only a command to be run has a use for an empty word.
  if (&command != &runCommand && llvm::is_contained(arguments.operands, ""))
    wrongUsage("an argument is empty");
  return arguments;
}

void printHelp(const Command &command, llvm::raw_ostream &out) {
  out << "usage: skilljail " << command.name << ' ' << command.usage << "\n\n"
      << command.summary << ".\n\n";
  for (const Option &option : optionTable)
    if (takes(command, option))
      out << "  "
          << llvm::left_justify((option.name + " " + option.value).str(), 18)
          << option.help << '\n';
  out << '\n' << command.details;
}

} // namespace sj
