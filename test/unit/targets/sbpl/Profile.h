// Reads a Seatbelt profile and says what it allows. It is a model made from
// public reports: where they disagree, it can take either reading.

#ifndef SJ_TEST_UNIT_TARGETS_SBPL_PROFILE_H
#define SJ_TEST_UNIT_TARGETS_SBPL_PROFILE_H

#include "test/unit/targets/sbpl/Regex.h"

#include <map>
#include <vector>

namespace sj::test {

/// Which of the rules that match decides.
enum class Order { LastWins, FirstWins, DenyWins };

struct Request {
  std::string operation;
  std::string path;
  /// By the name of a filter: {"vnode-type", "DIRECTORY"}, {"remote",
  /// "tcp localhost:80"}, {"global-name", "com.apple.logd"}.
  std::map<std::string, std::string> facts;
};

class Profile {
public:
  /// Throws std::invalid_argument for a profile that SbplProfile.g4 does not
  /// accept, or that uses an unknown name, operation, filter or parameter.
  Profile(const std::string &text,
          const std::map<std::string, std::string> &parameters);

  bool allows(const Request &request, Order order, Step step) const;
  /// Under every order. Throws std::logic_error if that makes a difference.
  bool allows(const Request &request, Step step) const;

  using Filter = std::function<bool(const Request &, Step)>;
  struct Rule {
    bool isAllow;
    std::vector<std::string> operations;
    Filter filter;
  };

private:
  /// The effects of the rules that match, in order.
  std::vector<bool> match(const Request &request, Step step) const;

  std::vector<Rule> rules;
};

} // namespace sj::test

#endif
