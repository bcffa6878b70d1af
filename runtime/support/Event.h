// What the broker and the proxy tell the keeper, for its report and audit log.

#ifndef SJ_RUNTIME_SUPPORT_EVENT_H
#define SJ_RUNTIME_SUPPORT_EVENT_H

#include "runtime/support/Channel.h"

namespace sj::rt {

struct Event {
  enum class Outcome : char {
    Allowed = 'a',
    Refused = 'r',
    /// Refused, but a harmless probe: logged and not reported.
    Quiet = 'q',
    /// Refused, and most likely harmless: reported only if the command fails.
    Hint = 'h',
    /// Allowed, but the host could not be reached.
    Failed = 'f',
  };
  Outcome outcome;
  /// read, write, exec, connect, resolve or accept.
  std::string operation;
  /// A path, or HOST:PORT. It is the skill's text, and may hold any byte.
  std::string target;
  /// Why it was refused or failed, or the rule that allowed it.
  std::string reason;
  /// The address that was dialled, if any.
  std::string address;
  /// The file name of the program that tried, if known.
  std::string program;
  /// If set, the jail merely lacks the target. That is a refusal only if the
  /// host has this path, or listens on this loopback port (":PORT").
  std::string ifOnHost;
  /// Which command of the jail it came from, if known.
  std::string command;
};

/// Send it before answering the caller, so that no report can miss it.
bool sendEvent(int channel, const Event &event);
std::optional<Event> toEvent(const Message &message);

} // namespace sj::rt

#endif
