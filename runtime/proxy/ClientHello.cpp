// Parses a ClientHello (RFC 8446, 4.1.2) as far as its server name (RFC 6066).

#include "runtime/proxy/ClientHello.h"
#include "runtime/format/Host.h"
#include "runtime/proxy/ByteReader.h"
#include "runtime/proxy/Refusal.h"

namespace sj::rt::proxy {
namespace {

constexpr uint32_t serverNameExtension = 0;
constexpr uint32_t hostNameType = 0;

std::string readNameList(ByteReader extension) {
  ByteReader list(extension.takeCounted(2));
  uint32_t type = list.takeNumber(1);
  std::optional<std::string> name = normalizeHost(list.takeCounted(2));
  if (!list.empty() || !extension.empty())
    refuseHello("the TLS hello has more than one server name");
  if (type != hostNameType || !name)
    refuseHello("the TLS server name is not a host name");
  return *name;
}

} // namespace

void refuseHello(std::string reason) {
  throw Refusal{Status::Forbidden, std::move(reason), "server-name"};
}

std::optional<std::string> readServerName(std::string_view body) try {
  ByteReader hello(body);
  hello.take(2 + 32);   // Version and random.
  hello.takeCounted(1); // Session.
  hello.takeCounted(2); // Cipher suites.
  hello.takeCounted(1); // Compression methods.
  if (hello.empty())
    return std::nullopt;
  ByteReader extensions(hello.takeCounted(2));
  if (!hello.empty())
    refuseHello("the TLS hello has bytes after its extensions");

  std::optional<std::string> name;
  while (!extensions.empty()) {
    uint32_t type = extensions.takeNumber(2);
    ByteReader extension(extensions.takeCounted(2));
    if (type != serverNameExtension)
      continue;
    if (name)
      refuseHello("the TLS hello has more than one server name");
    name = readNameList(extension);
  }
  return name;
} catch (const ByteReader::Truncated &) {
  refuseHello("the TLS hello is cut short");
}

} // namespace sj::rt::proxy
