// Reads a query, and words the evaluator's answer.

#include "tools/sj-opt/Query.h"

#include "ir/Evaluator.h"
#include "ir/Printer.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"

using llvm::StringRef;

namespace sj {
namespace {

std::string wordFor(bool allowed) { return allowed ? "allowed" : "refused"; }

llvm::Expected<Query> parseFileQuery(FileOp op, StringRef target) {
  FileKind kind = target.consume_back("@") ? FileKind::Symlink
                  : target.ends_with("/")  ? FileKind::Folder
                                           : FileKind::File;
  if (!target.starts_with("/") ||
      llvm::is_contained(llvm::split(target, '/'), ".."))
    return llvm::createStringError("write an absolute path with no '..'");
  std::string path = literalPrefix(literalSegments(target));
  return [=](const CanonicalPolicy &policy) {
    FileVerdict verdict = evaluateFile(policy, op, path, kind);
    return wordFor(verdict.allowed) +
           (verdict.rule ? " by " + toString(*verdict.rule) : "");
  };
}

llvm::Expected<Query> parseNetQuery(StringRef target) {
  uint16_t port = 0;
  if (!llvm::to_integer(target.rsplit(':').second, port, 10) || port == 0)
    return llvm::createStringError("write HOST:PORT");
  std::string host = target.rsplit(':').first.str();
  return [=](const CanonicalPolicy &policy) {
    const HostRule *rule = evaluateHost(policy, host, port);
    return wordFor(rule) +
           (rule ? " by host \"" + toString(rule->pattern) + '"' : "");
  };
}

} // namespace

llvm::Expected<Query> parseQuery(StringRef text) {
  auto [verb, target] = text.split(' ');
  if (verb == "net")
    return parseNetQuery(target);
  if (verb == "env" && target.empty())
    return llvm::createStringError("name a variable");
  if (verb == "env")
    return [name = target.str()](const CanonicalPolicy &policy) {
      return wordFor(evaluateVariable(policy, name));
    };
  auto op = llvm::StringSwitch<std::optional<FileOp>>(verb)
                .Case("read", FileOp::Read)
                .Case("write", FileOp::Write)
                .Case("list", FileOp::List)
                .Case("mkdir", FileOp::MakeDir)
                .Case("exec", FileOp::Exec)
                .Case("load", FileOp::Load)
                .Case("connect", FileOp::Connect)
                .Default(std::nullopt);
  if (!op)
    return llvm::createStringError("start with read, write, list, mkdir, exec, "
                                   "load, connect, net or env");
  return parseFileQuery(*op, target);
}

} // namespace sj
