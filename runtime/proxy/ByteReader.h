// Reads the big-endian, length-prefixed fields of TLS and DNS within bounds.

#ifndef SJ_RUNTIME_PROXY_BYTEREADER_H
#define SJ_RUNTIME_PROXY_BYTEREADER_H

#include <cstdint>
#include <string_view>

namespace sj::rt::proxy {

class ByteReader {
public:
  /// Thrown by a read past the end.
  struct Truncated {};

  explicit ByteReader(std::string_view bytes) : rest(bytes) {}

  std::string_view take(size_t size) {
    if (size > rest.size())
      throw Truncated{};
    std::string_view taken = rest.substr(0, size);
    rest.remove_prefix(size);
    return taken;
  }

  uint32_t takeNumber(size_t size) {
    uint32_t number = 0;
    for (char byte : take(size))
      number = number << 8 | static_cast<uint8_t>(byte);
    return number;
  }

  /// A length of `size` bytes, and then that many bytes.
  std::string_view takeCounted(size_t size) { return take(takeNumber(size)); }

  size_t size() const { return rest.size(); }
  bool empty() const { return rest.empty(); }

private:
  std::string_view rest;
};

} // namespace sj::rt::proxy

#endif
