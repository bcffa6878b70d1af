// The broker's automaton against the reference evaluator, and on bad bytes.

#include "ir/Evaluator.h"
#include "test/unit/ir/Generators.h"
#include "test/unit/targets/Support.h"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

namespace sj::test {
namespace {

using Op = rt::FileOp;
using Kind = rt::FileKind;

constexpr std::pair<FileOp, Op> allOps[] = {
    {FileOp::Read, Op::Read},      {FileOp::Write, Op::Write},
    {FileOp::List, Op::List},      {FileOp::MakeDir, Op::MakeDir},
    {FileOp::Exec, Op::Exec},      {FileOp::Load, Op::Load},
    {FileOp::Connect, Op::Connect}};
constexpr std::pair<FileKind, Kind> allKinds[] = {
    {FileKind::File, Kind::File},
    {FileKind::Folder, Kind::Folder},
    {FileKind::Symlink, Kind::Symlink}};

std::vector<std::string> somePaths(size_t count) {
  return *rc::gen::container<std::vector<std::string>>(count, genPath());
}

RC_GTEST_PROP(Automaton, EqualsTheEvaluator, ()) {
  CanonicalPolicy policy = *genPolicy();
  rt::Automaton automaton = automatonOf(policy);
  for (const std::string &path : somePaths(40)) {
    rt::PathState state = automaton.walk(path);
    for (auto [op, rtOp] : allOps)
      for (auto [kind, rtKind] : allKinds) {
        FileVerdict wanted = evaluateFile(policy, op, path, kind);
        rt::Verdict verdict = automaton.judge(state, rtOp, rtKind);
        RC_ASSERT(verdict.allowed == wanted.allowed);
        RC_ASSERT(verdict.reason.empty() == wanted.allowed);
        if (!wanted.allowed && wanted.rule && !wanted.rule->reason.empty() &&
            op != FileOp::Exec && op != FileOp::Load)
          RC_ASSERT(std::string(verdict.reason) == wanted.rule->reason);
      }
  }
}

RC_GTEST_PROP(Automaton, SameRulesIsSoundForFolders, ()) {
  CanonicalPolicy policy = *genPolicy();
  rt::Automaton automaton = automatonOf(policy);
  std::vector<std::string> places = somePaths(8), tails = somePaths(12);
  // The automaton stands in for the far slower evaluator, which it equals.
  auto same = [&](const std::string &a, const std::string &b, Op op,
                  Kind kind) {
    return automaton.judge(automaton.walk(a), op, kind).allowed ==
           automaton.judge(automaton.walk(b), op, kind).allowed;
  };
  for (const std::string &a : places)
    for (const std::string &b : places) {
      if (a >= b || !automaton.sameRules(automaton.walk(a), automaton.walk(b),
                                         Kind::Folder))
        continue;
      for (Op op : {Op::Read, Op::Write, Op::List, Op::Exec, Op::Load})
        RC_ASSERT(same(a, b, op, Kind::Folder));
      for (const std::string &tail : tails)
        for (auto op : allOps)
          for (auto kind : allKinds)
            RC_ASSERT(tail == "/" || same(join(a, tail), join(b, tail),
                                          op.second, kind.second));
    }
}

RC_GTEST_PROP(Automaton, SameRulesIsExactForFilesAndLinks, ()) {
  CanonicalPolicy policy = *genPolicy();
  rt::Automaton automaton = automatonOf(policy);
  std::string a = *genPath();
  for (const std::string &b : somePaths(10))
    for (auto [kind, rtKind] : {allKinds[0], allKinds[2]}) {
      bool same = true;
      for (FileOp op : {FileOp::Read, FileOp::Write, FileOp::Exec})
        same &= evaluateFile(policy, op, a, kind).allowed ==
                evaluateFile(policy, op, b, kind).allowed;
      RC_ASSERT(automaton.sameRules(automaton.walk(a), automaton.walk(b),
                                    rtKind) == same);
    }
}

const char *const everyday = R"ir(
  allow read "/w"
  allow write "/w/out"
  allow write "/w/dist/**"
  allow write "/w/node_modules"
  allow write "/w/app.sock"
  allow built "/w/node_modules"
  allow read exec "/usr"
  deny state exec "/usr/bin/sudo" reason "never runs"
  deny class(secrets) read write "/**{!node_modules}/.env*" only files
    except "/**/.env.example" reason "a secret"
  deny class(git-hooks) write "/**/.git" except "/**/.git/objects" reason "git"
  deny class(ssh) read write "/h/.ssh" reason "keys"
  quiet read "/w/out/a/probe"
  quiet write "/usr/**/__pycache__" by "python3"
  quiet exec "/opt")ir";

TEST(Automaton, LetsOrdinaryFoldersMove) {
  rt::Automaton automaton = automatonOf(policyOf(everyday));
  auto same = [&](const char *a, const char *b) {
    return automaton.sameRules(automaton.walk(a), automaton.walk(b),
                               Kind::Folder);
  };
  EXPECT_TRUE(same("/w/out/a", "/w/out/b/c"));
  EXPECT_TRUE(same("/w/out/a", "/w/dist/a"));
  EXPECT_TRUE(same("/w/out", "/w/dist"));
  EXPECT_TRUE(same("/w/out/a", "/w/out/.env"));
  EXPECT_TRUE(same("/w/node_modules/a", "/w/node_modules/b/node_modules/c"));
  EXPECT_TRUE(same("/w/out/.git/objects/1", "/w/out/.git/objects/2"));
  EXPECT_FALSE(same("/w/out/a", "/w/src"));
  EXPECT_FALSE(same("/w/out/a", "/w/out/node_modules/a"));
  EXPECT_FALSE(same("/w/out/a", "/w/out/.git"));
  EXPECT_FALSE(same("/w/out/node_modules/a", "/w/node_modules/a"));
}

TEST(Automaton, GivesReasons) {
  rt::Automaton automaton = automatonOf(policyOf(everyday));
  auto why = [&](Op op, const char *path) {
    return automaton.judge(automaton.walk(path), op, Kind::File).reason;
  };
  EXPECT_EQ(why(Op::Read, "/etc/x"), "not in fs.read");
  EXPECT_EQ(why(Op::List, "/etc"), "not in fs.read");
  EXPECT_EQ(why(Op::Write, "/w/x"), "not in fs.write");
  EXPECT_EQ(why(Op::MakeDir, "/w/x"), "not in fs.write");
  EXPECT_EQ(why(Op::Read, "/w/.env"), "a secret");
  EXPECT_EQ(why(Op::Exec, "/w/x"), "not in exec.allow");
  EXPECT_EQ(why(Op::Exec, "/etc/x"), "not in exec.allow");
  EXPECT_EQ(why(Op::Exec, "/w/out/x"), "writable, and not in exec.built");
  EXPECT_EQ(why(Op::Exec, "/usr/bin/sudo"), "never runs");
  EXPECT_EQ(why(Op::Exec, "/h/.ssh/x"), "keys");
  EXPECT_EQ(why(Op::Connect, "/h/.ssh/agent"), "keys");
  EXPECT_EQ(why(Op::Connect, "/w/app.sock"), "");
  EXPECT_EQ(why(Op::Connect, "/w/out/s"),
            "a socket made outside the jail, and not named in fs.write");
  EXPECT_EQ(automaton.defaultReason(Op::Load), "not in exec.allow");
}

TEST(Automaton, KnowsHarmlessProbes) {
  rt::Automaton automaton = automatonOf(policyOf(everyday));
  auto quiet = [&](Op op, const char *path, const char *program) {
    return automaton.isQuiet(automaton.walk(path), op, program);
  };
  for (Op op : {Op::Write, Op::MakeDir, Op::Connect})
    EXPECT_TRUE(quiet(op, "/usr/lib/__pycache__/a.pyc", "python3"));
  EXPECT_FALSE(quiet(Op::Write, "/usr/lib/__pycache__", "node"));
  EXPECT_FALSE(quiet(Op::Read, "/usr/lib/__pycache__", "python3"));
  EXPECT_TRUE(quiet(Op::List, "/w/out/a/probe", "ls"));
  EXPECT_TRUE(quiet(Op::Load, "/opt/x", ""));
  EXPECT_FALSE(quiet(Op::Read, "/w/out/a", "ls"));
}

TEST(Automaton, MatchesCharactersAndStrayBytes) {
  rt::Automaton automaton = automatonOf(policyOf(
      R"(allow read "/?.md" allow read "/[à-ü]*x" allow read "/\xff/a")"));
  auto reads = [&](const char *path) {
    return automaton.judge(automaton.walk(path), Op::Read, Kind::File).allowed;
  };
  for (const char *path : {"/é.md", "/\xc3.md", "/éxx", "/\xff/a"})
    EXPECT_TRUE(reads(path)) << path;
  for (const char *path : {"/ab.md", "/.md", "/\xe9x", "/éxy", "/\xfe/a"})
    EXPECT_FALSE(reads(path)) << path;
}

// A backtracking matcher would never finish this.
TEST(Automaton, DoesNotBacktrack) {
  std::string stars, depths, path;
  for (int i = 0; i < 60; ++i) {
    stars += "*a";
    depths += "/**/a*";
    path += "/" + std::string(60, 'a') + "/a";
  }
  rt::Automaton automaton = automatonOf(policyOf(
      "allow read \"/**/" + stars + "b\" allow read \"" + depths + "/b\""));
  for (auto [last, allowed] : {std::pair("/c", false), {"/b", true}})
    EXPECT_EQ(automaton.judge(automaton.walk(path + last), Op::Read, Kind::File)
                  .allowed,
              allowed);
}

TEST(Automaton, NamesTheDamage) {
  rt::layout::Tables tables = buildAutomaton(policyOf(everyday));
  auto fault = [](const std::string &bytes) {
    return failureOf([&] { rt::Automaton::parse(bytes); });
  };
  auto message = [](const std::string &cause) {
    return "the automaton " + cause + "; compile the skill again with sjc";
  };
  std::string bytes = encode(tables);
  for (size_t size = 0; size < bytes.size(); ++size)
    ASSERT_EQ(fault(bytes.substr(0, size)), message("is cut short"));
  EXPECT_EQ(fault(bytes + "x"), message("has bytes after its end"));
  EXPECT_EQ(fault("X" + bytes.substr(1)),
            message("has the wrong magic number"));
  tables.edges[0].target = 0;
  EXPECT_EQ(fault(encode(tables)),
            message("holds an index that is out of range"));
  ++tables.header.version;
  EXPECT_EQ(fault(encode(tables)), message("is of another version"));
}

// The library's bounds assertions are on, so a bad index aborts this test.
RC_GTEST_PROP(Automaton, DamagedBytesNeverCrash, ()) {
  const std::string whole = encode(buildAutomaton(*genPolicy()));
  std::vector<std::string> paths = somePaths(4);
  for (int round = 0; round < 50; ++round) {
    std::string bytes = whole;
    size_t place =
        *rc::gen::resize(100, rc::gen::inRange<size_t>(0, bytes.size()));
    bytes[place] ^= char(1 << *rc::gen::element(0, 1, 2, 3, 7));
    std::string failure = failureOf([&] {
      rt::Automaton automaton = rt::Automaton::parse(bytes);
      for (const std::string &path : paths) {
        rt::PathState state = automaton.walk(path);
        automaton.sameRules(state, state, Kind::Folder);
        for (auto op : allOps) {
          automaton.judge(state, op.second, Kind::File);
          automaton.isQuiet(state, op.second, "a");
        }
      }
    });
    RC_ASSERT(failure == "no failure" || failure.starts_with("the automaton "));
  }
}

} // namespace
} // namespace sj::test
