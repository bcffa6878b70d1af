// The jail's name server. It forwards nothing: an allowed name gets a stand-in
// address, by which the proxy knows the name when the client connects.

#ifndef SJ_RUNTIME_PROXY_STUBDNS_H
#define SJ_RUNTIME_PROXY_STUBDNS_H

#include "runtime/format/Allowlist.h"
#include "runtime/proxy/Dns.h"
#include "runtime/support/Event.h"

#include <map>

namespace sj::rt::proxy {

class StubDns {
public:
  /// A stand-in is never reused, as a client may remember it for any time.
  static constexpr size_t maxNames = 65534;

  struct Reply {
    std::string packet;
    std::optional<Event> event;
  };

  explicit StubDns(const Allowlist &allowlist) : allowlist(allowlist) {}

  Reply answer(const Query &query);
  /// Null unless `standIn` was given out.
  const std::string *findName(const Address &standIn) const;

private:
  std::optional<Address> assignStandIn(const std::string &name);

  const Allowlist &allowlist;
  std::map<std::string, Address> standIns;
  /// The keys of `standIns`. The first has the stand-in that ends in 0.1.
  std::vector<const std::string *> names;
};

} // namespace sj::rt::proxy

#endif
