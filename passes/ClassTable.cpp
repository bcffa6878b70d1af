// The sensitive classes and their entries, as data/classes.def lists them.

#include "passes/ClassTable.h"

#include "passes/Lowering.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace sj {
namespace {

struct Row {
  enum class Kind { Class, Hidden, Guarded, Except };
  Kind kind;
  StringLiteral text;
  EntryFlags flags = EntryFlags::None;
};

} // namespace

static constexpr SensitiveClass classes[] = {
#define CLASS(name, holds) {name, holds},
#define HIDDEN(pattern, flags)
#define GUARDED(pattern, flags)
#define EXCEPT(pattern)
#include "passes/data/classes.def"
};

using enum EntryFlags;
static constexpr Row rows[] = {
#define CLASS(name, holds) {Row::Kind::Class, name},
#define HIDDEN(pattern, flags) {Row::Kind::Hidden, pattern, flags},
#define GUARDED(pattern, flags) {Row::Kind::Guarded, pattern, flags},
#define EXCEPT(pattern) {Row::Kind::Except, pattern},
#include "passes/data/classes.def"
};

ArrayRef<SensitiveClass> allClasses() { return classes; }

const SensitiveClass *findClass(StringRef name) {
  for (const SensitiveClass &candidate : classes)
    if (candidate.name == name)
      return &candidate;
  return nullptr;
}

ClassEntry ClassEntry::under(const Segments &base, size_t skipped) const {
  ClassEntry moved{owner, denied, only, flags,
                   joinSegments(base, pattern, skipped)};
  moved.reachedBy = reachedBy;
  for (const Segments &except : excepts)
    moved.excepts.push_back(joinSegments(base, except, skipped));
  return moved;
}

const std::vector<std::string> &packageFolders() {
  static const std::vector<std::string> names = {"node_modules",
                                                 "site-packages"};
  return names;
}

static Glob tableGlob(StringRef name) {
  Glob glob;
  glob.atoms.reserve(name.size());
  for (char32_t c : name.bytes())
    glob.atoms.push_back(c == '*' ? GlobAtom{} : GlobAtom{{{c, c}}});
  return glob;
}

Segments tablePattern(StringRef text) {
  Segments segments;
  for (StringRef name : split(text, '/')) {
    if (name == "**")
      segments.emplace_back(AnyDepth{});
    else if (name.contains('*'))
      segments.emplace_back(tableGlob(name));
    else if (!name.empty())
      segments.emplace_back(Name{name.str()});
  }
  return segments;
}

/// Makes room for an entry whose pattern starts with `base`.
static ClassEntry &addEntry(ClassTable &table, StringRef base) {
  if (base == "~")
    return table.inHome.emplace_back();
  if (base == "**")
    return table.anywhere.emplace_back();
  if (base.consume_front("$"))
    return table.inVariable.emplace_back(base, ClassEntry{}).second;
  return table.inRoot.emplace_back();
}

static ClassTable readRows() {
  ClassTable table;
  const SensitiveClass *owner = nullptr;
  ClassEntry *entry = nullptr;
  for (const Row &row : rows) {
    auto [base, rest] = row.text.split('/');
    if (row.kind == Row::Kind::Class) {
      owner = findClass(row.text);
    } else if (row.kind == Row::Kind::Except) {
      entry->excepts.push_back(tablePattern(rest));
    } else {
      entry = &addEntry(table, base);
      entry->owner = owner;
      entry->flags = row.flags;
      entry->pattern = tablePattern(rest);
      if (row.kind == Row::Kind::Hidden)
        entry->denied |= Access::Read;
      if (entry->has(EntryFlags::Files))
        entry->only = Only::Files;
    }
  }
  return table;
}

const ClassTable &classTable() {
  static const ClassTable table = readRows();
  return table;
}

} // namespace sj
