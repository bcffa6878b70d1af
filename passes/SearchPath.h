// The user's PATH as the jail will have it.

#ifndef SJ_PASSES_SEARCHPATH_H
#define SJ_PASSES_SEARCHPATH_H

#include "passes/Passes.h"
#include "passes/RealPath.h"

#include <set>

namespace sj {

struct SearchFolder {
  std::string spelling;
  RealPath real;
};

struct SearchPath {
  /// In order. None is relative, and none is repeated.
  std::vector<SearchFolder> folders;
  /// The files and variables that select a version that is not installed. Never
  /// their text: a version file may be a link to a secret.
  std::set<std::string> missingVersions;
};

/// A version manager's shims are replaced by the folders that they would choose
/// in `workspace`: a shim needs a shell and the manager's own tree, and takes
/// twenty times as long to start as the program behind it.
SearchPath readSearchPath(llvm::StringRef workspace,
                          const PassContext &context);

} // namespace sj

#endif
