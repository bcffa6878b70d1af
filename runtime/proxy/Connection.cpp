// Reads a request, judges it, and then tunnels or forwards. A connection serves
// one request: whatever follows a plain request's body is dropped.

#include "runtime/proxy/Connection.h"
#include "runtime/proxy/Guard.h"
#include "runtime/proxy/HttpHead.h"
#include "runtime/proxy/Protocol.h"
#include "runtime/proxy/TlsGate.h"

#include <asio.hpp>

namespace sj::rt::proxy {
namespace {

using namespace std::chrono_literals;

constexpr Duration headTime = 10s;
/// How long a refused DIRECT client has to show that it speaks HTTP.
constexpr Duration firstWordsTime = 500ms;
/// How long a refused client may go on sending. Closing on unread bytes would
/// reset the connection, and the answer could be lost.
constexpr Duration lingerTime = 5s;

constexpr std::string_view accessDeniedAlert{"\x15\x03\x03\x00\x02\x02\x31", 7};
constexpr int switchingProtocols = 101, firstFinalStatus = 200;

/// Takes the first head out of `buffer`, reading more into it as needed.
Task<> receiveHead(Socket &socket, std::string &buffer, std::string &head) {
  std::optional<size_t> size = measureHead(buffer);
  while (!size) {
    std::string bytes = co_await receive(socket);
    if (bytes.empty())
      throw Refusal{Status::BadRequest, "the head is cut short"};
    buffer += bytes;
    size = measureHead(buffer, buffer.size() - bytes.size());
  }
  head = buffer.substr(0, *size);
  buffer = buffer.substr(*size);
}

class Connection {
public:
  Connection(Services &services, Socket &client)
      : services(services), client(client), server(client.get_executor()) {}

  ~Connection() { services.delivered -= isDelivered; }

  Task<> run();

private:
  /// How a refusal can be put to the client at this point.
  enum class Voice { Http, HttpIfSpoken, TlsAlert, Reset };

  Task<> serve();
  const AllowedHost &admit();
  Task<> refuse(Refusal refusal);
  /// What was read ahead, or else the client's next bytes.
  Task<std::string> nextFromClient();
  Task<> awaitClient();

  void noteDelivered() {
    services.delivered += !std::exchange(isDelivered, true);
  }

  Task<> tunnel();
  Task<> tunnelOut(TlsGate &gate);

  Task<> forward();
  Task<> forwardBody();
  Task<> forwardResponse(bool needsHead);
  Task<int> forwardResponseHeads();

