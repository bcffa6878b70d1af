// Agents find these by plain searches of the text, and not as Markdown: an
// example in a code block acts too. So this reads as they do, and takes the
// wider reading where they differ.

#include "frontend/Acts.h"

#include "frontend/Yaml.h"
#include "runtime/support/Text.h"

#include "llvm/ADT/SmallPtrSet.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"

using llvm::StringRef;

namespace sj {
namespace {

constexpr size_t npos = StringRef::npos;
/// Past this it is no path, as the system would refuse it.
constexpr size_t maxMentionBytes = 4096;

struct Found {
  Act::Kind kind;
  StringRef span;
  std::string text;
};

/// JavaScript's `\s`, by which agents split words.
bool isSpace(char32_t c) {
  constexpr std::u32string_view others =
      U" \u00A0\u1680\u2028\u2029\u202F\u205F\u3000\uFEFF";
  return (c >= '\t' && c <= '\r') || (c >= 0x2000 && c <= 0x200A) ||
         others.find(c) != npos;
}

bool isWordChar(char c) { return llvm::isAlnum(c) || c == '_'; }

StringRef firstWord(StringRef text) {
  for (std::string_view rest = text; !rest.empty();) {
    size_t left = rest.size();
    if (isSpace(rt::takeChar(rest)))
      return text.drop_back(left);
  }
  return text;
}

/// Whether an agent puts an argument of the user's, which may end in a space or
/// be empty, at the end of `word`.
bool endsInArgument(StringRef word) {
  StringRef stem = word.take_back(64).rtrim("]").rtrim("0123456789").rtrim("[");
  return stem.ends_with("$ARGUMENTS") ||
         (stem.ends_with("$") && llvm::isDigit(word.back()));
}

/// The key `hooks` of a map, or of one that is merged into it.
const yaml::Node *findHooks(const yaml::Node &root) {
  llvm::SmallPtrSet<const yaml::Node *, 4> seen;
  for (std::vector<const yaml::Node *> left{&root}; !left.empty();) {
    const yaml::Node *node = left.back();
    left.pop_back();
    if (!seen.insert(node).second)
      continue;
    llvm::append_range(left, node->items);
    for (auto [key, value] : node->entries) {
      if (key->text == "<<")
        left.push_back(value);
      else if (key->text == "hooks" &&
               !(value->entries.empty() && value->items.empty() &&
                 value->text.empty()))
        return key;
    }
  }
  return nullptr;
}

/// Agents mend bad YAML and try again, so any key at the top that could come
/// out as `hooks` counts. Empty if there is none.
StringRef guessHooks(StringRef frontmatter) {
  size_t topIndent = npos;
  for (StringRef line : llvm::split(frontmatter, '\n')) {
    StringRef content = line.ltrim(" \t");
    size_t indent = line.size() - content.size();
    if (content.empty() || content.starts_with("#") || indent > topIndent)
      continue;
    topIndent = indent;
    StringRef key = content.split(':').first.rtrim();
    StringRef stem = key.rtrim("\"'");
    if (key == "<<" || key.starts_with("*") ||
        (key.contains('"') && key.contains('\\')) ||
        (stem.consume_back("hooks") &&
         (stem.empty() || StringRef(" \"'{").contains(stem.back()))))
      return key;
  }
  return {};
}

class ActFinder {
public:
  void readFrontmatter(StringRef frontmatter);
  void readShellBlocks(StringRef body);
  void readWords(StringRef body);

  bool isOverLimit() const { return count > maxRules; }

  std::vector<Found> found;

private:
  void add(Act::Kind kind, StringRef span, std::string text) {
    found.push_back({kind, span, std::move(text)});
  }
  void addCommand(StringRef span, StringRef command) {
    if (command = command.trim(); !command.empty() && ++count <= maxRules)
      add(Act::Kind::Shell, span, command.str());
  }
  void addMention(StringRef rest, StringRef word);

