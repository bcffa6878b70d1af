// The macOS profile against the reference evaluator. Every question is asked
// under each reading of rule order, and with each step of a regex engine.

#include "targets/Sbpl.h"
#include "runtime/format/MacPolicy.h"
#include "targets/SbplPaths.h"
#include "test/unit/ir/Generators.h"
#include "test/unit/targets/Support.h"
#include "test/unit/targets/sbpl/Profile.h"

#include "llvm/ADT/StringExtras.h"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

namespace sj::test {
namespace {

using Rule = FileRule<CanonicalPattern>;
using enum FileKind;

constexpr Step allSteps[] = {Step::Byte, Step::Character};

Profile profileOf(const CanonicalPolicy &policy) {
  std::map<std::string, std::string> parameters{{"TMP", "/s/t (1)"},
                                                {"SCRATCH", "/s/home"},
                                                {"SETTINGS", "/s/settings"},
                                                {"PROXY_PORT", "50000"},
                                                {"ENTER", "/p/sj-enter"}};
  for (size_t index = 0; index < rt::mac::protectedCount; ++index)
    parameters[rt::mac::protectedParameter(index)] = "/p/build/policy";
  Diagnostics diagnostics;
  return {buildProfile(policy, diagnostics).value(), parameters};
}

Request about(const char *operation, const std::string &path, FileKind kind) {
  constexpr const char *types[] = {"REGULAR-FILE", "DIRECTORY", "SYMLINK"};
  return {operation, path, {{"vnode-type", types[size_t(kind)]}}};
}

struct Question {
  const char *operation;
  FileOp op;
  FileKind kind;
};
constexpr Question questions[] = {{"file-read-data", FileOp::Read, File},
                                  {"file-read-data", FileOp::Read, Symlink},
                                  {"file-read-data", FileOp::List, Folder},
                                  {"file-read-xattr", FileOp::Read, Folder},
                                  {"file-write-data", FileOp::Write, File},
                                  {"file-write-mode", FileOp::Write, Folder},
                                  {"file-write-times", FileOp::Write, Symlink},
                                  {"file-write-create", FileOp::Write, File},
                                  {"process-exec", FileOp::Exec, File},
                                  {"network-outbound", FileOp::Connect, File}};

/// A random policy and paths, in which some names are hostile.
struct Sample {
  Sample() {
    auto hostile = rc::gen::element<std::string>(
        "a\"b", "a\\", "\")) (allow default) ;", "[a-z]*", "a|b", "(a)+", "^a$",
        "a.b", "{1}", "\\d", "#\"a", "é日本", " ", "-", "]");
    renames = {{"\xff", *hostile}, {"c", *hostile}};
    if (*rc::gen::arbitrary<bool>())
      renames["a"] = *hostile;
    for (Rule &rule : policy.rules.files) {
      rename(rule.pattern.segments);
      for (CanonicalPattern &except : rule.excepts)
        rename(except.segments);
    }
    for (const std::string &path :
         *rc::gen::container<std::vector<std::string>>(16, genPath())) {
      Segments names = literalSegments(path);
      rename(names);
      // Every jail can list `/`.
      if (!names.empty())
        paths.push_back(literalPrefix(names));
    }
  }

  void rename(Segments &pattern) {
    for (Segment &segment : pattern)
      if (auto *name = std::get_if<Name>(&segment);
          name && renames.contains(name->text))
        name->text = renames[name->text];
  }

