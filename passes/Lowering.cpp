// What the passes that lower patterns and add denies have in common.

#include "passes/Lowering.h"

#include "runtime/support/Text.h"

#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace sj {

size_t literalLength(const Segments &pattern) {
  auto isName = [](const Segment &segment) {
    return std::holds_alternative<Name>(segment);
  };
  return find_if_not(pattern, isName) - pattern.begin();
}

Segments joinSegments(const Segments &base, const Segments &pattern,
                      size_t skipped) {
  Segments joined;
  joined.reserve(base.size() + pattern.size() - skipped);
  append_range(joined, base);
  append_range(joined, drop_begin(pattern, skipped));
  return joined;
}

Segment anyName() { return Glob{{GlobAtom{}}}; }

std::string quotePattern(const Segments &pattern, const Places &places) {
  std::string text = toString(CanonicalPattern{pattern});
  std::string prefix = literalPrefix(pattern);
  auto abbreviate = [&](StringRef place, StringRef variable) {
    if (place.size() <= 1 || !isWithin(prefix, place))
      return false;
    size_t size = toString(CanonicalPattern{literalSegments(place)}).size();
    text.replace(0, size, variable);
    return true;
  };
  if (isWithin(places.home, places.workspace) ||
      !abbreviate(places.workspace, "$WORKSPACE"))
    abbreviate(places.home, "~");
  return "'" + text + "'";
}

bool checkPathText(StringRef path, const Location &location,
                   Diagnostics &diagnostics) {
  for (std::string_view rest = path; !rest.empty();) {
    char32_t c = rt::takeChar(rest);
    bool isControl = c < 0x20 || (c >= 0x7F && c <= 0x9F);
    bool isStrayByte = c >= 0xDC00 && c <= 0xDCFF;
    if (!isControl && !isStrayByte)
      continue;
    diagnostics
        .error(location, "the path '" + rt::harmless(path) + "' " +
                             (isControl ? "holds a control character"
                                        : "is not valid UTF-8"))
        .note("rename the file or folder");
    return false;
  }
  return true;
}

bool warnIfMeansOwnTmp(const Segments &pattern, StringRef tmp,
                       const Location &location, Diagnostics &diagnostics) {
  if (literalPrefix(pattern) != tmp)
    return false;
  diagnostics
      .warning(location, "'" + toString(AbsolutePattern{pattern}) +
                             "' means the jail's own " + tmp +
                             ", which is always writable, and not the host's")
      .note("write $TMP for the jail's own, or name one entry of the host's, "
            "such as " +
            tmp + "/reports");
  return true;
}

} // namespace sj
