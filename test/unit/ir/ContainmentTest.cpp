// What `compare` says of particular policies.

#include "ir/Containment.h"
#include "ir/Parser.h"

#include "llvm/ADT/StringExtras.h"

#include <gtest/gtest.h>

namespace sj {
namespace {

CanonicalPolicy parse(const std::string &rules) {
  Diagnostics diagnostics;
  auto parsed = parsePolicies(
      "test.sjir", "policy @p canonical {" + rules + "}", diagnostics);
  diagnostics.print(llvm::errs());
  return std::get<CanonicalPolicy>(parsed.value().at(0));
}

/// The witnesses, as "KIND EXAMPLE, ...".
std::string gains(const std::string &older, const std::string &newer) {
  Comparison comparison = compare(parse(older), parse(newer));
  std::vector<std::string> words;
  for (const Witness &witness : comparison.witnesses)
    words.push_back(toString(witness.kind).str() + " " + witness.example);
  if (comparison.cannotProve)
    words.emplace_back("cannot prove");
  EXPECT_EQ(comparison.widens(), !words.empty());
  return llvm::join(words, ", ");
}

/// `keyword "WORD"` for each of the space-separated `words`.
std::string each(const std::string &keyword, llvm::StringRef words) {
  std::string rules;
  for (llvm::StringRef word : llvm::split(words, ' '))
    if (!word.empty())
      rules += keyword + " \"" + word.str() + "\"\n";
  return rules;
}

auto gainsOf(const std::string &keyword) {
  return [=](llvm::StringRef older, llvm::StringRef newer) {
    return gains(each(keyword, older), each(keyword, newer));
  };
}

TEST(Containment, Globs) {
  auto reads = gainsOf("allow read");
  EXPECT_EQ(reads("/docs/**", "/docs/*.md"), "");
  EXPECT_EQ(reads("/docs/*.md", "/docs/**"), "read /docs");
  EXPECT_EQ(reads("/docs/*.md", "/docs/*"), "read /docs/a");
  EXPECT_EQ(reads("/docs/*.md", "/docs/**/*.md"), "read /docs/a/a.md");
  EXPECT_EQ(reads("", "/"), "read /");
  EXPECT_EQ(reads("/**{!m}/x", "/**/x"), "read /m/x");
}

TEST(Containment, SeveralRulesTogetherContainOne) {
  auto reads = gainsOf("allow read");
  EXPECT_EQ(reads("/[a-m]* /[!a-m]*", "/*"), "");
  EXPECT_EQ(reads("/? /??*", "/*"), "");
  EXPECT_EQ(reads("/x /*/**/x", "/**/x"), "");
  EXPECT_EQ(reads("/[a-l]* /[!a-m]*", "/*"), "read /m");
}

TEST(Containment, AWitnessIsARealName) {
  auto reads = gainsOf("allow read");
  EXPECT_EQ(reads("", "/[.] /[.][.]"), "");
  EXPECT_EQ(reads("/[!.]* /*[!.]*", "/*"), "read /...");
  EXPECT_EQ(reads("", R"(/a[\u{0}\u{2f}\u{d800}])"), "");
  EXPECT_EQ(reads("", "/[é-ü]"), "read /é");
  EXPECT_EQ(reads("", R"(/[\u{dcff}])"), "read /\xff");
}

TEST(Containment, StrayBytesThatWouldJoinCannotBeProved) {
  EXPECT_EQ(gainsOf("allow read")("", R"(/[\u{dcc3}][\u{dca9}])"),
            "cannot prove");
}

TEST(Containment, CarveOuts) {
  std::string grant = R"(allow write "/w/**" )";
  std::string deny = R"(deny class(c) read write "/w/**/.env*" )";
  EXPECT_EQ(gains(grant, grant + deny), "");
  EXPECT_EQ(gains(grant + deny, grant), "write /w/.env");
  EXPECT_EQ(gains(grant + deny, grant + deny + R"(except "/w/a/.env.x")"),
            "write /w/a/.env.x");
  EXPECT_EQ(gains(grant + deny, grant + deny + "only files"), "write /w/.env");
  EXPECT_EQ(gains(grant + deny + "only symlinks", grant + deny + "only files"),
            "");
  EXPECT_EQ(gains(grant + deny, grant + deny + R"(allow skill read "/w/s")"),
            "read /w/s/.env");
}

TEST(Containment, WriteImpliesRead) {
  EXPECT_EQ(gains(R"(allow write "/a")", R"(allow read "/a")"), "");
  EXPECT_EQ(gains(R"(allow read "/a")", R"(allow write "/a")"), "write /a");
}

TEST(Containment, WhatIsNoLongerWritableMayRun) {
  EXPECT_EQ(gains(R"(allow write exec "/a")", R"(allow read exec "/a")"),
            "exec /a");
}

TEST(Containment, OnlyANamedPathIsASocket) {
  auto writes = gainsOf("allow write");
  EXPECT_EQ(writes("/run", "/run/d"), "socket /run/d");
  EXPECT_EQ(writes("/run", "/run/d/**"), "");
  EXPECT_EQ(writes("/run /run/d", "/run/d"), "");
}

TEST(Containment, TheJailsOwnFilesAreNotTheHosts) {
  std::string scratch = R"(allow private write "/h/.*")";
  EXPECT_EQ(gains(scratch, R"(allow read "/h/.rc")"), "read /h/.rc");
  EXPECT_EQ(gains("", scratch), "");
  EXPECT_EQ(gains(scratch, scratch + R"(allow private built "/h/.c")"),
            "exec /h/.c");
}

TEST(Containment, Hosts) {
  auto hosts = gainsOf("host");
  EXPECT_EQ(hosts("*.a.com", "a.com"), "net a.com:443");
  EXPECT_EQ(hosts("*.a.com", "b.a.com *.b.a.com:80"), "");
  EXPECT_EQ(hosts("a.a.com b.a.com", "*.a.com"), "net c.a.com:443");
  EXPECT_EQ(hosts("*.a.com", "*"), "net example.com:443");
  EXPECT_EQ(hosts("*.com", "*"), "net a:443");
  EXPECT_EQ(hosts("*", "a.com *.b.com 192.0.2.1"), "");
  EXPECT_EQ(hosts("*:*", "localhost:1 10.0.0.1 [fd00::1]"),
            "net localhost:1, net 10.0.0.1:443, net [fd00::1]:443");
  EXPECT_EQ(hosts("localhost:1", "127.0.0.1:1 [::1]:1"), "");
}

TEST(Containment, Ports) {
  auto hosts = gainsOf("host");
  EXPECT_EQ(hosts("a.com:80 *.com:443", "a.com"), "");
  EXPECT_EQ(hosts("a.com:443", "a.com"), "net a.com:80");
  EXPECT_EQ(hosts("a.com", "a.com:*"), "net a.com:22");
  EXPECT_EQ(hosts("a.com a.com:22 a.com:1", "a.com:*"), "net a.com:2");
  EXPECT_EQ(hosts("10.0.0.1:80 *", "10.0.0.1"), "net 10.0.0.1:443");
  EXPECT_EQ(gains("listen 1", "listen 1 listen 2"), "listen 2");
}

TEST(Containment, Variables) {
  auto passes = gainsOf("env");
  EXPECT_EQ(passes("LC_*", "LC_ALL LC_A*"), "");
  EXPECT_EQ(passes("A", "A B"), "env B");
  EXPECT_EQ(passes("L LA*", "L*"), "env LB");
  EXPECT_EQ(gains("", R"(env "A" env "A" = "1")"), "");
  EXPECT_EQ(gains(R"(env "A*" env "AB" = "1")", R"(env "A*")"), "env AB");
}

TEST(Containment, WitnessesComeInTheManifestsOrder) {
  EXPECT_EQ(gains("", R"(allow read "/a" pass(add-baseline)
                         allow read "/b" loc("m":3:1:1)
                         allow read "/c" loc("m":1:1:1)
                         allow read "/c" loc("m":4:1:1)
                         env "D" loc("m":2:1:1))"),
            "read /c, env D, read /b, read /a");
}

TEST(Containment, AProofPastItsBudgetCountsAsWider) {
  // It holds, but an automaton must remember the last 25 characters to see it.
  std::string tail(24, '?');
  EXPECT_EQ(gains(each("allow read", "/*a" + tail + " /*[!a]" + tail),
                  each("allow read", "/*?" + tail) + R"(host "a.com")"),
            "net a.com:443, cannot prove");
}

TEST(Containment, AThousandOverlappingGlobsStayWithinTheBudget) {
  std::string older, newer;
  for (int i = 0; i < 1000; ++i) {
    older += "/w/**/*part" + std::to_string(i) + "_* ";
    newer += "/w/**/*part" + std::to_string(i + 1) + "_*.md ";
  }
  EXPECT_EQ(gainsOf("allow read")(older, newer), "read /w/part1000_.md");
}

TEST(Containment, AWitnessIsPutIntoWords) {
  using enum Witness::Kind;
  auto say = [](Witness::Kind kind, const std::string &example) {
    return describe({kind, example}, {"/h/w/s", "/h/w", "/h", "/tmp"});
  };
  EXPECT_EQ(say(Read, "/h/notes"), "read ~/notes");
  EXPECT_EQ(say(Read, "/hx"), "read /hx");
  EXPECT_EQ(say(Write, "/h/w"), "write $WORKSPACE");
  EXPECT_EQ(say(Write, "/tmp/a"), "write /tmp/a");
  EXPECT_EQ(say(Exec, "/tmp/a"), "run $TMP/a");
  EXPECT_EQ(say(Exec, "/h/w/s/a"), "run $SKILL/a");
  EXPECT_EQ(say(Exec, "*"), "run any installed program");
  EXPECT_EQ(say(Socket, "/run/d"), "connect to a socket at /run/d");
  EXPECT_EQ(say(Net, "evil.example:443"), "reach evil.example:443");
  EXPECT_EQ(say(Listen, "3000"), "listen on port 3000");
  EXPECT_EQ(say(Env, "CI"), "see the variable CI");
}

} // namespace
} // namespace sj
