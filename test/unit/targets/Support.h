// What the tests of the targets share.

#ifndef SJ_TEST_UNIT_TARGETS_SUPPORT_H
#define SJ_TEST_UNIT_TARGETS_SUPPORT_H

#include "ir/Parser.h"
#include "runtime/format/Automaton.h"
#include "runtime/support/Failure.h"
#include "targets/Automaton.h"

#include <stdexcept>

namespace sj::test {

/// The canonical policy with these operations.
inline CanonicalPolicy policyOf(const std::string &operations) {
  Diagnostics diagnostics;
  auto policies = parsePolicies(
      "test.sjir", "policy @test canonical {\n" + operations + "\n}",
      diagnostics);
  if (!policies)
    throw std::invalid_argument(diagnostics.all().front().message);
  return std::get<CanonicalPolicy>(policies->front());
}

/// By way of broker.bin, as the broker gets it.
inline rt::Automaton automatonOf(const CanonicalPolicy &policy) {
  return rt::Automaton::parse(encode(buildAutomaton(policy)));
}

/// "CAUSE; CURE" of the Failure that `action` throws.
template <typename Action>
std::string failureOf(Action action) {
  try {
    action();
  } catch (const rt::Failure &failure) {
    return failure.cause + "; " + failure.cure;
  }
  return "no failure";
}

inline std::string join(const std::string &folder, const std::string &path) {
  return folder == "/" ? path : path == "/" ? folder : folder + path;
}

} // namespace sj::test

#endif
