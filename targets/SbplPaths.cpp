// Literal paths become `literal` and `subpath`, and the rest regular
// expressions. Apple documents no dialect, so these keep to characters, sets,
// groups, `|`, `*`, `+`, `?` and anchors, and hold whether the engine steps
// over bytes or over characters: a set names only printable ASCII.

#include "targets/SbplPaths.h"

#include "ir/NameMatch.h"
#include "runtime/support/Text.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ConvertUTF.h"

#include <bitset>
#include <map>
#include <optional>
#include <set>

using llvm::ArrayRef;
using llvm::StringRef;

namespace sj::sbpl {

/// Nothing stands for an expression that no text matches.
using Regex = std::optional<std::string>;

constexpr char32_t firstPlain = ' ', lastPlain = '~';
/// How many characters beyond ASCII a set may list one by one.
constexpr size_t maxListed = 16;
/// Patterns that differ only in their last name share an expression this long.
constexpr size_t sharedLength = 600;
constexpr char andBelow[] = "(/|$)";

static std::string escape(char c) {
  // Some dialects give `\{` a meaning.
  if (c == '{' || c == '}')
    return {'[', c, ']'};
  if (StringRef("\\.^$*+?()[]|").contains(c))
    return {'\\', c};
  return {c};
}

static std::string oneOf(ArrayRef<std::string> choices) {
  return choices.size() == 1 ? choices.front()
                             : "(" + llvm::join(choices, "|") + ")";
}

/// Nothing for a control character or a stray byte.
static std::optional<std::string> encode(char32_t c) {
  char bytes[UNI_MAX_UTF8_BYTES_PER_CODE_POINT];
  char *end = bytes;
  if (c < firstPlain || (c > lastPlain && c < 0xA0) ||
      !llvm::ConvertCodePointToUTF8(c, end))
    return std::nullopt;
  return std::string(bytes, end);
}

/// The members of a set that are not printable ASCII, if they can be listed.
static std::optional<std::vector<std::string>> listOthers(const GlobAtom &set) {
  std::vector<std::string> others;
  for (CharRange range : set.ranges)
    for (char32_t c = range.first; c <= range.last; ++c) {
      if (c >= firstPlain && c <= lastPlain)
        continue;
      std::optional<std::string> text = encode(c);
      if (!text || others.size() == maxListed)
        return std::nullopt;
      others.push_back(std::move(*text));
    }
  return others;
}

static void addPlain(std::bitset<128> members,
                     std::vector<std::string> &choices) {
  // Dialects disagree on these inside brackets, but for within a range.
  auto isAwkward = [](char c) { return StringRef("\\[]^-").contains(c); };
  std::string set;
  for (size_t first = firstPlain; first <= lastPlain; ++first) {
    if (!members[first])
      continue;
    if (isAwkward(char(first))) {
      choices.push_back(escape(char(first)));
      continue;
    }
    size_t last = first;
    while (members[last + 1])
      ++last;
    while (isAwkward(char(last)))
      --last;
    set += char(first);
    if (last > first)
      set += {'-', char(last)};
    first = last;
  }
  if (!set.empty())
    choices.push_back(set.size() == 1 ? escape(set[0]) : "[" + set + "]");
}

static Regex setRegex(const GlobAtom &set, Bound bound) {
  // `[!a]` holds both cases of most letters, and folded would hold `a` itself.
  bool folds = bound == Bound::Wide && set.ranges.back().last != maxChar;
  std::bitset<128> plain;
  for (CharRange range : set.ranges)
    for (char32_t c = std::max(range.first, firstPlain);
         c <= std::min(range.last, lastPlain); ++c) {
      plain[c] = c != '/';
      if (folds && llvm::isAlpha(char(c)))
        plain[c ^ 0x20] = true;
    }
  std::vector<std::string> choices;
  addPlain(plain, choices);
  if (auto others = listOthers(set))
    llvm::append_range(choices, *others);
  else if (bound == Bound::Wide)
    choices.emplace_back("[^ -~]+");
  return choices.empty() ? Regex() : oneOf(choices);
}

static std::string nameRegex(StringRef name, Bound bound) {
  std::string regex;
  while (!name.empty()) {
    if (bound == Bound::Wide && name.consume_front_insensitive("ss")) {
      regex += "([Ss][Ss]|ß)";
      continue;
    }
    char c = name.front();
    name = name.drop_front();
    if (bound == Bound::Wide && llvm::isAlpha(c))
      regex += {'[', llvm::toUpper(c), llvm::toLower(c), ']'};
    else
      regex += escape(c);
  }
  return regex;
}

static Regex globRegex(const Glob &glob, Bound bound) {
  // No name is empty, and `/` must not pass for one.
  if (glob.atoms.size() == 1 && glob.atoms.front().isStar())
    return "[^/]+";
  std::string regex, literal;
  for (const GlobAtom &atom : glob.atoms) {
    if (atom.ranges.size() == 1 && atom.ranges[0].first == atom.ranges[0].last)
      if (auto text = encode(atom.ranges[0].first); text && *text != "/") {
        literal += *text;
        continue;
      }
    Regex part = atom.isStar() ? "[^/]*" : setRegex(atom, bound);
    if (!part)
      return std::nullopt;
    regex += nameRegex(std::exchange(literal, {}), bound) + *part;
  }
  return regex + nameRegex(literal, bound);
}

/// Every text without a slash, but for the empty one and `words`.
static std::string otherThan(ArrayRef<StringRef> words) {
  std::map<char, std::vector<StringRef>> rests;
  for (StringRef word : words)
    if (!word.empty())
      rests[word.front()].push_back(word.drop_front());
  if (rests.empty())
    return "[^/]+";
  std::string firsts;
  std::vector<std::string> choices;
  // In reverse, which puts a `-` last among the characters of a stop.
  for (const auto &[first, rest] : llvm::reverse(rests)) {
    firsts += first;
    choices.push_back(escape(first) + otherThan(rest) +
                      (llvm::is_contained(rest, "") ? "" : "?"));
  }
  choices.push_back("[^/" + firsts + "][^/]*");
  return oneOf(choices);
}

/// For one name that `segment` admits.
static Regex oneName(const Segment &segment, Bound bound) {
  if (const auto *name = std::get_if<Name>(&segment))
    return nameRegex(name->text, bound);
  if (const auto *glob = std::get_if<Glob>(&segment))
    return globRegex(*glob, bound);
  const std::vector<std::string> &stops = std::get<AnyDepth>(segment).stops;
  return otherThan(std::vector<StringRef>(stops.begin(), stops.end()));
}

static Regex pathRegex(ArrayRef<Segment> segments, Bound bound) {
  std::string regex;
  for (const Segment &segment : segments) {
    Regex name = oneName(segment, bound);
    if (!name)
      return std::nullopt;
    regex += repeats(segment) ? "(/" + *name + ")*" : "/" + *name;
  }
  return regex;
}

namespace {

/// Gathers the filters of a union.
class Union {
public:
  /// `end` follows each pattern's expression.
  Union(StringRef root, Bound bound, std::string end)
      : root(root), bound(bound), end(std::move(end)) {}

