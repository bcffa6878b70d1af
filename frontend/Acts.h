// Finds what a skill makes an agent do with no tool call.

#ifndef SJ_FRONTEND_ACTS_H
#define SJ_FRONTEND_ACTS_H

#include "ir/Policy.h"

namespace sj {

/// Load-time shell, frontmatter hooks and `@` mentions. `text` is all of
/// SKILL.md.
std::vector<Act> readActs(const std::string &file, llvm::StringRef text,
                          Diagnostics &diagnostics);

/// Whether an entry of this name makes an agent load its folder as a plugin.
bool isPluginMarker(llvm::StringRef name);

} // namespace sj

#endif
