// Watches the start of a tunnel, and lets no ClientHello through before its
// server name is checked. It decrypts nothing and changes no byte.

#ifndef SJ_RUNTIME_PROXY_TLSGATE_H
#define SJ_RUNTIME_PROXY_TLSGATE_H

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace sj::rt::proxy {

/// One direction of a TLS stream, cut into records and handshake messages.
class TlsStream {
public:
  struct Record {
    uint8_t type;
    /// With its header.
    std::string bytes;
    /// The handshake message that ends in this record, with its header.
    std::optional<std::string> message;
  };

  void append(std::string_view bytes);
  /// Nothing until a whole record is there. Throws a Refusal.
  std::optional<Record> takeRecord();
  /// What takeRecord has not given yet.
  std::string_view unread() const {
    return std::string_view(buffer).substr(consumed);
  }
  /// Whether the records so far end inside a handshake message.
  bool isInMessage() const { return !handshake.empty(); }

private:
  std::string buffer, handshake;
  size_t consumed = 0;
};

class TlsGate {
public:
  /// `checkName` is given each hello's name, and throws to refuse it.
  explicit TlsGate(std::function<void(const std::string &)> checkName)
      : checkName(std::move(checkName)) {}

  /// Takes the client's next bytes, or none at its end, and gives those that
  /// may go on. Throws a Refusal.
  std::string fromClient(std::string_view bytes);
  /// Shows the server's bytes, before the client gets them.
  void fromServer(std::string_view bytes);

  /// Whether no more ClientHello can come: the tunnel is not TLS, or the server
  /// has accepted one.
  bool isOpen() const { return state == State::Open; }
  /// Whether that side's next bytes must come here.
  bool needsServer() const { return state == State::Answer && serverIsTls; }
  bool needsClient() const { return !isOpen() || !client.unread().empty(); }

private:
  enum class State { Undecided, FirstHello, Answer, Open };
  std::string passRecords();

  std::function<void(const std::string &)> checkName;
  State state = State::Undecided;
  TlsStream client, server;
  /// The records of a hello that is not yet whole.
  std::string held;
  bool serverIsTls = true;
};

} // namespace sj::rt::proxy

#endif
