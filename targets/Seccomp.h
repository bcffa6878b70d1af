// Compiles the table of system calls to a seccomp filter.

#ifndef SJ_TARGETS_SECCOMP_H
#define SJ_TARGETS_SECCOMP_H

#include "targets/Bpf.h"
#include "targets/Syscalls.h"

namespace sj {

/// The filter is the same for every policy.
std::vector<Instruction>
buildSeccomp(Arch arch, llvm::ArrayRef<Syscall> table = restrictedSyscalls());

} // namespace sj

#endif
