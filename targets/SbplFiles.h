// Lowers the file rules of a policy to one SBPL filter for each kind of access.

#ifndef SJ_TARGETS_SBPLFILES_H
#define SJ_TARGETS_SBPLFILES_H

#include "ir/Policy.h"
#include "targets/SbplFilter.h"

namespace sj::sbpl {

struct FileFilters {
  /// Their metadata can be read.
  Filter visible;
  Filter readable;
  /// Folders on the way to what is readable.
  Filter listable;
  Filter writable;
  /// Folders on the way to what is writable.
  Filter makeable;
  /// Folders and links that lead to something protected. Rules go by path, so
  /// to move one would carry that out of their reach.
  Filter unremovable;
  /// Those of them in whose place a prepared folder must not be put.
  Filter unmakeable;
  Filter runnable;
  /// The sockets of the host that a rule names.
  Filter namedSockets;
};

/// The filters may use names, which it defines through `writer`.
FileFilters lowerFiles(const CanonicalPolicy &policy, Writer &writer);

Filter isFolder();

} // namespace sj::sbpl

#endif
