// One connection from the jail, from its request to its end.

#ifndef SJ_RUNTIME_PROXY_CONNECTION_H
#define SJ_RUNTIME_PROXY_CONNECTION_H

#include "runtime/proxy/Dialer.h"
#include "runtime/proxy/StubDns.h"

namespace sj::rt::proxy {

/// What all connections share.
struct Services {
  const Allowlist &allowlist;
  StubDns dns{allowlist};
  Dialer dialer{allowlist};
  /// The open connections whose client will send no more.
  size_t delivered = 0;
};

/// Tells the keeper. If it is gone, so is the jail, and the process ends.
void report(const Event &event);

Task<> serveClient(Services &services, Socket &client);

} // namespace sj::rt::proxy

#endif
