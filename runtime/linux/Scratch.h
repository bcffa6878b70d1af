// The host folder that keeps a skill's caches and settings between jails.

#ifndef SJ_RUNTIME_LINUX_SCRATCH_H
#define SJ_RUNTIME_LINUX_SCRATCH_H

#include "runtime/support/Fd.h"

namespace sj::rt {

/// Opens the folder, and locks it against removal for as long as the result is
/// open. If it is new, its unused siblings are removed: they belong to earlier
/// versions of the skill or its policy. Empty if it cannot be made.
Fd openScratch(const std::string &path);

} // namespace sj::rt

#endif
