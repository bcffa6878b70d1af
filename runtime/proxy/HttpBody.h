// Finds the end of a request's body, so that no byte after it is sent on.

#ifndef SJ_RUNTIME_PROXY_HTTPBODY_H
#define SJ_RUNTIME_PROXY_HTTPBODY_H

#include <cstdint>
#include <string>
#include <string_view>

namespace sj::rt::proxy {

class BodyFramer {
public:
  static BodyFramer ofLength(uint64_t length);
  static BodyFramer chunked();

  /// Takes the client's next bytes and gives what to send on. Chunks come out
  /// in one spelling, with no extension or trailer, so that the host cannot see
  /// their bounds elsewhere than we do. Throws a Refusal.
  std::string feed(std::string_view bytes);
  bool isDone() const { return state == State::Done; }

private:
  enum class State { Fixed, ChunkSize, Chunk, ChunkEnd, Trailer, Done };
  std::string finishLine();

  State state = State::Done;
  /// Of the fixed body or the chunk.
  uint64_t remaining = 0;
  std::string line;
};

} // namespace sj::rt::proxy

#endif
