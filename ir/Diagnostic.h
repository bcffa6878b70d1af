// Source locations, and the errors and warnings that point at them.

#ifndef SJ_IR_DIAGNOSTIC_H
#define SJ_IR_DIAGNOSTIC_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/ADT/Twine.h"

#include <optional>
#include <string>
#include <vector>

namespace sj {

/// A span within one line of a file. Lines and byte columns count from 1; a
/// line of 0 means the whole file, and an empty file name means nowhere.
struct Location {
  std::string file;
  unsigned line = 0;
  unsigned column = 0;
  unsigned length = 0;

  bool operator==(const Location &) const = default;
};

enum class Severity { Note, Warning, Error };

struct Diagnostic {
  Severity severity;
  Location location;
  std::string message;
  /// The cure comes last.
  std::vector<std::string> notes;

  Diagnostic &note(const llvm::Twine &text);
};

/// Gathers diagnostics, so that one run reports all of them.
class Diagnostics {
public:
  /// The result lasts until the next diagnostic is added.
  Diagnostic &error(const Location &location, const llvm::Twine &message);
  Diagnostic &warning(const Location &location, const llvm::Twine &message);

  /// Keeps a file's text, so that `print` can show its lines.
  void addSource(llvm::StringRef file, std::string text);

  bool hasErrors() const;
  llvm::ArrayRef<Diagnostic> all() const { return diagnostics; }

  /// Prints as clang does, with a skill's text made harmless for a terminal.
  void print(llvm::raw_ostream &out) const { print(out, diagnostics); }
  /// Prints `list` in place of those gathered, with lines from the same files.
  void print(llvm::raw_ostream &out, llvm::ArrayRef<Diagnostic> list) const;

private:
  std::vector<Diagnostic> diagnostics;
  llvm::StringMap<std::string> sources;
};

/// The candidate that `word` is most likely a misspelling of, if any is close.
std::optional<llvm::StringRef>
didYouMean(llvm::StringRef word, llvm::ArrayRef<llvm::StringRef> candidates);

} // namespace sj

#endif
