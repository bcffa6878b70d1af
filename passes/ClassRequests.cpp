// Checks what a manifest declares, and what it asks for without declaring. A
// grant asks for a class if it lies within it; a broader one is only carved.

#include "passes/ClassRequests.h"

#include "ir/PatternRelations.h"
#include "passes/Lowering.h"
#include "passes/PatternIndex.h"
#include "runtime/support/Text.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <set>

using namespace llvm;

namespace sj {

using Rule = FileRule<CanonicalPattern>;

static constexpr size_t minReasonLength = 8;

static size_t countCharacters(std::string_view text) {
  size_t count = 0;
  for (; !text.empty(); ++count)
    rt::takeChar(text);
  return count;
}

static void reportUnknownClass(const Declaration &declaration,
                               Diagnostics &diagnostics) {
  std::vector<StringRef> names;
  for (const SensitiveClass &known : allClasses())
    names.push_back(known.name);
  Diagnostic &error =
      diagnostics.error(declaration.origin.location,
                        "unknown class '" + declaration.className + "'");
  if (std::optional<StringRef> meant = didYouMean(declaration.className, names))
    error.note("did you mean '" + *meant + "'?");
  else
    error.note("the classes are " + join(names, ", "));
}

ClassSet checkDeclarations(std::vector<Declaration> &declarations,
                           Diagnostics &diagnostics) {
  ClassSet declared;
  erase_if(declarations, [&](const Declaration &declaration) {
    const Location &location = declaration.origin.location;
    const SensitiveClass *named = findClass(declaration.className);
    if (!named) {
      reportUnknownClass(declaration, diagnostics);
      return true;
    }
    if (!declared.insert(named).second) {
      diagnostics
          .error(location, "class '" + named->name + "' is declared twice")
          .note("keep one declaration, and give both reasons in it");
      return true;
    }
    if (countCharacters(StringRef(declaration.why).trim()) < minReasonLength)
      diagnostics
          .error(location, "the reason for class '" + named->name +
                               "' is shorter than " + Twine(minReasonLength) +
                               " characters")
          .note("say in 'why' what the skill does with it: the user reads "
                "that before approving");
    return false;
  });
  return declared;
}

bool isManifestGrant(const Rule &rule) {
  return rule.level == Level::Grant && !rule.isPrivate &&
         rule.origin.pass != "resolve-programs" &&
         rule.origin.pass != "add-baseline";
}

NeutralNames::NeutralNames(const Places &places) {
  for (StringRef folder = places.workspace; !folder.empty() && checkout.empty();
       folder = sys::path::parent_path(folder))
    if (sys::fs::exists(folder + "/.git") &&
        (places.skill.empty() || !isWithin(folder, places.skill)))
      checkout = folder;
}

size_t NeutralNames::countIn(StringRef path) const {
  if (checkout.empty() || !isWithin(path, checkout))
    return 0;
  return literalSegments(checkout).size();
}

/// Whether `part`, which ends the absolute `pattern`, lies within `entry`.
static bool liesWithin(const Segments &part, const Segments &pattern,
                       const ClassEntry &entry) {
  if (entry.only == Only::Symlinks || !contains(entry.pattern, part))
    return false;
  if (entry.only == Only::Files &&
      (contains(joinSegments(entry.pattern, {anyName()}), part) ||
       (isLiteral(pattern) && sys::fs::is_directory(literalPrefix(pattern)))))
    return false;
  return none_of(entry.excepts, [&](const Segments &except) {
    return entry.has(EntryFlags::MostlyWritable)
               ? overlaps(except, part)
               : contains(joinSegments({AnyDepth{}}, except), pattern);
  });
}

/// Whether `pattern` lies within the relative `entry` at some depth from
/// `start` on.
static bool liesWithinAnywhere(const Segments &pattern, size_t start,
                               const ClassEntry &entry) {
  const Segment &first = entry.pattern.front();
  for (size_t depth = start; depth < pattern.size(); ++depth) {
    const Segment &segment = pattern[depth];
    const auto *name = std::get_if<Name>(&segment);
    if (name && !entry.has(EntryFlags::EvenInPackages) &&
        is_contained(packageFolders(), name->text))
      return false;
    bool matches = std::holds_alternative<Name>(first)
                       ? first == segment
                       : contains({first}, {segment});
    if (matches && liesWithin(joinSegments({}, pattern, depth), pattern, entry))
      return true;
  }
  return false;
}

namespace {

class RequestChecker {
public:
  RequestChecker(const Places &places, const ClassSet &declared,
                 ArrayRef<ClassEntry> placed, ArrayRef<ClassEntry> anywhere,
                 Diagnostics &diagnostics)
      : places(places), declared(declared), placed(placed), anywhere(anywhere),
        neutral(places), diagnostics(diagnostics) {
    for (auto [number, entry] : enumerate(placed))
      index.add(entry.pattern, number);
  }

