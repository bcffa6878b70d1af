// Looks at the host's files and the user's environment. Any file may be a
// hostile one, so no read blocks and none is unbounded.

#ifndef SJ_PASSES_HOSTFILES_H
#define SJ_PASSES_HOSTFILES_H

#include "passes/Passes.h"

#include "llvm/ADT/SmallVector.h"

namespace sj {

/// `length` bytes from `offset`, or as many as there are. Empty for anything
/// but a regular file.
std::string readPart(const std::string &path, uint64_t offset, size_t length);

/// The first MiB of a text file, with no byte order mark.
std::string readText(const std::string &path);

/// The lines of `text` that are not blank, trimmed.
llvm::SmallVector<llvm::StringRef> linesOf(llvm::StringRef text);
llvm::SmallVector<llvm::StringRef> wordsOf(llvm::StringRef text);

// These follow links.
bool isFolder(const std::string &path);
bool isRegularFile(const std::string &path);
bool isExecutableFile(const std::string &path);
/// Empty if `path` does not exist.
std::string realPathOf(const std::string &path);
/// The names in a folder, sorted.
std::vector<std::string> namesIn(const std::string &folder);
/// The paths below `folder` that exist and match a shell pattern, sorted.
std::vector<std::string> pathsMatching(llvm::StringRef folder,
                                       llvm::StringRef pattern);

/// `path` if it is absolute, and otherwise `path` under `folder`.
std::string joinPath(llvm::StringRef folder, llvm::StringRef path);
/// The parent of `/` is `/`.
std::string folderOf(llvm::StringRef path);
llvm::StringRef nameOf(llvm::StringRef path);

/// The absolute path that a setting names, or nothing for a relative one.
/// It may start with `~`, or with `$NAME` for a variable of the user's.
std::optional<std::string> userPath(llvm::StringRef path,
                                    const PassContext &context);

} // namespace sj

#endif
