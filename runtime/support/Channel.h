// Messages between the runtime's own processes: a list of strings and a few
// descriptors in one packet.

#ifndef SJ_RUNTIME_SUPPORT_CHANNEL_H
#define SJ_RUNTIME_SUPPORT_CHANNEL_H

#include "runtime/support/Fd.h"

#include <vector>

namespace sj::rt {

struct Message {
  std::vector<std::string> fields;
  std::vector<Fd> fds;

  /// Whether the first field is `verb`, and at least `count` others follow.
  bool is(std::string_view verb, size_t count = 0) const {
    return fields.size() > count && fields[0] == verb;
  }
};

inline constexpr size_t maxMessageSize = size_t{64} * 1024;

/// Both ends of a new channel. Throws a Failure.
std::pair<Fd, Fd> makeChannel();

/// `fields` is not empty. False if the other end is gone.
bool sendMessage(int channel, const std::vector<std::string> &fields,
                 const std::vector<int> &fds = {});

/// Waits for a message. Nothing if the other end is gone or sent nonsense.
std::optional<Message> receiveMessage(int channel);

} // namespace sj::rt

#endif
