// Reports differ on which of two clashing rules wins, so precedence is spelt
// out inside the filters, and no two rules clash. For an access a:
//
//   open(a)     = not deny[state] and not deny[skill]
//                 and (allow[skill] or not deny[class])
//   allowed(a)  = open(a) and (allow[skill] or allow[grant])
//   runnable    = allowed(read) and open(exec)
//                 and (allow(built) or (allow(exec) and not allowed(write)))
//
// Under each `not`, Narrow and Wide change places. So a filter that is not
// exact only ever refuses more than the evaluator.

#include "targets/SbplFiles.h"

#include "runtime/format/MacPolicy.h"
#include "targets/SbplPaths.h"

#include "llvm/ADT/StringExtras.h"

#include <set>

using llvm::ArrayRef;
using llvm::StringRef;

namespace sj::sbpl {
namespace {

using Rule = FileRule<CanonicalPattern>;
using Selection = std::vector<const Rule *>;
using Patterns = std::vector<Segments>;

/// Tells which patterns may meet some rules, however a volume folds names.
class Vicinity {
public:
  explicit Vicinity(const Selection &rules) {
    for (const Rule *rule : rules)
      keys.insert(keyOf(rule->pattern.segments));
  }

  bool holds(const Segments &pattern) const {
    std::string key = keyOf(pattern);
    if (auto below = keys.lower_bound(key);
        below != keys.end() && below->starts_with(key))
      return true;
    for (size_t end = 0; end < key.size(); ++end)
      if (key[end] == '/' && keys.contains(key.substr(0, end + 1)))
        return true;
    return false;
  }

  Selection select(Selection rules) const {
    llvm::erase_if(rules, [&](const Rule *rule) {
      return !holds(rule->pattern.segments);
    });
    return rules;
  }

private:
  static std::string keyOf(const Segments &pattern) {
    std::string key = "/";
    for (const Segment &segment : pattern) {
      const auto *name = std::get_if<Name>(&segment);
      if (!name || !llvm::isASCII(name->text))
        break;
      key += StringRef(name->text).lower() + "/";
    }
    return key;
  }

  std::set<std::string> keys;
};

/// The rules for the host's files, or for one folder of the jail's own.
class Region {
public:
  explicit Region(rt::mac::OwnFolder folder)
      : base(literalSegments(folder.standIn)), paths{folder.parameter} {}

  /// False if the rule belongs to another region.
  bool add(Rule rule);
  FileFilters lower(Writer &writer) const;

private:
  bool rebase(CanonicalPattern &pattern) const;
  Selection find(Effect effect, Access access) const;
  Filter coveredByOne(const Rule &rule, Bound bound) const;
  Filter covered(const Selection &selection, Bound bound) const;
  Filter open(Access access, const Vicinity &vicinity, Bound bound) const;
  Filter runnable(const Filter &readable) const;
  void pin(const Vicinity &written, FileFilters &filters) const;