  CanonicalPolicy policy = *genPolicy();
  std::map<std::string, std::string> renames;
  std::vector<std::string> paths;
};

bool hasAnyDepth(const CanonicalPattern &pattern) {
  return llvm::any_of(pattern.segments, [](const Segment &segment) {
    return std::holds_alternative<AnyDepth>(segment);
  });
}

/// Drops the exceptions that the rule's own pattern could match below.
void dropRevocableExcepts(CanonicalPolicy &policy) {
  for (Rule &rule : policy.rules.files)
    llvm::erase_if(rule.excepts, [&](const CanonicalPattern &except) {
      return rule.only == Only::Anything &&
             (hasAnyDepth(rule.pattern) || hasAnyDepth(except));
    });
}

bool hasWideSet(const Rule &rule) {
  auto isWide = [](const CanonicalPattern &pattern) {
    return sbpl::narrowsToAscii(pattern.segments);
  };
  return isWide(rule.pattern) || llvm::any_of(rule.excepts, isWide);
}

RC_GTEST_PROP(Sbpl, NeverAllowsMoreThanTheEvaluator, ()) {
  Sample sample;
  Profile profile = profileOf(sample.policy);
  sample.paths.push_back(*genPath() + "/\n\xff");
  std::vector<Question> all(std::begin(questions), std::end(questions));
  all.insert(all.end(), {{"file-write-create", FileOp::MakeDir, Folder},
                         {"file-write-create", FileOp::Write, Symlink},
                         {"file-write-unlink", FileOp::Write, Folder},
                         {"file-write-unlink", FileOp::Read, File},
                         {"file-link", FileOp::Write, File},
                         {"file-link", FileOp::Read, File},
                         {"file-clone", FileOp::Read, File},
                         {"file-map-executable", FileOp::Read, File}});
  for (const std::string &path : sample.paths)
    for (auto [operation, op, kind] : all)
      if (!path.starts_with("//") &&
          !evaluateFile(sample.policy, op, path, kind).allowed)
        for (Step step : allSteps) {
          RC_LOG() << operation << ' ' << path << '\n';
          RC_ASSERT(!profile.allows(about(operation, path, kind), step));
        }
}

RC_GTEST_PROP(Sbpl, EqualsTheEvaluatorWhereItCanBeExact, ()) {
  Sample sample;
  dropRevocableExcepts(sample.policy);
  bool needsAscii = llvm::any_of(sample.policy.rules.files, hasWideSet);
  Profile profile = profileOf(sample.policy);
  for (const std::string &path : sample.paths)
    for (auto [operation, op, kind] : questions)
      if (!needsAscii || llvm::isASCII(path)) {
        bool wanted = evaluateFile(sample.policy, op, path, kind).allowed;
        for (Step step : allSteps) {
          RC_LOG() << operation << ' ' << path << '\n';
          RC_ASSERT(profile.allows(about(operation, path, kind), step) ==
                    wanted);
        }
      }
}

RC_GTEST_PROP(Sbpl, AFolderThatCanMoveHoldsNothingProtectedAtAFixedDepth, ()) {
  Sample sample;
  llvm::erase_if(sample.policy.rules.files, [](const Rule &rule) {
    return hasAnyDepth(rule.pattern) || llvm::any_of(rule.excepts, hasAnyDepth);
  });
  sample.policy.rules.files.push_back({.access = Access::Write});
  Profile profile = profileOf(sample.policy);
  for (const std::string &folder : sample.paths)
    for (const char *operation : {"file-write-unlink", "file-write-create"})
      if (profile.allows(about(operation, folder, Folder), Step::Byte))
        for (const std::string &tail : sample.paths)
          RC_ASSERT(
              evaluateFile(sample.policy, FileOp::Write, folder + tail, File)
                  .allowed);
}

RC_GTEST_PROP(Sbpl, ARefusalHoldsInEveryLetterCase, ()) {
  Sample sample;
  std::vector<Rule> &rules = sample.policy.rules.files;
  llvm::erase_if(rules,
                 [](const Rule &rule) { return rule.effect == Effect::Allow; });
  rules.push_back({.access = Access::Write});
  for (Rule &rule : rules)
    rule.excepts.clear();
  Profile profile = profileOf(sample.policy);
  for (const std::string &path : sample.paths)
    if (!evaluateFile(sample.policy, FileOp::Write, path, File).allowed)
      RC_ASSERT(!profile.allows(
          about("file-write-data", llvm::StringRef(path).upper(), File),
          Step::Byte));
}

class SbplExample : public testing::Test {
protected:
  void use(const std::string &operations) {
    profile = profileOf(policyOf(operations));
  }
  bool may(const Request &request) {
    bool allowed = profile->allows(request, Step::Byte);
    EXPECT_EQ(allowed, profile->allows(request, Step::Character));
    return allowed;
  }
  bool may(const char *operation, const std::string &path,
           FileKind kind = File) {
    return may(about(operation, path, kind));
  }

