// The text of a manifest or SKILL.md: read within a limit, and located by line.

#ifndef SJ_FRONTEND_SOURCE_H
#define SJ_FRONTEND_SOURCE_H

#include "ir/Diagnostic.h"

namespace sj {

inline constexpr size_t maxManifestMiB = 1;
inline constexpr size_t maxManifestBytes = maxManifestMiB << 20;
inline constexpr size_t maxSkillFileMiB = 10;
inline constexpr size_t maxRules = 10000;
inline constexpr size_t maxNesting = 32;
inline constexpr size_t maxPatternBytes = 4096;

/// A regular file's text, with no byte-order mark and every line ended by LF.
/// A file in the real folder `skill` may not be a link that leads out of it.
/// Nothing, and an error, for any other file or past the limit.
std::optional<std::string> readText(const std::string &file,
                                    llvm::StringRef skill, size_t limitMiB,
                                    Diagnostics &diagnostics);

/// Text whose lines diagnostics can show. Parts of it are passed around as
/// spans: StringRefs that point into `text()`.
class Source {
public:
  Source(std::string file, std::string text, Diagnostics &diagnostics);
  Source(const Source &) = delete;

  llvm::StringRef text() const { return content; }
  /// Where the first line of `span` is.
  Location locate(llvm::StringRef span) const;

private:
  std::string file;
  std::string content;
  std::vector<unsigned> lineStarts;
};

/// The first line of `text`, without its line end.
llvm::StringRef firstLine(llvm::StringRef text);

/// `text` in quotes for a message, shortened if it is long.
std::string quote(llvm::StringRef text);

} // namespace sj

#endif
