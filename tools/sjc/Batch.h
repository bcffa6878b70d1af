// The skills of one sjc run. All are judged before any is written, so that a
// refusal leaves the output folder as it was.

#ifndef SJ_TOOLS_SJC_BATCH_H
#define SJ_TOOLS_SJC_BATCH_H

#include "tools/driver/Assess.h"

namespace sj {

class Batch {
public:
  /// `common.skill` is not used. With no output folder, nothing is written.
  Batch(CompileOptions common, AssessOptions options)
      : common(std::move(common)), options(std::move(options)) {}

  /// False if anything was denied.
  bool run(llvm::ArrayRef<std::string> folders);

  /// Each with its findings, the chains that it ends among them.
  llvm::ArrayRef<Assessment> skills() const { return assessments; }
  /// Of all the skills, gravest first.
  std::vector<Finding> findings() const;
  llvm::ArrayRef<Compilation> compilations() const { return compiled; }

private:
  void assess(llvm::ArrayRef<std::string> folders);
  void checkNames(llvm::ArrayRef<std::string> folders);
  /// Runs `step` on each skill unless something has been denied, and makes
  /// findings of what it reports.
  void forEach(llvm::function_ref<void(size_t, Diagnostics &)> step);
  bool isDenied() const;

  CompileOptions common;
  AssessOptions options;
  std::vector<Assessment> assessments;
  std::vector<Compilation> compiled;
};

} // namespace sj

#endif
