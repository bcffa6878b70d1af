// Shorthand that the proxy's unit tests share.

#ifndef SJ_TEST_UNIT_PROXY_SUPPORT_H
#define SJ_TEST_UNIT_PROXY_SUPPORT_H

#include "runtime/format/Allowlist.h"
#include "runtime/proxy/Refusal.h"

#include <gtest/gtest.h>

namespace sj::rt::proxy {

using namespace std::string_literals;
using Kind = AllowedHost::Kind;

inline Address address(std::string_view text) {
  return parseAddress(text).value();
}

inline Allowlist allow(std::vector<AllowedHost> hosts) {
  return {3128, std::move(hosts), {}, "not in net.allow"};
}

/// "STATUS RULE: REASON" of the Refusal that `action` throws, or "passed".
template <typename Action>
std::string outcome(Action action) {
  try {
    action();
    return "passed";
  } catch (const Refusal &refusal) {
    return std::to_string(static_cast<int>(refusal.status)) +
           (refusal.rule.empty() ? "" : " " + refusal.rule) + ": " +
           refusal.reason;
  }
}

#define EXPECT_HAS(text, part)                                                 \
  EXPECT_PRED_FORMAT2(testing::IsSubstring, std::string(part), text)

} // namespace sj::rt::proxy

#endif
