// Where a jail can leave a link. The next compilation finds that link, and must
// not let it move a grant. So a link that a write grant covers is not trusted,
// and none can be made in place of a grant, where it would pass for the user's.

#ifndef SJ_PASSES_WRITABLEPATHS_H
#define SJ_PASSES_WRITABLEPATHS_H

#include "passes/PatternIndex.h"
#include "passes/RealPath.h"

#include "llvm/ADT/StringMap.h"

#include <set>

namespace sj {

class WritablePaths {
public:
  /// Adds the resolved pattern of a write grant, before any question is asked.
  void add(const Segments &pattern);
  /// Whether a write grant covers the real `path`. They differ only among so
  /// many patterns in one folder that to try them all would be slow.
  bool mayCover(llvm::StringRef path) { return ask(path) != Answer::No; }
  bool covers(llvm::StringRef path) { return ask(path) == Answer::Yes; }

private:
  enum class Answer { No, Yes, Unknown };
  Answer ask(llvm::StringRef path);

  std::set<Segments> known;
  std::vector<FileRule<CanonicalPattern>> rules;
  PatternIndex index;
  llvm::StringMap<Answer> answers;
};

/// Denies a link at each writable path on the way to a grant, its own included,
/// and any change to `placeLinks`, which lead to the policy's places.
void forbidLinksAtGrants(CanonicalPolicy &policy, WritablePaths &writable,
                         const std::set<std::string> &placeLinks,
                         llvm::StringRef pass);

} // namespace sj

#endif
