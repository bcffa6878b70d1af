#include "runtime/linux/Init.h"
#include "runtime/linux/Process.h"
#include "runtime/linux/broker/Broker.h"
#include "runtime/support/Failure.h"

#include <csignal>
#include <cstring>
#include <fcntl.h>
#include <future>
#include <linux/sockios.h>
#include <net/if.h>
#include <netinet/in.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

namespace sj::rt {

constexpr std::string_view namespaceCure =
    "allow unprivileged user namespaces: see the sysctls "
    "user.max_user_namespaces and, on Ubuntu, "
    "kernel.apparmor_restrict_unprivileged_userns; in a container, its seccomp "
    "profile";

static void mapIdentity(uid_t user, gid_t group) {
  auto put = [](const char *path, const std::string &text) {
    Fd file(open(path, O_WRONLY | O_CLOEXEC));
    if (!file || !writeAll(file.get(), text))
      failWithErrno("write", path, namespaceCure);
  };
  auto itself = [](unsigned id) {
    return std::to_string(id) + " " + std::to_string(id) + " 1";
  };
  put("/proc/self/uid_map", itself(user));
  put("/proc/self/setgroups", "deny");
  put("/proc/self/gid_map", itself(group));
}

static Fd newSocket(int type) {
  return Fd(check(socket(AF_INET, type | SOCK_CLOEXEC, 0), "make a socket"));
}

static void bindLoopback(const Fd &fd, uint16_t port) {
  sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
  check(bind(fd.get(), reinterpret_cast<sockaddr *>(&address), sizeof address),
        "bind the proxy's socket", {}, namespaceCure);
}

static void raiseLoopback(const Fd &fd) {
  ifreq request{.ifr_ifrn = {"lo"}};
  request.ifr_flags = IFF_UP;
  check(ioctl(fd.get(), SIOCSIFFLAGS, &request), "raise the jail's loopback",
        {}, namespaceCure);

  // With AI_ADDRCONFIG, getaddrinfo gives no IPv4 address unless the machine
  // has one besides 127.0.0.1.
  ifreq alias{.ifr_ifrn = {"lo:1"}};
  sockaddr_in second{AF_INET, 0, {htonl(INADDR_LOOPBACK + 1)}};
  std::memcpy(&alias.ifr_addr, &second, sizeof second);
  check(ioctl(fd.get(), SIOCSIFADDR, &alias), "address the jail's loopback");
}

namespace {
struct Network {
  Fd space, listener, dns;
};
} // namespace

/// Moves the calling thread into a new network namespace.
static Network makeNetwork(uint16_t proxyPort) {
  check(unshare(CLONE_NEWNET), "make the jail's network namespace", {},
        namespaceCure);
  Network network{.dns = newSocket(SOCK_DGRAM)};
  raiseLoopback(network.dns);
  bindLoopback(network.dns, 53);
  network.listener = newSocket(SOCK_STREAM);
  bindLoopback(network.listener, proxyPort);
  check(listen(network.listener.get(), SOMAXCONN), "listen for the proxy");
  network.space = Fd(check(ioctl(network.dns.get(), SIOCGSKNS),
                           "open the jail's network namespace"));
  return network;
}

/// The proxy's way into the jail's network, for published ports.
static bool serveSocketRequest(int channel) {
  std::optional<Message> request = receiveMessage(channel);
  if (!request || !request->is("socket", 1))
    return false;
  Fd fd(socket(request->fields[1] == "6" ? AF_INET6 : AF_INET,
               SOCK_STREAM | SOCK_CLOEXEC, 0));
  return sendMessage(channel, {"socket"},
                     fd ? std::vector{fd.get()} : std::vector<int>{});
}

static std::shared_ptr<Command> attach(Message &message, Broker &broker) {
  for (size_t i = 2; i + 1 < message.fields.size(); i += 2)
    broker.judge.protect(message.fields[i], message.fields[i + 1]);
  message.fds.resize(2);
  // Linux 6.6 can switch straight between caller and broker, on one core. It is
  // only slower without.
  constexpr uint64_t syncWakeUp = 1;
  ioctl(message.fds[0].get(), SECCOMP_IOW(4, uint64_t), syncWakeUp);
  return std::make_shared<Command>(Command{
      message.fields[1], std::move(message.fds[0]), std::move(message.fds[1])});
}

static void serve(Broker &broker, View &view, int channel, Fd sockets) {
  std::vector<std::shared_ptr<Command>> commands;
  std::vector<pollfd> watched;
  for (;;) {
    watched.assign({{channel, POLLIN}, {sockets.get(), POLLIN}});
    for (const auto &command : commands)
      watched.push_back({command->listener.get(), POLLIN});
    int timeout = broker.waiters.empty() ? -1 : Waiters::interval.count();
    if (poll(watched.data(), watched.size(), timeout) < 0 && errno != EINTR)
      failWithErrno("wait for the jail's calls");
    if (!broker.waiters.empty())
      broker.waiters.tend();

    for (size_t i = commands.size(); i-- > 0;) {
      if (short events = watched[i + 2].revents; events & POLLIN) {
        if (std::optional<Caller> caller = Caller::receive(commands[i]))
          broker.serve(*caller);
      } else if (events & POLLHUP) { // Its last process has gone.
        commands.erase(commands.begin() + static_cast<ptrdiff_t>(i));
      }
    }
    if (watched[1].revents && !serveSocketRequest(sockets.get()))
      sockets = Fd();
    if (watched[0].revents) {
      std::optional<Message> message = receiveMessage(channel);
      if (message && message->is("attach", 1)) {
        commands.push_back(attach(*message, broker));
      } else if (message && message->is("follow")) {
        view.follow("/");
        sendMessage(channel, {"followed"});
      } else {
        return;
      }
    }
  }
}

[[noreturn]] static void runInit(const CompiledPolicy &policy,
                                 const View::Options &options, int channel,
                                 uid_t user, gid_t group) {
  try {
    // Should sj-exec have died already, the keeper closes the channel.
    if (!options.kept)
      check(prctl(PR_SET_PDEATHSIG, SIGKILL), "tie the jail to sj-exec");
    detach({channel});
    // The network and the view are the slow parts, so they go side by side.
    std::future<Network> pending =
        std::async(std::launch::async, makeNetwork, policy.allowlist.proxyPort);
    wipeEnvironment();
    // Orphans are then reaped by the kernel.
    signal(SIGCHLD, SIG_IGN);
    mapIdentity(user, group);
    View view(policy.mounts, options);
    Network network = pending.get();
    check(setns(network.space.get(), CLONE_NEWNET), "enter the jail's network");
    auto [sockets, proxyEnd] = makeChannel();
    if (!sendMessage(
            channel, {"ready"},
            {network.listener.get(), network.dns.get(), proxyEnd.get()}))
      _exit(EXIT_FAILURE);
    network = {};
    proxyEnd = Fd();

    // The command is on its way in, but cannot start until its execve is
    // served.
    view.dropHost();
    // The broker acts with the user's own rights on files. CAP_SYS_PTRACE lets
    // it read a caller that is not dumpable. It also keeps the command, which
    // has no capability, from inspecting the broker, as Landlock does.
    uint32_t always = capability(CAP_SYS_PTRACE);
    keepCapabilities(always | capability(CAP_NET_ADMIN) |
                         (view.hasGrafts() ? capability(CAP_SYS_ADMIN) : 0),
                     always);
    Broker broker(policy, view, channel, options.kept);
    serve(broker, view, channel, std::move(sockets));

    // Process 1 of a namespace reaches only that namespace with this.
    if (getpid() == 1)
      kill(-1, SIGKILL);
    while (wait(nullptr) >= 0 || errno == EINTR)
      ;
    // The last process in the namespaces waits while the kernel takes them
    // apart, and that should not be sj-exec. So stay until the keeper goes.
    if (sendMessage(channel, {"ended"}))
      receiveMessage(channel);
    _exit(EXIT_SUCCESS);
  } catch (const Failure &failure) {
    sendMessage(channel, {"failure", failure.cause, failure.cure});
  } catch (const std::exception &error) {
    sendMessage(channel, {"failure", error.what(), ""});
  }
  _exit(EXIT_FAILURE);
}

InitProcess startInit(const CompiledPolicy &policy,
                      const View::Options &options) {
  auto [ours, theirs] = makeChannel();
  uid_t user = geteuid();
  gid_t group = getegid();
  int process = -1;
  // As fork. The third argument takes the pidfd on every architecture.
  if (check(syscall(SYS_clone,
                    (jailNamespaces & ~CLONE_NEWNET) | CLONE_PIDFD | SIGCHLD,
                    nullptr, &process, nullptr, nullptr),
            "make the jail's namespaces", {}, namespaceCure) == 0)
    runInit(policy, options, theirs.get(), user, group);
  return {Fd(process), std::move(ours)};
}

} // namespace sj::rt
