// The safe preset: what a skill may have without ever being approved.

#ifndef SJ_PASSES_SAFEPRESET_H
#define SJ_PASSES_SAFEPRESET_H

#include "passes/Passes.h"

namespace sj {

/// Why the preset grants none of this workspace, or nothing if it grants it.
std::optional<std::string> whyPresetSkipsWorkspace(const PassContext &context);

/// Reads and writes the workspace, and runs any installed program and what is
/// built in the workspace, $TMP or the scratch home. Warns if it has to leave
/// the workspace out.
TemplatePolicy safePreset(PassContext &context);

} // namespace sj

#endif
