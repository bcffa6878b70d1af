// Parsing, normalising and classifying host names and addresses.

#include "runtime/format/Host.h"

#include <algorithm>
#include <arpa/inet.h>
#include <cstring>

namespace sj::rt {
namespace {

constexpr size_t maxNameSize = 253;
constexpr size_t maxLabelSize = 63;
constexpr size_t v4Offset = 12;

struct Range {
  Address first;
  /// Counted in the mapped form for IPv4.
  unsigned bits;

  bool contains(const Address &address) const {
    for (unsigned bit = 0; bit < bits; ++bit)
      if ((first.bytes[bit / 8] ^ address.bytes[bit / 8]) & (0x80 >> bit % 8))
        return false;
    return true;
  }
};

constexpr Range v4(std::array<uint8_t, 4> octets, unsigned bits) {
  Range range{{}, 96 + bits};
  range.first.bytes[10] = range.first.bytes[11] = 0xff;
  std::copy(octets.begin(), octets.end(), &range.first.bytes[v4Offset]);
  return range;
}

constexpr Range v6(std::array<uint16_t, 8> groups, unsigned bits) {
  Range range{{}, bits};
  for (size_t i = 0; i < groups.size(); ++i) {
    range.first.bytes[2 * i] = groups[i] >> 8;
    range.first.bytes[2 * i + 1] = groups[i] & 0xff;
  }
  return range;
}

constexpr Range allV4 = v4({}, 0);
constexpr Range nat64 = v6({0x64, 0xff9b}, 96);
constexpr Range sixToFour = v6({0x2002}, 16);
constexpr Range teredo = v6({0x2001}, 32);

using enum AddressClass;

/// The first range that holds an address decides. IPv6 space that none holds is
/// unassigned, multicast or deprecated.
constexpr std::pair<Range, AddressClass> classes[] = {
    {v4({169, 254, 169, 254}, 32), Metadata}, // Most clouds.
    {v4({169, 254, 170, 2}, 32), Metadata},   // Amazon ECS.
    {v4({169, 254, 170, 23}, 32), Metadata},  // Amazon EKS.
    {v4({169, 254, 0, 23}, 32), Metadata},    // Tencent.
    {v4({100, 100, 100, 200}, 32), Metadata}, // Alibaba.
    {v4({168, 63, 129, 16}, 32), Metadata},   // Azure, in public space.
    {v4({192, 0, 0, 192}, 32), Metadata},     // Oracle.
    {v6({0xfd00, 0xec2}, 32), Metadata},      // Amazon.
    {v6({0xfd20, 0xce, 0, 0, 0, 0, 0, 0x254}, 128), Metadata}, // Google.

    {v4({127}, 8), Loopback},
    {v4({10}, 8), Private},
    {v4({172, 16}, 12), Private},
    {v4({192, 168}, 16), Private},
    {v4({169, 254}, 16), LinkLocal},
    {v4({100, 64}, 10), Shared},
    {v4({0}, 8), Reserved}, // Connecting to 0.0.0.0 reaches loopback.
    {v4({192, 0, 0}, 24), Reserved},
    {v4({192, 88, 99}, 24), Reserved},
    {v4({198, 18}, 15), Reserved},
    {v4({224}, 3), Reserved},
    {allV4, Public},

    {v6({0, 0, 0, 0, 0, 0, 0, 1}, 128), Loopback},
    {v6({0xfc00}, 7), Private},
    {v6({0xfec0}, 10), Private},
    {v6({0x64, 0xff9b, 1}, 48), Private}, // A site's own NAT64.
    {v6({0xfe80}, 10), LinkLocal},
    {v6({0x2001, 2}, 48), Reserved},
    {v6({0x2001, 0x10}, 28), Reserved},
    {v6({0x2001, 0x20}, 28), Reserved},
    {nat64, Public},
    {v6({0x2000}, 3), Public},
};

bool consistsOf(std::string_view text, std::string_view alphabet) {
  return text.find_first_not_of(alphabet) == std::string_view::npos;
}

/// Resolvers and URL parsers read a name that ends in a number as an address.
bool isNumber(std::string_view label) {
  if (label.starts_with("0x"))
    return consistsOf(label.substr(2), "0123456789abcdef");
  return consistsOf(label, "0123456789");
}

bool isName(std::string_view name) {
  if (name.size() > maxNameSize ||
      !consistsOf(name, "abcdefghijklmnopqrstuvwxyz0123456789-_."))
    return false;
  for (;;) {
    std::string_view label = name.substr(0, name.find('.'));
    if (label.empty() || label.size() > maxLabelSize)
      return false;
    if (label.size() == name.size())
      return !isNumber(label);
    name.remove_prefix(label.size() + 1);
  }
}

} // namespace

bool Address::isV4() const { return allV4.contains(*this); }

std::string Address::toString() const {
  char text[INET6_ADDRSTRLEN];
  return isV4() ? inet_ntop(AF_INET, &bytes[v4Offset], text, sizeof text)
                : inet_ntop(AF_INET6, bytes.data(), text, sizeof text);
}

std::optional<Address> parseAddress(std::string_view text) {
  if (!consistsOf(text, "0123456789abcdefABCDEF.:"))
    return std::nullopt;
  std::string terminated(text);
  Address address = allV4.first;
  // Some C libraries accept leading zeros, which others read as octal.
  if (inet_pton(AF_INET, terminated.c_str(), &address.bytes[v4Offset]) == 1 &&
      address.toString() == text)
    return address;
  if (inet_pton(AF_INET6, terminated.c_str(), address.bytes.data()) == 1)
    return address;
  return std::nullopt;
}

std::optional<std::string> normalizeHost(std::string_view text) {
  // A name has no colon, so brackets that hold one hold IPv6 or nothing valid.
  if (text.starts_with('[') && text.ends_with(']') &&
      text.find(':') != std::string_view::npos)
    text = text.substr(1, text.size() - 2);
  if (std::optional<Address> address = parseAddress(text))
    return address->toString();

  if (text.ends_with('.'))
    text.remove_suffix(1);
  std::string name(text);
  for (char &c : name)
    if (c >= 'A' && c <= 'Z')
      c += 'a' - 'A';
  if (!isName(name))
    return std::nullopt;
  return name;
}

std::string joinHostPort(std::string_view host, uint16_t port) {
  std::string text(host);
  if (host.find(':') != std::string_view::npos)
    text = "[" + text + "]";
  return text + ":" + std::to_string(port);
}

bool isLocalhost(std::string_view host) {
  return host == "localhost" || host == "127.0.0.1" || host == "::1";
}

std::vector<Address> carriedAddresses(const Address &address) {
  std::vector<Address> carried;
  auto take = [&](size_t offset, uint8_t mask = 0) {
    Address &inner = carried.emplace_back(allV4.first);
    for (size_t i = 0; i < 4; ++i)
      inner.bytes[v4Offset + i] = address.bytes[offset + i] ^ mask;
  };
  if (nat64.contains(address))
    take(v4Offset);
  if (sixToFour.contains(address))
    take(2);
  if (teredo.contains(address)) {
    take(4);              // The server.
    take(v4Offset, 0xff); // The client, which is stored inverted.
  }
  // ISATAP has no prefix, only a mark in the interface identifier.
  if ((address.bytes[8] & ~0x03) == 0 &&
      std::memcmp(&address.bytes[9], "\x00\x5e\xfe", 3) == 0)
    take(v4Offset);
  return carried;
}

AddressClass classify(const Address &address) {
  for (const Address &inner : carriedAddresses(address))
    if (AddressClass kind = classify(inner); kind != Public)
      return kind;
  for (const auto &[range, kind] : classes)
    if (range.contains(address))
      return kind;
  return Reserved;
}

} // namespace sj::rt
