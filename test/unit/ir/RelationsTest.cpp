// overlaps and contains, against trying every path.

#include "ir/PatternRelations.h"
#include "test/unit/ir/Generators.h"

#include <gtest/gtest.h>

#include <bitset>

namespace sj {
namespace {

Segments parse(llvm::StringRef text) {
  return llvm::cantFail(parsePathTemplate(text, PatternSyntax::Internal))
      .segments;
}

bool isCovered(const Segments &pattern, const std::string &path) {
  return covers({.pattern = {pattern}}, path, FileKind::File);
}

/// Any two of these that share a name share one of `names`.
constexpr const char *wildcards[] = {"a",  "b",  "*",    "?",      "a*",
                                     "*b", "**", "[!a]", "**{!a}", "**{!ab,b}"};
constexpr const char *names[] = {"a", "b", "c", "ab", "bb", "aa"};

/// Every path of four names, which is enough for two patterns of two segments.
/// What covers a path covers all below it, so shorter paths add nothing.
constexpr size_t pathCount = 6 * 6 * 6 * 6;
std::bitset<pathCount> coveredPaths(const Segments &pattern) {
  std::bitset<pathCount> covered;
  for (size_t index = 0; index < pathCount; ++index) {
    std::string path;
    for (size_t digit = 1; digit < pathCount; digit *= 6)
      path += std::string("/") + names[index / digit % 6];
    covered[index] = isCovered(pattern, path);
  }
  return covered;
}

TEST(Relations, AgreeWithBruteForceOnEverySmallPattern) {
  std::vector<std::string> texts = {"/"};
  for (std::string first : wildcards) {
    texts.push_back("/" + first);
    for (const char *second : wildcards)
      texts.push_back("/" + first + "/" + second);
  }
  std::vector<Segments> patterns;
  std::vector<std::bitset<pathCount>> paths;
  for (const std::string &text : texts) {
    patterns.push_back(parse(text));
    paths.push_back(coveredPaths(patterns.back()));
  }

  for (size_t a = 0; a < texts.size(); ++a) {
    for (size_t b = 0; b < texts.size(); ++b) {
      EXPECT_EQ(overlaps(patterns[a], patterns[b]), (paths[a] & paths[b]).any())
          << texts[a] << " and " << texts[b];
      EXPECT_FALSE(contains(patterns[a], patterns[b]) &&
                   (paths[b] & ~paths[a]).any())
          << texts[a] << " and " << texts[b];
    }
  }
}

TEST(Relations, NoPathRefutesThem) {
  EXPECT_TRUE(rc::check([] {
    auto paths =
        *rc::gen::container<std::vector<std::string>>(40, test::genPath());
    Segments a = (*test::genPattern()).segments;
    RC_ASSERT(contains(a, a));
    for (const CanonicalPattern &pattern :
         *rc::gen::container<std::vector<CanonicalPattern>>(
             20, test::genPattern())) {
      const Segments &b = pattern.segments;
      RC_ASSERT(overlaps(a, b) == overlaps(b, a));
      for (const std::string &path : paths)
        if (isCovered(b, path))
          RC_ASSERT((isCovered(a, path) ? overlaps(a, b) : !contains(a, b)));
    }
  }));
}

TEST(Relations, OverlapNeedsARealName) {
  auto overlap = [](const char *a, const char *b) {
    return overlaps(parse(a), parse(b));
  };
  EXPECT_FALSE(overlap("/.*", "/?"));
  EXPECT_FALSE(overlap("/.?", "/?."));
  EXPECT_TRUE(overlap("/.*", "/*."));
  EXPECT_FALSE(overlap("/a[+-0]", R"(/a[\u{2f}z])"));
  EXPECT_FALSE(overlap("/a", "/a/[.]"));
  EXPECT_FALSE(overlap("/**{!a,b}/x", "/[ab]"));
  EXPECT_TRUE(overlap("/**{!a,b}/x", "/[abc]"));
  EXPECT_FALSE(overlap("/*.md", "/*.txt"));
}

TEST(Relations, EverydayContainmentIsProved) {
  const std::pair<const char *, const char *> cases[] = {
      {"/", "/**/a"},          {"/w", "/w/**/*.md"},
      {"/w/**", "/w"},         {"/w/*", "/w/*.md/a"},
      {"/w/*.md", "/w/a*.md"}, {"/**/.env", "/w/*/**/.env"},
      {"/[abc]", "/[a-c]"},    {"/**{!a}/x", "/w/**{!a,b}/x"},
  };
  for (auto [outer, inner] : cases)
    EXPECT_TRUE(contains(parse(outer), parse(inner))) << outer << ' ' << inner;
}

// Backtracking would not finish.
TEST(Relations, RepeatedWildcardsTakePolynomialTime) {
  std::string depths, stars = "/", deepPath;
  for (int i = 0; i < 100; ++i) {
    depths += "/**/a";
    stars += "*a";
    deepPath += "/a/a";
  }
  EXPECT_FALSE(isCovered(parse(depths + "/b"), deepPath));
  EXPECT_FALSE(isCovered(parse(stars + "b"), "/" + std::string(250, 'a')));
  EXPECT_FALSE(overlaps(parse(stars + "b"), parse(stars + "c")));
  EXPECT_FALSE(contains(parse(depths + "/b"), parse(depths + deepPath)));
}

} // namespace
} // namespace sj
