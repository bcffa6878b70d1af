// Finding the end of an HTTP head, and splitting it into fields.

#include "runtime/proxy/HttpHead.h"
#include "runtime/proxy/Protocol.h"

#include <algorithm>

namespace sj::rt::proxy {
namespace {

[[noreturn]] void refuse(const char *reason) {
  throw Refusal{Status::BadRequest, reason};
}

std::string_view trim(std::string_view text) {
  size_t first = text.find_first_not_of(" \t");
  if (first == std::string_view::npos)
    return {};
  return text.substr(first, text.find_last_not_of(" \t") + 1 - first);
}

/// Removes and returns what comes before `separator`, or everything.
std::string_view takeUntil(std::string_view &text, std::string_view separator) {
  std::string_view part = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(text.size(), part.size() + separator.size()));
  return part;
}

Field parseField(std::string_view line) {
  if (line[0] == ' ' || line[0] == '\t')
    refuse("a header is folded over two lines");
  size_t colon = line.find(':');
  std::string_view name = line.substr(0, colon);
  if (colon == std::string_view::npos || !isToken(name))
    refuse("a header has no valid name before its colon");
  return {std::string(name), toLower(name),
          std::string(trim(line.substr(colon + 1)))};
}

} // namespace

bool isToken(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, [](char c) {
    return c > ' ' && c < 0x7f &&
           std::string_view("\"(),/:;<=>?@[\\]{}").find(c) ==
               std::string_view::npos;
  });
}

std::string toLower(std::string_view text) {
  std::string lower(text);
  for (char &c : lower)
    if (c >= 'A' && c <= 'Z')
      c += 'a' - 'A';
  return lower;
}

std::vector<std::string> Head::values(std::string_view key) const {
  std::vector<std::string> found;
  for (const Field &field : fields)
    if (field.key == key)
      found.push_back(field.value);
  return found;
}

std::vector<std::string> Head::members(std::string_view key) const {
  std::vector<std::string> found;
  for (const std::string &value : values(key))
    for (std::string_view rest = value; !rest.empty();)
      found.push_back(toLower(trim(takeUntil(rest, ","))));
  return found;
}

std::optional<size_t> measureHead(std::string_view bytes, size_t seen) {
  bool isDirect = bytes.starts_with(std::string(directVerb) + " ");
  for (size_t at = seen; at < std::min(bytes.size(), maxHeadSize); ++at) {
    auto byte = static_cast<unsigned char>(bytes[at]);
    bool followsReturn = at > 0 && bytes[at - 1] == '\r';
    if (followsReturn != (byte == '\n'))
      refuse("a line of the head does not end in CR LF");
    if (byte == '\n') {
      if (isDirect || bytes.substr(0, at + 1).ends_with("\r\n\r\n"))
        return at + 1;
    } else if ((byte < ' ' && byte != '\t' && byte != '\r') || byte == 0x7f) {
      refuse("the head holds a control character");
    }
  }
  if (bytes.size() >= maxHeadSize)
    throw Refusal{Status::HeadTooLarge,
                  "the head is larger than the limit of 64 KiB"};
  return std::nullopt;
}

Head parseHead(std::string_view text) {
  if (measureHead(text) != text.size())
    refuse("the head does not end at its first empty line");
  Head head{std::string(takeUntil(text, "\r\n"))};
  for (std::string_view line; !(line = takeUntil(text, "\r\n")).empty();)
    head.fields.push_back(parseField(line));
  return head;
}

} // namespace sj::rt::proxy
