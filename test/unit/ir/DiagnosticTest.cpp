// How diagnostics print, whatever the line that they quote holds.

#include "ir/Diagnostic.h"

#include "llvm/Support/raw_ostream.h"

#include <gtest/gtest.h>

namespace sj {
namespace {

std::string printed(const Diagnostics &diagnostics) {
  std::string text;
  llvm::raw_string_ostream out(text);
  diagnostics.print(out);
  return text;
}

/// What follows the first line of an error that points at `word`.
std::string excerpt(const std::string &line, const std::string &word) {
  Diagnostics diagnostics;
  diagnostics.addSource("f", "first\r\n" + line + "\r\nlast");
  diagnostics.error({"f", 2, static_cast<unsigned>(line.find(word) + 1),
                     static_cast<unsigned>(word.size())},
                    "m");
  return llvm::StringRef(printed(diagnostics)).split('\n').second.str();
}

TEST(Diagnostic, ReadsLikeClangs) {
  Diagnostics diagnostics;
  diagnostics.addSource("f", "read: [a]");
  diagnostics.warning({"f", 1, 7, 3}, "odd").note("why").note("cure");
  EXPECT_FALSE(diagnostics.hasErrors());
  diagnostics.error({"f", 1}, "a line");
  diagnostics.error({"f"}, "a file");
  diagnostics.error({}, "nowhere");
  diagnostics.error({"f", 9, 1, 1}, "past the last line");
  diagnostics.error({"f", 1, 99, 9}, "past the last column");
  EXPECT_TRUE(diagnostics.hasErrors());
  EXPECT_EQ(printed(diagnostics), R"(f:1:7: warning: odd
read: [a]
      ^~~
note: why
note: cure
f:1: error: a line
f: error: a file
error: nowhere
f:9:1: error: past the last line
f:1:99: error: past the last column
read: [a]
         ^
)");
}

TEST(Diagnostic, CaretStandsUnderItsText) {
  EXPECT_EQ(excerpt("é 日本 xy", "xy"), "é 日本 xy\n       ^~\n");
  EXPECT_EQ(excerpt("a 日本", "日本"), "a 日本\n  ^~~~\n");
  EXPECT_EQ(excerpt("\ta\tb", "b"), " a b\n   ^\n");
  EXPECT_EQ(excerpt("\x1b\xff x\ry", "x\ry"),
            "\\x1b\\xff x\\x0dy\n         ^~~~~~\n");
}

TEST(Diagnostic, EveryPartIsHarmless) {
  Diagnostics diagnostics;
  diagnostics.error({"\x1b[2J", 1}, "a\nb").note("\xe2\x80\xae");
  EXPECT_EQ(printed(diagnostics),
            "\\x1b[2J:1: error: a\\x0ab\nnote: \\xe2\\x80\\xae\n");
}

TEST(Diagnostic, LongLinesAreClippedBetweenCharacters) {
  auto repeat = [](int count) {
    std::string text;
    while (count--)
      text += "€";
    return text;
  };
  EXPECT_EQ(excerpt(repeat(500) + "xy" + repeat(500), "xy"),
            "..." + repeat(34) + "xy" + repeat(32) + "...\n" +
                std::string(37, ' ') + "^~\n");
}

TEST(Diagnostic, OutputGrowsWithFaultsAndNotWithTheLine) {
  Diagnostics diagnostics;
  diagnostics.addSource("f", std::string(1 << 20, 'a'));
  for (unsigned i = 0; i < 10000; ++i)
    diagnostics.error({"f", 1, 1 + i * 100, 1 << 20}, "m");
  EXPECT_LT(printed(diagnostics).size(), 10000U * 500);
}

TEST(Diagnostic, DidYouMean) {
  auto guess = [](llvm::StringRef word) {
    return didYouMean(word, {"fs", "net", "read", "write"}).value_or("none");
  };
  EXPECT_EQ(guess("nte"), "net");
  EXPECT_EQ(guess("READ"), "read");
  EXPECT_EQ(guess("writes"), "write");
  EXPECT_EQ(guess("colour"), "none");
  EXPECT_EQ(guess("x"), "none");
  EXPECT_EQ(guess(""), "none");
}

} // namespace
} // namespace sj