  /// `plainFilter` does for a literal path what `end` does for an expression.
  void add(ArrayRef<Segment> pattern, StringRef plainFilter);
  void addRegex(ArrayRef<Segment> pattern);
  Filter finish();

private:
  void emit(StringRef regex);

  StringRef root;
  Bound bound;
  std::string end;
  std::set<std::pair<StringRef, std::string>> literals;
  /// By what comes before the last name. An empty name is none.
  std::map<std::string, std::set<std::string>> lastNames;
  std::vector<Filter> filters;
};

} // namespace

void Union::add(ArrayRef<Segment> pattern, StringRef plainFilter) {
  if (llvm::all_of(pattern, repeats))
    literals.emplace(plainFilter, root.empty() ? "/" : "");
  Segments segments = pattern;
  if (segments.empty())
    return;
  if (!isLiteral(segments))
    return addRegex(pattern);
  // Beyond ASCII, a refusal gets whatever folding the system gives a grant.
  std::string path = literalPrefix(segments);
  if (bound == Bound::Narrow || !llvm::isASCII(path))
    literals.emplace(plainFilter, std::move(path));
  if (bound == Bound::Wide)
    addRegex(pattern);
}

void Union::addRegex(ArrayRef<Segment> pattern) {
  bool endsInName = !pattern.empty() && !repeats(pattern.back());
  Regex start = pathRegex(pattern.drop_back(endsInName), bound);
  Regex last = endsInName ? oneName(pattern.back(), bound) : "";
  if (start && last)
    lastNames[*start + (endsInName ? "/" : "")].insert(std::move(*last));
}

void Union::emit(StringRef regex) {
  std::string text = root.empty()
                         ? spell("^" + regex.str() + end)
                         : spell(regex.str() + end,
                                 "\"^\" (regex-quote " + parameter(root) + ")");
  filters.push_back(leaf("regex", text));
}

Filter Union::finish() {
  for (const auto &[name, path] : literals)
    filters.push_back(
        leaf(name, spell(path, root.empty() ? "" : parameter(root))));
  for (const auto &[start, names] : lastNames) {
    std::vector<std::string> choices;
    size_t length = 0;
    for (const std::string &name : names) {
      choices.push_back(name);
      length += name.size();
      if (length > sharedLength || &name == &*names.rbegin()) {
        emit(start + oneOf(std::exchange(choices, {})));
        length = 0;
      }
    }
  }
  return anyOf(std::move(filters));
}

Filter Paths::matching(ArrayRef<Segments> patterns, Bound bound) const {
  Union all(root, bound, "$");
  for (const Segments &pattern : patterns)
    all.add(pattern, "literal");
  return all.finish();
}

Filter Paths::covering(ArrayRef<Segments> patterns, Bound bound) const {
  Union all(root, bound, andBelow);
  for (ArrayRef<Segment> pattern : patterns) {
    while (!pattern.empty() && repeats(pattern.back()))
      pattern = pattern.drop_back();
    all.add(pattern, "subpath");
  }
  return all.finish();
}

Filter Paths::coveringBelow(ArrayRef<Segments> patterns,
                            const Segment &last) const {
  Regex name = oneName(last, Bound::Wide);
  if (!name)
    return {};
  Union all(root, Bound::Wide, "(/[^/]+)*/" + *name + andBelow);
  for (const Segments &pattern : patterns)
    all.addRegex(pattern);
  return all.finish();
}

bool isSpellable(const Segments &pattern) {
  auto isPlainStop = [](StringRef stop) {
    return llvm::all_of(stop, [](char c) {
      return llvm::isAlnum(c) || c == '.' || c == '_' || c == '-';
    });
  };
  for (const Segment &segment : pattern) {
    if (const auto *name = std::get_if<Name>(&segment))
      for (std::string_view rest = name->text; !rest.empty();)
        if (!encode(rt::takeChar(rest)))
          return false;
    if (const auto *depth = std::get_if<AnyDepth>(&segment))
      if (!llvm::all_of(depth->stops, isPlainStop))
        return false;
  }
  return true;
}

bool narrowsToAscii(const Segments &pattern) {
  return llvm::any_of(pattern, [](const Segment &segment) {
    const auto *glob = std::get_if<Glob>(&segment);
    return glob && llvm::any_of(glob->atoms, [](const GlobAtom &atom) {
             return !listOthers(atom);
           });
  });
}

Filter lookAlikeNames() {
  // The long s, the capital sharp s, the Kelvin sign, and the Latin ligatures.
  return leaf("regex", spell("(\u017F|\u1E9E|\u212A|\uFB00|\uFB01|\uFB02|\uFB03"
                             "|\uFB04|\uFB05|\uFB06)[^/]*$"));
}

} // namespace sj::sbpl
