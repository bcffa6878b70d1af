// The real folders behind $TMP, the scratch home and the generated settings.
// They lie in SkillJail's state, where no grant of any jail reaches.

#ifndef SJ_RUNTIME_DARWIN_OWNFOLDERS_H
#define SJ_RUNTIME_DARWIN_OWNFOLDERS_H

#include "runtime/format/MacPolicy.h"
#include "runtime/support/Fd.h"

namespace sj::rt::darwin {

class OwnFolders {
public:
  /// Makes and fills them. Throws a Failure.
  explicit OwnFolders(const LaunchPlan &plan);
  OwnFolders(const OwnFolders &) = delete;
  /// Removes all but the scratch home.
  ~OwnFolders();

  /// The real path behind a stand-in. Any other text comes back as it is.
  std::string locate(std::string_view text) const;
  /// Adds a file that the jail cannot open, and gives its path. Throws a
  /// Failure.
  std::string keep(const char *name, std::string_view content) const;

private:
  std::string run, scratch;
  /// A folder that nobody has locked is left over, and may be removed.
  Fd runLock, scratchLock;
};

} // namespace sj::rt::darwin

#endif
