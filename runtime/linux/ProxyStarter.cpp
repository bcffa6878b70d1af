#include "runtime/linux/ProxyStarter.h"
#include "runtime/linux/Paths.h"
#include "runtime/proxy/Protocol.h"
#include "runtime/support/Channel.h"
#include "runtime/support/Failure.h"

#include <csignal>
#include <netinet/in.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

namespace sj::rt {

constexpr std::string_view proxyCure =
    "install sj-proxy in the same folder as sj-exec";

std::string proxyProgram() {
  return joinPath(parentOf(readLink(AT_FDCWD, "/proc/self/exe").value_or("/")),
                  "sj-proxy");
}

ProxyStarter::ProxyStarter(const Allowlist &allowlist) : allowlist(allowlist) {
  if (!allowlist.hosts.empty() || !allowlist.listen.empty())
    check(access(proxyProgram().c_str(), X_OK), "run", proxyProgram(),
          proxyCure);
  for (uint16_t port : allowlist.listen) {
    Fd fd(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
    sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
    int on = 1;
    if (!fd ||
        setsockopt(fd.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) < 0 ||
        bind(fd.get(), reinterpret_cast<sockaddr *>(&address), sizeof address) <
            0 ||
        listen(fd.get(), SOMAXCONN) < 0)
      failWithErrno("publish the port", joinHostPort("127.0.0.1", port),
                    "stop what uses it, or name another port in net.listen");
    published.push_back(std::move(fd));
  }
}

void ProxyStarter::adopt(std::vector<Fd> sockets) {
  jailSockets = std::move(sockets);
}

std::vector<int> ProxyStarter::triggers() const {
  std::vector<int> fds;
  if (!jailSockets.empty())
    fds = {jailSockets[0].get(), jailSockets[1].get()};
  for (const Fd &fd : published)
    fds.push_back(fd.get());
  return fds;
}

Fd ProxyStarter::start() {
  // In the order of proxy::Descriptor.
  std::vector<Fd> given(2);
  for (std::vector<Fd> *sockets : {&jailSockets, &published})
    for (Fd &fd : std::exchange(*sockets, {}))
      given.push_back(std::move(fd));
  given[0] = Fd(memfd_create("proxy.json", MFD_CLOEXEC));
  if (!writeAll(given[0].get(), serialize(allowlist)) ||
      lseek(given[0].get(), 0, SEEK_SET) < 0)
    failWithErrno("hand the allowlist to the proxy");
  auto [events, theirs] = makeChannel();
  given[1] = std::move(theirs);

  posix_spawn_file_actions_t actions;
  int error = posix_spawn_file_actions_init(&actions);
  int number = proxy::AllowlistFd;
  int firstFree = number + static_cast<int>(given.size());
  for (Fd &fd : given) {
    // Out of the way first, so that none is overwritten before it is placed.
    fd = Fd(fcntl(fd.get(), F_DUPFD_CLOEXEC, firstFree));
    if (!error)
      error = posix_spawn_file_actions_adddup2(&actions, fd.get(), number++);
  }
  std::string program = proxyProgram();
  char *arguments[] = {program.data(), nullptr};
  if (!error)
    error = posix_spawn(&process, program.c_str(), &actions, nullptr, arguments,
                        environ);
  posix_spawn_file_actions_destroy(&actions);
  if ((errno = error))
    failWithErrno("run", program, proxyCure);
  return std::move(events);
}

void ProxyStarter::stop() {
  published.clear();
  jailSockets.clear();
  if (pid_t running = std::exchange(process, 0))
    if (kill(running, SIGKILL) == 0)
      waitpid(running, nullptr, 0);
}

} // namespace sj::rt
