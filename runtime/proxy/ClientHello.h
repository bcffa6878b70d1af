// The server name in a TLS ClientHello.

#ifndef SJ_RUNTIME_PROXY_CLIENTHELLO_H
#define SJ_RUNTIME_PROXY_CLIENTHELLO_H

#include <optional>
#include <string>
#include <string_view>

namespace sj::rt::proxy {

/// `body` is the whole message, less its type and length. Gives the normalised
/// name, or nothing if the hello has none. Throws a Refusal for a hello in
/// which a server could find another name than we do.
std::optional<std::string> readServerName(std::string_view body);

/// Throws the Refusal of rule server-name.
[[noreturn]] void refuseHello(std::string reason);

} // namespace sj::rt::proxy

#endif
