// Splits the endless set of file names into the few classes that some segments
// can tell apart.

#ifndef SJ_IR_NAMECLASSES_H
#define SJ_IR_NAMECLASSES_H

#include "ir/Pattern.h"
#include "ir/ProofBudget.h"

namespace sj::proof {

/// Whether `atom`, which is no star, takes the character.
inline bool holds(const GlobAtom &atom, char32_t c) {
  return llvm::any_of(atom.ranges, [&](CharRange range) {
    return range.first <= c && c <= range.last;
  });
}

/// File names such that every other name is admitted by the same segments as
/// one of them. Each is the shortest of its class, where letters come before
/// other characters, and a leading dot is the last resort.
std::vector<std::string> sampleNames(llvm::ArrayRef<const Segment *> segments,
                                     Budget &budget);

} // namespace sj::proof

#endif
