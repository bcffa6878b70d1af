// A skill as this user has it: with their own manifest and their approval.

#ifndef SJ_TOOLS_SKILLJAIL_SKILL_H
#define SJ_TOOLS_SKILLJAIL_SKILL_H

#include "tools/driver/Assess.h"
#include "tools/skilljail/CommandLine.h"
#include "tools/skilljail/state/State.h"

namespace sj {

/// The manifest is --manifest, or else the user's own, or else the skill's.
CompileOptions optionsFor(const State &state, const Arguments &arguments,
                          llvm::StringRef folder);

/// Lets the system's bash start, and nothing that it might run. It comes after
/// the rules and the lock, which must see only what the manifest asks for.
/// Returns the path by which to run it, or nothing if there is no bash.
std::string addOuterShell(CanonicalPolicy &policy);

} // namespace sj

#endif
