// Compares the host rules. A wildcard is judged by a name that the older policy
// does not single out: whatever lets that one through lets all the others.
//
// Only a rule that names an address matches one that is not public, so a rule
// that lifts the proxy's guard for it is contained only in another that does.

#include "ir/ContainmentParts.h"

#include "runtime/format/Host.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/STLExtras.h"

using llvm::StringRef;

namespace sj::proof {
namespace {

using Kind = HostPattern::Kind;
using Ports = HostPattern::Ports;

constexpr size_t maxNameSize = 253;

struct PortSet {
  bool hasAll = false;
  llvm::DenseSet<unsigned> listed;
};

/// The labels in order of length: "a", "b" and so on.
std::string nthLabel(size_t number) {
  constexpr StringRef chars = "abcdefghijklmnopqrstuvwxyz0123456789-_";
  std::string label;
  for (++number; number > 0; number = (number - 1) / chars.size())
    label += chars[(number - 1) % chars.size()];
  return label;
}

/// The host rules of a policy, by the hosts that they match.
class Reach {
public:
  explicit Reach(llvm::ArrayRef<HostRule> rules);

  /// HOST:PORT that `pattern` matches and no rule does.
  std::optional<std::string> findOutside(const HostPattern &pattern) const;

private:
  static StringRef keyOf(StringRef host) {
    return rt::isLocalhost(host) ? "localhost" : host;
  }
  llvm::SmallVector<const PortSet *> portsOf(StringRef host) const;
  std::optional<std::string> tryHost(StringRef host,
                                     const HostPattern &pattern) const;

  llvm::StringMap<PortSet> exact;
  llvm::StringMap<PortSet> subdomains;
  PortSet anyHost;
};

Reach::Reach(llvm::ArrayRef<HostRule> rules) {
  for (const auto &[pattern, origin] : rules) {
    PortSet &ports = pattern.kind == Kind::Any ? anyHost
                     : pattern.kind == Kind::Subdomains
                         ? subdomains[pattern.host]
                         : exact[keyOf(pattern.host)];
    if (pattern.ports == Ports::Any)
      ports.hasAll = true;
    else if (pattern.ports == Ports::One)
      ports.listed.insert(pattern.port);
    else
      for (unsigned port : {80, 443})
        ports.listed.insert(port);
  }
}

llvm::SmallVector<const PortSet *> Reach::portsOf(StringRef host) const {
  llvm::SmallVector<const PortSet *> sets;
  auto add = [&](const llvm::StringMap<PortSet> &map, StringRef key) {
    if (auto found = map.find(key); found != map.end())
      sets.push_back(&found->second);
  };
  add(exact, keyOf(host));
  for (StringRef parent = host; !(parent = parent.split('.').second).empty();)
    add(subdomains, parent);
  std::optional<rt::Address> address = rt::parseAddress(host);
  if (address ? rt::classify(*address) == rt::AddressClass::Public
              : !rt::isLocalhost(host))
    sets.push_back(&anyHost);
  return sets;
}

std::optional<std::string> Reach::tryHost(StringRef host,
                                          const HostPattern &pattern) const {
  llvm::SmallVector<const PortSet *> sets = portsOf(host);
  if (llvm::any_of(sets, std::mem_fn(&PortSet::hasAll)))
    return std::nullopt;
  auto tryPort = [&](unsigned port) -> std::optional<std::string> {
    for (const PortSet *ports : sets)
      if (ports->listed.contains(port))
        return std::nullopt;
    return rt::joinHostPort(host, port);
  };
  if (pattern.ports == Ports::One)
    return tryPort(pattern.port);
  for (unsigned port : {443, 80})
    if (auto example = tryPort(port))
      return example;
  if (pattern.ports == Ports::Web)
    return std::nullopt;
  // A port that people know reads better than port 1.
  std::optional<std::string> example = tryPort(22);
  for (unsigned port = 1; !example && port <= UINT16_MAX; ++port)
    example = tryPort(port);
  return example;
}

std::optional<std::string>
Reach::findOutside(const HostPattern &pattern) const {
  if (pattern.kind == Kind::Name || pattern.kind == Kind::Address)
    return tryHost(pattern.host, pattern);
  if (pattern.kind == Kind::Any)
    if (auto example = tryHost("example.com", pattern))
      return example;

  // For `*` the names have one label, and so lie below no other.
  std::string suffix = pattern.kind == Kind::Any ? "" : "." + pattern.host;
  for (size_t number = 0;; ++number) {
    std::string host = nthLabel(number) + suffix;
    if (host.size() > maxNameSize)
      return std::nullopt;
    if (!rt::normalizeHost(host))
      continue;
    std::optional<std::string> example = tryHost(host, pattern);
    if (example || !exact.contains(host))
      return example;
  }
}

} // namespace

void compareHosts(const CanonicalPolicy &older, const CanonicalPolicy &newer,
                  std::vector<Witness> &witnesses) {
  Reach reach(older.rules.hosts);
  for (const auto &[pattern, origin] : newer.rules.hosts)
    if (std::optional<std::string> example = reach.findOutside(pattern))
      witnesses.push_back({Witness::Kind::Net, *example, origin.location});
}

} // namespace sj::proof
