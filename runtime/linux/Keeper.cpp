#include "runtime/linux/Keeper.h"
#include "runtime/linux/Init.h"
#include "runtime/linux/Paths.h"
#include "runtime/linux/Process.h"
#include "runtime/linux/ProxyStarter.h"
#include "runtime/proxy/Protocol.h"
#include "runtime/report/AuditLog.h"
#include "runtime/report/Report.h"
#include "runtime/support/Failure.h"
#include "runtime/support/Text.h"

#include <algorithm>
#include <csignal>
#include <cstring>
#include <list>
#include <poll.h>
#include <span>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace sj::rt {
namespace {

/// See Event::ifOnHost. Only the host's tables are read: nothing is dialled.
bool hostHas(const std::string &thing) {
  if (!thing.starts_with(':'))
    return access(thing.c_str(), F_OK) == 0;
  char port[8];
  std::snprintf(port, sizeof port, ":%04lX ",
                std::strtoul(thing.c_str() + 1, nullptr, 10) & 0xFFFF);
  for (auto [table, digits] :
       {std::pair{"/proc/net/tcp", 8}, {"/proc/net/tcp6", 32}}) {
    std::string listening = port + std::string(digits, '0') + ":0000 0A";
    if (readFile(AT_FDCWD, table, 1 << 26).value_or("").find(listening) !=
        std::string::npos)
      return true;
  }
  return false;
}

class Keeper {
public:
  Keeper(const CompiledPolicy &policy, InitProcess started, KeepFolder *folder)
      : policy(policy), folder(folder), proxy(policy.allowlist),
        init(std::move(started)) {
    std::optional<Message> news = receiveMessage(init.channel.get());
    if (news && news->is("failure", 2))
      throw Failure{news->fields[1], news->fields[2]};
    if (!news || !news->is("ready") || news->fds.size() != 3)
      throw Failure{"the jail's first process died while it was starting",
                    "see whether the machine is out of memory or processes"};
    proxy.adopt(std::move(news->fds));
  }

  void run(Fd first) {
    greet(std::move(first));
    while (!clients.empty() || (folder && !ended))
      turn();
    endJail();
  }

private:
  struct Client {
    Fd channel;
    std::string id;
    Report report;
  };

  void greet(Fd channel) {
    if (channel && sendMessage(channel.get(), {"jail", policy.digest},
                               {init.process.get()}))
      clients.push_back({std::move(channel), std::to_string(++lastId)});
  }

  void turn() {
    std::vector<pollfd> watched{{folder ? folder->listener() : -1, POLLIN},
                                {init.channel.get(), POLLIN},
                                {proxyEvents.get(), POLLIN}};
    size_t firstClient = watched.size();
    for (const Client &client : clients)
      watched.push_back({client.channel.get(), POLLIN});
    size_t firstTrigger = watched.size();
    for (int fd : proxy.triggers())
      watched.push_back({fd, POLLIN});
    constexpr int lookAround = 2000;
    int ready = poll(watched.data(), watched.size(), folder ? lookAround : -1);
    if (ready < 0 && errno != EINTR)
      failWithErrno("wait for the jail");
    // With its folder gone, nobody could ever end this jail.
    if (ready == 0 && clients.empty() && !folder->isFindable())
      endJail();

    auto isReady = [](const pollfd &entry) { return entry.revents != 0; };
    if (!ended &&
        std::ranges::any_of(std::span(watched).subspan(firstTrigger), isReady))
      startProxy();
    if (isReady(watched[1]))
      takeEvent(init.channel);
    noticeLoss();
    if (isReady(watched[2]) && proxyEvents && !takeEvent(proxyEvents))
      trouble += "sj-exec: the proxy died, and the jail lost its network\n";
    size_t index = firstClient;
    for (auto client = clients.begin(); client != clients.end();)
      client = isReady(watched[index++]) && !serve(*client)
                   ? clients.erase(client)
                   : std::next(client);
    if (isReady(watched[0]) && !ended) {
      Fd client = folder->accept();
      askInit("follow", "followed");
      noticeLoss();
      if (!ended)
        greet(std::move(client));
    }
  }

  void noticeLoss() {
    if (ended || (init.channel && lastAnswer != "ended"))
      return;
    trouble += "sj-exec: the jail's broker died, and the jail with it\n";
    endJail();
  }

  /// False if no answer comes.
  bool askInit(const std::string &verb, std::string_view answer) {
    constexpr int patience = 2000;
    lastAnswer.clear();
    if (!sendMessage(init.channel.get(), {verb}))
      return false;
    while (lastAnswer != answer)
      if (!isReadable(init.channel, patience) || !takeEvent(init.channel))
        return false;
    return true;
  }

  void startProxy() {
    try {
      proxyEvents = proxy.start();
    } catch (const Failure &failure) {
      trouble += "sj-exec: the jail has no network: " + failure.cause + "\n";
    }
  }

