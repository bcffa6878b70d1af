// A channel on Linux: each message is one sequenced packet.

#include "runtime/support/Channel.h"
#include "runtime/support/Failure.h"

#include <cstdint>
#include <cstring>
#include <sys/socket.h>

namespace sj::rt {

using FieldSize = uint32_t;
constexpr size_t maxFds = 8;

std::pair<Fd, Fd> makeChannel() {
  int ends[2];
  check(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends),
        "make a socket pair");
  return {Fd(ends[0]), Fd(ends[1])};
}

bool sendMessage(int channel, const std::vector<std::string> &fields,
                 const std::vector<int> &fds) {
  std::string packet;
  for (const std::string &field : fields) {
    FieldSize size = field.size();
    packet.append(reinterpret_cast<const char *>(&size), sizeof size);
    packet += field;
  }
  if (packet.size() > maxMessageSize || fds.size() > maxFds) {
    errno = EMSGSIZE;
    return false;
  }

  iovec data{packet.data(), packet.size()};
  alignas(cmsghdr) char control[CMSG_SPACE(maxFds * sizeof(int))] = {};
  msghdr header{.msg_iov = &data, .msg_iovlen = 1};
  if (!fds.empty()) {
    size_t size = fds.size() * sizeof(int);
    header.msg_control = control;
    header.msg_controllen = CMSG_SPACE(size);
    cmsghdr *rights = CMSG_FIRSTHDR(&header);
    rights->cmsg_level = SOL_SOCKET;
    rights->cmsg_type = SCM_RIGHTS;
    rights->cmsg_len = CMSG_LEN(size);
    std::memcpy(CMSG_DATA(rights), fds.data(), size);
  }
  while (sendmsg(channel, &header, MSG_NOSIGNAL) < 0)
    if (errno != EINTR)
      return false;
  return true;
}

std::optional<Message> receiveMessage(int channel) {
  char buffer[maxMessageSize];
  iovec data{buffer, sizeof buffer};
  alignas(cmsghdr) char control[CMSG_SPACE(maxFds * sizeof(int))];
  msghdr header{.msg_iov = &data,
                .msg_iovlen = 1,
                .msg_control = control,
                .msg_controllen = sizeof control};
  ssize_t received;
  // ECONNRESET only says that the other end closed with messages unread. What
  // it had sent before is still queued.
  while ((received = recvmsg(channel, &header, MSG_CMSG_CLOEXEC)) < 0)
    if (errno != EINTR && errno != ECONNRESET)
      return std::nullopt;

  Message message;
  cmsghdr *rights = CMSG_FIRSTHDR(&header);
  if (rights && rights->cmsg_type == SCM_RIGHTS)
    for (size_t at = 0; CMSG_LEN(at) < rights->cmsg_len; at += sizeof(int)) {
      int fd;
      std::memcpy(&fd, CMSG_DATA(rights) + at, sizeof fd);
      message.fds.emplace_back(fd);
    }
  if (received == 0 || (header.msg_flags & (MSG_TRUNC | MSG_CTRUNC)))
    return std::nullopt;

  for (std::string_view rest(buffer, received); !rest.empty();) {
    FieldSize size;
    if (rest.size() < sizeof size)
      return std::nullopt;
    std::memcpy(&size, rest.data(), sizeof size);
    rest.remove_prefix(sizeof size);
    if (size > rest.size())
      return std::nullopt;
    message.fields.emplace_back(rest.substr(0, size));
    rest.remove_prefix(size);
  }
  return message;
}

} // namespace sj::rt
