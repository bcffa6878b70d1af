// Holds the proxy's sockets, and starts sj-proxy when one of them is first
// used.

#ifndef SJ_RUNTIME_LINUX_PROXYSTARTER_H
#define SJ_RUNTIME_LINUX_PROXYSTARTER_H

#include "runtime/format/Allowlist.h"
#include "runtime/support/Fd.h"

namespace sj::rt {

/// The sj-proxy that lies beside this program.
std::string proxyProgram();

class ProxyStarter {
public:
  /// Takes the published ports on the host. Throws a Failure.
  explicit ProxyStarter(const Allowlist &allowlist);
  ProxyStarter(const ProxyStarter &) = delete;
  ~ProxyStarter() { stop(); }

  /// The listener, the DNS socket and the channel for sockets, from the jail.
  void adopt(std::vector<Fd> jailSockets);
  /// The sockets on which any input calls for `start`.
  std::vector<int> triggers() const;
  /// Gives the channel of the proxy's events. Whether or not it throws a
  /// Failure, the sockets are gone: with no proxy, connections fail at once.
  Fd start();
  /// When this returns the proxy is gone, and the published ports are free.
  void stop();

private:
  const Allowlist &allowlist;
  std::vector<Fd> jailSockets;
  std::vector<Fd> published;
  pid_t process = 0;
};

} // namespace sj::rt

#endif
