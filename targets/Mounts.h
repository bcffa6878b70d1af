// Plans the jail's root: as few of the host's files as the grants need.

#ifndef SJ_TARGETS_MOUNTS_H
#define SJ_TARGETS_MOUNTS_H

#include "ir/Policy.h"
#include "runtime/format/CompiledPolicy.h"

namespace sj {

inline constexpr size_t maxBinds = 1000;

/// Nothing, and an error, if the grants cannot be put in view.
std::optional<rt::MountPlan> planMounts(const CanonicalPolicy &policy,
                                        Diagnostics &diagnostics);

void print(const rt::MountPlan &plan, llvm::raw_ostream &out);

/// The step whose files are seen at `path`: the nearest Bind, Tmp, Scratch,
/// Proc or Dev at or above it. Null where only the jail's bare root is.
const rt::MountStep *findHolder(llvm::ArrayRef<rt::MountStep> sortedSteps,
                                llvm::StringRef path);

/// Whether the baseline or a program's closure made the rule.
bool isSupplied(const FileRule<CanonicalPattern> &rule);

/// The folder that holds absolute `path`. Empty for `/`, which ends a climb.
llvm::StringRef parentOf(llvm::StringRef path);

/// The last name of the scratch home's host folder. It changes with the skill
/// and with its rules, but not with where they are from.
std::string scratchName(const CanonicalPolicy &policy);

} // namespace sj

#endif
