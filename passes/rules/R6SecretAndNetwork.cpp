// R6: one skill has both a secret and a way to send it.

#include "passes/rules/Checker.h"
#include "passes/rules/Reach.h"

namespace sj::rules {

/// To follow "it can". Empty if the skill has no network.
static std::string describeNetwork(const Rules<CanonicalPattern> &rules) {
  if (rules.hosts.empty())
    return rules.listens.empty()
               ? ""
               : "publish port " + std::to_string(rules.listens.front().port);
  std::string text = "reach " + toString(rules.hosts.front().pattern);
  if (size_t others = rules.hosts.size() - 1)
    text += " and " + std::to_string(others) +
            (others == 1 ? " other host" : " other hosts");
  return text;
}

void checkSecretAndNetwork(Checker &checker) {
  std::string network = describeNetwork(checker.policy.rules);
  if (network.empty())
    return;
  for (const Secret &secret : findSecrets(checker.policy, checker.context)) {
    bool isClass = secret.kind == Secret::Kind::Class;
    // The user chose to set the variable, so alone it is only worth a note.
    checker
        .report("R6",
                isClass || checker.review.strict ? Decision::Ask
                                                 : Decision::Allow,
                secret.location, "it " + secret.how + ", and can " + network,
                {"the jail cannot tell what the skill sends there",
                 "take away the secret or the network, or approve the "
                 "skill"})
        .topic = secret.name;
  }
}

} // namespace sj::rules
