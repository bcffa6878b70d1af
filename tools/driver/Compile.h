// Compiles one skill, from its folder to the files that sj-exec reads.

#ifndef SJ_TOOLS_DRIVER_COMPILE_H
#define SJ_TOOLS_DRIVER_COMPILE_H

#include "ir/Policy.h"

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
};

/// File contents, by name.
using FileSet = std::map<std::string, std::string>;

struct Compilation {
  CanonicalPolicy policy;
  /// The policy folder.
  FileSet artifacts;
};

/// Runs the frontend and every pass. Nothing if an error was reported.
std::optional<CanonicalPolicy> lowerSkill(const CompileOptions &options,
                                          Diagnostics &diagnostics);

/// The same, and then the target for this host. Writes nothing.
std::optional<Compilation> compileSkill(const CompileOptions &options,
                                        Diagnostics &diagnostics);

} // namespace sj

#endif
