// Reading requests and responses, and rewriting them for the next hop.

#include "runtime/proxy/HttpMessage.h"
#include "runtime/proxy/HttpHead.h"
#include "runtime/proxy/Protocol.h"
#include "runtime/support/Text.h"

#include <algorithm>
#include <charconv>
#include <set>

namespace sj::rt::proxy {
namespace {

constexpr size_t npos = std::string_view::npos;

[[noreturn]] void refuse(std::string reason) {
  throw Refusal{Status::BadRequest, std::move(reason)};
}

/// Digits alone: no sign, no space, no overflow.
template <typename Number>
std::optional<Number> parseDecimal(std::string_view text) {
  Number number{};
  const char *end = text.data() + text.size();
  auto [stop, error] = std::from_chars(text.data(), end, number);
  if (error != std::errc() || stop != end)
    return std::nullopt;
  return number;
}

bool isVersion(std::string_view text) {
  return text == "HTTP/1.1" || text == "HTTP/1.0";
}

Target parseAuthority(std::string_view text, std::optional<uint16_t> port) {
  // Refused before anything quotes it, as it may hold a password.
  if (text.find('@') != npos)
    refuse("the target has a user name before its host");
  if (size_t colon = text.rfind(':'); colon != npos && !text.ends_with(']')) {
    port = parseDecimal<uint16_t>(text.substr(colon + 1));
    text = text.substr(0, colon);
  }
  if (port.value_or(0) == 0)
    refuse("the target has no port from 1 to 65535");
  std::optional<std::string> host = normalizeHost(text);
  if (!host || (text.find(':') != npos && !text.starts_with('[')))
    refuse("'" + std::string(text.substr(0, 256)) +
           "' is not an ASCII host name, or an address in its standard form");
  return {*host, *port};
}

/// The fields that are meant for the far end, less those named in `dropped`.
std::string passFields(const Head &head, std::set<std::string> dropped) {
  dropped.insert({"connection", "keep-alive", "te", "upgrade"});
  // A sender must not be able to strip the framing from its own body.
  for (const std::string &key : head.members("connection"))
    if (key != "content-length" && key != "transfer-encoding")
      dropped.insert(key);

  std::string text;
  for (const Field &field : head.fields)
    if (!dropped.contains(field.key) && !field.key.starts_with("proxy-"))
      text += field.name + ": " + field.value + "\r\n";
  return text;
}

/// How a head ends: the connection either switches protocols or closes.
std::string endHead(const Head &head, bool upgrades) {
  if (!upgrades)
    return "Connection: close\r\n\r\n";
  std::string text;
  for (const std::string &value : head.values("upgrade"))
    text += "Upgrade: " + value + "\r\n";
  return text + "Connection: Upgrade\r\n\r\n";
}

BodyFramer frameBody(const Head &head, std::string_view version) {
  std::vector<std::string> lengths = head.values("content-length");
  std::vector<std::string> codings = head.values("transfer-encoding");
  if (lengths.size() + codings.size() > 1)
    refuse("the request has more than one Content-Length or Transfer-Encoding");
  if (!codings.empty()) {
    if (toLower(codings[0]) != "chunked" || version != "HTTP/1.1")
      refuse("the only Transfer-Encoding allowed is chunked, in HTTP/1.1");
    return BodyFramer::chunked();
  }
  auto length = parseDecimal<uint64_t>(lengths.empty() ? "0" : lengths[0]);
  if (!length)
    refuse("Content-Length is not a number");
  return BodyFramer::ofLength(*length);
}

/// A switch to a protocol that carries more requests is not passed on, as they
/// could name another host. The server then answers in HTTP/1.
bool asksForUpgrade(const Head &head) {
  std::vector<std::string> protocols = head.members("upgrade");
  return std::ranges::count(head.members("connection"), "upgrade") &&
         !protocols.empty() &&
         std::ranges::none_of(protocols, [](const std::string &name) {
           return name.starts_with("h2") || name.starts_with("http") ||
                  name.starts_with("tls");
         });
}

Request parsePlain(const Head &head, const std::string &method,
                   std::string_view url, const std::string &version) {
  constexpr std::string_view scheme = "http://";
  if (toLower(url.substr(0, scheme.size())) != scheme)
    refuse("the proxy takes an http:// URL, or CONNECT for anything else");
  url.remove_prefix(scheme.size());
  std::string authority(url.substr(0, url.find_first_of("/?")));
  std::string path(url.substr(authority.size()));
  if (!path.starts_with('/'))
    path.insert(path.begin(), '/');

  Request request{Request::Kind::Plain, parseAuthority(authority, 80)};
  request.body = frameBody(head, version);
  request.upgrades = request.body.isDone() && asksForUpgrade(head);
  request.head = method + " " + path + " " + version + "\r\n" +
                 "Host: " + authority + "\r\n" +
                 passFields(head, {"host", "trailer"}) +
                 endHead(head, request.upgrades);
  return request;
}

const char *describe(Status status) {
  switch (status) {
  case Status::BadRequest:
    return "Bad Request";
  case Status::Forbidden:
    return "Forbidden";
  case Status::Timeout:
    return "Request Timeout";
  case Status::HeadTooLarge:
    return "Request Header Fields Too Large";
  case Status::BadGateway:
    break;
  }
  return "Bad Gateway";
}

} // namespace

Request parseRequest(std::string_view text) {
  Head head = parseHead(text);
  const std::string &line = head.startLine;
  size_t first = line.find(' '), last = line.rfind(' ');
  std::string method = line.substr(0, first);

  if (method == directVerb && first != npos) {
    Target target = parseAuthority(line.substr(first + 1), std::nullopt);
    if (!parseAddress(target.host))
      refuse("DIRECT takes an address, not a name");
    return {Request::Kind::Direct, target};
  }

  std::string target = line.substr(first + 1, last - first - 1);
  std::string version = line.substr(last + 1);
  if (first == last || !isToken(method) || !isVersion(version) ||
      target.find_first_of(" \t") != npos)
    refuse("the request line is not METHOD TARGET HTTP/1.x");
  if (toLower(method) != "connect")
    return parsePlain(head, method, target, version);
  if (!frameBody(head, version).isDone())
    refuse("a CONNECT request has no body");
  return {Request::Kind::Connect, parseAuthority(target, std::nullopt)};
}

Response parseResponse(std::string_view text) {
  Head head = parseHead(text);
  std::string line = head.startLine + " ";
  std::optional<uint16_t> status;
  if (line.size() > 12 && isVersion(line.substr(0, 8)) && line[8] == ' ' &&
      line[12] == ' ')
    status = parseDecimal<uint16_t>(line.substr(9, 3));
  if (status.value_or(0) < 100)
    refuse("the status line is not HTTP/1.x CODE REASON");

  // Only the proxy may say that the jail blocked something.
  std::string passed =
      head.startLine + "\r\n" + passFields(head, {"x-skilljail-blocked"});
  bool isInterim = *status < 200 && *status != 101;
  return {*status,
          passed + (isInterim ? "\r\n" : endHead(head, *status == 101))};
}

bool looksLikeHttp(std::string_view bytes) {
  size_t space = bytes.find(" /");
  return space != npos && isToken(bytes.substr(0, space));
}

std::string formatRefusal(const Refusal &refusal, std::string_view target) {
  std::string reason = harmless(refusal.reason);
  std::string head = "HTTP/1.1 " +
                     std::to_string(static_cast<int>(refusal.status)) + " " +
                     describe(refusal.status) + "\r\n";
  std::string body = "skilljail: ";
  if (refusal.status == Status::Forbidden) {
    head += "X-SkillJail-Blocked: " + refusal.rule + "; " + reason + "\r\n";
    body += harmless(target) + " was refused: " + reason +
            ". Only the user can allow it.\n";
  } else if (refusal.status == Status::BadGateway) {
    body += harmless(target) + " is allowed, but failed: " + reason + "\n";
  } else {
    body += "bad request: " + reason + "\n";
  }
  return head + "Content-Type: text/plain; charset=utf-8\r\n" +
         "Content-Length: " + std::to_string(body.size()) + "\r\n" +
         "Connection: close\r\n\r\n" + body;
}

} // namespace sj::rt::proxy