  /// True if it reported an error.
  bool check(const Segments &pattern, Access access, const Location &location);

private:
  void report(const Segments &pattern, const ClassEntry &entry,
              const Location &location);

  const Places &places;
  const ClassSet &declared;
  ArrayRef<ClassEntry> placed;
  ArrayRef<ClassEntry> anywhere;
  PatternIndex index;
  NeutralNames neutral;
  Diagnostics &diagnostics;
};

} // namespace

void RequestChecker::report(const Segments &pattern, const ClassEntry &entry,
                            const Location &location) {
  StringRef name = entry.owner->name;
  Diagnostic &error = diagnostics.error(
      location, quotePattern(pattern, places) + " holds " + entry.owner->holds +
                    ", and class '" + name + "' is not declared");
  if (!entry.reachedBy.empty())
    error.note("the link " +
               quotePattern(literalSegments(entry.reachedBy), places) +
               " leads there");
  if (!hasAny(entry.denied, Access::Read))
    error.note("to read it needs no declaration");
  error.note("if the skill needs it, add   declare: [{class: " + name +
             ", why: \"...\"}]");
}

bool RequestChecker::check(const Segments &pattern, Access access,
                           const Location &location) {
  std::string prefix = literalPrefix(pattern);
  bool writes = hasAny(access, Access::Write);
  // The skill is readable wherever it lies.
  if (!writes && !places.skill.empty() && isWithin(prefix, places.skill))
    return false;

  ClassSet settled = declared;
  auto isOpen = [&](const ClassEntry &entry) {
    return (writes || hasAny(entry.denied, Access::Read)) &&
           !settled.contains(entry.owner);
  };
  auto refuse = [&](const ClassEntry &entry) {
    settled.insert(entry.owner);
    report(pattern, entry, location);
  };
  bool amongKeys = false;
  index.anyAround(pattern, [&](size_t number) {
    const ClassEntry &entry = placed[number];
    if (!liesWithin(pattern, pattern, entry))
      return false;
    amongKeys |= entry.has(EntryFlags::Keys);
    if (isOpen(entry))
      refuse(entry);
    return false;
  });
  size_t start = neutral.countIn(prefix);
  for (const ClassEntry &entry : anywhere)
    if (isOpen(entry) && !(amongKeys && entry.has(EntryFlags::Key)) &&
        liesWithinAnywhere(pattern, start, entry))
      refuse(entry);
  return settled.size() != declared.size();
}

void checkRequests(const Rules<CanonicalPattern> &rules, const Places &places,
                   const ClassSet &declared, ArrayRef<ClassEntry> placed,
                   ArrayRef<ClassEntry> anywhere, Diagnostics &diagnostics) {
  RequestChecker checker(places, declared, placed, anywhere, diagnostics);
  // A closure's rules have the location of the entry that they serve. That of
  // an installed program is only carved: its author chose none of it.
  auto spot = [](const Origin &origin) {
    return std::pair(origin.location.line, origin.location.column);
  };
  std::set<std::pair<unsigned, unsigned>> programPaths;
  for (const Program<CanonicalPattern> &program : rules.programs)
    if (const auto *path = std::get_if<CanonicalPattern>(&program.what))
      if (!checker.check(path->segments, Access::Read, program.origin.location))
        programPaths.insert(spot(program.origin));

  for (const Rule &rule : rules.files) {
    bool servesPath = rule.level == Level::Grant && !rule.isPrivate &&
                      rule.origin.pass == "resolve-programs" &&
                      programPaths.contains(spot(rule.origin));
    if ((servesPath || isManifestGrant(rule)) &&
        checker.check(rule.pattern.segments, rule.access, rule.origin.location))
      programPaths.erase(spot(rule.origin));
  }
}

} // namespace sj