  Services &services;
  Socket &client;
  Socket server;
  /// Read, but not yet used.
  std::string fromClient, fromServer;
  Request request{};
  Voice voice = Voice::Http;
  bool isDelivered = false;
  Event event{.operation = "connect", .target = "(no valid target)"};
};

Task<> Connection::run() {
  std::optional<Refusal> refusal;
  try {
    co_await serve();
  } catch (const Refusal &caught) {
    refusal = caught;
  } catch (const std::system_error &) {
    // One end broke off. The other must not take that for a clean end.
    reset(client);
    reset(server);
  }
  if (refusal)
    co_await refuse(*refusal);
}

Task<> Connection::serve() {
  prepare(client);
  // One that says nothing, such as a check that the port is open, asks nothing.
  co_await within(headTime, awaitClient());
  if (fromClient.empty())
    co_return;
  std::string head;
  bool isInTime =
      co_await within(headTime, receiveHead(client, fromClient, head));
  if (!isInTime)
    throw Refusal{Status::Timeout, "the head did not end within 10 seconds"};
  request = parseRequest(std::exchange(head, {}));
  if (request.kind == Request::Kind::Direct)
    voice = Voice::HttpIfSpoken;

  event.reason = admit().rule;
  co_await services.dialer.dial(server, request.target, event.address);
  event.outcome = Event::Outcome::Allowed;
  report(event);
  if (request.kind == Request::Kind::Plain)
    co_await forward();
  else
    co_await tunnel();
}

/// Comes before any look-up: a name that is resolved has already left the jail.
const AllowedHost &Connection::admit() {
  Target &target = request.target;
  std::optional<Address> address = parseAddress(target.host);
  bool isUnknown = address && isStandIn(*address);
  if (isUnknown)
    if (const std::string *name = services.dns.findName(*address)) {
      target.host = *name;
      isUnknown = false;
    }
  event.target = joinHostPort(target.host, target.port);

  const AllowedHost *entry = services.allowlist.find(target.host, target.port);
  if (isUnknown || !entry)
    throw Refusal{Status::Forbidden, services.allowlist.reason, "net.allow"};
  return *entry;
}

Task<> Connection::refuse(Refusal refusal) {
  bool isFailure = refusal.status == Status::BadGateway;
  event.outcome = isFailure ? Event::Outcome::Failed : Event::Outcome::Refused;
  event.reason = refusal.reason;
  report(event);
  reset(server);

  // A DIRECT client would take a 502 for the host's own, and the host for up.
  if (voice == Voice::HttpIfSpoken && !isFailure) {
    co_await within(firstWordsTime, awaitClient());
    if (looksLikeHttp(fromClient))
      voice = Voice::Http;
  }
  if (voice != Voice::Http && voice != Voice::TlsAlert) {
    reset(client);
    co_return;
  }
  std::string answer = voice == Voice::Http
                           ? formatRefusal(refusal, event.target)
                           : std::string(accessDeniedAlert);
  co_await send(client, std::move(answer));
  finishSending(client);
  co_await within(lingerTime, discard(client));
}

Task<std::string> Connection::nextFromClient() {
  co_await awaitClient();
  co_return std::exchange(fromClient, {});
}

Task<> Connection::awaitClient() {
  if (fromClient.empty())
    fromClient = co_await receive(client);
}

Task<> Connection::tunnel() {
  if (request.kind == Request::Kind::Connect)
    co_await send(client, "HTTP/1.1 200 Connection established\r\n\r\n");
  voice = Voice::TlsAlert;
  TlsGate gate([this](const std::string &name) {
    guardServerName(services.allowlist, request.target, name);
  });
  Tap tap{[&] { return gate.needsServer(); },
          [&](std::string_view bytes) { gate.fromServer(bytes); }};
  // The server's bytes never wait for the client's: it may speak first.
  co_await both(tunnelOut(gate), pump(server, client, &tap));
}

Task<> Connection::tunnelOut(TlsGate &gate) {
  while (gate.needsClient()) {
    std::string bytes = co_await nextFromClient();
    bool isSent = co_await send(server, gate.fromClient(bytes));
    if (bytes.empty() || !isSent) {
      finishSending(server);
      noteDelivered();
      co_return;
    }
  }
  co_await pump(client, server);
  noteDelivered();
}

Task<> Connection::forward() {
  co_await send(server, std::move(request.head));
  if (request.upgrades) {
    // The client's bytes wait until the server has agreed to switch.
    int status = co_await forwardResponseHeads();
    if (status == switchingProtocols) {
      co_await send(client, std::move(fromServer));
      co_await send(server, std::move(fromClient));
      co_await relay(client, server);
      co_return;
    }
  }
  co_await both(forwardBody(), forwardResponse(!request.upgrades));
}

Task<> Connection::forwardBody() {
  // A server may answer early and stop reading; its answer is still passed on.
  for (bool isFlowing = true; isFlowing && !request.body.isDone();) {
    std::string bytes = co_await nextFromClient();
    bool isSent = co_await send(server, request.body.feed(bytes));
    isFlowing = isSent && !bytes.empty();
  }
  co_await discard(client);
  finishSending(server);
  noteDelivered();
}

Task<> Connection::forwardResponse(bool needsHead) {
  if (needsHead)
    co_await forwardResponseHeads();
  co_await send(client, std::move(fromServer));
  co_await pump(server, client);
}

/// Passes on interim heads and the final one, and gives the latter's status.
Task<int> Connection::forwardResponseHeads() {
  for (;;) {
    Response response{};
    try {
      std::string head;
      co_await receiveHead(server, fromServer, head);
      response = parseResponse(head);
    } catch (const Refusal &fault) {
      throw Refusal{Status::BadGateway, "in its response, " + fault.reason};
    }
    bool isFinal = response.status >= firstFinalStatus ||
                   response.status == switchingProtocols;
    if (isFinal)
      voice = Voice::Reset;
    co_await send(client, std::move(response.head));
    if (isFinal)
      co_return response.status;
  }
}

} // namespace

void report(const Event &event) {
  if (!sendEvent(EventsFd, event))
    _exit(0);
}

Task<> serveClient(Services &services, Socket &client) {
  Connection connection(services, client);
  co_await connection.run();
}

} // namespace sj::rt::proxy
