// Text for a person: colour, width, and a skill's words made safe to show.

#ifndef SJ_TOOLS_SKILLJAIL_TERMINAL_H
#define SJ_TOOLS_SKILLJAIL_TERMINAL_H

#include "llvm/Support/raw_ostream.h"

namespace sj {

enum class Tone { Good, Risky, Bad, Strong, Faint };

struct Painted {
  Tone tone;
  std::string text;
};
inline Painted paint(Tone tone, llvm::StringRef text) {
  return {tone, text.str()};
}
/// In colour if `out` is a terminal, and NO_COLOR is not set.
llvm::raw_ostream &operator<<(llvm::raw_ostream &out, const Painted &painted);

/// `text` made harmless, and cut to `width` characters with "..." at the end.
std::string clip(llvm::StringRef text, size_t width);

/// Goes on from column `indent`, and breaks harmless `text` at spaces to fit
/// the terminal. Ends the line. Other streams get one line, for grep's sake.
void printWrapped(llvm::raw_ostream &out, size_t indent, llvm::StringRef text);

/// "1 file", "2 files".
std::string countOf(size_t count, llvm::StringRef noun);

/// One word for a shell, in quotes if it needs them, and harmless.
std::string shellWord(llvm::StringRef text);

/// On stderr, if that is a terminal. Hide it before printing anything else.
class ProgressBar {
public:
  explicit ProgressBar(size_t total) : total(total) {}
  ProgressBar(const ProgressBar &) = delete;
  ~ProgressBar() { hide(); }

  void show(size_t done);
  void hide();

private:
  size_t total;
  bool isShown = false;
};

} // namespace sj

#endif
