// proxy.json: the hosts that a jail may reach, and the ports that it publishes.

#ifndef SJ_RUNTIME_FORMAT_ALLOWLIST_H
#define SJ_RUNTIME_FORMAT_ALLOWLIST_H

#include "runtime/format/Host.h"

#include <vector>

namespace sj::rt {

struct AllowedHost {
  enum class Kind { Name, Subdomains, Address, Any };
  Kind kind;
  /// Normalised. Empty for Any.
  std::string host;
  /// Empty for every port.
  std::vector<uint16_t> ports;
  /// The entry as the IR prints it, for the audit log.
  std::string rule;
  bool operator==(const AllowedHost &) const = default;
};

struct Allowlist {
  /// The jail's loopback port on which the proxy listens.
  uint16_t proxyPort = 0;
  std::vector<AllowedHost> hosts;
  std::vector<uint16_t> listen;
  /// What a refusal says when no entry matches.
  std::string reason;

  /// `host` is normalised. With no port, any port will do. `*` matches every
  /// name but "localhost", and public addresses. "localhost", 127.0.0.1 and ::1
  /// stand for each other. `*` is the answer only if no other entry matches.
  const AllowedHost *find(std::string_view host,
                          std::optional<uint16_t> port) const;
  bool operator==(const Allowlist &) const = default;
};

std::string serialize(const Allowlist &allowlist);
/// Throws a Failure.
Allowlist parseAllowlist(std::string_view json);

} // namespace sj::rt

#endif
