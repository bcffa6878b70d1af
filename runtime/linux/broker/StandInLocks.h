// Some tools rewrite a settings file whether or not they change it: they write
// NAME.lock, and rename that to NAME. A real lock file of a protected file is
// as good as the file, so they get one in memory. Renaming it succeeds, and
// does nothing, only if it holds exactly what the file holds.

#ifndef SJ_RUNTIME_LINUX_BROKER_STANDINLOCKS_H
#define SJ_RUNTIME_LINUX_BROKER_STANDINLOCKS_H

#include "runtime/linux/broker/Judge.h"

namespace sj::rt {

class StandInLocks {
public:
  /// For a lock file that the policy refuses as a harmless probe.
  std::optional<Reply> open(const Judge &judge, const Caller &caller,
                            const Place &lock, int flags);
  bool has(const Place &lock) const {
    return !lock.status && locks.contains(lock.path);
  }
  Reply remove(const Place &lock);
  Reply commit(const Judge &judge, const Caller &caller, const Place &lock,
               const Place &file);

private:
  std::map<std::string, Fd> locks;
};

} // namespace sj::rt

#endif
