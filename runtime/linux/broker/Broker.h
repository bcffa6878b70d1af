// Answers the system calls that the seccomp filter hands over: judges each by
// the policy, and does on the caller's behalf what it allows.

#ifndef SJ_RUNTIME_LINUX_BROKER_BROKER_H
#define SJ_RUNTIME_LINUX_BROKER_BROKER_H

#include "runtime/linux/broker/Judge.h"
#include "runtime/linux/broker/StandInLocks.h"
#include "runtime/linux/broker/Waiters.h"

#include <sys/socket.h>

namespace sj::rt {

/// A socket address, as copied from the caller.
struct SocketAddress {
  sockaddr_storage storage{};
  socklen_t size = 0;
  const sockaddr *get() const {
    return reinterpret_cast<const sockaddr *>(&storage);
  }
};

class Broker {
public:
  Broker(const CompiledPolicy &policy, View &view, int events, bool kept);
  void serve(const Caller &caller);

  Judge judge;
  Waiters waiters;

private:
  Reply dispatch(const Caller &caller);

  // OpenCalls.cpp
  Reply open(const Caller &caller, int folder, uint64_t path, int flags,
             mode_t mode);
  Reply create(const Caller &caller, const Place &place, int flags,
               mode_t mode);
  Reply openExisting(const Caller &caller, const Place &place, int flags);
  bool landlockDecides(const Place &place, int flags) const;

  // EntryCalls.cpp
  Reply makeEntry(const Caller &caller, const Place &place, FileKind kind,
                  const std::function<Reply(int, const char *)> &make);
  Reply changeEntry(const Place &place, View::Missing missing,
                    const std::function<Reply(int, const char *)> &change);
  Reply makeFolder(const Caller &caller, int folder, uint64_t path,
                   mode_t mode);
  Reply makeNode(const Caller &caller, int folder, uint64_t path, mode_t mode);
  Reply makeSymlink(const Caller &caller, uint64_t target, int folder,
                    uint64_t path);
  Reply remove(const Caller &caller, int folder, uint64_t path, int flags);
  Reply rename(const Caller &caller, int oldFolder, uint64_t oldPath,
               int newFolder, uint64_t newPath, unsigned flags);
  Reply link(const Caller &caller, int oldFolder, uint64_t oldPath,
             int newFolder, uint64_t newPath, int flags);

  // MetadataCalls.cpp
  std::optional<Reply> changeMetadata(const Caller &caller);

  // SocketCalls.cpp
  Reply makeDatagramSocket(const Caller &caller);
  Reply bind(const Caller &caller);
  Reply connect(const Caller &caller);
  Reply connectToFile(const Caller &caller, Fd socket, const std::string &path);
  Reply connectToHost(const Caller &caller, Fd socket,
                      const SocketAddress &address);

  // ProcessCalls.cpp
  Reply exec(const Caller &caller, int folder, uint64_t path, int flags);
  Reply makeMemoryFile(const Caller &caller);
  Reply signalOwnGroup(const Caller &caller);
  Reply setAsync(const Caller &caller);

  const CompiledPolicy &policy;
  View &view;
  Resolver resolver{view};
  StandInLocks locks;
  bool kept;
  /// The Landlock rules that let the command open something by itself.
  std::vector<LandlockRule> direct;
  /// The socket files that were bound in this jail, by device and inode. Each
  /// is held open, so that its number cannot pass to another file.
  std::map<std::pair<dev_t, ino_t>, Fd> ownSockets;
};

} // namespace sj::rt

#endif
