#include "frontend/Source.h"

#include "ir/Pattern.h"
#include "runtime/support/Fd.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <algorithm>
#include <cstring>
#include <fcntl.h>

namespace fs = llvm::sys::fs;
using llvm::StringRef;
using llvm::Twine;

namespace sj {

static std::string normalizeLines(StringRef text) {
  text.consume_front("\xEF\xBB\xBF");
  std::string result;
  result.reserve(text.size());
  char previous = 0;
  for (char c : text) {
    if (c != '\n' || previous != '\r')
      result += c == '\r' ? '\n' : c;
    previous = c;
  }
  return result;
}

static bool liesIn(StringRef file, StringRef skill) {
  llvm::SmallString<256> parent(llvm::sys::path::parent_path(file)), real;
  return !fs::real_path(parent.empty() ? "." : parent.str(), real) &&
         isWithin(real, skill);
}

std::optional<std::string> readText(const std::string &file, StringRef skill,
                                    size_t limitMiB, Diagnostics &diagnostics) {
  auto refuse = [&](const Twine &cause, const Twine &cure) {
    diagnostics.error({file}, cause).note(cure);
    return std::nullopt;
  };
  auto unreadable = [&](const Twine &cause) {
    return refuse("cannot read this file: " + cause,
                  "check its path, its permissions and any link that it is");
  };

  // The type comes first, as merely opening a device can have an effect.
  fs::file_status status;
  if (std::error_code error = fs::status(file, status))
    return unreadable(error.message());
  if (!fs::is_regular_file(status))
    return refuse(fs::is_directory(status)
                      ? "this is a folder, not a file"
                      : "this is a pipe, socket or device, not a file",
                  "put a regular file in its place");

  // Diagnostics quote lines, so a link could have them print a user's secrets.
  llvm::SmallString<256> real;
  if (std::error_code error = fs::real_path(file, real))
    return unreadable(error.message());
  if (liesIn(file, skill) && !isWithin(real, skill))
    return refuse("this is a symbolic link that leads out of the skill",
                  "replace the link with a copy of the file, so that the "
                  "skill's lock covers it");

  size_t limit = limitMiB << 20;
  if (status.getSize() > limit)
    return refuse("this file is larger than the limit of " + Twine(limitMiB) +
                      " MiB",
                  "make it shorter");
  std::optional<std::string> bytes =
      rt::readFile(AT_FDCWD, real.c_str(), limit);
  if (!bytes)
    return unreadable(std::strerror(errno));
  return normalizeLines(*bytes);
}

Source::Source(std::string file, std::string text, Diagnostics &diagnostics)
    : file(std::move(file)), content(std::move(text)) {
  diagnostics.addSource(this->file, content);
  lineStarts.reserve(std::ranges::count(content, '\n') + 1);
  lineStarts.push_back(0);
  for (unsigned i = 0; i < content.size(); ++i)
    if (content[i] == '\n')
      lineStarts.push_back(i + 1);
}

Location Source::locate(StringRef span) const {
  unsigned offset = span.data() - content.data();
  auto next = std::ranges::upper_bound(lineStarts, offset);
  unsigned lineEnd = next == lineStarts.end() ? content.size() : *next - 1;
  unsigned length = std::min<size_t>(span.size(), lineEnd - offset);
  return {file, static_cast<unsigned>(next - lineStarts.begin()),
          offset - next[-1] + 1, std::max(length, 1U)};
}

StringRef firstLine(StringRef text) { return text.take_front(text.find('\n')); }

std::string quote(StringRef text) {
  size_t size = 60;
  if (text.size() <= size)
    return ("'" + text + "'").str();
  while (size > 0 && (text[size] & 0xC0) == 0x80)
    --size;
  return ("'" + text.take_front(size) + "...'").str();
}

} // namespace sj
