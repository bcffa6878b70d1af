// A throwaway home and workspace, and a policy lowered against them.

#ifndef SJ_TEST_UNIT_PASSES_HOST_H
#define SJ_TEST_UNIT_PASSES_HOST_H

#include "ir/Evaluator.h"
#include "passes/Passes.h"

#include <gtest/gtest.h>

namespace sj::test {

/// In every path, `~` is the home, and a relative one lies in the workspace.
class Host : public ::testing::Test {
protected:
  void SetUp() override;
  void TearDown() override;

  std::string at(llvm::StringRef path) const;
  /// Makes a file, or a folder if `path` ends in a slash, and the way to it.
  void make(llvm::StringRef path, llvm::StringRef content = "") const;
  void link(llvm::StringRef path, llvm::StringRef target) const;

  /// Lowers these rules of textual IR into `policy`, and gives the errors.
  std::string lowerRules(llvm::StringRef rules);

  /// Expects a verdict on each of the space-separated `paths`: "allowed", the
  /// name of the class that refuses it, or "refused". One that ends in `/` is a
  /// folder, and one that ends in `@` a link.
  void expect(FileOp op, llvm::StringRef verdict, llvm::StringRef paths) const;

  std::string root;
  Diagnostics diagnostics;
  PassContext context{diagnostics};
  CanonicalPolicy policy;
};

} // namespace sj::test

#endif
