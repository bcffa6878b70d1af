// Compares the file rules. For each allow N of the newer policy it asks for an
// object of which this holds:
//
//   N covers it  and  may(newer, op)  and not  may(older, op)
//
// `may` restates the evaluator as a formula. The question is put at the folder
// where N's wildcards start, to the rules that still matter there.

#include "ir/ContainmentParts.h"
#include "ir/PathSolver.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FileSystem.h"

#include <array>
#include <memory>

using llvm::ArrayRef;
using llvm::StringRef;

namespace sj::proof {
namespace {

using Rule = FileRule<CanonicalPattern>;
using Kind = Witness::Kind;

enum class Side { Older, Newer };
/// Whether allows of the jail's own files count.
enum class Files { Host, All };

struct Entry {
  const Rule *rule;
  Side side;
  /// How many literal names its pattern and all its exceptions start with.
  size_t rootDepth;
  CoverAutomaton::State state = CoverAutomaton::never;

  bool isNewAllow() const {
    return side == Side::Newer && rule->effect == Effect::Allow;
  }
};

size_t findRootDepth(const Rule &rule) {
  const Segments &pattern = rule.pattern.segments;
  auto end = llvm::find_if_not(pattern, [](const Segment &segment) {
    return std::holds_alternative<Name>(segment);
  });
  for (const CanonicalPattern &except : rule.excepts)
    end = std::mismatch(pattern.begin(), end, except.segments.begin(),
                        except.segments.end())
              .first;
  return end - pattern.begin();
}

bool names(const Rule &rule, Access access, Files files) {
  bool isAllow = rule.effect == Effect::Allow;
  if (access == Access::Read && isAllow)
    access |= Access::Write;
  return hasAny(rule.access, access) &&
         !(files == Files::Host && isAllow && rule.isPrivate);
}

bool namesSocket(const Rule &rule) {
  return rule.effect == Effect::Allow &&
         names(rule, Access::Write, Files::Host) &&
         isLiteral(rule.pattern.segments);
}

/// Whether `rule`, an allow, can be the source of such a right.
bool gives(const Rule &rule, Kind kind) {
  if (kind == Kind::Exec)
    return hasAny(rule.access, Access::Exec | Access::Built);
  return names(rule, kind == Kind::Read ? Access::Read : Access::Write,
               Files::Host);
}

/// Whether `rule`, with this root, stands for one file that a program needs.
/// Nothing lies below that, so it cannot miss its folder's carve-outs.
bool isProgramFile(const Rule &rule, StringRef root) {
  return rule.origin.pass == "resolve-programs" &&
         llvm::sys::fs::is_regular_file(root);
}

bool isBaseline(const Rule &rule) {
  return rule.effect == Effect::Allow && rule.access == Access::Read &&
         rule.origin.pass == "add-baseline";
}

/// A grant that starts above the system's trees, as `/` and `/**/*.md` do,
/// carves names like .env out of them too. Every jail without such a grant
/// reads those, so to give it up is no gain, and any ceiling must hold an empty
/// manifest.
void dropSharedBaseline(std::vector<Entry> &allows, ArrayRef<Entry> started) {
  llvm::erase_if(allows, [&](const Entry &allow) {
    auto holdsIt = [&](const Entry &entry) {
      const Rule &rule = *entry.rule;
      if (entry.side != Side::Older || rule.effect != Effect::Allow ||
          !gives(rule, Kind::Read))
        return false;
      return isBaseline(rule) ? rule.pattern == allow.rule->pattern
                              : rule.origin.pass.empty() &&
                                    entry.state == CoverAutomaton::always;
    };
    return isBaseline(*allow.rule) && llvm::any_of(started, holdsIt);
  });
}

class FileComparison {
public:
  explicit FileComparison(std::vector<Witness> &witnesses)
      : witnesses(witnesses) {}

  void run(const CanonicalPolicy &older, const CanonicalPolicy &newer);

private:
  /// A folder that the walk has yet to visit.
  struct Folder {
    std::string path;
    size_t depth = 0;
    /// The rules whose root is above it, with their states in its parent.
    std::shared_ptr<const std::vector<Entry>> inherited;
    /// The rules whose root is here or below.
    std::vector<Entry> waiting;
  };

