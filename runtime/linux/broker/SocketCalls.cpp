// bind and connect. A network namespace does not stop a connection to a socket
// file, and a descriptor can be swapped for another at any moment, so the
// broker makes every connection itself, on its own copy of the socket.

#include "runtime/linux/Landlock.h"
#include "runtime/linux/Paths.h"
#include "runtime/linux/Process.h"
#include "runtime/linux/broker/Broker.h"
#include "runtime/proxy/Protocol.h"

#include <cstring>
#include <netinet/in.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/un.h>
#include <unistd.h>

namespace sj::rt {

using Outcome = Event::Outcome;

template <typename Family>
static SocketAddress toSocketAddress(const Family &address) {
  SocketAddress result{.size = sizeof address};
  std::memcpy(&result.storage, &address, sizeof address);
  return result;
}

template <typename Family>
static Family as(const SocketAddress &address) {
  Family result;
  std::memcpy(&result, &address.storage, sizeof result);
  return result;
}

static SocketAddress readAddress(const Caller &caller) {
  SocketAddress address{.size = static_cast<socklen_t>(caller.intArg(2))};
  if (address.size > sizeof address.storage)
    throw CallError{EINVAL};
  caller.read(caller.arg(1), &address.storage, address.size);
  return address;
}

/// Nothing unless the address names a file.
static std::optional<std::string> fileOf(const SocketAddress &address) {
  auto local = as<sockaddr_un>(address);
  if (local.sun_family != AF_UNIX || !local.sun_path[0])
    return std::nullopt;
  if (address.size > sizeof local)
    throw CallError{EINVAL};
  return std::string(local.sun_path,
                     strnlen(local.sun_path, sizeof local.sun_path));
}

static SocketAddress fileAddress(std::string_view path) {
  sockaddr_un address{.sun_family = AF_UNIX};
  path.copy(address.sun_path, sizeof address.sun_path);
  return toSocketAddress(address);
}

template <typename Value = int>
static Value option(const Fd &socket, int name) {
  Value value{};
  socklen_t size = sizeof value;
  must(getsockopt(socket.get(), SOL_SOCKET, name, &value, &size));
  return value;
}

/// Connects at once if that cannot block, and otherwise in a waiter. `keep` is
/// a descriptor that the address names.
static Reply dial(Waiters &waiters, const Caller &caller, Fd socket,
                  const SocketAddress &address, Fd keep = {}) {
  // Even a socket that does not block now could be made to by another thread.
  bool mayBlock = option(socket, SO_TYPE) != SOCK_DGRAM &&
                  option(socket, SO_DOMAIN) != AF_NETLINK;
  auto work = [address,
               keep = std::make_shared<Fd>(std::move(keep))](const Fd &fd) {
    return Reply::of(::connect(fd.get(), address.get(), address.size));
  };
  return mayBlock ? waiters.start(caller, std::move(socket), work)
                  : work(socket);
}

Reply Broker::makeDatagramSocket(const Caller &caller) {
  if (landlock::abi() >= landlock::unixSocketAbi)
    return Reply::proceed();
  // Each datagram can name a socket file, in memory that seccomp cannot read.
  judge.report(caller, {Outcome::Hint, "connect", "a Unix datagram socket",
                        "cannot be confined before Linux 7.1"});
  return Reply::failure(EACCES);
}

Reply Broker::bind(const Caller &caller) {
  std::optional<std::string> path = fileOf(readAddress(caller));
  if (!path)
    return Reply::proceed(); // Landlock lets the command make no socket file.
  Fd socket = caller.descriptor(caller.intArg(0));
  Place place = resolver.resolve(caller, AT_FDCWD, *path, Last::Entry);

  // getsockname gives the path back, and some programs pass that on. But bind
  // looks it up again, which is safe only where no other jail can swap a link.
  bool keepsPath =
      *path == place.path && view.backing(place.path) == MountStep::Kind::Tmp;
  Reply reply = makeEntry(
      caller, place, FileKind::File, [&](int parent, const char *name) {
        SocketAddress address = fileAddress(keepsPath ? *path : name);
        must(fchdir(parent));
        Reply result =
            Reply::of(::bind(socket.get(), address.get(), address.size));
        must(chdir("/"));
        return result;
      });
  if (reply.error)
    return Reply::failure(reply.error == EEXIST ? EADDRINUSE : reply.error);

  // Ask the socket for its file: the name may lead to another by now.
  constexpr int openSocketFile = 0x89E0;
  RaisedCapability asking(CAP_NET_ADMIN);
  Fd file(must(ioctl(socket.get(), openSocketFile)));
  struct stat status;
  std::erase_if(ownSockets, [&](const auto &entry) {
    return fstat(entry.second.get(), &status) == 0 && status.st_nlink == 0;
  });
  must(fstat(file.get(), &status));
  ownSockets[{status.st_dev, status.st_ino}] = std::move(file);
  return reply;
}

Reply Broker::connect(const Caller &caller) {
  Fd socket = caller.descriptor(caller.intArg(0));
  SocketAddress address = readAddress(caller);

  // A standard stream may be a socket of the host's network.
  static const auto ownNetwork = option<uint64_t>(
      Fd(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)), SO_NETNS_COOKIE);
  if (option<uint64_t>(socket, SO_NETNS_COOKIE) != ownNetwork)
    return Reply::failure(EISCONN);

