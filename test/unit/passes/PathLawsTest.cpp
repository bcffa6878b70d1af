// The laws of expand-variables and canonicalize-paths, on random places and
// random trees of links.

#include "passes/Lowering.h"
#include "test/unit/ir/Generators.h"
#include "test/unit/passes/Host.h"

#include <rapidcheck/gtest.h>

#include <filesystem>
#include <fstream>

namespace sj::test {
namespace {

namespace fs = std::filesystem;

bool coversFile(const Segments &pattern, llvm::StringRef path) {
  return covers({.pattern = {pattern}}, path, FileKind::File);
}

RC_GTEST_PROP(ExpandVariables, AValueIsLiteralWhateverItHolds, ()) {
  // Each, if it were taken for a pattern, would match the name beside it.
  auto [odd, impostor] = *rc::gen::element(
      std::pair<std::string, std::string>("*", "a"), std::pair("**", "a"),
      std::pair("a?", "ab"), std::pair("[ab]", "a"), std::pair("[!b]", "a"),
      std::pair("\\a", "a"), std::pair("{a,b}", "a"), std::pair("$TMP", "tmp"),
      std::pair("~", "a"), std::pair("a \"é\"*", "a \"é\""));
  Diagnostics diagnostics;
  PassContext context{diagnostics, "/s/" + odd, "/w/" + odd, "/h/" + odd};
  auto [base, folder] = *rc::gen::element(std::pair(PathBase::Skill, "/s/"),
                                          std::pair(PathBase::Workspace, "/w/"),
                                          std::pair(PathBase::Home, "/h/"));
  FileRule<CanonicalPattern> relative{.pattern = *genPattern(),
                                      .excepts = {*genPattern()}};
  TemplatePolicy policy;
  policy.rules.files.push_back(
      {.access = Access::Read,
       .pattern = {base, relative.pattern.segments},
       .excepts = {{base, relative.excepts[0].segments}}});

  AbsolutePolicy result = expandVariables(policy, context);
  RC_ASSERT(diagnostics.all().empty());
  RC_ASSERT(result.manifest == policy.rules);
  const FileRule<AbsolutePattern> &rule = result.rules.files.at(0);
  FileRule<CanonicalPattern> expanded{
      .pattern = {rule.pattern.segments},
      .excepts = {{rule.excepts.at(0).segments}}};
  for (int i = 0; i < 20; ++i) {
    std::string path = *genPath();
    RC_ASSERT(covers(expanded, folder + odd + path, FileKind::File) ==
              covers(relative, path, FileKind::File));
    RC_ASSERT(!covers(expanded, folder + impostor + path, FileKind::File));
  }
}

class CanonicalizePaths : public Host {
protected:
  /// Up to three names, each after a slash.
  static std::string pickWay(bool mayClimb) {
    std::string way;
    for (int left = *rc::gen::element(0, 1, 1, 2, 2, 3); left > 0; --left)
      way += mayClimb ? *rc::gen::element("/a", "/a", "/b", "/b", "/..")
                      : *rc::gen::element("/a", "/b");
    return way;
  }

  /// Fills `top` with folders, and with links that lead below `targets`. They
  /// may dangle or loop.
  static void grow(const fs::path &top, const std::string &targets,
                   int depth = 3) {
    fs::create_directories(top);
    for (const char *name : {"a", "b"}) {
      char sort = depth == 0 ? '-' : *rc::gen::elementOf(std::string("dddlr-"));
      if (sort == 'd')
        grow(top / name, targets, depth - 1);
      else if (fs::path target = targets + pickWay(false); sort != '-')
        fs::create_symlink(
            sort == 'l' ? target : target.lexically_relative(top), top / name);
    }
  }

  void canonicalize(const Segments &spelt) {
    AbsolutePolicy absolute;
    absolute.rules.files.push_back(
        {.access = Access::Read, .pattern = {spelt}});
    policy = canonicalizePaths(absolute, context);
  }

  bool mayRead(const std::string &path) const {
    return evaluateFile(policy, FileOp::Read, path, FileKind::File).allowed;
  }

  bool reports(llvm::StringRef text) const {
    return llvm::any_of(diagnostics.all(), [&](const Diagnostic &found) {
      return llvm::StringRef(found.message).contains(text);
    });
  }
};

RC_GTEST_FIXTURE_PROP(CanonicalizePaths,
                      ARealPathIsGrantedIfAndOnlyIfTheSpellingLeadsThere, ()) {
  // Deep enough that no `..` leaves the throwaway folder.
  std::string top = root + "/1/2/3/4";
  grow(top, top);
  std::string way = top + pickWay(true);
  Segments tail = (*genPattern()).segments;
  tail.erase(tail.begin(),
             tail.begin() + static_cast<ptrdiff_t>(literalLength(tail)));
  canonicalize(joinSegments(literalSegments(way), tail));

  // The kernel is the oracle, also for where a missing file would be made.
  std::ofstream(way, std::ios::app).close();
  std::error_code error;
  std::string real = fs::canonical(way, error);
  if (error == std::errc::too_many_symbolic_link_levels) {
    RC_ASSERT(reports("leads into a loop of links"));
    return;
  }
  RC_PRE(!error);
  RC_ASSERT(!diagnostics.hasErrors());
  for (int i = 0; i < 20; ++i) {
    std::string path =
        (i % 2 ? real : top + pickWay(false)) + (i % 4 < 2 ? *genPath() : "");
    RC_ASSERT(mayRead(path) == (isWithin(path, real) &&
                                coversFile(tail, path.substr(real.size()))));
  }
}

RC_GTEST_FIXTURE_PROP(CanonicalizePaths, NoLinkCarriesAGrantOutOfTheWorkspace,
                      ()) {
  grow(context.workspace, *rc::gen::element(context.workspace, context.home));
  grow(context.home, *rc::gen::element(context.workspace, context.home));
  std::string way = context.workspace + pickWay(false);
  canonicalize(literalSegments(way));

  for (const FileRule<CanonicalPattern> &rule : policy.rules.files)
    if (rule.level == Level::Grant)
      RC_ASSERT(
          isWithin(literalPrefix(rule.pattern.segments), context.workspace));
  std::error_code error;
  std::string real = fs::canonical(way, error);
  if (!error && !isWithin(real, context.workspace))
    RC_ASSERT(reports("leads out of the workspace"));
}

} // namespace
} // namespace sj::test
