// The automaton, over names, of the paths that a file rule covers. It is built
// as it is walked.

#ifndef SJ_IR_COVERAUTOMATON_H
#define SJ_IR_COVERAUTOMATON_H

#include "ir/Evaluator.h"
#include "ir/ProofBudget.h"

#include "llvm/ADT/StringMap.h"

#include <map>

namespace sj::proof {

/// An object, by its names below the folder at which the walk stands.
struct Object {
  llvm::SmallVector<llvm::StringRef, 4> names;
  FileKind kind = FileKind::File;
};

/// A state is what is left of a rule after some names. Rules of which the same
/// is left share a state, whichever policy and folder they came from: that is
/// how the carve-outs of two policies cancel without a search.
class CoverAutomaton {
public:
  using State = unsigned;
  /// They cover nothing, and everything, from here down.
  static constexpr State never = 0;
  static constexpr State always = 1;

  /// That the rule in `state` covers the object, or that it does not.
  struct Demand {
    State state;
    bool covers;
  };

  explicit CoverAutomaton(Budget &budget);

  /// The state after `depth` names with which the rule's pattern and all its
  /// exceptions start. The rule must outlive the automaton.
  State start(const FileRule<CanonicalPattern> &rule, size_t depth);
  State step(State state, llvm::StringRef name);
  bool covers(State state, const Object &object);

  /// An object with the fewest names that meets all the demands, if one has
  /// fewer than `limit`.
  std::optional<Object> findObject(llvm::ArrayRef<Demand> demands,
                                   size_t limit);

private:
  /// The rest of a pattern: one segment, and then the position `next`.
  struct Position {
    unsigned segment;
    unsigned next;
  };

  unsigned numberOf(const Segment &segment);
  unsigned positionOf(llvm::ArrayRef<Segment> rest);
  void enter(unsigned position, bool isExcept, Words &marks) const;
  State settle(Only only, bool wasCovered, Words marks);
  bool coversHere(State state, FileKind kind) const;
  llvm::SmallVector<llvm::StringRef> namesToTry(llvm::ArrayRef<unsigned> goals);

  Budget &budget;
  std::vector<const Segment *> segments;
  llvm::StringMap<unsigned> nameNumbers;
  std::map<std::reference_wrapper<const Segment>, unsigned, std::less<Segment>>
      wildcardNumbers;
  std::vector<Position> positions;
  llvm::DenseMap<std::pair<unsigned, unsigned>, unsigned> positionNumbers;
  Interner states;
  /// Sets of segments, and the sample names of each.
  Interner alphabets;
  std::vector<std::vector<std::string>> samples;
};

} // namespace sj::proof

#endif
