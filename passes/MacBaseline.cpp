// A Mac has no mounts. So the jail's own folders get stand-in paths, which the
// launcher replaces, and variables lead tools to them.

#include "passes/MacBaseline.h"

#include "ir/PatternRelations.h"
#include "passes/HostFiles.h"
#include "passes/Lowering.h"
#include "runtime/format/MacPolicy.h"

using llvm::StringRef;

namespace sj {

using Kind = Furniture::Kind;
using Variables = std::map<std::string, std::string>;

constexpr Access readWrite = Access::Read | Access::Write;
static_assert(rt::mac::settings.standIn == settingsFolder.data());

static Origin origin() { return {{}, "add-baseline"}; }

static void allowPrivate(CanonicalPolicy &policy, Access access,
                         StringRef path) {
  policy.rules.files.push_back({.access = access,
                                .pattern = literalPattern(path),
                                .isPrivate = true,
                                .origin = origin()});
}

static FileRule<CanonicalPattern> &shut(CanonicalPolicy &policy, StringRef path,
                                        const char *reason) {
  policy.rules.files.push_back({.effect = Effect::Deny,
                                .level = Level::State,
                                .access = readWrite,
                                .pattern = literalPattern(path),
                                .reason = reason,
                                .origin = origin()});
  return policy.rules.files.back();
}

static void addSystem(CanonicalPolicy &policy) {
  for (StringRef link : tables::mac::privateLinks.words())
    if (llvm::none_of(policy.furniture,
                      [&](const Furniture &item) { return item.path == link; }))
      policy.furniture.push_back(
          {Kind::Link, link.str(), "private" + link.str(), origin()});
  shut(policy, tables::mac::dataVolume.text,
       "a second path to the same files is never granted");

  std::vector<CanonicalPattern> devices;
  for (StringRef name : tables::mac::devices.words()) {
    devices.push_back(literalPattern(joinPath("/dev", name)));
    allowPrivate(policy, readWrite, joinPath("/dev", name));
  }
  // This /dev is the host's, with its disks and the user's other terminals.
  auto &others = shut(policy, "/dev", "the host's devices are never granted");
  others.pattern.segments.push_back(anyName());
  others.excepts = std::move(devices);
}

static void addOwnFolders(CanonicalPolicy &policy, const std::string &store,
                          Variables &variables) {
  const std::string &tmp = policy.places.tmp;
  policy.furniture.push_back({Kind::Tmp, tmp, "", origin()});
  allowPrivate(policy, readWrite, tmp);
  variables["TMPDIR"] = tmp;
  variables["TMPPREFIX"] = tmp + "/zsh";

  std::string scratch(rt::mac::scratch.standIn);
  policy.furniture.push_back({Kind::Scratch, scratch, store, origin()});
  allowPrivate(policy, readWrite, scratch);
  variables["HOME"] = policy.places.home;
  auto move = [&](const char *variable, StringRef folder) {
    variables[variable] = joinPath(scratch, folder);
    policy.furniture.push_back(
        {Kind::Folder, variables[variable], "", origin()});
  };
#define HOME_FOLDER(variable, folder) move(variable, folder);
#include "passes/data/baseline.def"
  policy.furniture.push_back(
      {Kind::Folder, policy.places.workspace, "", origin()});
}

Variables addMacBaseline(CanonicalPolicy &policy, BaselineSettings settings,
                         const std::string &store) {
  Variables variables = std::move(settings.variables);
  addSystem(policy);
  addOwnFolders(policy, store, variables);

  // Nothing can be laid over a file of the host, so one that holds a credential
  // is shut.
  for (auto &[path, content] : settings.files) {
    if (isWithin(path, settingsFolder)) {
      policy.furniture.push_back(
          {Kind::File, path, std::move(content), origin()});
      allowPrivate(policy, Access::Read, path);
    } else if (tables::systemSettings.has(path)) {
      shut(policy, resolvePath(path).path, "it holds a credential");
    }
  }
  // The launcher replaces stand-ins in variables, but not within files.
  variables["GIT_CONFIG_COUNT"] = "1";
  variables["GIT_CONFIG_KEY_0"] = "core.excludesfile";
  variables["GIT_CONFIG_VALUE_0"] = joinPath(settingsFolder, "gitignore");

  // The loopback is the host's and there is no stub DNS: all goes by the proxy.
  variables["NO_PROXY"] = variables["no_proxy"] = "";
  if (!policy.rules.hosts.empty())
    variables["NODE_USE_ENV_PROXY"] = "1";
  return variables;
}

bool mayFoldTo(const Segment &segment, const Segment &name) {
  StringRef text = std::get<Name>(name).text;
  if (!llvm::isASCII(text))
    return true;
  if (const auto *literal = std::get_if<Name>(&segment))
    return text.equals_insensitive(literal->text);
  return overlaps({segment}, {Name{text.lower()}});
}

} // namespace sj
