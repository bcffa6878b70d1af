// Checks what a manifest declares, and what it asks for without declaring.

#ifndef SJ_PASSES_CLASSREQUESTS_H
#define SJ_PASSES_CLASSREQUESTS_H

#include "passes/ClassTable.h"

#include "llvm/ADT/SmallPtrSet.h"

namespace sj {

using ClassSet = llvm::SmallPtrSet<const SensitiveClass *, 16>;

/// The classes that are declared. Reports the faulty declarations, and drops
/// those that name no class or repeat one.
ClassSet checkDeclarations(std::vector<Declaration> &declarations,
                           Diagnostics &diagnostics);

/// Whether the manifest itself made this grant of the host's files.
bool isManifestGrant(const FileRule<CanonicalPattern> &rule);

/// Reports each grant or program path of the manifest that lies within an
/// entry of an undeclared class. `placed` are absolute, `anywhere` relative.
void checkRequests(const Rules<CanonicalPattern> &rules, const Places &places,
                   const ClassSet &declared, llvm::ArrayRef<ClassEntry> placed,
                   llvm::ArrayRef<ClassEntry> anywhere,
                   Diagnostics &diagnostics);

/// Counts the leading names of a real path that mean nothing to the entries
/// that hold anywhere. A workspace's checkout is judged from its own top, since
/// agents keep checkouts in `.claude/worktrees`, and people in `project.git`.
/// A checkout within the skill does not count: its author put the `.git` there.
class NeutralNames {
public:
  explicit NeutralNames(const Places &places);
  size_t countIn(llvm::StringRef path) const;

private:
  std::string checkout;
};

} // namespace sj

#endif
