#include "tools/driver/Compile.h"

#include "frontend/Frontend.h"
#include "passes/Pipeline.h"
#include "targets/Targets.h"
#include "tools/driver/Output.h"

namespace sj {

std::optional<CanonicalPolicy> lowerSkill(const CompileOptions &options,
                                          Diagnostics &diagnostics) {
  std::optional<TemplatePolicy> asked =
      readSkill(options.skill, options.manifest, diagnostics);
  if (!asked)
    return std::nullopt;
  std::optional<PassContext> context =
      makeContext(diagnostics, options.skill, options.workspace, options.home);
  if (!context)
    return std::nullopt;
  context->target = options.target;
  if (!options.outputFolder.empty())
    context->outputs = planOutput(outputFolderOf(options, asked->name),
                                  context->skill, diagnostics);

  // The passes run after an error in the manifest too, for their own errors.
  std::optional<CanonicalPolicy> policy = lower(std::move(*asked), *context);
  if (diagnostics.hasErrors())
    return std::nullopt;
  return policy;
}

std::optional<Compilation> emitPolicy(CanonicalPolicy policy, System target,
                                      Diagnostics &diagnostics) {
  std::optional<FileSet> artifacts =
      target == System::MacOS ? emitMac(policy, diagnostics)
                              : emitLinux(policy, hostArch(), diagnostics);
  if (!artifacts)
    return std::nullopt;
  return Compilation{std::move(policy), std::move(*artifacts)};
}

} // namespace sj
