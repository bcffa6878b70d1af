#include "runtime/support/Text.h"

#include <algorithm>
#include <bit>

namespace sj::rt {

// The C library decodes by locale, which a static program cannot count on, and
// the meaning of a pattern must not depend on one.
char32_t takeChar(std::string_view &text) {
  auto lead = static_cast<unsigned char>(text[0]);
  size_t size = std::countl_one(lead);
  bool valid = size >= 2 && size <= 4 && size <= text.size();
  char32_t value = lead & (0x7F >> size);
  for (size_t i = 1; valid && i < size; ++i) {
    valid = (text[i] & 0xC0) == 0x80;
    value = value << 6 | (text[i] & 0x3F);
  }
  constexpr char32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
  valid = valid && value >= least[size] && value <= 0x10FFFF &&
          (value < 0xD800 || value > 0xDFFF);
  text.remove_prefix(valid ? size : 1);
  if (valid)
    return value;
  return lead < 0x80 ? lead : 0xDC00 + lead;
}

static bool isHarmful(char32_t c) {
  constexpr std::pair<char32_t, char32_t> ranges[] = {
      {0x00, 0x1F},     {0x7F, 0x9F},     {0xAD, 0xAD},      {0x61C, 0x61C},
      {0x180E, 0x180E}, {0x200B, 0x200F}, {0x2028, 0x202E},  {0x2060, 0x206F},
      {0xD800, 0xDFFF}, {0xFEFF, 0xFEFF}, {0xE0000, 0xE0FFF}};
  return std::ranges::any_of(ranges, [c](auto range) {
    return c >= range.first && c <= range.second;
  });
}

std::string harmless(std::string_view text) {
  // Most text is printable ASCII throughout.
  auto plain = std::ranges::find_if(
      text, [](unsigned char c) { return c < ' ' || c > '~'; });
  std::string result(text.begin(), plain);
  text.remove_prefix(result.size());
  while (!text.empty()) {
    std::string_view bytes = text;
    char32_t c = takeChar(text);
    bytes.remove_suffix(text.size());
    if (!isHarmful(c)) {
      result += bytes;
      continue;
    }
    constexpr char digits[] = "0123456789abcdef";
    for (unsigned char byte : bytes)
      result += {'\\', 'x', digits[byte >> 4], digits[byte & 15]};
  }
  return result;
}

bool isWithin(std::string_view path, std::string_view folder) {
  return path.starts_with(folder) &&
         (path.size() == folder.size() || folder == "/" ||
          path[folder.size()] == '/');
}

} // namespace sj::rt
