// Reads PATH, and sees through version managers.

#include "passes/SearchPath.h"

#include "passes/HostFiles.h"
#include "passes/Tables.h"

#include "llvm/ADT/StringSet.h"

using llvm::StringRef;

namespace sj {
namespace {

/// The text of a file or a variable, and its name.
struct Setting {
  std::string source;
  std::string text;
};

Setting readSetting(const std::string &path) { return {path, readText(path)}; }

class PathReader {
public:
  PathReader(StringRef workspace, const PassContext &context)
      : workspace(workspace), context(context) {}

  void addEntry(StringRef entry);
  SearchPath result;

private:
  void addFolder(const std::string &folder);
  void addVersions(const std::string &installed, const Setting &wanted);
  Setting variable(const std::string &name) const {
    return {"$" + name, context.environment.lookup(name)};
  }
  std::vector<Setting> nearestFirst(StringRef names) const;
  bool addShims(const std::string &root);
  void addInstalls(const std::string &root, StringRef manager, StringRef files,
                   StringRef global);
  void addRustToolchain();

  StringRef workspace;
  const PassContext &context;
  llvm::StringSet<> seen;
};

/// The words of a version file's lines, with TOML's punctuation dropped.
llvm::SmallVector<StringRef> versionWords(StringRef text) {
  llvm::SmallVector<StringRef> words;
  for (StringRef line : linesOf(text))
    llvm::SplitString(line.split('#').first, words, " \t:=\"',[]");
  return words;
}

/// What follows `key` on the first line that starts with it.
std::string valueOf(StringRef key, StringRef text) {
  for (StringRef line : linesOf(text))
    if (auto words = versionWords(line); words.size() > 1 && words[0] == key)
      return llvm::join(llvm::drop_begin(words), " ");
  return {};
}

void PathReader::addFolder(const std::string &folder) {
  if (seen.insert(folder).second)
    result.folders.push_back({folder, resolvePath(folder)});
}

void PathReader::addVersions(const std::string &installed,
                             const Setting &wanted) {
  constexpr size_t maxVersions = 32;
  std::vector<std::string> names = namesIn(installed);
  llvm::SmallVector<StringRef> versions = versionWords(wanted.text);
  for (StringRef version : llvm::ArrayRef(versions).take_front(maxVersions)) {
    if (version == "system")
      continue;
    // The workspace may have chosen `version`, so it only ever picks among the
    // installed names. "3.12" is the latest 3.12.x, and "3.12.1/envs/a" is "a".
    StringRef leaf = version.contains("/envs/") ? nameOf(version) : version;
    StringRef best;
    for (StringRef name : names)
      if (name == leaf ||
          (best != leaf && name.starts_with((leaf + ".").str()) &&
           name.compare_numeric(best) > 0))
        best = name;
    if (best.empty() || best.contains(':'))
      result.missingVersions.insert(wanted.source);
    else
      addFolder(joinPath(installed, best) + "/bin");
  }
}

std::vector<Setting> PathReader::nearestFirst(StringRef names) const {
  std::vector<Setting> found;
  for (std::string folder = workspace.str();; folder = folderOf(folder)) {
    for (StringRef name : tables::List{names}.words())
      if (Setting file = readSetting(joinPath(folder, name));
          !file.text.empty())
        found.push_back(std::move(file));
    if (folder == "/")
      return found;
  }
}

void PathReader::addInstalls(const std::string &root, StringRef manager,
                             StringRef files, StringRef global) {
  std::vector<Setting> found = nearestFirst(files);
  if (std::optional<std::string> path = userPath(global, context))
    found.push_back(readSetting(*path));
  for (const std::string &tool : namesIn(root + "/installs")) {
    Setting wanted =
        variable(manager.upper() + "_" + StringRef(tool).upper() + "_VERSION");
    for (const Setting &file : found)
      if (wanted.text.empty())
        wanted = {file.source, valueOf(tool, file.text)};
    addVersions(root + "/installs/" + tool, wanted);
  }
}

bool PathReader::addShims(const std::string &root) {
  auto addSelected = [&](const char *name, StringRef file) {
    std::vector<Setting> found = nearestFirst(file);
    found.push_back(readSetting(root + "/version"));
    Setting wanted = variable(name);
    addVersions(root + "/versions",
                wanted.text.empty() ? found.front() : wanted);
  };
  auto isManager = [&](StringRef manager, const char *folder) {
    return (nameOf(root).contains(manager) ||
            context.environment.lookup(manager.upper() + "_ROOT") == root) &&
           isFolder(root + folder);
  };
#define VERSIONS(manager, variable, file)                                      \
  if (isManager(manager, "/versions")) {                                       \
    addSelected(variable, file);                                               \
    return true;                                                               \
  }
#define INSTALLS(manager, files, global)                                       \
  if (isManager(manager, "/installs")) {                                       \
    addInstalls(root, manager, files, global);                                 \
    return true;                                                               \
  }
#include "passes/data/programs.def"
  return false;
}

void PathReader::addRustToolchain() {
  std::string root =
      userPath("$RUSTUP_HOME", context).value_or(context.home + "/.rustup");
  std::string wanted = context.environment.lookup("RUSTUP_TOOLCHAIN");
  for (const Setting &file : nearestFirst("rust-toolchain.toml"))
    if (wanted.empty())
      wanted = valueOf("channel", file.text);
  if (wanted.empty())
    wanted = valueOf("default_toolchain", readText(root + "/settings.toml"));
  // An installed name is a channel and then a machine.
  for (const std::string &name : namesIn(root + "/toolchains"))
    if (name == wanted || name.starts_with(wanted + "-"))
      return addFolder(root + "/toolchains/" + name + "/bin");
}

void PathReader::addEntry(StringRef entry) {
  // A relative entry would run whatever lies in the current folder.
  if (!entry.starts_with("/"))
    return;
  std::string folder = entry.size() > 1 ? entry.rtrim('/').str() : "/";
  if (folder.empty() || seen.contains(folder))
    return;
  if (nameOf(folder) == "shims" && addShims(folderOf(folder))) {
    seen.insert(folder);
    return;
  }
  if (nameOf(folderOf(folder)).contains("cargo") &&
      isRegularFile(folder + "/rustup"))
    addRustToolchain();
  addFolder(folder);
}

} // namespace

SearchPath readSearchPath(StringRef workspace, const PassContext &context) {
  PathReader reader(workspace, context);
  std::string path = context.environment.lookup("PATH");
  for (StringRef entry : llvm::split(path, ':'))
    reader.addEntry(entry);
  if (reader.result.folders.empty())
    for (StringRef entry : tables::defaultPath.words())
      reader.addEntry(entry);
  return std::move(reader.result);
}

} // namespace sj
