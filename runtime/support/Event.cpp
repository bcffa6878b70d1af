#include "runtime/support/Event.h"

namespace sj::rt {

bool sendEvent(int channel, const Event &event) {
  // No name that a skill chooses may make its event too large to send.
  auto clip = [](const std::string &text) { return text.substr(0, 8192); };
  return sendMessage(channel,
                     {"event", std::string(1, static_cast<char>(event.outcome)),
                      event.operation, clip(event.target), clip(event.reason),
                      event.address, clip(event.program), clip(event.ifOnHost),
                      event.command});
}

std::optional<Event> toEvent(const Message &message) {
  const std::vector<std::string> &f = message.fields;
  if (!message.is("event", 8) || f[1].size() != 1)
    return std::nullopt;
  auto outcome = static_cast<Event::Outcome>(f[1][0]);
  return Event{outcome, f[2], f[3], f[4], f[5], f[6], f[7], f[8]};
}

} // namespace sj::rt
