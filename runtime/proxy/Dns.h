// DNS queries and their answers (RFC 1035), as far as a stub needs them.

#ifndef SJ_RUNTIME_PROXY_DNS_H
#define SJ_RUNTIME_PROXY_DNS_H

#include "runtime/format/Host.h"

namespace sj::rt::proxy {

struct Query {
  enum class Type { A, Aaaa, Other };
  /// As it was asked, with no final dot. A dot inside a label is `\.`.
  std::string name;
  Type type;
  /// The packet, up to the end of its question.
  std::string bytes;
};

enum class DnsCode : char { NoError = 0, ServerFailure = 2, NoSuchName = 3 };

/// Nothing for anything but a standard query with one question.
std::optional<Query> parseQuery(std::string_view packet);

/// `address`, if any, is of the family that `query` asks for.
std::string formatAnswer(const Query &query, DnsCode code,
                         std::optional<Address> address = std::nullopt);

} // namespace sj::rt::proxy

#endif
