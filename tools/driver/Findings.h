// Prints findings for people, and for other programs.

#ifndef SJ_TOOLS_DRIVER_FINDINGS_H
#define SJ_TOOLS_DRIVER_FINDINGS_H

#include "ir/Finding.h"

namespace llvm::json {
class OStream;
} // namespace llvm::json

namespace sj {

/// An error is R0, and a warning has no rule.
Finding toFinding(const Diagnostic &diagnostic);
/// Gravest first, and otherwise as they were.
void sortFindings(std::vector<Finding> &findings);

/// As clang would, quoting lines from the files that `sources` has kept.
void printFindingsText(llvm::ArrayRef<Finding> findings,
                       const Diagnostics &sources, llvm::raw_ostream &out);

/// The attributes `decision` and `findings`, in an object that is open.
void writeFindings(llvm::ArrayRef<Finding> findings, llvm::json::OStream &json);
/// One object on one line: `version`, and those two.
void printFindingsJson(llvm::ArrayRef<Finding> findings,
                       llvm::raw_ostream &out);

/// A SARIF 2.1.0 log with one run.
void printFindingsSarif(llvm::ArrayRef<Finding> findings,
                        llvm::raw_ostream &out);

} // namespace sj

#endif