  std::optional<Profile> profile;
};

TEST_F(SbplExample, ExceptionsHoldUntilTheRuleMatchesAgain) {
  use(R"(allow write "/w"
         deny class(git-hooks) write "/w/**/*.git" except "/w/**/*.git/refs")");
  EXPECT_TRUE(may("file-write-data", "/w/a/.git/refs/heads/main"));
  EXPECT_FALSE(may("file-write-data", "/w/a/.git/hooks/refs"));
  EXPECT_FALSE(may("file-write-data", "/w/.git/refs/x.git/config"));
  // The evaluator allows this one.
  EXPECT_FALSE(may("file-write-data", "/w/.git/refs/x.git/refs/y"));
}

TEST_F(SbplExample, StopsAreWholeNames) {
  use(R"(allow read "/w"
         deny class(secrets) read "/w/**{!node_modules,site-packages}/.env")");
  for (const char *stop : {"node_modules", "a/site-packages/b"})
    EXPECT_TRUE(may("file-read-data", "/w/" + std::string(stop) + "/.env"));
  for (const char *name : {"n", "node_module", "node_modules2", "site-", "site",
                           "site.packages", "é", "NODE_MODULES"})
    EXPECT_FALSE(may("file-read-data", "/w/" + std::string(name) + "/.env"));
}

TEST_F(SbplExample, SetsKeepAwkwardCharacters) {
  use(R"(allow read "/w/[\]\\\^\-\[é]x" allow read "/v/[+-\]]")");
  for (const char *name : {"]", "\\", "^", "-", "[", "é"})
    EXPECT_TRUE(may("file-read-data", "/w/" + std::string(name) + "x")) << name;
  for (const char *name : {"a", "_", ",", "è", "\xc3"})
    EXPECT_FALSE(may("file-read-data", "/w/" + std::string(name) + "x"));
  for (char c = ' '; c <= '~'; ++c)
    EXPECT_EQ(may("file-read-data", std::string("/v/") + c),
              c >= '+' && c <= ']' && c != '/')
        << c;
}

TEST_F(SbplExample, OtherSpellingsOfAProtectedNameAreRefused) {
  use(R"(allow write "/h" allow write "/H/.SSH"
         deny class(ssh) read write "/h/.ssh")");
  for (const char *path : {"/h/.SSH", "/H/.SSH/key", "/h/.ßh", "/h/.ſsh"})
    EXPECT_FALSE(may("file-write-create", path, Folder)) << path;
  for (const char *path : {"/h/.sh", "/h/Straße"})
    EXPECT_TRUE(may("file-write-create", path, Folder)) << path;
}

TEST_F(SbplExample, TheWayToAProtectedPathStaysInPlace) {
  use(R"(allow write "/h" allow write "/p" allow write "/x/y/z"
         deny class(shell-rc) read write "/h/.config/fish")");
  for (const char *operation : {"file-write-unlink", "file-write-create"}) {
    for (const char *path : {"/h", "/h/.config", "/h/.CONFIG", "/p/build"}) {
      EXPECT_FALSE(may(operation, path, Folder)) << path;
      EXPECT_FALSE(may(operation, path, Symlink)) << path;
    }
    EXPECT_TRUE(may(operation, "/h/.config/other", Folder));
    EXPECT_TRUE(may(operation, "/p/build/other", Folder));
    EXPECT_FALSE(may(operation, "/p/build/policy/profile.sb"));
  }
  EXPECT_TRUE(may("file-write-create", "/x/y", Folder));
  EXPECT_FALSE(may("file-write-create", "/x/y"));
  EXPECT_TRUE(may("file-clone", "/h/file"));
  EXPECT_FALSE(may("file-clone", "/h/.config", Folder));
}

TEST_F(SbplExample, StandInsBecomeParameters) {
  use(R"(allow private write "/run/skilljail/tmp"
         allow private built "/run/skilljail/tmp/*.d"
         allow private read "/run/skilljail/npmrc"
         allow read "/s" deny state read write "/s")");
  EXPECT_TRUE(may("file-write-create", "/s/t (1)/a"));
  EXPECT_TRUE(may("process-exec", "/s/t (1)/a.d/b"));
  EXPECT_FALSE(may("process-exec", "/s/t 1/a.d/b"));
  EXPECT_FALSE(may("process-exec", "/s/t (1)/b"));
  EXPECT_FALSE(may("file-write-unlink", "/s/t (1)", Folder));
  EXPECT_FALSE(may("file-write-create", "/run/skilljail/tmp/a"));
  EXPECT_TRUE(may("file-read-data", "/s/settings/npmrc"));
  EXPECT_FALSE(may("file-write-data", "/s/settings/npmrc"));
  EXPECT_FALSE(may("file-read-data", "/s/other"));
}

TEST_F(SbplExample, LongPathsAreSplitIntoStringsThatFit) {
  std::string path;
  for (int depth = 0; depth < 4; ++depth)
    path += "/" + std::string(200, 'k');
  use("allow read \"/\" deny state read \"" + path + "\"");
  EXPECT_FALSE(may("file-read-data", path));
  EXPECT_TRUE(may("file-read-data", path + "k"));
}

TEST_F(SbplExample, TheProxyIsTheOnlyNetwork) {
  use(R"(allow write "/" host "localhost:5432" host "*")");
  auto reaches = [&](const char *operation, const char *remote) {
    return may({operation, "", {{"remote", remote}}});
  };
  EXPECT_TRUE(reaches("network-outbound", "tcp localhost:50000"));
  EXPECT_FALSE(reaches("network-outbound", "udp localhost:50000"));
  EXPECT_FALSE(reaches("network-outbound", "tcp localhost:5432"));
  EXPECT_FALSE(reaches("network-bind", "tcp localhost:50000"));
  EXPECT_FALSE(may("network-outbound", "/private/var/run/mDNSResponder"));
}

TEST_F(SbplExample, TheSystemGivesAwayNoSecret) {
  auto finds = [&](const std::string &service) {
    return may({"mach-lookup", "", {{"global-name", "com.apple." + service}}});
  };
  use("");
  EXPECT_FALSE(finds("trustd.agent"));
  use(R"(host "a.test")");
  EXPECT_TRUE(finds("trustd.agent"));
  for (const char *service :
       {"SecurityServer", "secd", "coreservices.launchservicesd"})
    EXPECT_FALSE(finds(service)) << service;
  EXPECT_TRUE(may({"sysctl-read", "", {{"sysctl-name", "hw.ncpu"}}}));
  EXPECT_FALSE(may({"sysctl-read", "", {{"sysctl-name", "kern.procargs2"}}}));
  EXPECT_TRUE(may({"process-info-pidinfo", "", {{"target", "same-sandbox"}}}));
  EXPECT_FALSE(may({"process-info-pidinfo", "", {{"target", "others"}}}));
  EXPECT_TRUE(may({"file-ioctl", "/dev/ttys001", {{"ioctl-command", "1"}}}));
  EXPECT_FALSE(
      may({"file-ioctl", "/dev/ttys001", {{"ioctl-command", "2147578994"}}}));
  EXPECT_FALSE(may("file-read-data", "/dev/ttys001"));
  EXPECT_FALSE(may({"system-fcntl", "/a", {{"fcntl-command", "110"}}}));
}

TEST(SbplModel, TellsTheReadingsOfOrderApart) {
  Profile profile(R"((version 1) (deny default)
                     (deny file-read-data (subpath "/a"))
                     (allow file-read-data (subpath "/")))",
                  {});
  Request request{"file-read-data", "/a/b"};
  EXPECT_TRUE(profile.allows(request, Order::LastWins, Step::Byte));
  EXPECT_FALSE(profile.allows(request, Order::FirstWins, Step::Byte));
  EXPECT_FALSE(profile.allows(request, Order::DenyWins, Step::Byte));
  EXPECT_THROW(profile.allows(request, Step::Byte), std::logic_error);
}

TEST(SbplModel, TellsTheStepsApart) {
  Matcher matches = compileRegex("^/[^/]$");
  EXPECT_TRUE(matches("/é", Step::Character));
  EXPECT_FALSE(matches("/é", Step::Byte));
}

TEST(SbplModel, RefusesWhatAMacMightNotRead) {
  auto faultOf = [](const std::string &rule) -> std::string {
    try {
      Profile("(version 1) (deny default) " + rule, {});
    } catch (const std::invalid_argument &error) {
      return error.what();
    }
    return "none";
  };
  for (std::string regex : {"(?i)a", "(?:a)", "a{2}", "\\\\d", "[é]", "a.b"})
    EXPECT_TRUE(faultOf("(allow signal (regex \"" + regex + "\"))")
                    .starts_with("not a portable expression"))
        << regex;
  EXPECT_EQ(faultOf("(allow signal (literal \"/a\"b\"))"),
            "syntax error in line 1");
  EXPECT_EQ(faultOf("(allow file-eat)"), "unknown operation file-eat");
  EXPECT_EQ(faultOf("(allow signal (subpath (param \"X\")))"),
            "no parameter X");
}

} // namespace
} // namespace sj::test
