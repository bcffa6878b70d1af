// What the proxy needs of the operating system beyond POSIX.

#ifndef SJ_RUNTIME_PROXY_PLATFORM_H
#define SJ_RUNTIME_PROXY_PLATFORM_H

#include <string>

namespace sj::rt::proxy {

/// Gives up, for good, everything but the network and reading what name
/// resolution needs. Call it before there is a second thread. Throws a Failure.
void confine();

struct Spliced {
  /// Whether anything was taken. If not, an ordinary read says why.
  bool any = false;
  /// What was taken, but could not be written at once.
  std::string rest;
};

/// Moves up to `limit` waiting bytes between two non-blocking sockets without
/// copying them, where the system can. For one thread only. Throws
/// std::system_error if `from` has failed.
Spliced spliceSockets(int from, int to, size_t limit);

} // namespace sj::rt::proxy

#endif
