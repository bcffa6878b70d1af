// R4: a grant so broad, or so close to the machine, that it confines little.

#include "passes/HostFiles.h"
#include "passes/Lowering.h"
#include "passes/rules/Checker.h"
#include "passes/rules/Reach.h"
#include "runtime/format/Host.h"

#include "llvm/Support/FileSystem.h"

#include <libpsl.h>

using namespace llvm;

namespace sj::rules {

/// Grants that cover all of a folder, however they are spelt and split, cover
/// these. The names share no character or length, so no narrow glob does.
static constexpr StringLiteral probes[] = {"Qj 7/zX_0~k", "zX_0~k/Qj 7"};

static std::optional<Location> grantOfAll(const HostRights &rights, FileOp op,
                                          StringRef folder) {
  std::optional<Location> grant;
  for (StringRef probe : probes) {
    grant = rights.grantOf(op, joinPath(folder, probe), FileKind::File);
    if (!grant)
      break;
  }
  return grant;
}

static void checkWholeFolders(Checker &checker, const HostRights &rights) {
  const Places &places = checker.policy.places;
  std::string home = places.home.empty() ? checker.context.home : places.home;
  const std::pair<StringRef, StringRef> folders[] = {
      {"/", "the whole file system"}, {home, "the whole home folder"}};
  std::string cure = "grant only the folders that the skill needs";
  if (!places.workspace.empty() && isWithin(home, places.workspace))
    cure = "use a project's folder as the workspace, or " + cure;

  std::optional<Location> written;
  for (auto [folder, words] : folders) {
    written = grantOfAll(rights, FileOp::Write, folder);
    if (!written)
      continue;
    checker.report("R4", Decision::Deny, *written, "it can write " + words,
                   {"no list of protected files is complete, so that would let "
                    "it plant code that runs outside the jail",
                    cure});
    break;
  }
  for (auto [folder, words] : folders) {
    std::optional<Location> read = grantOfAll(rights, FileOp::Read, folder);
    if (!read)
      continue;
    if (read != written)
      checker.report("R4", Decision::Ask, *read, "it can read " + words,
                     {"known keys and credentials stay hidden, but documents, "
                      "mail and other projects do not",
                      cure + "; or approve the skill"});
    break;
  }
}

/// One that is not there yet is known by its name.
static bool isSocket(const std::string &path) {
  sys::fs::file_status status;
  if (!sys::fs::status(path, status))
    return status.type() == sys::fs::file_type::socket_file;
  return path.ends_with(".sock") || path.ends_with(".socket") ||
         isWithin(path, "/run") || isWithin(path, "/var/run");
}

static void checkSockets(Checker &checker, const HostRights &rights) {
  for (const Rule &rule : checker.policy.rules.files) {
    const Segments &pattern = rule.pattern.segments;
    if (rule.effect != Effect::Allow || rule.isPrivate ||
        !hasAny(rule.access, Access::Write) || !isLiteral(pattern))
      continue;
    std::string path = literalPrefix(pattern);
    if (isSocket(path) && rights.grantOf(FileOp::Connect, path, FileKind::File))
      checker.report("R4", Decision::Ask, rule.origin.location,
                     "it can connect to the host's socket " +
                         quotePattern(pattern, checker.policy.places),
                     {"the program behind a socket acts for the skill, outside "
                      "the jail",
                      "remove it from fs.write, or approve the skill"});
  }
}

static void checkHost(Checker &checker, const HostRule &rule) {
  using Kind = HostPattern::Kind;
  const HostPattern &pattern = rule.pattern;
  auto ask = [&](const Twine &what, StringRef why, StringRef cure) {
    checker.report("R4", Decision::Ask, rule.origin.location,
                   "it can reach " + what,
                   {why.str(), (cure + ", or approve the skill").str()});
  };
  constexpr StringLiteral nameHosts = "name the hosts that the skill needs";
  if (pattern.kind == Kind::Any)
    return ask("any host on the internet",
               "whatever it can read, it can send anywhere", nameHosts);
  if (pattern.kind == Kind::Subdomains) {
    if (psl_is_public_suffix(psl_builtin(), pattern.host.c_str()))
      ask("any name under the public suffix '" + pattern.host + "'",
          "anyone can get such a name, an attacker too", nameHosts);
    return;
  }

  rt::AddressClass sort = rt::AddressClass::Public;
  if (std::optional<rt::Address> address = rt::parseAddress(pattern.host))
    sort = rt::classify(*address);
  if (rt::isLocalhost(pattern.host) || sort == rt::AddressClass::Loopback) {
    if (pattern.ports == HostPattern::Ports::Any)
      ask("every port of this machine",
          "local databases and debuggers often ask for no password",
          "name the port that the skill needs");
  } else if (sort == rt::AddressClass::Metadata) {
    ask("the cloud metadata address " + pattern.host,
        "that service hands out this machine's cloud credentials",
        "remove it from net.allow");
  } else if (sort != rt::AddressClass::Public) {
    ask("the private address " + pattern.host,
        "services on an inside network often trust whoever can reach them",
        "remove it from net.allow");
  }
}

void checkBroadGrants(Checker &checker) {
  HostRights rights(checker.policy);
  checkWholeFolders(checker, rights);
  checkSockets(checker, rights);
  for (const HostRule &rule : checker.policy.rules.hosts)
    checkHost(checker, rule);
}

} // namespace sj::rules
