// Finds a workspace's git repository and reads git's configuration, without
// running git.

#ifndef SJ_PASSES_GITCONFIG_H
#define SJ_PASSES_GITCONFIG_H

#include "passes/Passes.h"

namespace sj {

/// Real paths.
struct GitRepository {
  std::string gitDir;
  /// Differs from `gitDir` in a linked worktree.
  std::string commonDir;
  /// The folder that holds `.git`: the workspace, or an ancestor of it.
  std::string workTree;
};

/// The repository that the real path `workspace` lies in. Whoever wrote the
/// workspace chose where its `.git` leads, so a git folder outside the work
/// tree counts only if it points back.
std::optional<GitRepository> findRepository(llvm::StringRef workspace);

/// Whether `commonDir` may hold more than git's own files: people keep
/// worktrees, and what those share, inside a bare repository.
bool mayHoldCheckouts(const GitRepository &repository);

struct GitEntry {
  /// Lower case but for a subsection: "core.hookspath", "remote.Up.url".
  std::string key;
  std::string value;
  /// From the user's or the system's files, and not the repository's.
  bool isUsers = false;
  /// False under an `includeIf` whose condition does not hold at present.
  bool applies = true;
  /// Its place in GitSettings::files.
  size_t file = 0;
};

struct GitSettings {
  /// The last value of each key that applies.
  llvm::StringMap<std::string> values;
  /// Every file that git would read, or that an include names, whether or not
  /// it exists. Absolute, but not resolved.
  std::vector<std::string> files;
  /// Every setting, in the order in which git reads them.
  std::vector<GitEntry> entries;
};

GitSettings readGitSettings(const std::optional<GitRepository> &repository,
                            PassContext &context);

} // namespace sj

#endif
