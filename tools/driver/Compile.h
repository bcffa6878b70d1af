// What a compilation is given, and its last step: the files that sj-exec reads.
// Assess.h has the steps before that.

#ifndef SJ_TOOLS_DRIVER_COMPILE_H
#define SJ_TOOLS_DRIVER_COMPILE_H

#include "ir/Policy.h"
#include "ir/System.h"

#include <map>

namespace sj {

/// Paths as the user gave them. All but `skill` may be empty, for the default.
struct CompileOptions {
  std::string skill;
  std::string workspace;
  std::string home;
  std::string manifest;
  /// Where the result will be written, so that the lock can leave it out.
  std::string outputFolder;
  /// The result goes to a folder in `outputFolder` that has the skill's name.
  bool outputByName = false;
  System target = hostSystem;
};

/// File contents, by name.
using FileSet = std::map<std::string, std::string>;

struct Compilation {
  CanonicalPolicy policy;
  /// The policy folder.
  FileSet artifacts;
};

/// Runs the target that the policy was lowered for. Writes nothing.
std::optional<Compilation> emitPolicy(CanonicalPolicy policy, System target,
                                      Diagnostics &diagnostics);

} // namespace sj

#endif
