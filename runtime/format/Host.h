// Host names and addresses: the one normaliser that rules, CONNECT, plain HTTP
// and DNS all go through, and what sort of place an address is.

#ifndef SJ_RUNTIME_FORMAT_HOST_H
#define SJ_RUNTIME_FORMAT_HOST_H

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace sj::rt {

/// IPv6 bytes; IPv4 is held in its mapped form, ::ffff:a.b.c.d.
struct Address {
  std::array<uint8_t, 16> bytes{};

  bool isV4() const;
  /// Dotted for IPv4, and without brackets for IPv6.
  std::string toString() const;
  auto operator<=>(const Address &) const = default;
};

/// Only the standard spellings: no octal, hex, short form, zone or brackets.
std::optional<Address> parseAddress(std::string_view text);

/// A name in lower case with no final dot, or an address as toString gives it
/// (IPv6 may come in brackets). Nothing for anything else: a name is ASCII, and
/// is never something that a resolver could take for a number.
std::optional<std::string> normalizeHost(std::string_view text);

/// HOST:PORT, with brackets around IPv6.
std::string joinHostPort(std::string_view host, uint16_t port);

/// "localhost", 127.0.0.1 or ::1. `host` is normalised.
bool isLocalhost(std::string_view host);

enum class AddressClass {
  Public, ///< Documentation ranges too.
  Loopback,
  Private,
  LinkLocal,
  Shared,
  Metadata,
  Reserved, ///< Unspecified, multicast, broadcast, benchmarking and the like.
};

/// The IPv4 addresses to which a translator or tunnel (NAT64, 6to4, Teredo,
/// ISATAP) would take packets for an IPv6 address.
std::vector<Address> carriedAddresses(const Address &address);

/// Sees through the IPv6 forms that carry an IPv4 address.
AddressClass classify(const Address &address);

} // namespace sj::rt

#endif
