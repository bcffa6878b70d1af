// A throwaway home and workspace, and a policy lowered against them.

#include "test/unit/passes/Host.h"

#include "ir/Parser.h"
#include "passes/Pipeline.h"

#include "llvm/ADT/StringExtras.h"

#include <filesystem>
#include <fstream>

using llvm::StringRef;
namespace fs = std::filesystem;

namespace sj::test {

void Host::SetUp() {
  root = (fs::canonical(fs::temp_directory_path()) / "sj-XXXXXX").string();
  ASSERT_NE(::mkdtemp(root.data()), nullptr);
  context.skill = root + "/skill";
  context.workspace = root + "/work";
  context.home = root + "/home";
  context.state = context.home + "/.skilljail";
  for (const std::string &place :
       {context.skill, context.workspace, context.home})
    make(place + "/");
}

void Host::TearDown() { fs::remove_all(root); }

std::string Host::at(StringRef path) const {
  if (path.consume_front("~"))
    return context.home + path.str();
  return path.starts_with("/") ? path.str()
                               : context.workspace + "/" + path.str();
}

void Host::make(StringRef path, StringRef content) const {
  fs::create_directories(fs::path(at(path)).parent_path());
  if (!path.ends_with("/"))
    std::ofstream(at(path)) << content.str();
}

void Host::link(StringRef path, StringRef target) const {
  fs::create_directories(fs::path(at(path)).parent_path());
  fs::create_symlink(at(target), at(path));
}

std::string Host::lowerRules(StringRef rules) {
  diagnostics = {};
  policy = {};
  if (auto parsed = parsePolicies(
          "test.sjir", "policy @p {" + rules.str() + "}", diagnostics))
    if (auto lowered = lower(std::get<TemplatePolicy>(parsed->at(0)), context))
      policy = std::move(*lowered);
  std::string errors;
  for (const Diagnostic &found : diagnostics.all())
    if (found.severity == Severity::Error)
      errors += found.message + "\n" + llvm::join(found.notes, "\n");
  return errors;
}

void Host::expect(FileOp op, StringRef verdict, StringRef paths) const {
  for (StringRef path : llvm::split(paths, ' ')) {
    FileKind kind = path.consume_back("/")   ? FileKind::Folder
                    : path.consume_back("@") ? FileKind::Symlink
                                             : FileKind::File;
    FileVerdict got = evaluateFile(policy, op, at(path), kind);
    std::string text = got.allowed ? "allowed" : "refused";
    if (got.rule && got.rule->level == Level::Class)
      text = got.rule->className;
    EXPECT_EQ(text, verdict.str()) << path.str();
  }
}

} // namespace sj::test
