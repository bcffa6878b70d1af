// What the passes do in another way for macOS.

#ifndef SJ_PASSES_MACBASELINE_H
#define SJ_PASSES_MACBASELINE_H

#include "passes/BaselineSettings.h"
#include "passes/Tables.h"

namespace sj {

namespace tables::mac {
#define LIST(name, words) inline constexpr List name{words};
#include "passes/data/macos.def"
} // namespace tables::mac

/// Adds the devices, $TMP, the scratch home and the generated `settings`.
/// `store` keeps the scratch homes. Gives the variables to set.
std::map<std::string, std::string> addMacBaseline(CanonicalPolicy &policy,
                                                  BaselineSettings settings,
                                                  const std::string &store);

/// Whether a case-insensitive volume may take `name` for one that `segment`,
/// which is from the table of classes, matches.
bool mayFoldTo(const Segment &segment, const Segment &name);

} // namespace sj

#endif
