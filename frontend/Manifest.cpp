#include "frontend/Manifest.h"

#include "frontend/Schema.h"
#include "runtime/support/Text.h"

#include "llvm/ADT/StringExtras.h"

using llvm::StringRef;
using llvm::Twine;

namespace sj {
namespace {

using Kind = yaml::Node::Kind;

constexpr uint64_t manifestVersion = 1;
constexpr llvm::StringLiteral manifestExample = R"(fs: {read: ["$WORKSPACE"]})";

class ManifestReader {
public:
  ManifestReader(const Source &source, Diagnostics &diagnostics)
      : source(source), schema(source, diagnostics) {}

  void readFile(const yaml::Node &root);
  void readTop(const yaml::Node &node);

  /// A manifest past the limit gives no rules, so that its refusal is quick.
  Rules<PathTemplate> take() {
    return schema.isOverLimit() ? Rules<PathTemplate>() : std::move(rules);
  }

private:
  using Method = void (ManifestReader::*)(const Field &);
  auto one(Method method) {
    return [this, method](const Field &field) { (this->*method)(field); };
  }
  auto each(Method method) {
    return
        [this, method](const Field &field) { schema.list(field, one(method)); };
  }
  auto paths(Access access) {
    return [this, access](const Field &field) { readPaths(field, access); };
  }

  bool readVersion(const Field &field);
  void readFs(const Field &field);
  void readNet(const Field &field);
  void readExec(const Field &field);
  void readEnv(const Field &field);
  void readPaths(const Field &field, Access access);
  void readHost(const Field &field);
  void readPort(const Field &field);
  void readProgram(const Field &field);
  void readShell(const Field &field);
  void readVariable(const Field &field);
  void readDeclaration(const Field &field);

  std::optional<PathTemplate> parsePath(const Field &field, StringRef text) {
    return reported(field, parsePathTemplate(text, PatternSyntax::Manifest));
  }

  template <typename Pattern>
  std::optional<Pattern> reported(const Field &field,
                                  llvm::Expected<Pattern> pattern) {
    if (pattern)
      return std::move(*pattern);
    llvm::handleAllErrors(pattern.takeError(), [&](const PatternError &fault) {
      schema.error(field.node.spanFrom(fault.offset), fault.cause)
          .note(fault.cure);
    });
    return std::nullopt;
  }

  Origin origin(const Field &field) { return {source.locate(field.node.span)}; }

