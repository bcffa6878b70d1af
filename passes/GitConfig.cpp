// Finds a workspace's git repository and reads git's configuration, in the
// syntax of git-config(1).

#include "passes/GitConfig.h"

#include "passes/HostFiles.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

#include <fnmatch.h>

using llvm::StringRef;

namespace sj {
namespace {

void skipLine(StringRef &text) { text = text.split('\n').second; }

/// Takes `section]` or `section "subsection"]`.
std::string takeSection(StringRef &text) {
  StringRef name =
      text.take_until([](char c) { return c == ']' || llvm::isSpace(c); });
  std::string section = name.lower();
  text = text.drop_front(name.size()).ltrim(" \t");
  if (text.consume_front("\"")) {
    section += '.';
    while (!text.empty() && !text.consume_front("\"")) {
      if (text.size() > 1)
        text.consume_front("\\");
      section += text.front();
      text = text.drop_front();
    }
  }
  text.consume_front("]");
  return section;
}

/// Takes what follows `=`, to the end of its last line.
std::string takeValue(StringRef &text) {
  std::string value;
  size_t kept = 0; // Blanks at the end count only between quotes.
  bool quoted = false;
  text = text.ltrim(" \t");
  while (!text.empty() && !text.consume_front("\n")) {
    if (text.consume_front("\\\n") || text.consume_front("\\\r\n"))
      continue;
    char c = text.front();
    text = text.drop_front();
    if (!quoted && (c == '#' || c == ';')) {
      skipLine(text);
      break;
    }
    if (c == '"') {
      quoted = !quoted;
    } else if (c == '\\' && !text.empty()) {
      size_t escape = StringRef("ntb").find(text.front());
      value += escape == StringRef::npos ? text.front() : "\n\t\b"[escape];
      text = text.drop_front();
    } else {
      value += c;
    }
    if (quoted || !llvm::isSpace(c))
      kept = value.size();
  }
  value.resize(kept);
  return value;
}

std::vector<GitEntry> parseConfig(const std::string &path) {
  // Each entry holds a copy of its section's name.
  constexpr size_t maxSection = 4096;
  std::string content = readText(path);
  std::vector<GitEntry> entries;
  std::string section;
  for (StringRef text = content; !(text = text.ltrim()).empty();) {
    if (text.consume_front("[")) {
      section = takeSection(text);
      continue;
    }
    StringRef name =
        text.take_while([](char c) { return llvm::isAlnum(c) || c == '-'; });
    if (name.empty()) {
      skipLine(text);
      continue;
    }
    text = text.drop_front(name.size()).ltrim(" \t");
    std::string value = text.consume_front("=") ? takeValue(text) : "true";
    if (section.size() <= maxSection)
      entries.push_back({section + "." + name.lower(), std::move(value)});
  }
  return entries;
}

/// The real path that the one line of `file` names, from the file's folder.
std::string followPointer(const std::string &file, StringRef lead = "") {
  std::string content = readText(file);
  StringRef target = StringRef(content).rtrim("\r\n");
  if (!target.consume_front(lead) || target.empty())
    return {};
  return realPathOf(joinPath(folderOf(file), target));
}

bool isSubmoduleAt(const std::string &gitDir, StringRef workTree) {
  return llvm::any_of(parseConfig(gitDir + "/config"), [&](const GitEntry &e) {
    return e.key == "core.worktree" &&
           realPathOf(joinPath(gitDir, e.value)) == workTree;
  });
}

std::optional<GitRepository> openRepository(const std::string &workTree) {
  std::string dotGit = joinPath(workTree, ".git");
  std::string gitDir =
      isFolder(dotGit) ? realPathOf(dotGit) : followPointer(dotGit, "gitdir: ");
  if (gitDir.empty())
    return std::nullopt;
  // Nothing that the work tree holds can vouch for a folder outside it.
  if (isWithin(gitDir, workTree))
    return GitRepository{gitDir, gitDir, workTree};
  if (!isRegularFile(gitDir + "/HEAD"))
    return std::nullopt;

  std::string commonDir = followPointer(gitDir + "/commondir");
  if (commonDir.empty() && isSubmoduleAt(gitDir, workTree))
    return GitRepository{gitDir, gitDir, workTree};
  if (!commonDir.empty() && folderOf(gitDir) == commonDir + "/worktrees" &&
      isFolder(commonDir + "/objects") &&
      followPointer(gitDir + "/gitdir") == dotGit)
    return GitRepository{gitDir, commonDir, workTree};
  return std::nullopt;
}

class ConfigReader {
public:
  ConfigReader(const std::optional<GitRepository> &repository,
               PassContext &context)
      : repository(repository), context(context) {}

  void read(const std::string &path, bool isUsers, bool applies = true);
  GitSettings settings;

private:
  bool holds(StringRef condition, StringRef file);

