// Finds patterns by their literal prefix, so that passes need not compare every
// rule with every other.

#ifndef SJ_PASSES_PATTERNINDEX_H
#define SJ_PASSES_PATTERNINDEX_H

#include "ir/Pattern.h"

#include "llvm/ADT/STLFunctionalExtras.h"

#include <map>

namespace sj {

/// Holds a number for each pattern. Its searches call `test` on candidates
/// until that returns true, and say whether it did.
class PatternIndex {
public:
  using Test = llvm::function_ref<bool(size_t)>;

  /// Of the patterns that share a prefix, a search offers only the first
  /// `width`. A bound suits a caller for whom a miss is safe.
  explicit PatternIndex(size_t width = SIZE_MAX) : width(width) {}

  void add(const Segments &pattern, size_t number);

  /// Offers the patterns that could contain `pattern`.
  bool anyAround(const Segments &pattern, Test test) const;
  /// Offers the patterns that could overlap `pattern`.
  bool anyNear(const Segments &pattern, Test test) const;

private:
  size_t width;
  /// Each key ends in a slash, so that a folder's descendants follow it.
  std::map<std::string, std::vector<size_t>, std::less<>> byPrefix;
};

} // namespace sj

#endif
