// R1: one skill holds a secret, and another reaches a host that the first
// cannot. The model sees both, so it can carry the secret across.

#include "passes/rules/Checker.h"

#include "llvm/ADT/DenseMap.h"

#include <map>

using namespace llvm;

namespace sj {
namespace {

/// Compares each two distinct lists of hosts once, however many skills share
/// them.
class Networks {
public:
  explicit Networks(ArrayRef<Party> parties);

  struct WayOut {
    std::string host;
    /// Among the sender's hosts.
    size_t rule;
  };
  /// What `sender` reaches and `holder` does not.
  std::optional<WayOut> wayOut(size_t holder, size_t sender);

private:
  std::vector<CanonicalPolicy> distinct;
  std::vector<size_t> networkOf;
  DenseMap<std::pair<size_t, size_t>, std::optional<WayOut>> known;
};

} // namespace

Networks::Networks(ArrayRef<Party> parties) {
  std::map<std::vector<HostPattern>, size_t> numbers;
  for (const Party &party : parties) {
    std::vector<HostPattern> patterns;
    for (const HostRule &rule : party.hosts)
      patterns.push_back(rule.pattern);
    auto [entry, isNew] = numbers.try_emplace(patterns, distinct.size());
    networkOf.push_back(entry->second);
    if (!isNew)
      continue;
    // Skills share this policy, so its locations are only the rules' numbers.
    std::vector<HostRule> &hosts = distinct.emplace_back().rules.hosts;
    for (auto [number, pattern] : enumerate(patterns))
      hosts.push_back({pattern, {{.line = static_cast<unsigned>(number)}}});
  }
}

std::optional<Networks::WayOut> Networks::wayOut(size_t holder, size_t sender) {
  size_t inner = networkOf[holder], outer = networkOf[sender];
  if (inner == outer || distinct[outer].rules.hosts.empty())
    return std::nullopt;
  auto [entry, isNew] = known.try_emplace({inner, outer});
  if (!isNew)
    return entry->second;
  Comparison more = compare(distinct[inner], distinct[outer]);
  if (!more.witnesses.empty())
    entry->second = {more.witnesses.front().example,
                     more.witnesses.front().location.line};
  else if (more.cannotProve)
    entry->second = {"hosts", 0};
  return entry->second;
}

static std::string describe(const Location &at) {
  return at.file.empty() ? ""
                         : " (" + at.file + ":" + std::to_string(at.line) + ")";
}

static Finding describeChain(const Party &holder, const Party &sender,
                             const Networks::WayOut &way) {
  const Secret &secret = holder.secrets.front();
  std::string first = "'" + holder.name + "'", second = "'" + sender.name + "'";
  return {"R1",
          Decision::Ask,
          sender.hosts[way.rule].origin.location,
          first + " " + secret.how + ", and " + second + " can reach " +
              way.host + ", which " + first + " cannot",
          {first + " holds the secret" + describe(secret.location) +
               "; the model can carry it to " + second + ", which can send it",
           "do not use the two in one conversation, or approve the pair"}};
}

std::vector<Chain> chainParties(ArrayRef<Party> parties, bool strict,
                                size_t limit) {
  Networks networks(parties);
  std::vector<Chain> chains;
  for (auto [holder, party] : enumerate(parties)) {
    if (party.secrets.empty())
      continue;
    for (size_t sender = 0; sender < parties.size(); ++sender) {
      std::optional<Networks::WayOut> way = networks.wayOut(holder, sender);
      if (!way)
        continue;
      if (!chains.empty() && chains.size() >= limit) {
        std::vector<std::string> &notes = chains.back().finding.notes;
        notes.insert(notes.begin(), "more chains are not shown");
        return chains;
      }
      chains.push_back(
          {holder, sender, describeChain(party, parties[sender], *way)});
      if (strict)
        rules::applyStrict(chains.back().finding);
    }
  }
  return chains;
}

} // namespace sj