  /// False, and closes `channel`, if its other end has gone.
  bool takeEvent(Fd &channel) {
    std::optional<Message> message = receiveMessage(channel.get());
    if (!message) {
      channel = Fd();
      return false;
    }
    if (message->is("failure", 1))
      trouble += "sj-exec: " + harmless(message->fields[1]) + "\n";
    std::optional<Event> event = toEvent(*message);
    if (!event) {
      lastAnswer = message->fields[0];
      return true;
    }
    if (!event->ifOnHost.empty() && !hostHas(event->ifOnHost))
      return true;
    if (audit &&
        !writeAll(audit.get(), auditLine(policy.header.skill, *event)) &&
        !std::exchange(auditFailed, true))
      trouble += "sj-exec: the audit log is incomplete: " +
                 std::string(std::strerror(errno)) + "\n";
    auto owner = std::ranges::find(clients, event->command, &Client::id);
    (owner == clients.end() ? unowned : owner->report).add(*event);
    return true;
  }

  /// Events are sent before the call is answered, so those of a command that
  /// has ended are all queued. The bound is for a process that is still busy.
  void takeQueuedEvents() {
    for (Fd *channel : {&init.channel, &proxyEvents})
      for (int count = 0; count < 4096 && isReadable(*channel); ++count)
        takeEvent(*channel);
  }

  /// False when the client has gone.
  bool serve(Client &client) {
    std::optional<Message> message = receiveMessage(client.channel.get());
    if (!message)
      return false;
    if (message->is("audit") && !message->fds.empty()) {
      audit = std::move(message->fds[0]);
      return true;
    }
    if (message->is("attach")) {
      std::vector<int> fds;
      for (const Fd &fd : message->fds)
        fds.push_back(fd.get());
      message->fields.insert(message->fields.begin() + 1, client.id);
      // If it is lost so is the listener, and the command's first call fails.
      sendMessage(init.channel.get(), message->fields, fds);
      return true;
    }

    takeQueuedEvents();
    noticeLoss();
    if (!folder || message->is("end"))
      endJail();
    client.report.merge(std::exchange(unowned, {}));
    for (size_t i = 2; i + 1 < message->fields.size(); i += 2)
      if (const std::string &path = message->fields[i];
          !client.report.mentions(path) && hostHas(path))
        client.report.add(
            {Event::Outcome::Hint, "read", path, message->fields[i + 1]});
    bool failed = message->is("finish", 1) && message->fields[1] == "failed";
    std::string text = client.report.render(
        policy.header, failed ? Report::Hints::Show : Report::Hints::Hide);
    if (constexpr size_t room = maxMessageSize / 2; text.size() > room)
      text.replace(text.rfind('\n', room), std::string::npos, "\n  ...\n");
    sendMessage(client.channel.get(),
                {"report", text, std::exchange(trouble, {})});
    return true;
  }

  /// When this returns, no process of the jail is left.
  void endJail() {
    if (std::exchange(ended, true))
      return;
    if (folder)
      folder->withdraw();
    // A broker that hangs on a dead file system must not hold the jail open.
    if (!askInit("end", "ended"))
      syscall(SYS_pidfd_send_signal, init.process.get(), SIGKILL, nullptr, 0);
    auto deadline = std::chrono::steady_clock::now() + proxy::deliveryTime;
    if (proxyEvents && shutdown(proxyEvents.get(), SHUT_WR) == 0)
      while (std::chrono::steady_clock::now() < deadline &&
             isReadable(proxyEvents, proxy::deliveryTime.count()) &&
             takeEvent(proxyEvents))
        ;
    proxy.stop();
    while (proxyEvents && takeEvent(proxyEvents))
      ;
  }

  const CompiledPolicy &policy;
  KeepFolder *folder;
  ProxyStarter proxy;
  InitProcess init;
  std::string lastAnswer;
  bool ended = false;
  Fd proxyEvents;
  Fd audit;
  bool auditFailed = false;
  std::list<Client> clients;
  unsigned lastId = 0;
  /// Refusals of the proxy and of background processes, for the next report.
  Report unowned;
  std::string trouble;
};

} // namespace

Fd startKeeper(const CompiledPolicy &policy, const View::Options &options,
               KeepFolder *folder) {
  // The jail takes longest, so it starts first.
  InitProcess init = startInit(policy, options);
  auto [ours, theirs] = makeChannel();
  if (check(fork(), "start the jail's keeper") != 0)
    return std::move(ours);

  ours = Fd();
  Failure failure;
  try {
    std::vector<int> keep = folder ? folder->descriptors() : std::vector<int>{};
    keep.insert(keep.end(),
                {theirs.get(), init.process.get(), init.channel.get()});
    detach(std::move(keep));
    if (folder)
      folder->listen();
    Keeper(policy, std::move(init), folder).run(std::move(theirs));
    _exit(EXIT_SUCCESS);
  } catch (const Failure &thrown) {
    failure = thrown;
  } catch (const std::exception &error) {
    failure.cause = error.what();
  }
  if (folder)
    folder->withdraw();
  sendMessage(theirs.get(), {"failure", failure.cause, failure.cure});
  _exit(EXIT_FAILURE);
}

} // namespace sj::rt
