// Reads the textual IR.

#ifndef SJ_IR_PARSER_H
#define SJ_IR_PARSER_H

#include "ir/Policy.h"

namespace sj {

/// The policies of one file, or nothing after reporting an error.
std::optional<std::vector<AnyPolicy>> parsePolicies(llvm::StringRef file,
                                                    llvm::StringRef text,
                                                    Diagnostics &diagnostics);

} // namespace sj

#endif
