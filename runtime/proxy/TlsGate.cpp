// A server may answer a ClientHello with a HelloRetryRequest, and take the name
// from the next one. The client can send that unasked, and after any other
// record, so every handshake message of its own is checked until the server has
// sent a true ServerHello.

#include "runtime/proxy/TlsGate.h"
#include "runtime/proxy/ByteReader.h"
#include "runtime/proxy/ClientHello.h"
#include "runtime/proxy/Refusal.h"

#include <algorithm>
#include <utility>

namespace sj::rt::proxy {
namespace {

constexpr size_t recordHeaderSize = 5, messageHeaderSize = 4;
constexpr size_t maxMessageSize = size_t{64} * 1024;
constexpr uint8_t firstRecordType = 20, handshakeRecord = 22,
                  lastRecordType = 23;
constexpr char clientHello = 1, serverHello = 2;

/// The "random" that makes a ServerHello a HelloRetryRequest.
constexpr std::string_view retryRandom =
    "\xcf\x21\xad\x74\xe5\x9a\x61\x11\xbe\x1d\x8c\x02\x1e\x65\xb8\x91"
    "\xc2\xa2\x11\x16\x7a\xbb\x8c\x5e\x07\x9e\x09\xe2\xc8\xa8\x33\x9c";

bool isRecordType(uint8_t byte) {
  return byte >= firstRecordType && byte <= lastRecordType;
}

/// Nothing while it is too early to say. Some servers skip a leading warning,
/// and some ignore a record's version, so neither may hide a hello. A warning
/// and a ClientHello both begin with 1.
std::optional<bool> beginsTls(std::string_view bytes) {
  if (!bytes.empty() && !isRecordType(bytes[0]))
    return false;
  if (bytes.size() <= recordHeaderSize)
    return std::nullopt;
  return bytes[1] == 3 || bytes[recordHeaderSize] == 1;
}

bool acceptsHello(std::string_view message) {
  constexpr size_t randomAt = messageHeaderSize + 2;
  return message[0] == serverHello && message.size() > randomAt &&
         !message.substr(randomAt).starts_with(retryRandom);
}

} // namespace

void TlsStream::append(std::string_view bytes) {
  buffer.erase(0, std::exchange(consumed, 0));
  buffer += bytes;
}

std::optional<TlsStream::Record> TlsStream::takeRecord() {
  ByteReader reader(unread());
  if (reader.size() < recordHeaderSize)
    return std::nullopt;
  Record record{static_cast<uint8_t>(reader.takeNumber(1))};
  reader.take(2); // The version.
  size_t size = reader.takeNumber(2);
  if (!isRecordType(record.type) || size == 0)
    refuseHello("the TLS handshake has a malformed record");
  if (reader.size() < size)
    return std::nullopt;
  record.bytes = unread().substr(0, recordHeaderSize + size);
  consumed += record.bytes.size();
  if (record.type != handshakeRecord)
    return record;

  handshake += reader.take(size);
  if (handshake.size() < messageHeaderSize)
    return record;
  size_t whole =
      messageHeaderSize + ByteReader(handshake.substr(1, 3)).takeNumber(3);
  if (std::max(whole, handshake.size()) > maxMessageSize)
    refuseHello("the TLS hello is larger than the limit of 64 KiB");
  if (handshake.size() >= whole) {
    record.message = handshake.substr(0, whole);
    handshake.erase(0, whole);
  }
  return record;
}

std::string TlsGate::fromClient(std::string_view bytes) {
  client.append(bytes);
  if (state == State::Undecided) {
    std::optional<bool> isTls = beginsTls(client.unread());
    if (!isTls && !bytes.empty())
      return {};
    state = isTls.value_or(false) ? State::FirstHello : State::Open;
  }
  if (isOpen())
    return std::string(std::exchange(client, {}).unread());
  if (bytes.empty() && (state == State::FirstHello || !held.empty()))
    refuseHello("the TLS hello is cut short");
  return passRecords();
}

std::string TlsGate::passRecords() {
  std::string passed;
  while (std::optional<TlsStream::Record> record = client.takeRecord()) {
    if (record->type != handshakeRecord) {
      if (state == State::FirstHello || !held.empty())
        refuseHello("another TLS record comes before the hello is whole");
      passed += record->bytes;
      continue;
    }
    held += record->bytes;
    if (!record->message)
      continue;
    std::string_view message = *record->message;
    if (message[0] != clientHello || client.isInMessage())
      refuseHello("the TLS handshake holds something other than one hello");
    if (auto name = readServerName(message.substr(messageHeaderSize)))
      checkName(*name);
    passed += std::exchange(held, {});
    state = State::Answer;
  }
  return passed;
}

void TlsGate::fromServer(std::string_view bytes) try {
  if (!needsServer())
    return;
  server.append(bytes);
  while (std::optional<TlsStream::Record> record = server.takeRecord())
    // A client that is in the middle of another hello gains nothing by it.
    if (record->message && acceptsHello(*record->message) && held.empty()) {
      state = State::Open;
      server = {};
      return;
    }
} catch (const Refusal &) {
  // What the server says is the client's to judge. The gate just stays shut.
  serverIsTls = false;
}

} // namespace sj::rt::proxy
