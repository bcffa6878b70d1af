// The syntax of an HTTP/1 head, read strictly: what two parsers could read in
// two ways is refused.

#ifndef SJ_RUNTIME_PROXY_HTTPHEAD_H
#define SJ_RUNTIME_PROXY_HTTPHEAD_H

#include "runtime/proxy/Refusal.h"

#include <optional>
#include <string_view>
#include <vector>

namespace sj::rt::proxy {

inline constexpr size_t maxHeadSize = size_t{64} * 1024;

struct Field {
  /// As it was written, and in lower case.
  std::string name, key;
  std::string value;
};

struct Head {
  std::string startLine;
  std::vector<Field> fields;

  /// The value of each field with this key.
  std::vector<std::string> values(std::string_view key) const;
  /// The members of their comma-separated lists, in lower case.
  std::vector<std::string> members(std::string_view key) const;
};

/// The size of the head with which `bytes` begin, or nothing if more must come.
/// A DIRECT line is a head by itself. The first `seen` bytes gave nothing
/// before, and are not read again. Throws a Refusal at the first bad byte.
std::optional<size_t> measureHead(std::string_view bytes, size_t seen = 0);

/// `text` is one whole head. Throws a Refusal.
Head parseHead(std::string_view text);

bool isToken(std::string_view text);
std::string toLower(std::string_view text);

} // namespace sj::rt::proxy

#endif
