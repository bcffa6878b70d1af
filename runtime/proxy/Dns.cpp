// The wire format of DNS queries and answers.

#include "runtime/proxy/Dns.h"
#include "runtime/proxy/ByteReader.h"

namespace sj::rt::proxy {
namespace {

using namespace std::string_view_literals;

constexpr size_t headerSize = 12, maxLabelSize = 63, maxNameSize = 255;
constexpr uint32_t typeA = 1, typeAaaa = 28, classInternet = 1;
constexpr uint32_t responseAndOpcodeFlags = 0xf800;

} // namespace

std::optional<Query> parseQuery(std::string_view packet) try {
  ByteReader reader(packet);
  reader.take(2); // The identifier.
  if (reader.takeNumber(2) & responseAndOpcodeFlags ||
      reader.takeNumber(2) != 1)
    return std::nullopt;
  reader.take(6); // Other sections, such as EDNS options, are ignored.

  Query query{"", Query::Type::Other};
  for (std::string_view label; !(label = reader.takeCounted(1)).empty();) {
    // This refuses compression too: a first name has nothing to point to.
    if (label.size() > maxLabelSize ||
        packet.size() - reader.size() - headerSize >= maxNameSize)
      return std::nullopt;
    if (!query.name.empty())
      query.name += '.';
    for (char c : label) {
      if (c == '.')
        query.name += '\\';
      query.name += c;
    }
  }
  uint32_t type = reader.takeNumber(2);
  if (reader.takeNumber(2) == classInternet &&
      (type == typeA || type == typeAaaa))
    query.type = type == typeA ? Query::Type::A : Query::Type::Aaaa;
  query.bytes = packet.substr(0, packet.size() - reader.size());
  return query;
} catch (const ByteReader::Truncated &) {
  return std::nullopt;
}

std::string formatAnswer(const Query &query, DnsCode code,
                         std::optional<Address> address) {
  std::string packet = query.bytes;
  // An authoritative response, with recursion desired as asked, and available.
  packet[2] = static_cast<char>(0x84 | (packet[2] & 0x01));
  packet[3] = static_cast<char>(0x80 | static_cast<char>(code));
  packet.replace(6, 6, 6, '\0');
  if (!address)
    return packet;

  packet[7] = 1;                                        // One answer:
  packet += "\xc0\x0c"sv;                               // the question's name,
  packet += query.bytes.substr(query.bytes.size() - 4); // its type and class,
  packet += "\0\0\0\x3c"sv;                             // good for a minute.
  char size = address->isV4() ? 4 : 16;
  packet += {'\0', size};
  packet.append(address->bytes.end() - size, address->bytes.end());
  return packet;
}

} // namespace sj::rt::proxy
