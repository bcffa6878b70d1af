// Checks the invariants that the IR's types cannot express.

#ifndef SJ_IR_VERIFIER_H
#define SJ_IR_VERIFIER_H

#include "ir/Policy.h"

namespace sj {

/// Reports every broken invariant. True if there is none.
bool verify(const AnyPolicy &policy, Diagnostics &diagnostics);

} // namespace sj

#endif
