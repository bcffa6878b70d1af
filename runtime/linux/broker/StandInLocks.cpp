#include "runtime/linux/broker/StandInLocks.h"
#include "runtime/linux/Paths.h"

namespace sj::rt {

constexpr std::string_view suffix = ".lock";
constexpr size_t mostLocks = 16, largestFile = 1 << 20;

std::optional<Reply> StandInLocks::open(const Judge &judge,
                                        const Caller &caller, const Place &lock,
                                        int flags) {
  if (!(flags & O_EXCL) || !lock.parent || !lock.path.ends_with(suffix) ||
      !judge.isHarmlessRefusal(caller, FileOp::Write, lock))
    return std::nullopt;
  // The tool may give up when it cannot see the file, and never rename it.
  judge.report(
      caller,
      {Event::Outcome::Hint, "write", lock.path,
       std::string(judge.verdict(FileOp::Write, lock, FileKind::File).reason)});
  if (locks.size() >= mostLocks)
    locks.clear();
  Fd &file = locks[lock.path] = must(memoryFile("lock", 0));
  return Reply::descriptor(file.duplicate(), flags & O_CLOEXEC);
}

Reply StandInLocks::remove(const Place &lock) {
  locks.erase(lock.path);
  return {};
}

Reply StandInLocks::commit(const Judge &judge, const Caller &caller,
                           const Place &lock, const Place &file) {
  auto content = [](const Fd &fd) {
    return readFile(AT_FDCWD, selfPath(fd).c_str(), largestFile);
  };
  // The answer tells whether a guess was right, so the file must be readable.
  if (lock.path == file.path + std::string(suffix) && file.status &&
      S_ISREG(file.status->st_mode) &&
      judge.verdict(FileOp::Read, file, FileKind::File).allowed)
    if (std::optional<std::string> text = content(file.pin());
        text && text == content(locks.at(lock.path)))
      return remove(lock);
  judge.require(caller, FileOp::Write, file, FileKind::File);
  return Reply::failure(EXDEV);
}

} // namespace sj::rt
