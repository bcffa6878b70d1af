// The output folder: policy/, policy.sjir and skilljail.lock.

#ifndef SJ_TOOLS_DRIVER_OUTPUT_H
#define SJ_TOOLS_DRIVER_OUTPUT_H

#include "tools/driver/Compile.h"

namespace sj {

/// The real paths that `writeOutput` may make in `folder`, which need not
/// exist. Reports an error if a link of `skill` would steer them out of it.
std::vector<std::string> planOutput(llvm::StringRef folder,
                                    llvm::StringRef skill,
                                    Diagnostics &diagnostics);

/// Makes `folder` if need be, and replaces each of the three entries in one
/// step. Runs on the same folder take turns. False, and an error, on failure.
bool writeOutput(const Compilation &compilation, llvm::StringRef folder,
                 Diagnostics &diagnostics);

} // namespace sj

#endif
