// The product of a thousand rules is far too large to walk, but few of them
// matter to any one question. So the search starts with none, and repeats:
//
//   1. Find the shortest object that meets the demands so far. None: refuted.
//   2. Try it on all that is assumed. If nothing breaks, it is the answer.
//   3. If "this rule covers it" or its negation breaks, demand that as well.
//      If a choice breaks, search each of its options in turn.
//
// The demands always follow from the formula, so both answers are exact. A node
// is an atom or a conjunction, and a choice is the negation of a conjunction.

#include "ir/PathSolver.h"

#include "llvm/ADT/STLExtras.h"

using llvm::ArrayRef;

namespace sj::proof {
namespace {

/// A node's first word. A state follows, or the codes of the parts.
enum NodeKind : unsigned { Conjunction, Atom };

bool isNegated(Formula formula) { return formula.code % 2; }

} // namespace

PathSolver::PathSolver(CoverAutomaton &automaton, Budget &budget)
    : automaton(automaton), budget(budget), nodes(budget) {
  makeNode({Conjunction});
}

Formula PathSolver::makeNode(ArrayRef<unsigned> words) {
  unsigned number = nodes.add(words).first;
  isAssumed.resize(2 * nodes.size());
  return {2 * number};
}

std::optional<CoverAutomaton::State>
PathSolver::stateOf(Formula formula) const {
  ArrayRef<unsigned> words = nodes[formula.code / 2];
  return words[0] == Atom ? std::optional(words[1]) : std::nullopt;
}

ArrayRef<unsigned> PathSolver::partsOf(Formula formula) const {
  return nodes[formula.code / 2].drop_front();
}

bool PathSolver::isChoice(Formula formula) const {
  return isNegated(formula) && !stateOf(formula);
}

Formula PathSolver::covered(CoverAutomaton::State state) {
  if (state == CoverAutomaton::never)
    return falsity;
  return state == CoverAutomaton::always ? truth : makeNode({Atom, state});
}

Formula PathSolver::all(ArrayRef<Formula> parts) {
  Words words;
  for (Formula part : parts) {
    if (part == falsity)
      return falsity;
    if (part != truth)
      words.push_back(part.code);
  }
  sortUnique(words);
  if (words.size() <= 1)
    return words.empty() ? truth : Formula{words[0]};
  words.insert(words.begin(), Conjunction);
  return makeNode(words);
}

Formula PathSolver::any(ArrayRef<Formula> parts) {
  return !all(llvm::to_vector(llvm::map_range(parts, std::logical_not())));
}

bool PathSolver::holds(Formula formula, const Object &object) {
  budget.spendSteps(1);
  if (std::optional<CoverAutomaton::State> state = stateOf(formula))
    return automaton.covers(*state, object) != isNegated(formula);
  return llvm::all_of(partsOf(formula), [&](unsigned part) {
           return holds({part}, object);
         }) != isNegated(formula);
}

/// What the assumptions alone say of `formula`.
PathSolver::Value PathSolver::valueOf(Formula formula) {
  budget.spendSteps(1);
  if (isAssumed[formula.code])
    return Value::True;
  if (isAssumed[(!formula).code])
    return Value::False;
  if (stateOf(formula))
    return Value::Open;
  bool isOpen = false;
  for (unsigned part : partsOf(formula)) {
    Value value = valueOf({part});
    if (value == Value::False)
      return isNegated(formula) ? Value::True : Value::False;
    isOpen |= value == Value::Open;
  }
  if (isOpen)
    return Value::Open;
  return isNegated(formula) ? Value::False : Value::True;
}

/// The options that are not ruled out, or one alone if it is known to hold.
llvm::SmallVector<Formula> PathSolver::openOptions(Formula choice) {
  llvm::SmallVector<Formula> options;
  for (unsigned part : partsOf(choice)) {
    Formula option = !Formula{part};
    Value value = valueOf(option);
    if (value == Value::True)
      return {option};
    if (value == Value::Open)
      options.push_back(option);
  }
  return options;
}

/// False if that contradicts an assumption.
bool PathSolver::assume(Formula formula) {
  budget.spendSteps(1);
  if (isAssumed[formula.code] || isAssumed[(!formula).code])
    return isAssumed[formula.code];
  isAssumed[formula.code] = true;
  assumed.push_back(formula);
  return isNegated(formula) || stateOf(formula) ||
         llvm::all_of(partsOf(formula),
                      [&](unsigned part) { return assume({part}); });
}

/// Takes each option that is the only one left. False if a choice has none.
bool PathSolver::propagate() {
  for (size_t before = 0; before != assumed.size();) {
    before = assumed.size();
    budget.spendSteps(before);
    for (size_t i = 0; i < before; ++i) {
      if (!isChoice(assumed[i]))
        continue;
      llvm::SmallVector<Formula> options = openOptions(assumed[i]);
      if (options.empty() || (options.size() == 1 && !assume(options[0])))
        return false;
    }
  }
  return true;
}

void PathSolver::retract(size_t kept) {
  for (; assumed.size() > kept; assumed.pop_back())
    isAssumed[assumed.back().code] = false;
}

/// An assumption that `object` breaks: the newest atom, or else the choice that
/// branches least.
std::optional<Formula> PathSolver::findBroken(const Object &object) {
  for (Formula formula : llvm::reverse(assumed))
    if (stateOf(formula) && !holds(formula, object))
      return formula;

  std::optional<Formula> broken;
  size_t fewest = SIZE_MAX;
  for (Formula formula : assumed) {
    if (!isChoice(formula))
      continue;
    // A sole option has been assumed, so it answers for the choice.
    llvm::SmallVector<Formula> options = openOptions(formula);
    if (options.size() > 1 && options.size() < fewest &&
        llvm::none_of(options,
                      [&](Formula option) { return holds(option, object); })) {
      broken = formula;
      fewest = options.size();
    }
  }
  return broken;
}

/// Improves on `best`, if an object that also satisfies `formula` can.
void PathSolver::search(Formula formula, Demands demands,
                        std::optional<Object> &best) {
  auto limit = [&] { return best ? best->names.size() : SIZE_MAX; };
  size_t kept = assumed.size();
  for (bool isOpen = assume(formula) && propagate(); isOpen;) {
    std::optional<Object> object = automaton.findObject(demands, limit());
    if (!object)
      break;
    std::optional<Formula> broken = findBroken(*object);
    if (!broken) {
      best = std::move(object);
      break;
    }
    if (std::optional<CoverAutomaton::State> state = stateOf(*broken)) {
      demands.push_back({*state, !isNegated(*broken)});
      continue;
    }
    // No option can give anything shorter than this object.
    for (Formula option : openOptions(*broken))
      if (object->names.size() < limit())
        search(option, demands, best);
    break;
  }
  retract(kept);
}

std::vector<std::optional<Object>> PathSolver::solve(Formula shared,
                                                     ArrayRef<Formula> goals) {
  std::vector<std::optional<Object>> objects(goals.size());
  if (assume(shared) && propagate())
    for (auto [goal, object] : llvm::zip_equal(goals, objects))
      search(goal, {}, object);
  retract(0);
  return objects;
}

} // namespace sj::proof
