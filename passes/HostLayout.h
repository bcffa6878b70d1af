// What sort of place a real path is, for one policy: the system's, a program's
// installation, something that the manifest grants, or the attacker's.

#ifndef SJ_PASSES_HOSTLAYOUT_H
#define SJ_PASSES_HOSTLAYOUT_H

#include "passes/Passes.h"
#include "passes/RealPath.h"

#include <map>

namespace sj {

/// A folder of the system that every jail can read.
struct SystemTree {
  RealPath real;
  bool holdsPrograms = false;
  /// The workspace and the home, where they lie inside it.
  std::vector<CanonicalPattern> excepts;
};

class HostLayout {
public:
  /// Keeps a copy of the rules that `policy` has now.
  HostLayout(const CanonicalPolicy &policy, const PassContext &context);

  /// One that is a link into another is listed for its links alone, and is not
  /// `isFolder`.
  llvm::ArrayRef<SystemTree> systemTrees() const { return system; }
  bool isSystem(llvm::StringRef path) const;

  /// Whether an allow of any of `access` covers the path. Classes are
  /// not yet carved out.
  bool grants(Access access, llvm::StringRef path) const;
  /// Whether something readable may lie at, above or below `path`.
  bool mayReadNear(llvm::StringRef path) const;

  /// A workspace that holds the whole home is not a project: the programs in it
  /// are the user's.
  bool isInProject(llvm::StringRef path) const;
  /// Whether the skill's author may have chosen what is there.
  bool isUntrusted(llvm::StringRef path) const;
  /// The first such link on the way to `real`, or an empty string.
  std::string untrustedLink(const RealPath &real) const;

  /// Whether `folder` is too wide to belong to one program.
  bool isShared(llvm::StringRef folder) const;
  /// The folder that `file` was installed with, and needs to read. Empty if it
  /// has none.
  std::string prefixOf(llvm::StringRef file) const;
  /// Whether `path` lies where version managers and the like put programs.
  bool isInInstallFolder(llvm::StringRef path) const;

  /// Whether a package manager filled `folder`, so that it holds no file of the
  /// user's own.
  bool isManaged(llvm::StringRef folder) const;
  /// Whether `folder` is the top of someone's project.
  bool isProject(const std::string &folder) const;

  const Places places;

private:
  bool hasSign(const std::string &folder, llvm::StringRef names) const;
  bool mayHaveProjectSign(const std::string &folder) const;

  const PassContext &context;
  std::vector<SystemTree> system;
  std::vector<std::string> shared;
  /// Resolved on first use.
  mutable std::vector<std::string> managed;
  /// By literal prefix.
  std::multimap<std::string, FileRule<CanonicalPattern>, std::less<>> allows;
  std::vector<FileRule<CanonicalPattern>> skillDenies;
};

inline CanonicalPattern literalPattern(llvm::StringRef path) {
  return {literalSegments(path)};
}

/// The folder above the `bin` that holds `file`, or an empty string.
std::string aboveBin(llvm::StringRef file);

} // namespace sj

#endif