  int domain = option(socket, SO_DOMAIN);
  if (domain == AF_UNIX)
    if (std::optional<std::string> path = fileOf(address))
      return connectToFile(caller, std::move(socket), *path);
  if (domain == address.storage.ss_family &&
      (domain == AF_INET || domain == AF_INET6))
    return connectToHost(caller, std::move(socket), address);
  return dial(waiters, caller, std::move(socket), address);
}

Reply Broker::connectToFile(const Caller &caller, Fd socket,
                            const std::string &path) {
  Place place = resolver.resolve(caller, AT_FDCWD, path, Last::Follow);
  if (!place.status)
    return judge.missing(caller, FileOp::Connect, place);
  Fd file = place.pin();
  struct stat status;
  must(fstat(file.get(), &status));
  // A socket in the scratch home is one that an earlier jail left behind. A
  // refusal too reads as nobody listening, which programs know how to handle.
  if (!ownSockets.contains({status.st_dev, status.st_ino}) &&
      (!S_ISSOCK(status.st_mode) ||
       view.backing(place.path) == MountStep::Kind::Scratch ||
       !judge.allows(caller, FileOp::Connect, place, FileKind::File)))
    return Reply::failure(ECONNREFUSED);
  SocketAddress address = fileAddress(selfPath(file));
  return dial(waiters, caller, std::move(socket), address, std::move(file));
}

/// Whether a server of the jail has this address.
static bool isServed(const SocketAddress &address) {
  Fd probe(socket(address.storage.ss_family, SOCK_STREAM | SOCK_CLOEXEC, 0));
  int on = 1; // Connections that are closing do not count.
  return probe &&
         setsockopt(probe.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) ==
             0 &&
         bind(probe.get(), address.get(), address.size) < 0 &&
         errno == EADDRINUSE;
}

/// Connects to the proxy, and tells it where the caller wanted to go.
static Reply dialProxy(const Fd &socket, int family, uint16_t port,
                       const std::string &target) {
  SocketAddress proxy = toSocketAddress(
      sockaddr_in{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}});
  if (family == AF_INET6) {
    sockaddr_in6 mapped{AF_INET6, htons(port)};
    std::memcpy(&mapped.sin6_addr, parseAddress("127.0.0.1")->bytes.data(), 16);
    proxy = toSocketAddress(mapped);
    // This fails once the socket is bound, and then so does connect.
    int off = 0;
    setsockopt(socket.get(), IPPROTO_IPV6, IPV6_V6ONLY, &off, sizeof off);
  }
  pollfd writable{socket.get(), POLLOUT};
  if (connect(socket.get(), proxy.get(), proxy.size) < 0 &&
      ((errno != EINPROGRESS && errno != EALREADY) ||
       poll(&writable, 1, -1) < 0))
    return Reply::failure(errno);
  std::string line = std::string(proxy::directVerb) + " " + target + "\r\n";
  return Reply::of(send(socket.get(), line.data(), line.size(), MSG_NOSIGNAL));
}

Reply Broker::connectToHost(const Caller &caller, Fd socket,
                            const SocketAddress &address) {
  int family = address.storage.ss_family;
  Address host = *parseAddress("0.0.0.0");
  uint16_t port = ntohs(as<sockaddr_in>(address).sin_port);
  if (family == AF_INET) {
    in_addr given = as<sockaddr_in>(address).sin_addr;
    std::memcpy(&host.bytes[12], &given, sizeof given);
  } else {
    in6_addr given = as<sockaddr_in6>(address).sin6_addr;
    std::memcpy(host.bytes.data(), &given, sizeof given);
  }
  if (host == Address() || host == parseAddress("0.0.0.0"))
    host = *parseAddress("127.0.0.1"); // As the kernel takes them.

  std::string target = joinHostPort(host.toString(), port);
  const Allowlist &allowlist = policy.allowlist;
  bool isLocal =
      host.isV4() ? host.bytes[12] == 127 : host == parseAddress("::1");
  bool isStream = option(socket, SO_TYPE) == SOCK_STREAM;
  sockaddr_storage peer;
  socklen_t peerSize = sizeof peer;
  bool isConnected =
      getpeername(socket.get(), reinterpret_cast<sockaddr *>(&peer),
                  &peerSize) == 0;

  // None of this is what keeps the command in: the namespace has no way out.
  if (!isStream && !isLocal) {
    // Programs connect a UDP socket just to learn their own address.
    constexpr uint16_t dns = 53;
    judge.report(caller, {port == dns ? Outcome::Refused : Outcome::Hint,
                          "connect", target, "UDP never leaves the jail"});
  } else if (isStream && !isConnected &&
             !(isLocal && isServed(address) && !proxy::isStandIn(host))) {
    if (proxy::isStandIn(host) || allowlist.find(host.toString(), port))
      return waiters.start(caller, std::move(socket),
                           [=, via = allowlist.proxyPort](const Fd &fd) {
                             return dialProxy(fd, family, via, target);
                           });
    Event event{Outcome::Refused, "connect", target, allowlist.reason};
    if (isLocal)
      event.ifOnHost = ":" + std::to_string(port);
    judge.report(caller, std::move(event));
  }
  return dial(waiters, caller, std::move(socket), address);
}

} // namespace sj::rt
