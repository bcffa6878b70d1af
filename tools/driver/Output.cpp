// Everything is written into a staging folder and then renamed into place. The
// output folder may belong to the skill, so every step goes by a descriptor and
// follows no link.

#include "tools/driver/Output.h"

#include "ir/Printer.h"
#include "passes/RealPath.h"
#include "runtime/format/MacPolicy.h"
#include "runtime/support/Failure.h"
#include "runtime/support/Fd.h"
#include "targets/Targets.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/raw_ostream.h"

#include <climits>
#include <cstdio>
#include <dirent.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <thread>
#include <unistd.h>

using llvm::StringRef;

namespace sj {

using rt::check;
using rt::Failure;
using rt::Fd;

static constexpr char policyName[] = "policy";
static constexpr char irName[] = "policy.sjir";
static constexpr char lockName[] = "skilljail.lock";
/// One fixed name, so that a parallel run can leave it out of its lock, and the
/// next run can clear what a killed one left.
static constexpr char stagingName[] = ".sjc-staging";

static constexpr char writeCure[] =
    "name a folder that you can write to, on a disk with free space";
static constexpr char moveCure[] = "move it away, or name another folder";

/// Swaps the entries `name` of two folders in one step.
static int exchange(int first, int second, const char *name) {
#ifdef __APPLE__
  return renameatx_np(first, name, second, name, RENAME_SWAP);
#else
  return renameat2(first, name, second, name, RENAME_EXCHANGE);
#endif
}

/// The S_IFMT bits of an entry, or 0 if there is none.
static mode_t typeOf(int folder, const char *name) {
  struct stat status{};
  if (fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) == 0)
    return status.st_mode & S_IFMT;
  if (errno != ENOENT)
    rt::failWithErrno("look at", name, writeCure);
  return 0;
}

static Fd openFolder(int parent, const char *name) {
  return Fd(check(
      openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC),
      "open", name, moveCure));
}

static Fd makeFolder(int parent, const char *name) {
  check(mkdirat(parent, name, 0755), "make", name, writeCure);
  return openFolder(parent, name);
}

static std::vector<std::string> listFolder(int folder) {
  Fd own = openFolder(folder, ".");
  DIR *stream = fdopendir(own.get());
  if (!stream)
    rt::failWithErrno("list a folder", {}, writeCure);
  own.release();
  std::vector<std::string> names;
  while (const dirent *entry = readdir(stream))
    if (StringRef name = entry->d_name; name != "." && name != "..")
      names.push_back(name.str());
  closedir(stream);
  llvm::sort(names);
  return names;
}

static void writeFiles(int folder, const FileSet &files) {
  for (const auto &[name, content] : files) {
    Fd file(openat(folder, name.c_str(),
                   O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644));
    if (!file || !rt::writeAll(file.get(), content) ||
        close(file.release()) != 0)
      rt::failWithErrno("write", name, writeCure);
  }
}

/// The names in a policy folder, for each target.
static constexpr llvm::ArrayRef<std::string_view> policyKinds[] = {
    rt::linuxPolicyFiles, rt::macPolicyFiles};

/// Removes only what a run puts there. False if something else is left.
static bool removeStaging(int folder) {
  constexpr int flags = O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC;
  Fd staging(openat(folder, stagingName, flags));
  if (!staging)
    return errno == ENOENT;
  if (Fd policy{openat(staging.get(), policyName, flags)})
    for (llvm::ArrayRef<std::string_view> kind : policyKinds)
      for (std::string_view name : kind)
        unlinkat(policy.get(), std::string(name).c_str(), 0);
  unlinkat(staging.get(), policyName, AT_REMOVEDIR);
  unlinkat(staging.get(), irName, 0);
  unlinkat(staging.get(), lockName, 0);
  return unlinkat(folder, stagingName, AT_REMOVEDIR) == 0;
}

