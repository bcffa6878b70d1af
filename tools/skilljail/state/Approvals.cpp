// skills/KEY/ holds `path` (the skill's real path, of which KEY is a digest),
// the approved `skilljail.lock` and the user's own `skilljail.yaml`. A file of
// pairs/ holds the digests of two locks. Each approval is one file, so that
// none is ever half made.

#include "tools/skilljail/state/Approvals.h"

#include "runtime/format/CompiledPolicy.h"
#include "runtime/support/Failure.h"
#include "targets/Targets.h"

#include "llvm/Support/JSON.h"

using llvm::StringRef;

namespace sj {

static constexpr int pairVersion = 1;
static constexpr char lockName[] = "skilljail.lock";

static std::string keyOf(StringRef skill) {
  return rt::sha256(skill).substr(0, 32);
}

static std::string recordOf(StringRef skill, StringRef name) {
  return "skills/" + keyOf(skill) + "/" + name.str();
}

static std::string findRecord(const State &state, const std::string &record) {
  return state.has(record) ? state.path(record) : "";
}

std::string findOwnManifest(const State &state, StringRef skill) {
  return findRecord(state, recordOf(skill, "skilljail.yaml"));
}

std::string findApprovedLock(const State &state, StringRef skill) {
  return findRecord(state, recordOf(skill, lockName));
}

void approveSkill(const State &state, const CanonicalPolicy &policy) {
  const std::string &skill = policy.places.skill;
  state.write(recordOf(skill, "path"), skill + "\n");
  state.write(recordOf(skill, lockName), emitLock(policy));
}

namespace {
struct PairRecord {
  std::string name;
  llvm::json::Array digests;

  PairRecord(const CanonicalPolicy &first, const CanonicalPolicy &second) {
    auto describe = [](const CanonicalPolicy &policy) {
      return std::pair(keyOf(policy.places.skill), policy.lock.value().digest);
    };
    auto low = describe(first), high = describe(second);
    if (high < low)
      std::swap(low, high);
    name = "pairs/" + low.first + "-" + high.first;
    digests = llvm::json::Array{low.second, high.second};
  }
};
} // namespace

void approvePair(const State &state, const CanonicalPolicy &first,
                 const CanonicalPolicy &second) {
  PairRecord record(first, second);
  llvm::json::Value value = llvm::json::Object{
      {"version", pairVersion}, {"digests", std::move(record.digests)}};
  state.write(record.name, llvm::formatv("{0}\n", value).str());
}

bool isPairApproved(const State &state, const CanonicalPolicy &first,
                    const CanonicalPolicy &second) {
  PairRecord record(first, second);
  std::optional<std::string> text = state.read(record.name);
  if (!text)
    return false;
  std::optional<llvm::json::Value> value =
      llvm::expectedToOptional(llvm::json::parse(*text));
  const llvm::json::Object *object = value ? value->getAsObject() : nullptr;
  int64_t version = object ? object->getInteger("version").value_or(0) : 0;
  if (version == pairVersion)
    if (const llvm::json::Array *digests = object->getArray("digests"))
      return *digests == record.digests;
  throw rt::Failure{
      "the approval in " + state.path(record.name) +
          (version > pairVersion ? " is of a newer SkillJail" : " is damaged"),
      "remove that file, and approve the pair again"};
}

bool revokeSkill(const State &state, StringRef skill) {
  bool wasApproved = false;
  std::string key = keyOf(skill);
  for (const std::string &name : state.list("pairs"))
    if (auto [low, high] = StringRef(name).split('-');
        low == key || high == key)
      wasApproved |= state.remove("pairs/" + name);
  return state.remove(recordOf(skill, lockName)) || wasApproved;
}

} // namespace sj
