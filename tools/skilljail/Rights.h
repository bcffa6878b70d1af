// What a manifest asks for, in plain words and in its own spelling.

#ifndef SJ_TOOLS_SKILLJAIL_RIGHTS_H
#define SJ_TOOLS_SKILLJAIL_RIGHTS_H

#include "ir/Policy.h"

namespace sj {

struct Right {
  /// To follow "It may".
  llvm::StringRef verb;
  /// Harmless, and each once.
  std::vector<std::string> objects;
  /// What to say if there are none. If this is empty too, nothing is said.
  llvm::StringRef none;
};

std::vector<Right> listRights(const Rules<PathTemplate> &manifest);

/// A few words: "writes, runs, network".
std::string gistOf(const Rules<PathTemplate> &manifest);

} // namespace sj

#endif