  Segments base;
  Paths paths;
  /// With patterns that start at `base`.
  std::vector<Rule> rules;
};

bool Region::rebase(CanonicalPattern &pattern) const {
  Segments &segments = pattern.segments;
  if (!ArrayRef(segments).take_front(base.size()).equals(base))
    return false;
  segments.erase(segments.begin(), segments.begin() + std::ssize(base));
  return true;
}

bool Region::add(Rule rule) {
  bool isOnHost = rule.effect == Effect::Allow && !rule.isPrivate;
  if ((isOnHost && !base.empty()) || !rebase(rule.pattern))
    return false;
  for (CanonicalPattern &except : std::exchange(rule.excepts, {}))
    if (rebase(except))
      rule.excepts.push_back(std::move(except));
  if (rule.effect == Effect::Allow && hasAny(rule.access, Access::Write))
    rule.access |= Access::Read;
  rules.push_back(std::move(rule));
  return true;
}

Selection Region::find(Effect effect, Access access) const {
  Selection found;
  for (const Rule &rule : rules)
    if (rule.effect == effect && hasAny(rule.access, access))
      found.push_back(&rule);
  return found;
}

Filter isLink() { return leaf("vnode-type", "SYMLINK"); }

Filter isOfSort(Only only) {
  return only == Only::Files ? unless(isFolder()) : isLink();
}

/// An exception counts only where it matches as deep as the rule's last match.
Filter Region::coveredByOne(const Rule &rule, Bound bound) const {
  const Segments &pattern = rule.pattern.segments;
  Patterns excepts;
  for (const CanonicalPattern &except : rule.excepts)
    excepts.push_back(except.segments);
  if (rule.only != Only::Anything)
    return allOf({isOfSort(rule.only), paths.matching(pattern, bound),
                  unless(paths.matching(excepts, opposite(bound)))});

  // These are the exceptions below which the rule may match again.
  Patterns revocable;
  bool isFixed = llvm::none_of(pattern, repeats);
  llvm::erase_if(excepts, [&](const Segments &except) {
    size_t least = except.size() - llvm::count_if(except, repeats);
    if (isFixed && least >= pattern.size())
      return false;
    if (isFixed && least == except.size())
      return true;
    revocable.push_back(except);
    return false;
  });
  // No filter can tell which of two matches is the deeper. Once the rule's last
  // name comes after an exception, Wide takes it to stand for good.
  Filter revoked;
  if (bound == Bound::Wide && !revocable.empty())
    revoked = paths.coveringBelow(revocable, pattern.back());
  return allOf({paths.covering(pattern, bound),
                anyOf({unless(paths.covering(excepts, opposite(bound))),
                       std::move(revoked)})});
}

Filter Region::covered(const Selection &selection, Bound bound) const {
  std::map<Only, Patterns> plain;
  std::vector<Filter> filters;
  for (const Rule *rule : selection)
    if (rule->excepts.empty())
      plain[rule->only].push_back(rule->pattern.segments);
    else
      filters.push_back(coveredByOne(*rule, bound));
  for (const auto &[only, patterns] : plain)
    filters.push_back(
        only == Only::Anything
            ? paths.covering(patterns, bound)
            : allOf({isOfSort(only), paths.matching(patterns, bound)}));
  return anyOf(std::move(filters));
}

/// Right within `vicinity`.
Filter Region::open(Access access, const Vicinity &vicinity,
                    Bound bound) const {
  Selection firm, classes;
  for (const Rule *deny : vicinity.select(find(Effect::Deny, access)))
    (deny->level == Level::Class ? classes : firm).push_back(deny);
  Selection skill = find(Effect::Allow, access);
  llvm::erase_if(skill,
                 [](const Rule *rule) { return rule->level != Level::Skill; });
  return allOf({unless(covered(firm, opposite(bound))),
                anyOf({covered(skill, bound),
                       unless(covered(classes, opposite(bound)))})});
}

Filter Region::runnable(const Filter &readable) const {
  Selection programs = find(Effect::Allow, Access::Exec);
  Vicinity nearPrograms(programs);
  Selection writes = nearPrograms.select(find(Effect::Allow, Access::Write));
  Filter writable;
  if (!writes.empty())
    writable = allOf({covered(writes, Bound::Wide),
                      open(Access::Write, nearPrograms, Bound::Wide)});
  Vicinity nearAll(find(Effect::Allow, Access::Exec | Access::Built));
  return allOf(
      {readable, open(Access::Exec, nearAll, Bound::Narrow),
       anyOf({covered(find(Effect::Allow, Access::Built), Bound::Narrow),
              allOf({covered(programs, Bound::Narrow),
                     unless(std::move(writable))})})});
}

/// A folder that only `**` leads through is not pinned: that would be every
/// folder, and Seatbelt does not tell removing one from moving it.
void Region::pin(const Vicinity &written, FileFilters &filters) const {
  std::set<Segments> unremovable, unmakeable;
  auto pinAbove = [&](const CanonicalPattern &kept) {
    bool isFixed = llvm::none_of(kept.segments, repeats);
    for (Segments above = kept.segments; !above.empty();) {
      above.pop_back();
      if (!above.empty() && repeats(above.back()))
        continue;
      unremovable.insert(above);
      if (isFixed)
        unmakeable.insert(above);
    }
  };
  for (const Rule &rule : rules)
    if (rule.effect == Effect::Deny)
      pinAbove(rule.pattern);
    else if (hasAny(rule.access, Access::Read))
      llvm::for_each(rule.excepts, pinAbove);
  // The launcher relies on the folders that it made.
  if (!base.empty())
    unremovable.emplace();

  auto lower = [&](const std::set<Segments> &all) {
    Patterns near;
    llvm::copy_if(all, std::back_inserter(near),
                  [&](const Segments &path) { return written.holds(path); });
    return allOf(
        {anyOf({isFolder(), isLink()}), paths.matching(near, Bound::Wide)});
  };
  filters.unremovable = lower(unremovable);
  filters.unmakeable = lower(unmakeable);
}

Segments literalPart(const Rule &rule) {
  return literalSegments(literalPrefix(rule.pattern.segments));
}

/// Adds the patterns of the folders below which `pattern` can match.
void addWays(Segments pattern, std::set<Segments> &ways) {
  if (!pattern.empty() && repeats(pattern.back()))
    ways.insert(pattern);
  while (!pattern.empty()) {
    pattern.pop_back();
    ways.insert(pattern);
  }
}

Patterns toList(const std::set<Segments> &set) {
  return {set.begin(), set.end()};
}

FileFilters Region::lower(Writer &writer) const {
  Selection reads = find(Effect::Allow, Access::Read);
  Selection writes = find(Effect::Allow, Access::Write);
  if (reads.empty())
    return {};
  Patterns trees, sockets;
  std::set<Segments> waysToRead, waysToWrite;
  for (const Rule *rule : reads) {
    trees.push_back(literalPart(*rule));
    addWays(rule->pattern.segments, waysToRead);
  }
  for (const Rule *rule : writes) {
    waysToWrite.insert(literalPart(*rule));
    addWays(literalPart(*rule), waysToWrite);
    if (!rule->isPrivate && isLiteral(rule->pattern.segments))
      sockets.push_back(rule->pattern.segments);
  }

  auto define = [&](StringRef name, Filter filter) {
    std::string region = base.empty() ? "host" : paths.root.lower();
    return writer.define(region + "-" + name, std::move(filter));
  };
  Vicinity written(writes);
  Filter openToRead = define(
      "open-to-read", open(Access::Read, Vicinity(reads), Bound::Narrow));
  Filter openToWrite =
      define("open-to-write", open(Access::Write, written, Bound::Narrow));
  Filter ways =
      define("ways", paths.matching(toList(waysToRead), Bound::Narrow));

  FileFilters filters;
  filters.visible = anyOf({paths.covering(trees, Bound::Narrow), ways});
  filters.readable =
      define("readable", allOf({covered(reads, Bound::Narrow), openToRead}));
  filters.listable = allOf({isFolder(), ways, openToRead});
  filters.writable = allOf({covered(writes, Bound::Narrow), openToWrite});
  filters.makeable =
      allOf({isFolder(), paths.matching(toList(waysToWrite), Bound::Narrow),
             openToWrite});
  filters.runnable = runnable(filters.readable);
  filters.namedSockets = paths.matching(sockets, Bound::Narrow);
  pin(written, filters);
  return filters;
}

} // namespace

Filter isFolder() { return leaf("vnode-type", "DIRECTORY"); }

FileFilters lowerFiles(const CanonicalPolicy &policy, Writer &writer) {
  std::vector<Region> regions;
  for (rt::mac::OwnFolder folder : rt::mac::ownFolders)
    regions.emplace_back(folder);
  regions.emplace_back(rt::mac::OwnFolder{"/", ""});
  for (const Rule &rule : policy.rules.files)
    for (Region &region : regions)
      if (region.add(rule))
        break;

  FileFilters all;
  for (const Region &region : regions) {
    FileFilters own = region.lower(writer);
    using F = FileFilters;
    for (Filter F::*part :
         {&F::visible, &F::readable, &F::listable, &F::writable, &F::makeable,
          &F::unremovable, &F::unmakeable, &F::runnable, &F::namedSockets})
      all.*part = anyOf({std::move(all.*part), std::move(own.*part)});
  }

  // A link is read on the way through it.
  std::set<Segments> passed;
  for (const Furniture &item : policy.furniture)
    if (Segments path = literalSegments(item.path);
        !isWithin(item.path, rt::mac::settings.standIn) && isSpellable(path)) {
      addWays(path, passed);
      passed.insert(std::move(path));
    }
  all.visible = anyOf({std::move(all.visible),
                       Paths{}.matching(toList(passed), Bound::Narrow)});
  return all;
}

} // namespace sj::sbpl
