// The folder of `--keep`, in which commands find the keeper of their jail.

#ifndef SJ_RUNTIME_LINUX_KEEPFOLDER_H
#define SJ_RUNTIME_LINUX_KEEPFOLDER_H

#include "runtime/support/Fd.h"

#include <vector>

namespace sj::rt {

/// Members throw a Failure.
class KeepFolder {
public:
  /// Makes the folder if need be, and holds its lock until `unlock`, so that of
  /// several commands at once only one starts a keeper.
  explicit KeepFolder(const std::string &path);
  void unlock();
  /// A channel to the keeper, or nothing if there is none.
  Fd connect() const;

  // The keeper's side.
  std::vector<int> descriptors() const { return {folder.get()}; }
  void listen();
  int listener() const { return socket.get(); }
  /// Empty if the client has gone, or is another user.
  Fd accept() const;
  /// Whether the socket is still in the folder.
  bool isFindable() const;
  /// No more clients will find this keeper.
  void withdraw();

private:
  std::string path;
  Fd folder;
  Fd socket;
  Fd socketFile;
};

} // namespace sj::rt

#endif
