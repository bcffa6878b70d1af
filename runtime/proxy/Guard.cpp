// The address guard and the server-name rule.

#include "runtime/proxy/Guard.h"
#include "runtime/proxy/ClientHello.h"

#include <algorithm>

namespace sj::rt::proxy {
namespace {

/// What is special about an address, or null for an ordinary public one.
const char *describe(const Address &address, const std::vector<Address> &own) {
  switch (classify(address)) {
  case AddressClass::Loopback:
    return "a loopback address";
  case AddressClass::Private:
    return "a private address";
  case AddressClass::LinkLocal:
    return "a link-local address";
  case AddressClass::Shared:
    return "a shared (100.64.0.0/10) address";
  case AddressClass::Metadata:
    return "a cloud's metadata address";
  case AddressClass::Reserved:
    return "a reserved address";
  case AddressClass::Public:
    break;
  }
  std::vector<Address> reached = carriedAddresses(address);
  reached.push_back(address);
  if (std::ranges::find_first_of(reached, own) != reached.end())
    return "this machine's own address";
  return nullptr;
}

bool isNamed(const Allowlist &allowlist, const Address &address,
             uint16_t port) {
  const AllowedHost *entry = allowlist.find(address.toString(), port);
  return entry && entry->kind != AllowedHost::Kind::Any;
}

} // namespace

std::vector<Address> guardAddresses(const Allowlist &allowlist, uint16_t port,
                                    const std::vector<Address> &candidates,
                                    const std::vector<Address> &own) {
  std::vector<Address> passed;
  for (const Address &address : candidates)
    if (!describe(address, own) || isNamed(allowlist, address, port))
      passed.push_back(address);
  if (passed.empty()) {
    const Address &first = candidates.at(0);
    throw Refusal{Status::Forbidden,
                  "it leads to " + std::string(describe(first, own)) +
                      ", and " + joinHostPort(first.toString(), port) +
                      " is not in net.allow",
                  "address-guard"};
  }

  // Where one family is broken, the second attempt is already in the other.
  auto other = std::ranges::find(passed, !passed[0].isV4(), &Address::isV4);
  if (other != passed.end())
    std::rotate(passed.begin() + 1, other, other + 1);
  return passed;
}

void guardServerName(const Allowlist &allowlist, const Target &target,
                     const std::string &name) {
  if (name == target.host)
    return;
  if (!parseAddress(target.host))
    refuseHello("the TLS server name is " + name +
                ", not the host that was asked for");
  if (!allowlist.find(name, target.port))
    refuseHello("the TLS server name is " + name + ": " + allowlist.reason);
}

} // namespace sj::rt::proxy
