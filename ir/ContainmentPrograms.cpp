// Compares the entries of `exec`. The file rules have settled what they run on
// this host today. But a program that is missing gives no file rule, and will
// run once it is installed, so an entry also counts by its name.

#include "ir/ContainmentParts.h"

#include "ir/Evaluator.h"
#include "ir/PatternRelations.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"

#include <map>
#include <set>

using llvm::StringRef;

namespace sj::proof {
namespace {

using Entry = Program<CanonicalPattern>;
using Rule = FileRule<CanonicalPattern>;
using Place = std::tuple<StringRef, unsigned, unsigned>;

Place placeOf(const Location &location) {
  return {location.file, location.line, location.column};
}

StringRef lastName(StringRef path) { return path.substr(path.rfind('/') + 1); }

/// What stands for an entry when no file does.
std::string nameOf(const Entry &entry) {
  if (const auto *name = std::get_if<Name>(&entry.what))
    return name->text;
  if (const auto *path = std::get_if<CanonicalPattern>(&entry.what))
    return isLiteral(path->segments) ? literalPrefix(path->segments)
                                     : toString(*path);
  return std::holds_alternative<AnyProgram>(entry.what) ? anyProgram.str()
                                                        : "bash";
}

/// How well a witness speaks for an entry, best first.
enum class Fit { Itself, Variant, Program, Oddity, Support };

Fit fitOf(const Witness &witness, StringRef entryName) {
  if (witness.kind != Witness::Kind::Exec)
    return Fit::Support;
  StringRef name = lastName(witness.example);
  if (name == lastName(entryName))
    return Fit::Itself;
  // As python3.11 is of python3.
  if (name.starts_with(lastName(entryName)))
    return Fit::Variant;
  return !name.empty() && llvm::isAlpha(name[0]) ? Fit::Program : Fit::Oddity;
}

/// Says which entries of the newer policy the older one answers for.
class Names {
public:
  Names(const CanonicalPolicy &older, const CanonicalPolicy &newer);

  /// Whether the older policy asks for all that `entry` does, on any host.
  bool isListed(const Entry &entry) const;
  /// Whether `entry` was found on this host, so that its file rules tell.
  bool isResolved(const Entry &entry) const;

private:
  bool isPathListed(const Segments &path) const;

  const CanonicalPolicy &older;
  bool hasAnyProgram = false;
  bool hasShell = false;
  llvm::StringSet<> names;
  std::set<Segments> paths;
  /// The entries that the newer policy has a file for, and the names of those
  /// files that lie on its PATH: a file is credited to one entry only.
  std::set<Place> resolvedEntries;
  llvm::StringSet<> resolvedNames;
};

Names::Names(const CanonicalPolicy &older, const CanonicalPolicy &newer)
    : older(older) {
  for (const Entry &entry : older.rules.programs) {
    hasAnyProgram |= std::holds_alternative<AnyProgram>(entry.what);
    hasShell |= std::holds_alternative<ShellPrograms>(entry.what);
    if (const auto *name = std::get_if<Name>(&entry.what))
      names.insert(name->text);
    if (const auto *path = std::get_if<CanonicalPattern>(&entry.what))
      paths.insert(path->segments);
  }

  llvm::SmallVector<StringRef> searchPath;
  for (const EnvRule &rule : newer.rules.env)
    if (rule.name == "PATH" && rule.value)
      StringRef(*rule.value).split(searchPath, ':');
  for (const Rule &rule : newer.rules.files) {
    if (rule.effect != Effect::Allow || !hasAny(rule.access, Access::Exec) ||
        !isLiteral(rule.pattern.segments))
      continue;
    std::string file = literalPrefix(rule.pattern.segments);
    // The skill's scripts are credited to the first entry, found or not.
    if (!newer.places.skill.empty() && isWithin(file, newer.places.skill))
      continue;
    if (!rule.origin.location.file.empty())
      resolvedEntries.insert(placeOf(rule.origin.location));
    if (auto [folder, name] = StringRef(file).rsplit('/');
        llvm::is_contained(searchPath, folder))
      resolvedNames.insert(name);
  }
}

bool Names::isPathListed(const Segments &path) const {
  auto holdsIt = [&](const Segments &outer) { return contains(outer, path); };
  if (paths.contains(path) || llvm::any_of(paths, holdsIt))
    return true;
  if (isLiteral(path))
    return evaluateFile(older, FileOp::Exec, literalPrefix(path),
                        FileKind::File)
        .allowed;
  return llvm::any_of(older.rules.files, [&](const Rule &rule) {
    return rule.effect == Effect::Allow &&
           hasAny(rule.access, Access::Exec | Access::Built) &&
           holdsIt(rule.pattern.segments);
  });
}

bool Names::isListed(const Entry &entry) const {
  if (const auto *path = std::get_if<CanonicalPattern>(&entry.what))
    return isPathListed(path->segments);
  if (const auto *name = std::get_if<Name>(&entry.what))
    return hasAnyProgram || names.contains(name->text);
  return hasAnyProgram ||
         (hasShell && std::holds_alternative<ShellPrograms>(entry.what));
}

bool Names::isResolved(const Entry &entry) const {
  bool hasFile = resolvedEntries.contains(placeOf(entry.origin.location));
  if (const auto *name = std::get_if<Name>(&entry.what))
    return hasFile || resolvedNames.contains(name->text);
  const auto *path = std::get_if<CanonicalPattern>(&entry.what);
  return hasFile && path && isLiteral(path->segments);
}

std::optional<Witness> judge(const Entry &entry, llvm::ArrayRef<Witness> found,
                             const Names &names) {
  std::string name = nameOf(entry);
  Witness byName{Witness::Kind::Exec, name, entry.origin.location};
  if (found.empty()) {
    if (names.isResolved(entry) || names.isListed(entry))
      return std::nullopt;
    return byName;
  }
  const Witness &best = *std::ranges::min_element(
      found, {}, [&](const Witness &witness) { return fitOf(witness, name); });
  // A shell stands for many programs, and any of them is a fair example.
  Fit enough = std::holds_alternative<ShellPrograms>(entry.what) ? Fit::Oddity
                                                                 : Fit::Variant;
  return fitOf(best, name) <= enough || names.isListed(entry) ? best : byName;
}

} // namespace

void comparePrograms(const CanonicalPolicy &older, const CanonicalPolicy &newer,
                     std::vector<Witness> &witnesses) {
  if (newer.rules.programs.empty())
    return;
  std::map<Place, std::vector<Witness>> byEntry;
  for (const Entry &entry : newer.rules.programs)
    byEntry[placeOf(entry.origin.location)];
  llvm::erase_if(witnesses, [&](const Witness &witness) {
    auto entry = byEntry.find(placeOf(witness.location));
    if (entry == byEntry.end() || witness.location.file.empty())
      return false;
    entry->second.push_back(witness);
    return true;
  });

  Names names(older, newer);
  for (const Entry &entry : newer.rules.programs)
    if (std::optional<Witness> witness =
            judge(entry, byEntry[placeOf(entry.origin.location)], names))
      witnesses.push_back(std::move(*witness));
}

} // namespace sj::proof
