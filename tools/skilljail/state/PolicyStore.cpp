// A run stamps its entry under a shared hold on the store. Entries are made and
// removed under an exclusive one, and none that has a recent stamp is removed.
// The hold itself cannot protect a run: sj-exec closes what it inherits.

#include "tools/skilljail/state/PolicyStore.h"

#include "runtime/format/CompiledPolicy.h"
#include "runtime/support/Failure.h"

#include "llvm/ADT/STLExtras.h"

#include <fcntl.h>
#include <filesystem>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

namespace sj {

using Files = std::map<std::string, std::string>;

static constexpr char store[] = "policies";
static constexpr size_t keptEntries = 64;
static constexpr time_t graceSeconds = 600;
static constexpr char cure[] = "check the free space, or remove that folder";

/// Stamps the entry if it is whole. A crash may have cut one short.
static bool claim(const std::string &entry, const Files &files) {
  rt::Fd folder(open(entry.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  auto isWhole = [&](const Files::value_type &file) {
    return rt::readFile(folder.get(), file.first.c_str(), file.second.size()) ==
           file.second;
  };
  return folder && llvm::all_of(files, isWhole) &&
         futimens(folder.get(), nullptr) == 0;
}

static void removeEntry(const std::string &entry) {
  // What stays only takes up room, or fails the rename that follows.
  std::error_code ignored;
  std::filesystem::remove_all(entry, ignored);
}

static void prune(const State &state) {
  std::vector<std::pair<time_t, std::string>> entries;
  for (const std::string &name : state.list(store)) {
    std::string entry = state.path(llvm::Twine(store) + "/" + name);
    if (struct stat status{}; lstat(entry.c_str(), &status) == 0)
      entries.emplace_back(status.st_mtime, std::move(entry));
  }
  llvm::sort(entries, std::greater());
  for (size_t i = keptEntries; i < entries.size(); ++i)
    if (std::abs(time(nullptr) - entries[i].first) > graceSeconds)
      removeEntry(entries[i].second);
}

static void writeEntry(const std::string &entry, const Files &files) {
  removeEntry(entry);
  rt::check(mkdir(entry.c_str(), 0700), "make", entry, cure);
  for (const auto &[name, content] : files) {
    std::string path = (llvm::Twine(entry) + "/" + name).str();
    rt::Fd file(
        open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
    if (!file || !rt::writeAll(file.get(), content) ||
        close(file.release()) != 0)
      rt::failWithErrno("write", path, cure);
  }
}

std::string storePolicy(const State &state, const Files &files) {
  // policy.json holds the digests of the others.
  std::string entry = state.path(llvm::Twine(store) + "/" +
                                 rt::sha256(files.at("policy.json")));
  if (rt::Fd shared = state.hold(store, LOCK_SH); claim(entry, files))
    return entry;

  rt::Fd exclusive = state.hold(store, LOCK_EX);
  if (claim(entry, files))
    return entry;
  std::string staging = state.path(llvm::Twine(store) + "/.new");
  writeEntry(staging, files);
  removeEntry(entry);
  rt::check(rename(staging.c_str(), entry.c_str()), "make", entry, cure);
  prune(state);
  return entry;
}

} // namespace sj
