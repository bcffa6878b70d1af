// Matching hosts against an allowlist, and reading and writing proxy.json.

#include "runtime/format/Allowlist.h"
#include "runtime/support/Failure.h"
#include "runtime/support/Text.h"

#include <algorithm>
#include <nlohmann/json.hpp>

namespace sj::rt {
namespace {

using Json = nlohmann::json;
using Kind = AllowedHost::Kind;

constexpr unsigned formatVersion = 1;
/// In the order of Kind.
constexpr std::array kindNames{"name", "subdomains", "address", "any"};

bool matchesHost(const AllowedHost &entry, std::string_view host) {
  switch (entry.kind) {
  case Kind::Name:
  case Kind::Address:
    return entry.host == host || (isLocalhost(host) && isLocalhost(entry.host));
  case Kind::Subdomains:
    return host.size() > entry.host.size() && host.ends_with(entry.host) &&
           host[host.size() - entry.host.size() - 1] == '.';
  case Kind::Any:
    if (std::optional<Address> address = parseAddress(host))
      return classify(*address) == AddressClass::Public;
    return host != "localhost";
  }
  return false;
}

bool matchesPort(const AllowedHost &entry, std::optional<uint16_t> port) {
  return !port || entry.ports.empty() || std::ranges::count(entry.ports, *port);
}

Json toJson(const Allowlist &allowlist) {
  Json hosts = Json::array();
  for (const AllowedHost &entry : allowlist.hosts)
    hosts.push_back({{"kind", kindNames[static_cast<size_t>(entry.kind)]},
                     {"host", entry.host},
                     {"ports", entry.ports},
                     {"rule", entry.rule}});
  return {{"version", formatVersion},
          {"proxyPort", allowlist.proxyPort},
          {"hosts", std::move(hosts)},
          {"listen", allowlist.listen},
          {"reason", allowlist.reason}};
}

[[noreturn]] void failAsDamaged(const std::string &cause) {
  throw Failure{"proxy.json is damaged: " + harmless(cause),
                "compile the skill again with sjc"};
}

std::vector<uint16_t> readPorts(const Json &list) {
  std::vector<uint16_t> ports;
  for (const Json &port : list.get_ref<const Json::array_t &>()) {
    if (!port.is_number_unsigned() || port < 1 || port > UINT16_MAX)
      failAsDamaged("a port is not a number from 1 to 65535");
    ports.push_back(port.get<uint16_t>());
  }
  return ports;
}

AllowedHost readHost(const Json &json) {
  auto kind = json.at("kind").get<std::string>();
  auto known = std::ranges::find(kindNames, kind);
  if (known == kindNames.end())
    failAsDamaged("'" + kind + "' is not a kind of host");
  AllowedHost entry{static_cast<Kind>(known - kindNames.begin()),
                    json.at("host").get<std::string>(),
                    readPorts(json.at("ports")),
                    json.at("rule").get<std::string>()};

  bool isAddress = parseAddress(entry.host).has_value();
  bool fits = entry.kind == Kind::Any
                  ? entry.host.empty()
                  : normalizeHost(entry.host) == entry.host &&
                        isAddress == (entry.kind == Kind::Address);
  if (!fits)
    failAsDamaged("'" + entry.host + "' is not a host of kind '" + kind + "'");
  return entry;
}

Allowlist readAllowlist(const Json &json) {
  const Json &version = json.at("version");
  if (version.is_number_unsigned() && version > formatVersion)
    throw Failure{"proxy.json has format version " + version.dump() +
                      ", which is newer than this program's (" +
                      std::to_string(formatVersion) + ")",
                  "update SkillJail, or compile the skill again with its sjc"};

  Allowlist allowlist;
  json.at("proxyPort").get_to(allowlist.proxyPort);
  for (const Json &entry : json.at("hosts").get_ref<const Json::array_t &>())
    allowlist.hosts.push_back(readHost(entry));
  allowlist.listen = readPorts(json.at("listen"));
  json.at("reason").get_to(allowlist.reason);

  // Whatever reading ignored or converted shows up as a difference.
  if (toJson(allowlist) != json)
    failAsDamaged("it has an unknown key, or a value out of range");
  return allowlist;
}

} // namespace

const AllowedHost *Allowlist::find(std::string_view host,
                                   std::optional<uint16_t> port) const {
  const AllowedHost *any = nullptr;
  for (const AllowedHost &entry : hosts) {
    if (!matchesPort(entry, port) || !matchesHost(entry, host))
      continue;
    if (entry.kind != Kind::Any)
      return &entry;
    if (!any)
      any = &entry;
  }
  return any;
}

std::string serialize(const Allowlist &allowlist) {
  return toJson(allowlist).dump(2) + "\n";
}

Allowlist parseAllowlist(std::string_view json) {
  try {
    return readAllowlist(Json::parse(json));
  } catch (const Json::exception &error) {
    failAsDamaged(error.what());
  }
}

} // namespace sj::rt
