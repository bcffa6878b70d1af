// SkillJail's state folder. Whatever goes wrong with it throws an rt::Failure.
//
//   version           the layout's version
//   audit.jsonl       the default audit log
//   policies/DIGEST/  compiled policies (PolicyStore.h)
//   skills/KEY/       what the user has said of one skill (Approvals.h)
//   pairs/KEY-KEY     an approved pair (Approvals.h)
//   scratch/          scratch homes, which sj-exec keeps

#ifndef SJ_TOOLS_SKILLJAIL_STATE_STATE_H
#define SJ_TOOLS_SKILLJAIL_STATE_STATE_H

#include "runtime/support/Fd.h"

#include "llvm/ADT/StringRef.h"
#include "llvm/ADT/Twine.h"

namespace sj {

/// Names are relative to the folder.
class State {
public:
  /// Refuses a folder that another user could change, or that a newer SkillJail
  /// has laid out. It need not exist, and is not made.
  State();

  std::string path(const llvm::Twine &name) const;
  bool has(const llvm::Twine &name) const;
  /// Nothing if there is no such file.
  std::optional<std::string> read(const llvm::Twine &name) const;
  /// The names in a folder, which need not exist.
  std::vector<std::string> list(const llvm::Twine &name) const;

  /// Makes the state and this folder in it, for the user alone.
  void makeFolder(const llvm::Twine &name) const;
  /// Replaces a file in one step, which survives a crash.
  void write(const llvm::Twine &name, llvm::StringRef content) const;
  /// False if there was no such file.
  bool remove(const llvm::Twine &name) const;

  /// Waits for a shared or an exclusive hold on a folder, as flock does.
  rt::Fd hold(const llvm::Twine &name, int how) const;

private:
  std::string folder;
};

/// Says so plainly, where the jail's file rules would give only "not found".
void refuseInsideJail(llvm::StringRef command);

/// With every link resolved, as far as the path exists.
std::string realPath(llvm::StringRef path);

} // namespace sj

#endif
