// Turns path patterns into SBPL filters.

#ifndef SJ_TARGETS_SBPLPATHS_H
#define SJ_TARGETS_SBPLPATHS_H

#include "ir/Pattern.h"
#include "targets/SbplFilter.h"

#include "llvm/ADT/ArrayRef.h"

namespace sj::sbpl {

inline bool repeats(const Segment &segment) {
  return std::holds_alternative<AnyDepth>(segment);
}

/// Which way to err where a filter cannot be exact. What allows is Narrow. What
/// refuses is Wide, and matches every letter case.
enum class Bound { Narrow, Wide };

inline Bound opposite(Bound bound) {
  return bound == Bound::Wide ? Bound::Narrow : Bound::Wide;
}

/// Filters for patterns that start at one folder. Each is a union.
struct Paths {
  /// The parameter that holds the folder's path. Empty for `/`.
  llvm::StringRef root;

  /// What the patterns match, and nothing below.
  Filter matching(llvm::ArrayRef<Segments> patterns, Bound bound) const;
  /// What they match, and everything below.
  Filter covering(llvm::ArrayRef<Segments> patterns, Bound bound) const;
  /// The same, for `PATTERN/**/last`. It is Wide.
  Filter coveringBelow(llvm::ArrayRef<Segments> patterns,
                       const Segment &last) const;
};

/// Whether a profile can hold the names of `pattern`.
bool isSpellable(const Segments &pattern);
/// Whether a `?` or a set in `pattern` loses characters when it is Narrow.
bool narrowsToAscii(const Segments &pattern);

/// Names with a rare character that a case-insensitive volume takes for ASCII
/// letters, as it takes U+017F for `s`. Wide filters do not spell those out.
Filter lookAlikeNames();

} // namespace sj::sbpl

#endif
