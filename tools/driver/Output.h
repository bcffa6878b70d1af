// The output folder: policy/, policy.sjir and skilljail.lock.

#ifndef SJ_TOOLS_DRIVER_OUTPUT_H
#define SJ_TOOLS_DRIVER_OUTPUT_H

#include "tools/driver/Compile.h"

namespace sj {

/// Where the skill of this name goes. A name that cannot be a folder's is never
/// made a part of a path: `whyNotFolderName` refuses it.
std::string outputFolderOf(const CompileOptions &options, llvm::StringRef name);
std::optional<std::string> whyNotFolderName(llvm::StringRef name);

/// The real paths that `writeOutput` may make in `folder`, which need not
/// exist. Reports an error if a link of `skill` would steer them out of it.
std::vector<std::string> planOutput(llvm::StringRef folder,
                                    llvm::StringRef skill,
                                    Diagnostics &diagnostics);

/// Whether nothing in a skill's own `folder` stands in the way of
/// `writeOutput`, which for several skills must be known before the first is
/// written.
bool checkNamedOutput(const Compilation &compilation, llvm::StringRef folder,
                      Diagnostics &diagnostics);

/// Makes `folder` if need be, and replaces each of the three entries in one
/// step. Runs on the same folder take turns. False, and an error, on failure.
bool writeOutput(const Compilation &compilation, llvm::StringRef folder,
                 Diagnostics &diagnostics);

} // namespace sj

#endif
