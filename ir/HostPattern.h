// The hosts and ports that one entry of `net.allow` stands for.

#ifndef SJ_IR_HOSTPATTERN_H
#define SJ_IR_HOSTPATTERN_H

#include "ir/Pattern.h"

#include <cstdint>

namespace sj {

struct HostPattern {
  enum class Kind {
    Name,       ///< Exactly `host`; "localhost" is a name.
    Subdomains, ///< `*.host`: any name below `host`, but not `host`.
    Address,    ///< `host` is an IPv4 or IPv6 address, without brackets.
    Any,        ///< `*`: any name, and any public address.
    Variable,   ///< `$host`, until `expand-variables` replaces it.
  };
  enum class Ports { Web, One, Any }; ///< Web is 80 and 443.

  Kind kind = Kind::Name;
  /// As rt::normalizeHost gives it.
  std::string host;
  Ports ports = Ports::Web;
  uint16_t port = 0;

  auto operator<=>(const HostPattern &) const = default;
};

/// Fails with a PatternError.
llvm::Expected<HostPattern> parseHostPattern(llvm::StringRef text);
std::string toString(const HostPattern &pattern);

} // namespace sj

#endif
