// File names and other text of a skill, as characters and for a terminal.

#ifndef SJ_RUNTIME_SUPPORT_TEXT_H
#define SJ_RUNTIME_SUPPORT_TEXT_H

#include <string>
#include <string_view>

namespace sj::rt {

/// Removes the first character of `text`, which is not empty. A byte that is
/// not part of valid UTF-8 comes back as 0xDC00 + byte, as patterns count it.
char32_t takeChar(std::string_view &text);

/// `text` with every control, invisible or reordering character and every
/// stray byte written as `\xNN`, so that it cannot act on a terminal.
std::string harmless(std::string_view text);

/// Whether absolute `path` is `folder` or lies below it, by whole names.
bool isWithin(std::string_view path, std::string_view folder);

} // namespace sj::rt

#endif
