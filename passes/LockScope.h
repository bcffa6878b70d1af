// The edges of a lock: what it leaves out, and what it cannot pin.

#ifndef SJ_PASSES_LOCKSCOPE_H
#define SJ_PASSES_LOCKSCOPE_H

#include "passes/Passes.h"

namespace sj {

/// Takes what sjc writes out of `files`, and makes it unreadable in the jail,
/// so that nothing outside the lock can run.
void leaveOutOutputs(std::vector<LockedFile> &files, CanonicalPolicy &policy);

/// Warns of links whose targets are neither the skill's nor the system's.
void warnOfLinksOut(llvm::ArrayRef<LockedFile> files,
                    const CanonicalPolicy &policy, PassContext &context);

/// The digest of a lock: of `files`, in their order, and of the manifest.
std::string digestAll(llvm::ArrayRef<LockedFile> files,
                      const Rules<PathTemplate> &manifest);

} // namespace sj

#endif
