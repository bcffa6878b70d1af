// A state is a header, and then a sorted set of marks:
//
//   header = 2 * only + (the path so far is covered)
//   mark   = 2 * position + (the position belongs to an exception)
//
// On a name every mark moves as in any glob automaton. Then an exception that
// has ended clears "covered"; failing that, a pattern that has ended sets it;
// failing that, it stays, unless the rule has `only`.
//
// A state of the product that findObject walks is a sorted set of goals:
//
//   goal   = 2 * state + (the rule must cover the object)

#include "ir/CoverAutomaton.h"

#include "ir/NameClasses.h"
#include "ir/NameMatch.h"
#include "runtime/support/Text.h"

#include "llvm/ADT/STLExtras.h"

using llvm::ArrayRef;
using llvm::StringRef;

namespace sj::proof {
namespace {

/// The position at which every pattern ends.
constexpr unsigned end = 0;

unsigned pack(unsigned number, bool flag) { return 2 * number + flag; }
unsigned numberIn(unsigned word) { return word / 2; }
bool flagIn(unsigned word) { return word % 2; }

unsigned header(Only only, bool isCovered) {
  return pack(static_cast<unsigned>(only), isCovered);
}
Only onlyIn(unsigned header) { return static_cast<Only>(numberIn(header)); }

/// As `admits`, several times faster. Only the last star ever has to take more.
bool matches(ArrayRef<GlobAtom> atoms, std::string_view name) {
  ArrayRef<GlobAtom> afterStar;
  std::string_view untaken;
  while (true) {
    if (!atoms.empty() && atoms[0].isStar()) {
      afterStar = atoms = atoms.drop_front();
      untaken = name;
      if (atoms.empty())
        return true;
    } else if (name.empty()) {
      return atoms.empty();
    } else if (!atoms.empty() && holds(atoms[0], rt::takeChar(name))) {
      atoms = atoms.drop_front();
    } else if (afterStar.empty()) {
      return false;
    } else {
      rt::takeChar(untaken);
      atoms = afterStar;
      name = untaken;
    }
  }
}

/// Sorts the goals, and drops those that are met for good. False if they can no
/// longer all be met.
bool normalize(Words &goals) {
  llvm::erase(goals, pack(CoverAutomaton::never, false));
  llvm::erase(goals, pack(CoverAutomaton::always, true));
  sortUnique(goals);
  auto clash = [](unsigned a, unsigned b) {
    return numberIn(a) == numberIn(b);
  };
  return (goals.empty() || numberIn(goals[0]) > CoverAutomaton::always) &&
         std::ranges::adjacent_find(goals, clash) == goals.end();
}

} // namespace

CoverAutomaton::CoverAutomaton(Budget &budget)
    : budget(budget), positions(1), states(budget), alphabets(budget) {
  states.add(header(Only::Anything, false));
  states.add(header(Only::Anything, true));
}

unsigned CoverAutomaton::numberOf(const Segment &segment) {
  const auto *name = std::get_if<Name>(&segment);
  unsigned fresh = segments.size();
  unsigned number =
      name ? nameNumbers.try_emplace(name->text, fresh).first->second
           : wildcardNumbers.try_emplace(segment, fresh).first->second;
  if (number == fresh)
    segments.push_back(&segment);
  return number;
}

unsigned CoverAutomaton::positionOf(ArrayRef<Segment> rest) {
  budget.spendSteps(rest.size());
  unsigned next = end;
  for (const Segment &segment : llvm::reverse(rest)) {
    unsigned number = numberOf(segment);
    auto [known, isNew] =
        positionNumbers.try_emplace({number, next}, positions.size());
    if (isNew)
      positions.push_back({number, next});
    next = known->second;
  }
  return next;
}

void CoverAutomaton::enter(unsigned position, bool isExcept,
                           Words &marks) const {
  marks.push_back(pack(position, isExcept));
  while (position != end && std::holds_alternative<AnyDepth>(
                                *segments[positions[position].segment])) {
    budget.spendSteps(1);
    position = positions[position].next;
    marks.push_back(pack(position, isExcept));
  }
}

CoverAutomaton::State CoverAutomaton::settle(Only only, bool wasCovered,
                                             Words marks) {
  bool lasts = only == Only::Anything;
  bool isCovered =
      !llvm::is_contained(marks, pack(end, true)) &&
      (llvm::is_contained(marks, pack(end, false)) || (wasCovered && lasts));
  llvm::erase_if(marks, [](unsigned mark) { return numberIn(mark) == end; });

  if (isCovered && lasts && llvm::none_of(marks, flagIn))
    return always;
  if (!isCovered && llvm::all_of(marks, flagIn))
    return never;
  sortUnique(marks);
  marks.insert(marks.begin(), header(only, isCovered));
  return states.add(marks).first;
}

CoverAutomaton::State
CoverAutomaton::start(const FileRule<CanonicalPattern> &rule, size_t depth) {
  Words marks;
  auto add = [&](const CanonicalPattern &pattern, bool isExcept) {
    enter(positionOf(ArrayRef(pattern.segments).drop_front(depth)), isExcept,
          marks);
  };
  add(rule.pattern, false);
  for (const CanonicalPattern &except : rule.excepts)
    add(except, true);
  return settle(rule.only, false, std::move(marks));
}

CoverAutomaton::State CoverAutomaton::step(State state, StringRef name) {
  if (state == never || state == always)
    return state;
  ArrayRef<unsigned> words = states[state];
  Words marks;
  for (unsigned mark : words.drop_front()) {
    Position position = positions[numberIn(mark)];
    const Segment &segment = *segments[position.segment];
    const auto *glob = std::get_if<Glob>(&segment);
    budget.spendSteps(1 + (glob ? glob->atoms.size() * name.size() / 32 : 0));
    if (glob ? matches(glob->atoms, name) : admits(segment, name))
      enter(std::holds_alternative<AnyDepth>(segment) ? numberIn(mark)
                                                      : position.next,
            flagIn(mark), marks);
  }
  sortUnique(marks);
  // Most names leave most rules as they were.
  if (!flagIn(words[0]) && ArrayRef(marks) == words.drop_front())
    return state;
  return settle(onlyIn(words[0]), flagIn(words[0]), std::move(marks));
}

bool CoverAutomaton::coversHere(State state, FileKind kind) const {
  unsigned header = states[state][0];
  switch (onlyIn(header)) {
  case Only::Anything:
    return flagIn(header);
  case Only::Files:
    return flagIn(header) && kind != FileKind::Folder;
  case Only::Symlinks:
    return flagIn(header) && kind == FileKind::Symlink;
  }
  llvm_unreachable("not a sort of object");
}

bool CoverAutomaton::covers(State state, const Object &object) {
  for (StringRef name : object.names)
    state = step(state, name);
  return coversHere(state, object.kind);
}

llvm::SmallVector<StringRef>
CoverAutomaton::namesToTry(ArrayRef<unsigned> goals) {
  Words alphabet;
  for (unsigned goal : goals) {
    ArrayRef<unsigned> words = states[numberIn(goal)];
    // A rule that must cover, and is waiting for literal names, leaves no
    // choice.
    bool dictates = flagIn(goal) && !flagIn(words[0]);
    llvm::SmallVector<StringRef> awaited;
    for (unsigned mark : words.drop_front()) {
      alphabet.push_back(positions[numberIn(mark)].segment);
      if (flagIn(mark))
        continue;
      if (const auto *name = std::get_if<Name>(segments[alphabet.back()]))
        awaited.push_back(name->text);
      else
        dictates = false;
    }
    if (dictates)
      return awaited;
  }

  sortUnique(alphabet);
  auto [number, isNew] = alphabets.add(alphabet);
  if (isNew)
    samples.push_back(sampleNames(
        llvm::to_vector(llvm::map_range(
            alphabet, [&](unsigned segment) { return segments[segment]; })),
        budget));
  return {samples[number].begin(), samples[number].end()};
}

std::optional<Object> CoverAutomaton::findObject(ArrayRef<Demand> demands,
                                                 size_t limit) {
  struct Arrival {
    unsigned from;
    StringRef name;
    size_t depth;
  };
  Interner seen(budget);
  std::vector<Arrival> arrivals;

  // Gives the object that ends here, if there is one.
  auto arrive = [&](Words goals, Arrival arrival) -> std::optional<Object> {
    if (arrival.depth >= limit || !normalize(goals) || !seen.add(goals).second)
      return std::nullopt;
    arrivals.push_back(arrival);
    for (FileKind kind :
         {FileKind::File, FileKind::Folder, FileKind::Symlink}) {
      if (!llvm::all_of(goals, [&](unsigned goal) {
            return coversHere(numberIn(goal), kind) == flagIn(goal);
          }))
        continue;
      Object object{.kind = kind};
      for (; arrival.depth > 0; arrival = arrivals[arrival.from])
        object.names.push_back(arrival.name);
      std::ranges::reverse(object.names);
      return object;
    }
    return std::nullopt;
  };

  Words first;
  for (Demand demand : demands)
    first.push_back(pack(demand.state, demand.covers));
  if (std::optional<Object> object = arrive(first, {}))
    return object;
  for (unsigned from = 0; from < seen.size(); ++from) {
    size_t depth = arrivals[from].depth + 1;
    if (depth >= limit)
      break;
    for (StringRef name : namesToTry(seen[from])) {
      Words goals;
      for (unsigned goal : seen[from])
        goals.push_back(pack(step(numberIn(goal), name), flagIn(goal)));
      if (std::optional<Object> object = arrive(goals, {from, name, depth}))
        return object;
    }
  }
  return std::nullopt;
}

} // namespace sj::proof
