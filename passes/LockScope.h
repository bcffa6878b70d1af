// The edges of a lock: what it leaves out, and what it cannot pin.

#ifndef SJ_PASSES_LOCKSCOPE_H
#define SJ_PASSES_LOCKSCOPE_H

#include "passes/Passes.h"

namespace sj {

/// Takes what sjc writes out of `files`, and makes it unreadable in the jail,
/// so that nothing outside the lock can run. A skill with acts keeps it all.
void leaveOutOutputs(std::vector<LockedFile> &files, CanonicalPolicy &policy);

/// A link whose target is neither locked nor the system's.
struct LinkOut {
  /// Relative to the skill.
  std::string link;
  std::string target;
};
std::vector<LinkOut> findLinksOut(llvm::ArrayRef<LockedFile> files,
                                  const CanonicalPolicy &policy,
                                  const PassContext &context, size_t limit);
void warnOfLinksOut(llvm::ArrayRef<LockedFile> files,
                    const CanonicalPolicy &policy, PassContext &context);

/// The digest of a lock: of `files`, in their order, and of the manifest.
std::string digestAll(llvm::ArrayRef<LockedFile> files,
                      const Rules<PathTemplate> &manifest);

} // namespace sj

#endif
