// profile.sb: the policy as a Seatbelt profile, for sandbox-exec on macOS.

#ifndef SJ_TARGETS_SBPL_H
#define SJ_TARGETS_SBPL_H

#include "ir/Policy.h"

namespace sj {

/// Nothing, and an error, if some rule cannot be enforced.
std::optional<std::string> buildProfile(const CanonicalPolicy &policy,
                                        Diagnostics &diagnostics);

} // namespace sj

#endif
