// Gathers diagnostics and prints them as clang does.

#include "ir/Diagnostic.h"

#include "runtime/support/Text.h"

#include "llvm/Support/SourceMgr.h"
#include "llvm/Support/Unicode.h"
#include "llvm/Support/WithColor.h"

#include <algorithm>

using llvm::SourceMgr;
using llvm::StringRef;

namespace sj {
namespace {

/// The most bytes of a line that are shown on either side of the caret.
constexpr size_t maxContext = 100;

/// The text of a line, with no line break. Its end comes from SourceMgr's index
/// and not from a search, as one long line may hold thousands of faults.
std::optional<StringRef> findLine(SourceMgr &manager, unsigned buffer,
                                  unsigned line) {
  const char *first =
      manager.FindLocForLineAndColumn(buffer, line, 0).getPointer();
  if (!first)
    return std::nullopt;
  const char *next =
      manager.FindLocForLineAndColumn(buffer, line + 1, 0).getPointer();
  if (!next)
    next = manager.getMemoryBuffer(buffer)->getBufferEnd();
  StringRef text(first, next - first);
  text.consume_back("\n");
  text.consume_back("\r");
  return text;
}

/// `offset`, or the start of the character that it falls within.
size_t startOfChar(StringRef line, size_t offset) {
  offset = std::min(offset, line.size());
  for (size_t back = 0; back < 4 && back <= offset; ++back)
    if (offset == line.size() || (line[offset - back] & 0xC0) != 0x80)
      return offset - back;
  return offset;
}

std::string show(StringRef source) {
  std::string text = source.str();
  std::ranges::replace(text, '\t', ' ');
  return rt::harmless(text);
}

size_t widthOf(std::string_view shown) {
  size_t width = 0;
  while (!shown.empty()) {
    std::string_view bytes = shown;
    rt::takeChar(shown);
    bytes.remove_suffix(shown.size());
    int columns = llvm::sys::unicode::columnWidthUTF8(bytes);
    width += columns < 0 ? 1 : columns;
  }
  return width;
}

// SourceMgr would print the line as it stands, and drop the caret if the line
// is not all ASCII.
void printExcerpt(llvm::raw_ostream &out, StringRef line,
                  const Location &location) {
  size_t caret = startOfChar(line, location.column - 1);
  size_t first = startOfChar(line, caret - std::min(caret, maxContext));
  size_t last = startOfChar(line, caret + maxContext);
  size_t end =
      std::clamp(startOfChar(line, caret + location.length), caret, last);

  std::string before = (first ? "..." : "") + show(line.slice(first, caret));
  std::string marked = show(line.slice(caret, end));
  out << before << marked << show(line.slice(end, last))
      << (last < line.size() ? "...\n" : "\n");
  std::string underline = "^";
  underline.resize(std::max<size_t>(widthOf(marked), 1), '~');
  out.indent(widthOf(before));
  llvm::WithColor(out, llvm::raw_ostream::GREEN, /*Bold=*/true) << underline;
  out << '\n';
}

void printMessage(llvm::raw_ostream &out, const Location &location,
                  SourceMgr::DiagKind kind, StringRef message) {
  std::string place = rt::harmless(location.file);
  if (!place.empty() && location.line) {
    place += ":" + std::to_string(location.line);
    if (location.column)
      place += ":" + std::to_string(location.column);
  }
  llvm::SMDiagnostic(place, kind, rt::harmless(message)).print(nullptr, out);
}

} // namespace

Diagnostic &Diagnostic::note(const llvm::Twine &text) {
  notes.push_back(text.str());
  return *this;
}

Diagnostic &Diagnostics::error(const Location &location,
                               const llvm::Twine &message) {
  diagnostics.push_back({Severity::Error, location, message.str(), {}});
  return diagnostics.back();
}

Diagnostic &Diagnostics::warning(const Location &location,
                                 const llvm::Twine &message) {
  diagnostics.push_back({Severity::Warning, location, message.str(), {}});
  return diagnostics.back();
}

void Diagnostics::addSource(StringRef file, std::string text) {
  sources[file] = std::move(text);
}

bool Diagnostics::hasErrors() const {
  return std::ranges::any_of(diagnostics, [](const Diagnostic &diagnostic) {
    return diagnostic.severity == Severity::Error;
  });
}

void Diagnostics::print(llvm::raw_ostream &out,
                        llvm::ArrayRef<Diagnostic> list) const {
  SourceMgr manager;
  llvm::StringMap<unsigned> buffers;
  for (const llvm::StringMapEntry<std::string> &source : sources)
    buffers[source.getKey()] = manager.AddNewSourceBuffer(
        llvm::MemoryBuffer::getMemBuffer(source.getValue()), {});

  constexpr SourceMgr::DiagKind kinds[] = {
      SourceMgr::DK_Note, SourceMgr::DK_Warning, SourceMgr::DK_Error};
  for (const Diagnostic &diagnostic : list) {
    const Location &location = diagnostic.location;
    printMessage(out, location, kinds[size_t(diagnostic.severity)],
                 diagnostic.message);
    unsigned buffer = buffers.lookup(location.file);
    if (buffer && location.line && location.column)
      if (auto line = findLine(manager, buffer, location.line))
        printExcerpt(out, *line, location);
    for (const std::string &note : diagnostic.notes)
      printMessage(out, {}, SourceMgr::DK_Note, note);
  }
}

std::optional<StringRef> didYouMean(StringRef word,
                                    llvm::ArrayRef<StringRef> candidates) {
  std::optional<StringRef> best;
  size_t bestDistance = (word.size() + 2) / 3 + 1;
  for (StringRef candidate : candidates) {
    if (word.size() > 2 * candidate.size())
      continue;
    size_t distance = word.edit_distance_insensitive(candidate);
    // Two letters swapped are one slip, not two.
    if (distance == 2 && std::ranges::is_permutation(word, candidate))
      distance = 1;
    if (distance < bestDistance && distance < word.size()) {
      best = candidate;
      bestDistance = distance;
    }
  }
  return best;
}

} // namespace sj