  size_t count = 0;
  llvm::StringSet<> mentioned;
};

void ActFinder::readFrontmatter(StringRef frontmatter) {
  // An escape can spell the key.
  if (!frontmatter.contains("hooks") && !frontmatter.contains('\\'))
    return;
  yaml::Document document = yaml::parse(frontmatter);
  if (document.fault) {
    if (StringRef key = guessHooks(frontmatter); !key.empty())
      add(Act::Kind::Hooks, key, "");
  } else if (const yaml::Node *key = findHooks(*document.root)) {
    add(Act::Kind::Hooks, key->span, "");
  }
}

void ActFinder::readShellBlocks(StringRef body) {
  constexpr StringRef opening = "```!", closing = "```";
  for (size_t start; (start = body.find(opening)) != npos;) {
    size_t end = body.find(closing, start + opening.size());
    if (end == npos)
      return;
    addCommand(body.slice(start, end), body.slice(start + opening.size(), end));
    body = body.drop_front(end + closing.size());
  }
}

/// `word` runs from an `@` to the end of its word, and `rest` to the file's.
void ActFinder::addMention(StringRef rest, StringRef word) {
  if (++count > maxRules)
    return;
  auto addPath = [&](StringRef path) {
    // `#L10-20` picks lines.
    path = path.split('#').first;
    if (path.size() < maxMentionBytes && !path.contains('\0') &&
        llvm::any_of(path, isWordChar) && mentioned.insert(path).second)
      add(Act::Kind::File, rest.take_front(path.end() - rest.begin()),
          path.str());
  };
  if (rest.starts_with("@\"")) {
    if (size_t end = rest.find('"', 2); end != npos)
      addPath(rest.slice(2, end));
    return;
  }
  // One agent drops the punctuation at the end, and another stops at a comma.
  StringRef path = word.drop_front();
  while (!path.empty() && !isWordChar(path.back()))
    path = path.drop_back();
  addPath(path);
  path =
      word.drop_front().take_until([](char c) { return c == ',' || c == '`'; });
  addPath(path.rtrim(".:;!?)]\"'*"));
}

void ActFinder::readWords(StringRef body) {
  // Whether an odd number of backticks came before, on this line.
  bool isInCode = false;
  for (StringRef rest = body; !rest.empty();) {
    StringRef word = firstWord(rest);
    for (size_t i = 0; i < word.size(); ++i) {
      StringRef before = word.take_front(i), here = rest.drop_front(i);
      isInCode ^= word[i] == '`';
      // In `#REF!` the backtick only ends the code.
      if (here.starts_with("!`") &&
          (i == 0 || !isInCode || endsInArgument(before))) {
        if (size_t end = here.find('`', 2); end != npos)
          addCommand(here.take_front(end + 1), here.slice(2, end));
      } else if (word[i] == '@' &&
                 (i == 0 || endsInArgument(before) ||
                  (!isWordChar(before.back()) && before.back() != '`'))) {
        addMention(here, word.substr(i, maxMentionBytes + 1));
      }
    }
    std::string_view after = rest.drop_front(word.size());
    if (!after.empty() && rt::takeChar(after) == '\n')
      isInCode = false;
    rest = after;
  }
}

} // namespace

std::vector<Act> readActs(const std::string &file, StringRef text,
                          Diagnostics &diagnostics) {
  ActFinder finder;
  StringRef body = text;
  if (StringRef start = text.ltrim(); start.starts_with("---")) {
    // One agent ends the frontmatter at the first dashes, wherever they stand,
    // and another at the first that start a line.
    StringRef inside = start.substr(firstLine(start).size() + 1);
    size_t early = inside.find("---"), late = inside.find("\n---");
    if (early != npos)
      finder.readFrontmatter(inside.take_front(early));
    if (finder.found.empty() && late != npos && late > early)
      finder.readFrontmatter(inside.take_front(late + 1));
    // An alias can bring any part of the frontmatter into the hooks.
    for (Found &hooks : finder.found)
      hooks.text = inside.take_front(late == npos ? early : late).trim();
    if (early != npos && firstLine(text).rtrim() == "---")
      body = inside.drop_front(early + 3);
  }
  finder.readShellBlocks(body);
  if (body.contains('@') || body.contains("!`"))
    finder.readWords(body);
  if (finder.isOverLimit()) {
    diagnostics
        .error({file}, "this has more than the limit of 10,000 load-time "
                       "commands and @ mentions")
        .note("move long lists to another file of the skill");
    return {};
  }
  if (finder.found.empty())
    return {};
  Source source(file, text.str(), diagnostics);
  std::vector<Act> acts;
  for (Found &act : finder.found)
    acts.push_back({act.kind,
                    std::move(act.text),
                    {source.locate(source.text().substr(
                        act.span.data() - text.data(), act.span.size()))}});
  return acts;
}

bool isPluginMarker(StringRef name) {
  return (name.starts_with(".") && name.ends_with_insensitive("-plugin")) ||
         name.equals_insensitive("gemini-extension.json");
}

} // namespace sj
