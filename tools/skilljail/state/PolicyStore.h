// Compiled policies in the state, each in a folder named by its content.

#ifndef SJ_TOOLS_SKILLJAIL_STATE_POLICYSTORE_H
#define SJ_TOOLS_SKILLJAIL_STATE_POLICYSTORE_H

#include "tools/skilljail/state/State.h"

#include <map>

namespace sj {

/// The path of a folder that holds exactly `files`, and will for long enough
/// that sj-exec can read it.
std::string storePolicy(const State &state,
                        const std::map<std::string, std::string> &files);

} // namespace sj

#endif
