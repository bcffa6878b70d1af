// Finds the skills in folders.

#ifndef SJ_TOOLS_SKILLJAIL_DISCOVERY_H
#define SJ_TOOLS_SKILLJAIL_DISCOVERY_H

#include "llvm/ADT/ArrayRef.h"

#include <string>
#include <vector>

namespace sj {

/// A root that is a skill stands for itself, and any other for the skills below
/// it, sorted. Each skill comes once, however many links lead to it.
///
/// A folder that cannot be searched and a root that holds no skill are in the
/// result too, so that the compiler refuses them and says why.
std::vector<std::string> findSkills(llvm::ArrayRef<std::string> roots);

} // namespace sj

#endif
