// The framing of a request's body, by its length or in chunks.

#include "runtime/proxy/HttpBody.h"
#include "runtime/proxy/Refusal.h"

#include <algorithm>
#include <charconv>
#include <utility>

namespace sj::rt::proxy {
namespace {

constexpr size_t maxLineSize = 8192;

[[noreturn]] void refuse(const char *fault) {
  throw Refusal{Status::BadRequest,
                std::string("the chunked body is malformed: ") + fault};
}

uint64_t parseChunkSize(std::string_view text) {
  text = text.substr(0, text.find(';'));
  uint64_t size = 0;
  const char *end = text.data() + text.size();
  auto [stop, error] = std::from_chars(text.data(), end, size, 16);
  // A size that is negative to some host would end the chunk early there.
  if (error != std::errc() || stop != end || size > INT64_MAX)
    refuse("a size is not a hexadecimal number");
  return size;
}

} // namespace

BodyFramer BodyFramer::ofLength(uint64_t length) {
  BodyFramer framer;
  framer.state = length ? State::Fixed : State::Done;
  framer.remaining = length;
  return framer;
}

BodyFramer BodyFramer::chunked() {
  BodyFramer framer;
  framer.state = State::ChunkSize;
  return framer;
}

std::string BodyFramer::feed(std::string_view bytes) {
  std::string passed;
  while (!bytes.empty() && !isDone()) {
    if (remaining) {
      size_t size = std::min<uint64_t>(remaining, bytes.size());
      passed += bytes.substr(0, size);
      bytes.remove_prefix(size);
      remaining -= size;
      if (!remaining)
        state = state == State::Fixed ? State::Done : State::ChunkEnd;
      continue;
    }
    if (line.ends_with('\r') != (bytes[0] == '\n'))
      refuse("a line does not end in CR LF");
    if (line.size() == maxLineSize)
      refuse("a line is longer than the limit of 8 KiB");
    line += bytes[0];
    bytes.remove_prefix(1);
    if (line.ends_with('\n'))
      passed += finishLine();
  }
  return passed;
}

std::string BodyFramer::finishLine() {
  std::string text = std::exchange(line, {});
  text.resize(text.size() - 2);
  if (state == State::ChunkSize) {
    remaining = parseChunkSize(text);
    state = remaining ? State::Chunk : State::Trailer;
    char digits[16];
    char *end = std::to_chars(digits, std::end(digits), remaining, 16).ptr;
    return std::string(digits, end) + "\r\n";
  }
  if (state == State::ChunkEnd && !text.empty())
    refuse("a chunk is longer than its size");
  if (!text.empty())
    return {};
  state = state == State::ChunkEnd ? State::ChunkSize : State::Done;
  return "\r\n";
}

} // namespace sj::rt::proxy
