// How the sets of paths that two patterns cover relate to each other. A pattern
// covers what it matches, and everything below that.

#ifndef SJ_IR_PATTERNRELATIONS_H
#define SJ_IR_PATTERNRELATIONS_H

#include "ir/Pattern.h"

namespace sj {

/// Whether some path is covered by both. Exact.
bool overlaps(const Segments &a, const Segments &b);

/// Whether `outer` covers every path that `inner` covers. True is always right;
/// false may also mean that no proof was found.
bool contains(const Segments &outer, const Segments &inner);

} // namespace sj

#endif
