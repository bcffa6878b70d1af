// A compilation's diagnostics as JSON, for other programs.

#ifndef SJ_TOOLS_DRIVER_FINDINGS_H
#define SJ_TOOLS_DRIVER_FINDINGS_H

#include "ir/Diagnostic.h"

namespace sj {

/// One object on one line.
void printFindings(const Diagnostics &diagnostics, llvm::raw_ostream &out);

} // namespace sj

#endif