  const std::optional<GitRepository> &repository;
  PassContext &context;
  unsigned reads = 0;
};

bool ConfigReader::holds(StringRef condition, StringRef file) {
  if (!repository)
    return false;
  auto [kind, rest] = condition.split(':');
  std::string pattern = rest.str() + (rest.ends_with("/") ? "*" : "");
  auto matches = [&](const std::string &text, int flags = 0) {
    return fnmatch(pattern.c_str(), text.c_str(), flags) == 0;
  };
  if (kind == "onbranch") {
    std::string head = readText(repository->gitDir + "/HEAD");
    return matches(StringRef(head).rtrim().split("refs/heads/").second.str());
  }
  if (kind == "hasconfig") {
    pattern = rest.split(':').second;
    return llvm::any_of(parseConfig(repository->commonDir + "/config"),
                        [&](const GitEntry &entry) {
                          return entry.key.starts_with("remote.") &&
                                 entry.key.ends_with(".url") &&
                                 matches(entry.value);
                        });
  }
  if (kind != "gitdir" && kind != "gitdir/i")
    return false;
  if (pattern.starts_with("~/"))
    pattern.replace(0, 1, realPathOf(context.home));
  else if (pattern.starts_with("./"))
    pattern.replace(0, 1, realPathOf(folderOf(file)));
  else if (!pattern.starts_with("/"))
    pattern.insert(0, "*/");
  return matches(repository->gitDir, kind == "gitdir" ? 0 : FNM_CASEFOLD);
}

void ConfigReader::read(const std::string &path, bool isUsers, bool applies) {
  // A file that went unread could name a hooks folder that goes unprotected,
  // so the limit is an error.
  constexpr unsigned maxReads = 100;
  if (++reads == maxReads + 1)
    context.diagnostics
        .error({path}, "git's configuration includes more than " +
                           llvm::Twine(maxReads) + " files")
        .note("look for an include that leads back to its own file");
  if (reads > maxReads)
    return;
  size_t file = llvm::find(settings.files, path) - settings.files.begin();
  if (file == settings.files.size())
    settings.files.push_back(path);

  for (GitEntry &entry : parseConfig(path)) {
    entry.isUsers = isUsers;
    entry.applies = applies;
    entry.file = file;
    if (applies)
      settings.values[entry.key] = entry.value;
    settings.entries.push_back(entry);

    StringRef condition = entry.key;
    bool isConditional = condition.consume_front("includeif.") &&
                         condition.consume_back(".path");
    if ((!isConditional && entry.key != "include.path") || reads > maxReads)
      continue;
    read(entry.value.starts_with("~/") ? context.home + entry.value.substr(1)
                                       : joinPath(folderOf(path), entry.value),
         isUsers, applies && (!isConditional || holds(condition, path)));
  }
}

} // namespace

std::optional<GitRepository> findRepository(StringRef workspace) {
  for (std::string folder = workspace.str();; folder = folderOf(folder)) {
    if (!realPathOf(joinPath(folder, ".git")).empty())
      return openRepository(folder);
    if (folder == "/")
      return std::nullopt;
  }
}

bool mayHoldCheckouts(const GitRepository &repository) {
  const std::string &common = repository.commonDir;
  return repository.gitDir != common &&
         (nameOf(common) != ".git" ||
          llvm::any_of(pathsMatching(common, "worktrees/*/gitdir"),
                       [&](const std::string &file) {
                         return isWithin(followPointer(file), common);
                       }));
}

GitSettings readGitSettings(const std::optional<GitRepository> &repository,
                            PassContext &context) {
  ConfigReader reader(repository, context);
  // The usual files are read even where a variable replaces them: the user's
  // next git may run without that variable.
  auto readUsers = [&](StringRef variable, llvm::ArrayRef<StringRef> usual,
                       bool applies) {
    std::optional<std::string> chosen = userPath(variable, context);
    for (StringRef file : usual)
      if (std::optional<std::string> path = userPath(file, context))
        reader.read(*path, /*isUsers=*/true, applies && !chosen);
    if (chosen && isRegularFile(*chosen))
      reader.read(*chosen, /*isUsers=*/true, applies);
  };
  readUsers("$GIT_CONFIG_SYSTEM", {"/etc/gitconfig"},
            !context.environment.contains("GIT_CONFIG_NOSYSTEM"));
  readUsers("$GIT_CONFIG_GLOBAL",
            {"$XDG_CONFIG_HOME/git/config", "~/.gitconfig"}, true);
  if (repository) {
    reader.read(repository->commonDir + "/config", /*isUsers=*/false);
    reader.read(repository->gitDir + "/config.worktree", /*isUsers=*/false);
  }
  return std::move(reader.settings);
}

} // namespace sj
