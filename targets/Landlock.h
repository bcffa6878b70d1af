// Plans the few rights that a command holds without asking the broker.

#ifndef SJ_TARGETS_LANDLOCK_H
#define SJ_TARGETS_LANDLOCK_H

#include "ir/Policy.h"
#include "runtime/format/CompiledPolicy.h"

namespace sj {

/// `mounts` and `files` were compiled from the same policy.
rt::LandlockPlan planLandlock(const CanonicalPolicy &policy,
                              const rt::MountPlan &mounts,
                              const rt::Automaton &files);

void print(const rt::LandlockPlan &plan, llvm::raw_ostream &out);

} // namespace sj

#endif
