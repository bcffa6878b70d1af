// What a request asks of the proxy, and the heads that the proxy sends on.

#ifndef SJ_RUNTIME_PROXY_HTTPMESSAGE_H
#define SJ_RUNTIME_PROXY_HTTPMESSAGE_H

#include "runtime/proxy/HttpBody.h"
#include "runtime/proxy/Refusal.h"

namespace sj::rt::proxy {

struct Target {
  /// Normalised.
  std::string host;
  uint16_t port = 0;
};

struct Request {
  enum class Kind { Connect, Direct, Plain };
  Kind kind;
  Target target;

  /// For Plain: the head to send to the host, and where the body ends.
  std::string head;
  BodyFramer body;
  /// Whether `head` asks to switch protocols. There is then no body.
  bool upgrades = false;
};

struct Response {
  int status;
  /// The head to send to the client.
  std::string head;
};

/// `text` is one whole head. These throw a Refusal.
Request parseRequest(std::string_view text);
Response parseResponse(std::string_view text);

/// Whether a client's first bytes begin an HTTP/1 request.
bool looksLikeHttp(std::string_view bytes);

/// The whole response that tells a client of a refusal.
std::string formatRefusal(const Refusal &refusal, std::string_view target);

} // namespace sj::rt::proxy

#endif