  const Source &source;
  Schema schema;
  Rules<PathTemplate> rules;
};

} // namespace

void ManifestReader::readFile(const yaml::Node &root) {
  // A misspelt wrapper is better named than reported as a key of the manifest.
  bool isWrapped = llvm::any_of(root.entries, [](yaml::Node::Entry entry) {
    StringRef key = entry.key->text;
    return key == wrapperKey || (entry.value->kind == Kind::Map &&
                                 didYouMean(key, {wrapperKey}).has_value());
  });
  if (!isWrapped)
    return readTop(root);

  yaml::Node wrapper = root;
  llvm::erase_if(wrapper.entries, [&](yaml::Node::Entry entry) {
    if (!llvm::is_contained({"version", "fs", "net", "exec", "env", "declare"},
                            entry.key->text))
      return false;
    schema
        .error(entry.key->span,
               quote(entry.key->text) + " is outside 'permissions'")
        .note("indent it, so that it lies under 'permissions:'");
    return true;
  });
  schema.map({wrapper},
             {{wrapperKey, "", [&](const Field &f) { readTop(f.node); }}});
}

void ManifestReader::readTop(const yaml::Node &node) {
  // The keys of another version may mean something else, or be unknown here.
  const yaml::Node *version = node.find("version");
  if (version && !readVersion({*version, "version", "version: 1"}))
    return;
  schema.map({node, "", manifestExample},
             {{"version", "", [](const Field &) {}},
              {"fs", manifestExample, one(&ManifestReader::readFs)},
              {"net", "net: {allow: [api.example.com]}",
               one(&ManifestReader::readNet)},
              {"exec", "exec: {allow: [python3], shell: true}",
               one(&ManifestReader::readExec)},
              {"env", "env: {pass: [CI]}", one(&ManifestReader::readEnv)},
              {"declare", R"(declare: [{class: git-hooks, why: "..."}])",
               each(&ManifestReader::readDeclaration)},
              {"tools"},
              {"limits"}});
}

/// False for a version that is newer than ours.
bool ManifestReader::readVersion(const Field &field) {
  if (field.node.kind == Kind::Null)
    return true;
  uint64_t version = schema.number(field).value_or(manifestVersion);
  if (version > manifestVersion)
    schema
        .error(field.node.span,
               "manifest version " + quote(field.node.text) +
                   " is newer than this SkillJail, which reads version " +
                   Twine(manifestVersion))
        .note("upgrade SkillJail");
  else if (version == 0)
    schema.error(field.node.span, "there is no manifest version 0")
        .note("write   " + field.example);
  return version <= manifestVersion;
}

void ManifestReader::readFs(const Field &field) {
  schema.map(field,
             {{"read", R"(read: ["$WORKSPACE/docs"])", paths(Access::Read)},
              {"write", R"(write: ["$WORKSPACE/out"])", paths(Access::Write)}});
}

void ManifestReader::readNet(const Field &field) {
  schema.map(field,
             {{"allow", R"(allow: [api.example.com, "[2001:db8::1]:8443"])",
               each(&ManifestReader::readHost)},
              {"listen", "listen: [3000]", each(&ManifestReader::readPort)}});
}

void ManifestReader::readExec(const Field &field) {
  schema.map(field, {{"allow", "allow: [git, python3]",
                      each(&ManifestReader::readProgram)},
                     {"shell", "shell: true", one(&ManifestReader::readShell)},
                     {"built", R"(built: ["$WORKSPACE/node_modules"])",
                      paths(Access::Built)}});
}

void ManifestReader::readEnv(const Field &field) {
  schema.map(field,
             {{"pass", "pass: [CI]", each(&ManifestReader::readVariable)},
              {"broker"}});
}

void ManifestReader::readPaths(const Field &field, Access access) {
  constexpr llvm::StringLiteral cause = "YAML reads a bare ~ as null";
  constexpr llvm::StringLiteral cure = R"(for the home folder, write "~")";
  auto isTilde = [](const yaml::Node &node) {
    return node.kind == Kind::Null && node.span == "~";
  };
  if (isTilde(field.node))
    schema.warning(field.node.span, cause + ", so this grants nothing")
        .note(cure);

  schema.list(field, [&](const Field &item) {
    if (isTilde(item.node)) {
      schema.error(item.node.span, cause).note(cure);
      return;
    }
    if (std::optional<StringRef> text = schema.word(item))
      if (std::optional<PathTemplate> path = parsePath(item, *text))
        rules.files.push_back({.access = access,
                               .pattern = std::move(*path),
                               .origin = origin(item)});
  });
}

void ManifestReader::readHost(const Field &field) {
  if (field.node.kind == Kind::Map) {
    schema
        .error(field.node.span,
               "a map as an entry of 'net.allow' is not yet supported")
        .note(R"(write "host" or "host:port" in quotes, with no space)");
    return;
  }
  if (std::optional<StringRef> text = schema.word(field))
    if (std::optional<HostPattern> host =
            reported(field, parseHostPattern(*text)))
      rules.hosts.push_back({std::move(*host), origin(field)});
}

void ManifestReader::readPort(const Field &field) {
  std::optional<uint64_t> port = schema.number(field);
  if (!port)
    return;
  if (*port == 0 || *port > UINT16_MAX)
    schema.error(field.node.span, quote(field.node.text) + " is not a port")
        .note("ports go from 1 to 65535");
  else
    rules.listens.push_back({static_cast<uint16_t>(*port), origin(field)});
}

void ManifestReader::readProgram(const Field &field) {
  std::optional<StringRef> text = schema.word(field);
  if (!text)
    return;
  auto refuse = [&](const Twine &cure) {
    schema.error(field.node.span, quote(*text) + " is not a program's name")
        .note(cure);
  };
  if (*text == "*") {
    rules.programs.push_back({AnyProgram{}, origin(field)});
  } else if (text->contains('/')) {
    if (std::optional<PathTemplate> path = parsePath(field, *text))
      rules.programs.push_back({std::move(*path), origin(field)});
  } else if (*text != "[" && text->find_first_of("*?[") != StringRef::npos) {
    refuse(R"(a name has no wildcards: list each program, or write "*" for )"
           "any that is installed");
  } else if (text->find_first_of(" ,") != StringRef::npos) {
    refuse("give each program an entry of its own, with no arguments");
  } else if (*text == "." || *text == ".." || text->starts_with("$") ||
             text->starts_with("~")) {
    refuse("give a name that is on PATH, or a path with a '/' in it");
  } else if (rt::harmless(*text) != *text) {
    refuse("remove the control or invisible character");
  } else {
    rules.programs.push_back({Name{text->str()}, origin(field)});
  }
}

void ManifestReader::readShell(const Field &field) {
  if (field.node.kind != Kind::Null && schema.boolean(field).value_or(false))
    rules.programs.push_back({ShellPrograms{}, origin(field)});
}

void ManifestReader::readVariable(const Field &field) {
  std::optional<StringRef> name = schema.word(field);
  if (!name)
    return;
  size_t bad = llvm::isDigit(name->front()) ? 0 : name->find_if([](char c) {
    return !llvm::isAlnum(c) && c != '_';
  });
  if (bad == StringRef::npos) {
    rules.env.push_back({.name = name->str(), .origin = origin(field)});
    return;
  }
  StringRef cure =
      "a name has letters, digits and '_', and starts with no digit";
  if (name->starts_with("$"))
    cure = "write the name alone, without '$'";
  else if ((*name)[bad] == '=')
    cure = "write the name alone: the value is the caller's";
  else if ((*name)[bad] == '*')
    cure = "a name has no wildcards: list each variable";
  schema
      .error(field.node.spanFrom(bad),
             quote(*name) + " is not a variable's name")
      .note(cure);
}

void ManifestReader::readDeclaration(const Field &field) {
  if (field.node.kind != Kind::Map)
    return schema.wrongType(field, "maps with 'class' and 'why'");

  // A missing reason stays empty: the pass that knows the classes judges it.
  Declaration declaration;
  auto readClass = [&](const Field &value) {
    declaration.className = schema.word(value).value_or("");
    declaration.origin = origin(value);
  };
  auto readWhy = [&](const Field &value) {
    if (value.node.kind != Kind::Null)
      declaration.why = schema.string(value).value_or("").trim();
  };
  schema.map(field, {{"class", "class: git-hooks", readClass},
                     {"why", "why: installs a pre-commit hook", readWhy}});
  if (!field.node.find("class"))
    schema.error(field.node.span, "this entry of 'declare' names no class")
        .note("for example   " + field.example);
  if (!declaration.className.empty())
    rules.declarations.push_back(std::move(declaration));
}

Rules<PathTemplate> readManifestFile(const Source &source,
                                     Diagnostics &diagnostics) {
  yaml::Document document = yaml::parse(source.text());
  ManifestReader reader(source, diagnostics);
  if (document.root)
    reader.readFile(*document.root);
  if (const std::optional<yaml::Fault> &fault = document.fault)
    diagnostics.error(source.locate(fault->span), fault->cause)
        .note(fault->cure);
  return reader.take();
}

Rules<PathTemplate> readManifest(const yaml::Node &permissions,
                                 const Source &source,
                                 Diagnostics &diagnostics) {
  ManifestReader reader(source, diagnostics);
  reader.readTop(permissions);
  return reader.take();
}

} // namespace sj