/// Holds `folder` until it is closed. Anyone who can read a folder can lock it,
/// so the wait has an end.
static void takeTurn(int folder) {
  using namespace std::chrono_literals;
  auto deadline = std::chrono::steady_clock::now() + 10s;
  while (flock(folder, LOCK_EX | LOCK_NB) != 0) {
    if (errno != EWOULDBLOCK)
      rt::failWithErrno("lock the folder", {}, writeCure);
    if (std::chrono::steady_clock::now() > deadline)
      throw Failure{"another process has held a lock on this folder for 10 "
                    "seconds",
                    "wait for it to end, or name another folder"};
    std::this_thread::sleep_for(2ms);
  }
}

namespace {
enum class OldPolicy { Absent, Same, Different };
} // namespace

/// Refuses a `policy` that we did not write. One of ours may be damaged, so it
/// is known by its names: most of those of one target, and no other.
static OldPolicy inspectPolicy(int folder, const FileSet &artifacts) {
  mode_t type = typeOf(folder, policyName);
  if (type == 0)
    return OldPolicy::Absent;
  auto foreign = [](const std::string &evidence) {
    return Failure{"'policy' here is not a compiled policy, so it is not "
                   "replaced: " +
                       evidence,
                   moveCure};
  };
  if (type != S_IFDIR)
    throw foreign(type == S_IFLNK ? "it is a symbolic link"
                                  : "it is not a folder");

  Fd policy = openFolder(folder, policyName);
  std::vector<std::string> names = listFolder(policy.get());
  llvm::ArrayRef<std::string_view> kind = std::ranges::max(
      policyKinds, {}, [&](llvm::ArrayRef<std::string_view> known) {
        return llvm::count_if(names, [&](const std::string &name) {
          return llvm::is_contained(known, name);
        });
      });
  for (const std::string &name : names)
    if (!llvm::is_contained(kind, name) ||
        typeOf(policy.get(), name.c_str()) == S_IFDIR)
      throw foreign("it holds '" + name + "'");
  if (!names.empty() && names.size() * 2 <= kind.size())
    throw foreign("it lacks most of a policy's files");

  bool isSame = llvm::all_of(artifacts, [&](const auto &artifact) {
    const auto &[name, content] = artifact;
    return typeOf(policy.get(), name.c_str()) == S_IFREG &&
           rt::readFile(policy.get(), name.c_str(), content.size()) == content;
  });
  return isSame ? OldPolicy::Same : OldPolicy::Different;
}

/// Takes `folder`, and refuses whatever in it cannot be replaced.
static OldPolicy prepare(int folder, const FileSet &artifacts) {
  takeTurn(folder);
  OldPolicy old = inspectPolicy(folder, artifacts);
  for (std::string name : {irName, lockName})
    if (typeOf(folder, name.c_str()) == S_IFDIR)
      throw Failure{"'" + name + "' here is a folder, so it is not replaced",
                    moveCure};
  if (!removeStaging(folder))
    throw Failure{"'" + std::string(stagingName) + "' here is in the way",
                  moveCure};
  return old;
}

static void replaceEntries(int folder, const FileSet &artifacts,
                           const FileSet &files) {
  OldPolicy old = prepare(folder, artifacts);

  auto cleanUp = llvm::make_scope_exit([&] { removeStaging(folder); });
  Fd staging = makeFolder(folder, stagingName);
  writeFiles(staging.get(), files);
  // An sj-exec may be halfway through the old folder: leave it if we can.
  if (old != OldPolicy::Same)
    writeFiles(makeFolder(staging.get(), policyName).get(), artifacts);

  // The step that can be refused goes first, while nothing has changed.
  if (old == OldPolicy::Different)
    check(exchange(staging.get(), folder, policyName), "swap in the new",
          policyName,
          "remove the old one first: not every file system can swap folders");
  else if (old == OldPolicy::Absent)
    check(renameat(staging.get(), policyName, folder, policyName), "make",
          policyName, writeCure);
  for (const auto &[name, content] : files)
    check(renameat(staging.get(), name.c_str(), folder, name.c_str()),
          "replace", name, moveCure);
}