  Formula decides(Effect effect, Side side, Access access, Files files);
  Formula may(Side side, Kind kind);
  void findRights(Kind kind, StringRef folder, std::vector<Entry> &allows);
  void findSockets(size_t depth, ArrayRef<Entry> allows);
  void examine(const Folder &folder, ArrayRef<Entry> started);
  void visit(const Folder &folder, std::vector<Folder> &pending);

  std::vector<Witness> &witnesses;
  Budget budget;
  CoverAutomaton automaton{budget};
  PathSolver solver{automaton, budget};
  llvm::StringSet<> olderSockets;
  /// Each rule that matters in the folder being examined, and that it covers.
  std::vector<std::pair<Entry, Formula>> live;
};

/// That the rule which decides `access` has this effect.
Formula FileComparison::decides(Effect effect, Side side, Access access,
                                Files files) {
  // In order of precedence: by level, and then a deny before an allow.
  constexpr size_t ranks = 2 * (static_cast<size_t>(Level::Grant) + 1);
  std::array<llvm::SmallVector<Formula>, ranks> rivals;
  budget.spendSteps(live.size());
  for (const auto &[entry, covers] : live)
    if (entry.side == side && names(*entry.rule, access, files))
      rivals[2 * static_cast<size_t>(entry.rule->level) +
             (entry.rule->effect == Effect::Allow)]
          .push_back(covers);

  Formula result = PathSolver::falsity;
  for (size_t rank = ranks; rank-- > 0;) {
    Formula some = solver.any(rivals[rank]);
    result = (rank % 2 == 1) == (effect == Effect::Allow)
                 ? solver.any({some, result})
                 : solver.all({!some, result});
  }
  return result;
}

Formula FileComparison::may(Side side, Kind kind) {
  if (kind != Kind::Exec)
    return decides(Effect::Allow, side,
                   kind == Kind::Read ? Access::Read : Access::Write,
                   Files::Host);
  // To run what it has written is a right even in the jail's own folders.
  auto allows = [&](Access access) {
    return decides(Effect::Allow, side, access, Files::All);
  };
  Formula installed =
      solver.all({allows(Access::Exec), !allows(Access::Write)});
  // As in dropSharedBaseline: what every jail reads counts as read before.
  llvm::SmallVector<Formula> reads{allows(Access::Read)};
  if (side == Side::Older)
    for (const auto &[entry, covers] : live)
      if (isBaseline(*entry.rule) && !entry.rule->isPrivate)
        reads.push_back(covers);
  return solver.all({solver.any(reads),
                     !decides(Effect::Deny, side, Access::Exec, Files::All),
                     solver.any({allows(Access::Built), installed})});
}

/// Removes from `allows` each that it finds a witness for.
void FileComparison::findRights(Kind kind, StringRef folder,
                                std::vector<Entry> &allows) {
  std::vector<Entry *> asked;
  std::vector<Formula> goals;
  for (Entry &allow : allows)
    if (gives(*allow.rule, kind)) {
      asked.push_back(&allow);
      goals.push_back(solver.covered(allow.state));
    }
  if (asked.empty())
    return;
  std::vector<std::optional<Object>> objects = solver.solve(
      solver.all({may(Side::Newer, kind), !may(Side::Older, kind)}), goals);

  for (auto [allow, object] : llvm::zip_equal(asked, objects)) {
    if (!object ||
        (!object->names.empty() && isProgramFile(*allow->rule, folder)))
      continue;
    std::string path = folder.str();
    for (StringRef name : object->names)
      path += "/" + name.str();
    witnesses.push_back(
        {kind, path.empty() ? "/" : path, allow->rule->origin.location});
    allow->rule = nullptr;
  }
  llvm::erase_if(allows, [](const Entry &allow) { return !allow.rule; });
}

void FileComparison::findSockets(size_t depth, ArrayRef<Entry> allows) {
  if (llvm::none_of(
          allows, [](const Entry &allow) { return namesSocket(*allow.rule); }))
    return;
  Formula writes = may(Side::Newer, Kind::Write);
  Formula newlyWrites = solver.all({writes, !may(Side::Older, Kind::Write)});
  for (const Entry &allow : allows) {
    if (!namesSocket(*allow.rule))
      continue;
    const Segments &segments = allow.rule->pattern.segments;
    std::string path = literalPrefix(segments);
    Formula isNew = olderSockets.contains(path) ? newlyWrites : writes;
    Object object;
    for (const Segment &segment : llvm::drop_begin(segments, depth))
      object.names.push_back(std::get<Name>(segment).text);
    for (FileKind kind :
         {FileKind::File, FileKind::Folder, FileKind::Symlink}) {
      object.kind = kind;
      if (solver.holds(isNew, object)) {
        witnesses.push_back({Kind::Socket, path, allow.rule->origin.location});
        break;
      }
    }
  }
}

/// Finds the witnesses of the allows whose root is `folder`.
void FileComparison::examine(const Folder &folder, ArrayRef<Entry> started) {
  std::vector<Entry> allows;
  for (const Entry &entry : started)
    if (entry.isNewAllow() && entry.rootDepth == folder.depth)
      allows.push_back(entry);
  dropSharedBaseline(allows, started);
  if (allows.empty())
    return;
  live.clear();
  for (const Entry &entry : started)
    live.emplace_back(entry, solver.covered(entry.state));
  for (const Entry &entry : folder.waiting)
    if (entry.rootDepth > folder.depth)
      live.emplace_back(
          entry, solver.covered(automaton.start(*entry.rule, folder.depth)));
  // A rule has one witness, so the gravest right is tried first.
  for (Kind kind : {Kind::Write, Kind::Exec, Kind::Read})
    findRights(kind, folder.path, allows);
  findSockets(folder.depth, allows);
}

/// Examines `folder`, and adds the subfolders that lead to the root of some
/// allow of the newer policy.
void FileComparison::visit(const Folder &folder, std::vector<Folder> &pending) {
  auto started = std::make_shared<std::vector<Entry>>();
  if (folder.inherited) {
    StringRef ownName = StringRef(folder.path).rsplit('/').second;
    budget.spendSteps(folder.inherited->size());
    for (Entry entry : *folder.inherited) {
      entry.state = automaton.step(entry.state, ownName);
      if (entry.state != CoverAutomaton::never)
        started->push_back(entry);
    }
  }
  llvm::MapVector<StringRef, std::vector<Entry>> below;
  for (Entry entry : folder.waiting) {
    if (entry.rootDepth > folder.depth) {
      const Segment &next = entry.rule->pattern.segments[folder.depth];
      below[std::get<Name>(next).text].push_back(entry);
      continue;
    }
    entry.state = automaton.start(*entry.rule, folder.depth);
    started->push_back(entry);
  }
  examine(folder, *started);
  for (auto &[name, waiting] : llvm::reverse(below))
    if (llvm::any_of(waiting, std::mem_fn(&Entry::isNewAllow)))
      pending.push_back({folder.path + "/" + name.str(), folder.depth + 1,
                         started, std::move(waiting)});
}

void FileComparison::run(const CanonicalPolicy &older,
                         const CanonicalPolicy &newer) {
  std::vector<Folder> pending(1);
  for (const Rule &rule : older.rules.files) {
    pending[0].waiting.push_back({&rule, Side::Older, findRootDepth(rule)});
    if (namesSocket(rule))
      olderSockets.insert(literalPrefix(rule.pattern.segments));
  }
  for (const Rule &rule : newer.rules.files)
    pending[0].waiting.push_back({&rule, Side::Newer, findRootDepth(rule)});

  while (!pending.empty()) {
    Folder folder = std::move(pending.back());
    pending.pop_back();
    visit(folder, pending);
  }
}

} // namespace

bool compareFiles(const CanonicalPolicy &older, const CanonicalPolicy &newer,
                  std::vector<Witness> &witnesses) {
  try {
    FileComparison(witnesses).run(older, newer);
    return true;
  } catch (const CannotProve &) {
    return false;
  }
}

} // namespace sj::proof
