// Runs passes by name or all in order, and verifies the IR after each.

#ifndef SJ_PASSES_PIPELINE_H
#define SJ_PASSES_PIPELINE_H

#include "passes/Passes.h"

namespace sj {

struct PassInfo {
  llvm::StringLiteral name;
  llvm::StringLiteral summary;
  /// Nothing, and an error, if the policy is not at the stage that it takes.
  std::optional<AnyPolicy> (*run)(AnyPolicy, PassContext &);
};

/// In pipeline order.
llvm::ArrayRef<PassInfo> allPasses();

/// Nothing if an error was reported.
std::optional<AnyPolicy> runPasses(llvm::ArrayRef<PassInfo> passes,
                                   AnyPolicy policy, PassContext &context);
/// The passes up to `hash-lock`. The rules are not yet applied.
std::optional<CanonicalPolicy> lower(TemplatePolicy policy,
                                     PassContext &context);
/// Those before `hash-lock`: enough for a policy to be compared with another.
std::optional<CanonicalPolicy> lowerRights(TemplatePolicy policy,
                                           PassContext &context);

/// The same host as `context`, for work whose diagnostics are kept apart.
PassContext reportingTo(Diagnostics &diagnostics, const PassContext &context);

/// The context of this process: its environment, its state folder and the
/// programs beside it. An empty `workspace` is the current folder, and an empty
/// `home` is $HOME. Nothing, and an error, if a folder cannot be used.
std::optional<PassContext> makeContext(Diagnostics &diagnostics,
                                       llvm::StringRef skill,
                                       llvm::StringRef workspace,
                                       llvm::StringRef home);

} // namespace sj

#endif
