#include "runtime/darwin/OwnFolders.h"
#include "runtime/support/Failure.h"
#include "runtime/support/Text.h"

#include <cstdlib>
#include <fcntl.h>
#include <filesystem>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

namespace sj::rt::darwin {

namespace fs = std::filesystem;

constexpr std::string_view stateCure =
    "set SKILLJAIL_HOME to a folder that you can write, and compile again";

static Fd openFolder(int parent, const fs::path &path) {
  return Fd(openat(parent, path.c_str(),
                   O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
}

static void makeFolders(const fs::path &path) {
  fs::path made;
  for (const fs::path &name : path)
    if (access((made /= name).c_str(), F_OK) < 0 &&
        mkdir(made.c_str(), 0700) < 0 && errno != EEXIST)
      failWithErrno("make", made.native(), stateCure);
  // The profile shuts other jails out by the path that was compiled.
  if (fs::canonical(path) != path)
    throw Failure{"'" + path.native() +
                      "' has changed since the policy was compiled: it now "
                      "passes through a symbolic link",
                  "see where the link leads, then compile again with sjc"};
}

static Fd lockFolder(const fs::path &path, int operation) {
  Fd folder = openFolder(AT_FDCWD, path);
  if (!folder || flock(folder.get(), operation) < 0)
    failWithErrno("use", path.native(), "remove it, or let its jail end");
  return folder;
}

/// What cannot be removed only takes up room.
static void removeTree(const fs::path &path) {
  std::error_code ignored;
  fs::remove_all(path, ignored);
}

/// Makes `parent`, clears it of what no jail uses but `spared`, and holds it so
/// that a new folder cannot be taken for a left-over before it is locked.
static Fd takeTurn(const fs::path &parent, const fs::path &spared) {
  makeFolders(parent);
  Fd turn = lockFolder(parent, LOCK_EX);
  for (const fs::directory_entry &entry : fs::directory_iterator(parent))
    if (Fd folder = openFolder(AT_FDCWD, entry);
        folder && entry.path() != spared &&
        flock(folder.get(), LOCK_EX | LOCK_NB) == 0)
      removeTree(entry);
  return turn;
}

static void writeFile(const std::string &path, std::string_view content) {
  Fd file(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0400));
  if (!file || !writeAll(file.get(), content))
    failWithErrno("write", path, stateCure);
}

OwnFolders::OwnFolders(const LaunchPlan &plan)
    : run(plan.runs + "/XXXXXX"), scratch(plan.scratch) {
  {
    Fd turn = takeTurn(fs::path(scratch).parent_path(), scratch);
    makeFolders(scratch);
    scratchLock = lockFolder(scratch, LOCK_SH | LOCK_NB);
  }
  // An earlier command may have left links here, so none is followed. A tool
  // that then misses its folder has only that command to blame.
  for (std::string_view path : plan.folders) {
    Fd folder = scratchLock.duplicate();
    for (const fs::path &name :
         fs::path(path.substr(mac::scratch.standIn.size() + 1))) {
      mkdirat(folder.get(), name.c_str(), 0700);
      folder = openFolder(folder.get(), name);
    }
  }

  Fd turn = takeTurn(plan.runs, {});
  if (!mkdtemp(run.data()))
    failWithErrno("make a folder in", plan.runs, stateCure);
  runLock = lockFolder(run, LOCK_SH);
  makeFolders(locate(mac::tmp.standIn));
  makeFolders(locate(mac::settings.standIn));
  for (const auto &[path, content] : plan.files)
    writeFile(locate(path), content);
}

OwnFolders::~OwnFolders() { removeTree(run); }

std::string OwnFolders::locate(std::string_view text) const {
  const std::pair<std::string_view, std::string> places[] = {
      {mac::tmp.standIn, run + "/tmp"},
      {mac::scratch.standIn, scratch},
      {mac::settings.standIn, run + "/settings"}};
  for (const auto &[standIn, real] : places)
    if (isWithin(text, standIn))
      return real + std::string(text.substr(standIn.size()));
  return std::string(text);
}

std::string OwnFolders::keep(const char *name, std::string_view content) const {
  std::string path = run + "/" + name;
  writeFile(path, content);
  return path;
}

} // namespace sj::rt::darwin
