// Explains a connection.

#include "tools/skilljail/Explain.h"

#include "ir/Evaluator.h"
#include "runtime/format/Host.h"
#include "tools/skilljail/CommandLine.h"

#include "llvm/ADT/StringSwitch.h"

using llvm::StringRef;

namespace sj {

/// HOST, HOST:PORT or a URL. With no port and no scheme it is HTTPS.
static std::pair<std::string, uint16_t> parseEndpoint(StringRef target) {
  auto [scheme, rest] = target.contains("://")
                            ? target.split("://")
                            : std::pair(StringRef("https"), target);
  StringRef host = rest.take_front(rest.find_first_of("/?#"));
  host = host.drop_front(host.rfind('@') + 1);
  uint16_t port = llvm::StringSwitch<uint16_t>(scheme)
                      .CasesLower("https", "wss", 443)
                      .CasesLower("http", "ws", 80)
                      .CaseLower("ssh", 22)
                      .Default(0);
  if (host.count(':') == 1 || host.contains("]:")) {
    StringRef digits;
    std::tie(host, digits) = host.rsplit(':');
    if (digits.getAsInteger(10, port) || port == 0)
      wrongUsage("'" + digits + "' is not a port from 1 to 65535");
  }
  std::optional<std::string> normal = rt::normalizeHost(host);
  if (!normal)
    wrongUsage("'" + host + "' is not a host's name in ASCII, or an address");
  if (port == 0)
    wrongUsage("the port of '" + scheme + "' is not known: write HOST:PORT");
  return {*normal, port};
}

Explanation explainNet(const CanonicalPolicy &policy, StringRef target) {
  auto [host, port] = parseEndpoint(target);
  Explanation answer{.target = rt::joinHostPort(host, port)};
  if (const HostRule *rule = evaluateHost(policy, host, port)) {
    answer.allowed = true;
    answer.reason = "granted by the manifest";
    answer.location = rule->origin.location;
    if (!rt::isLocalhost(host) && !rt::parseAddress(host))
      answer.notes.emplace_back(
          "the proxy still refuses a name that leads to a private address");
    return answer;
  }
  answer.reason = "not in net.allow";
  answer.cure = "add '" + answer.target + "' to net.allow";
  if (rt::isLocalhost(host))
    answer.notes.emplace_back("this is about your machine's port: a server "
                              "started in the jail can always be reached");
  return answer;
}

} // namespace sj
