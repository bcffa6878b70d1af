// A channel for systems without sequenced packets: a stream, in which a count
// comes before the fields and a size before each. It carries no descriptors.
// Its users ignore SIGPIPE.

#include "runtime/support/Channel.h"
#include "runtime/support/Failure.h"

#include <cstdint>
#include <fcntl.h>
#include <mutex>
#include <sys/socket.h>
#include <unistd.h>

namespace sj::rt {

using Size = uint32_t;

std::pair<Fd, Fd> makeChannel() {
  int ends[2];
  check(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), "make a socket pair");
  std::pair<Fd, Fd> channel{Fd(ends[0]), Fd(ends[1])};
  for (int end : ends)
    check(fcntl(end, F_SETFD, FD_CLOEXEC), "make a socket pair");
  return channel;
}

bool sendMessage(int channel, const std::vector<std::string> &fields,
                 const std::vector<int> &fds) {
  std::string packet;
  auto putSize = [&](Size size) {
    packet.append(reinterpret_cast<const char *>(&size), sizeof size);
  };
  putSize(fields.size());
  for (const std::string &field : fields) {
    putSize(field.size());
    packet += field;
  }
  if (packet.size() > maxMessageSize || !fds.empty()) {
    errno = EMSGSIZE;
    return false;
  }
  static std::mutex oneWriter;
  std::scoped_lock lock(oneWriter);
  return writeAll(channel, packet);
}

std::optional<Message> receiveMessage(int channel) {
  size_t room = maxMessageSize;
  auto take = [&](void *into, size_t size) {
    if (size > room)
      return false;
    room -= size;
    for (char *at = static_cast<char *>(into), *end = at + size; at != end;) {
      ssize_t received = read(channel, at, end - at);
      if (received > 0)
        at += received;
      else if (received == 0 || errno != EINTR)
        return false;
    }
    return true;
  };

  Size count, size;
  if (!take(&count, sizeof count))
    return std::nullopt;
  Message message;
  while (message.fields.size() < count)
    if (!take(&size, sizeof size) || size > room ||
        !take(message.fields.emplace_back(size, '\0').data(), size))
      return std::nullopt;
  return message;
}

} // namespace sj::rt
