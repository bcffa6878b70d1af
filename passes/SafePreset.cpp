#include "passes/SafePreset.h"

#include "passes/ClassTable.h"
#include "passes/RealPath.h"

namespace sj {

std::optional<std::string> whyPresetSkipsWorkspace(const PassContext &context) {
  if (!isWithin(resolvePath(context.home).path,
                resolvePath(context.workspace).path))
    return std::nullopt;
  return "the safe preset grants none of the workspace '" + context.workspace +
         "', as that holds the whole home folder";
}

TemplatePolicy safePreset(PassContext &context) {
  TemplatePolicy preset{.name = "safe-preset"};
  auto allow = [&](Access access, PathTemplate path) {
    preset.rules.files.push_back(
        {.access = access, .pattern = std::move(path)});
  };
  if (std::optional<std::string> why = whyPresetSkipsWorkspace(context)) {
    context.diagnostics.warning({}, *why).note("work in a project's folder");
  } else {
    allow(Access::Write, {PathBase::Workspace});
    allow(Access::Built, {PathBase::Workspace});
  }
  // These open nothing to reading, so they reach only the jail's own files.
  allow(Access::Built, {PathBase::Tmp});
  allow(Access::Built, {PathBase::Home, tablePattern(".*")});
  preset.rules.programs = {{AnyProgram{}}, {ShellPrograms{}}};
  return preset;
}

} // namespace sj
