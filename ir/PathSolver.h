// Finds an object that satisfies a Boolean formula over "this rule covers it",
// or proves that there is none.

#ifndef SJ_IR_PATHSOLVER_H
#define SJ_IR_PATHSOLVER_H

#include "ir/CoverAutomaton.h"

namespace sj::proof {

/// Equal formulas are one node, so what two policies share is decided once.
struct Formula {
  /// Twice the number of a node, and one more for its negation.
  unsigned code = 0;

  Formula operator!() const { return {code ^ 1}; }
  bool operator==(const Formula &) const = default;
};

class PathSolver {
public:
  static constexpr Formula truth{0};
  static constexpr Formula falsity{1};

  PathSolver(CoverAutomaton &automaton, Budget &budget);

  Formula covered(CoverAutomaton::State state);
  Formula all(llvm::ArrayRef<Formula> parts);
  Formula any(llvm::ArrayRef<Formula> parts);

  bool holds(Formula formula, const Object &object);

  /// For each goal, an object with the fewest names of which both it and
  /// `shared` hold, if there is one.
  std::vector<std::optional<Object>> solve(Formula shared,
                                           llvm::ArrayRef<Formula> goals);

private:
  using Demands = llvm::SmallVector<CoverAutomaton::Demand, 8>;
  enum class Value : uint8_t { Open, True, False };

  Formula makeNode(llvm::ArrayRef<unsigned> words);
  std::optional<CoverAutomaton::State> stateOf(Formula formula) const;
  llvm::ArrayRef<unsigned> partsOf(Formula formula) const;
  bool isChoice(Formula formula) const;

  Value valueOf(Formula formula);
  llvm::SmallVector<Formula> openOptions(Formula choice);
  bool assume(Formula formula);
  bool propagate();
  void retract(size_t kept);
  std::optional<Formula> findBroken(const Object &object);
  void search(Formula formula, Demands demands, std::optional<Object> &best);

  CoverAutomaton &automaton;
  Budget &budget;
  Interner nodes;
  /// The formulas that the object must satisfy, and the same by their codes.
  std::vector<Formula> assumed;
  std::vector<bool> isAssumed;
};

} // namespace sj::proof

#endif