static RealPath resolve(StringRef path) {
  llvm::SmallString<256> absolute(path);
  // With no current folder this fails, and so will every use of `path`.
  std::ignore = llvm::sys::fs::make_absolute(absolute);
  return resolvePath(absolute);
}

/// Makes `path` and the folders above it, and adds those made to `made`.
static void makeFolders(const std::string &path,
                        std::vector<std::string> &made) {
  StringRef parent = llvm::sys::path::parent_path(path);
  if (!parent.empty() && !llvm::sys::fs::exists(parent))
    makeFolders(parent.str(), made);
  if (mkdir(path.c_str(), 0777) == 0)
    made.push_back(path);
  else if (errno != EEXIST)
    rt::failWithErrno("make", path, writeCure);
}

std::optional<std::string> whyNotFolderName(StringRef name) {
  if (name.empty() || name.size() > NAME_MAX || name.contains('/'))
    return "it is not a file name";
  // Tools give `.git` and its like a meaning of their own.
  if (name.starts_with("."))
    return "it starts with a dot";
  for (const char *own : {policyName, irName, lockName})
    if (name.equals_insensitive(own))
      return "sjc uses that name for a single skill's output";
  return std::nullopt;
}

std::string outputFolderOf(const CompileOptions &options, StringRef name) {
  llvm::SmallString<256> folder(options.outputFolder);
  if (options.outputByName && !whyNotFolderName(name))
    llvm::sys::path::append(folder, name);
  return std::string(folder);
}

std::vector<std::string> planOutput(StringRef folder, StringRef skill,
                                    Diagnostics &diagnostics) {
  RealPath real = resolve(folder);
  std::string realSkill = resolve(skill).path;
  for (const auto &[link, target] : real.links)
    if (isWithin(link, realSkill) && !isWithin(real.path, realSkill)) {
      diagnostics
          .error({folder.str()}, "a symbolic link of the skill leads this "
                                 "output folder to '" +
                                     real.path + "'")
          .note("if that is where the output should go, name it directly");
      break;
    }

  std::vector<std::string> paths;
  for (const char *name : {policyName, irName, lockName, stagingName}) {
    llvm::SmallString<256> path(real.path);
    llvm::sys::path::append(path, name);
    paths.emplace_back(path);
  }
  return paths;
}

bool checkNamedOutput(const Compilation &compilation, StringRef folder,
                      Diagnostics &diagnostics) {
  try {
    std::string path = folder.str();
    mode_t type = typeOf(AT_FDCWD, path.c_str());
    if (type == 0) {
      std::string parent = llvm::sys::path::parent_path(path).str();
      if (access(parent.c_str(), W_OK) != 0 && errno != ENOENT)
        rt::failWithErrno("write to", parent, writeCure);
      return true;
    }
    if (type != S_IFDIR)
      throw Failure{type == S_IFLNK ? "this is a symbolic link, not a folder"
                                    : "this is not a folder",
                    moveCure};
    check(access(path.c_str(), W_OK), "write to", path, writeCure);
    prepare(openFolder(AT_FDCWD, path.c_str()).get(), compilation.artifacts);
    return true;
  } catch (const Failure &failure) {
    diagnostics.error({folder.str()}, failure.cause).note(failure.cure);
    return false;
  }
}

bool writeOutput(const Compilation &compilation, StringRef folder,
                 Diagnostics &diagnostics) {
  FileSet files{{lockName, emitLock(compilation.policy)}};
  llvm::raw_string_ostream ir(files[irName]);
  printPolicy(compilation.policy, ir);

  std::vector<std::string> made;
  try {
    std::string real = resolve(folder).path;
    makeFolders(real, made);
    replaceEntries(openFolder(AT_FDCWD, real.c_str()).get(),
                   compilation.artifacts, files);
    return true;
  } catch (const Failure &failure) {
    for (const std::string &path : llvm::reverse(made))
      rmdir(path.c_str());
    diagnostics.error({folder.str()}, failure.cause).note(failure.cure);
    return false;
  }
}

} // namespace sj
