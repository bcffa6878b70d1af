#include "runtime/linux/broker/Judge.h"
#include "runtime/linux/Paths.h"
#include "runtime/support/Failure.h"
#include "runtime/support/Text.h"

namespace sj::rt {

static const char *operationName(FileOp op) {
  switch (op) {
  case FileOp::Read:
  case FileOp::List:
    return "read";
  case FileOp::Write:
  case FileOp::MakeDir:
    return "write";
  case FileOp::Exec:
  case FileOp::Load:
    return "exec";
  case FileOp::Connect:
    break;
  }
  return "connect";
}

void Judge::protect(std::string path, std::string reason) {
  protectedPaths.emplace(std::move(path), std::move(reason));
}

Verdict Judge::verdict(FileOp op, const Place &place, FileKind kind) const {
  if (place.isForeign)
    return {false, policy.files.defaultReason(op)};
  if (op == FileOp::Write || op == FileOp::MakeDir || op == FileOp::Connect) {
    for (const auto &[path, reason] : protectedPaths)
      if (isWithin(place.path, path))
        return {false, reason};
    // The rest of /proc is the host's kernel, and the memory of commands that
    // are still on their way in. No grant opens those.
    if (view.backing(place.path) == MountStep::Kind::Proc &&
        !place.path.ends_with("/comm") &&
        !place.path.ends_with("/oom_score_adj"))
      return {false, "the kernel's settings are never written"};
  }
  return policy.files.judge(policy.files.walk(place.path), op, kind);
}

bool Judge::allows(const Caller &caller, FileOp op, const Place &place,
                   FileKind kind) const {
  Verdict result = verdict(op, place, kind);
  if (!result.allowed)
    report(caller, refusal(caller, op, place, result.reason));
  return result.allowed;
}

void Judge::require(const Caller &caller, FileOp op, const Place &place,
                    FileKind kind) const {
  if (!allows(caller, op, place, kind))
    throw CallError{EACCES};
}

void Judge::requireMovable(const Caller &caller, const Place &place) const {
  for (const auto &[path, reason] : protectedPaths)
    if (isWithin(path, place.path)) {
      report(caller, refusal(caller, FileOp::Write, place, reason));
      throw CallError{EACCES};
    }
}

bool Judge::isHarmlessRefusal(const Caller &caller, FileOp op,
                              const Place &place) const {
  return !verdict(op, place, FileKind::File).allowed &&
         refusal(caller, op, place, {}).outcome == Event::Outcome::Quiet;
}

bool Judge::sameRules(const Place &a, const Place &b, FileKind kind) const {
  return !a.isForeign && !b.isForeign &&
         policy.files.sameRules(policy.files.walk(a.path),
                                policy.files.walk(b.path), kind);
}

Reply Judge::missing(const Caller &caller, FileOp op, const Place &place,
                     Needs needs) const {
  if (place.isTooLong)
    return Reply::failure(ENAMETOOLONG);
  using Kind = MountStep::Kind;
  Kind backing = view.backing(place.path);
  if (backing == Kind::Bind || backing == Kind::Proc)
    return Reply::failure(ENOENT);

  Verdict result = verdict(op, place, FileKind::File);
  Event event =
      refusal(caller, op, place,
              result.allowed ? policy.files.defaultReason(op) : result.reason);
  event.ifOnHost = needs == Needs::Parent ? parentOf(place.path) : place.path;
  // Tools look for their settings all the time, and the scratch home is meant
  // to start without them.
  if (result.allowed && event.outcome == Event::Outcome::Refused &&
      (backing == Kind::Scratch || needs == Needs::Parent))
    event.outcome = Event::Outcome::Hint;
  report(caller, std::move(event));
  return Reply::failure(ENOENT);
}

Event Judge::refusal(const Caller &caller, FileOp op, const Place &place,
                     std::string_view reason) const {
  Event event{Event::Outcome::Refused, operationName(op), place.path,
              std::string(reason)};
  event.program = caller.program();
  if (!place.isForeign &&
      policy.files.isQuiet(policy.files.walk(place.path), op, event.program))
    event.outcome = Event::Outcome::Quiet;
  return event;
}

void Judge::report(const Caller &caller, Event event) const {
  event.command = caller.command().id;
  if (event.program.empty())
    event.program = caller.program();
  // With no keeper the jail is about to end, and the refusal stands.
  sendEvent(events, event);
}

} // namespace sj::rt
