// R4: a grant so broad, or so close to the machine, that it confines little.

#include "passes/HostFiles.h"
#include "passes/Lowering.h"
#include "passes/RealPath.h"
#include "passes/Tables.h"
#include "passes/rules/Checker.h"
#include "passes/rules/Reach.h"
#include "runtime/format/Host.h"

#include <libpsl.h>

using namespace llvm;

namespace sj::rules {

/// Files such as people keep. They differ in first letter, length and ending,
/// so that a pattern avoids most of them only by giving up most real files too.
static constexpr tables::List homeSamples{
    "Desktop/todo.txt Documents/Taxes.pdf Downloads/invoice-7.zip "
    "Music/01.flac Pictures/IMG_42.jpg Videos/holiday.mp4 Work/Budget.xlsx "
    "backup/disk.img code/Makefile mail/sent notes/journal.md projects/app.py "
    "src/lib.c repos/README .cache/http.db .config/options.toml .local/queue "
    ".var/user.json"};
static constexpr tables::List rootSamples{
    "boot/grub.cfg data/Users.db home/todo.txt media/IMG_42.jpg mnt/backup "
    "root/notes.md srv/index.html var/app.log Users/Work.pdf Volumes/01.flac"};

/// A grant of one of the samples, if most of them are granted.
static std::optional<Location> grantOfAll(const HostRights &rights, FileOp op,
                                          StringRef folder) {
  SmallVector<StringRef, 8> samples =
      (folder == "/" ? rootSamples : homeSamples).words();
  std::vector<Location> grants;
  for (StringRef sample : samples)
    if (auto grant =
            rights.grantOf(op, joinPath(folder, sample), FileKind::File))
      grants.push_back(std::move(*grant));
  if (2 * grants.size() <= samples.size())
    return std::nullopt;
  return grants.back();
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

/// No class is carved out of the skill, so it must hold nothing of the user's.
static void checkSkillFolder(Checker &checker) {
  const Places &places = checker.policy.places;
  if (places.skill.empty())
    return;
  std::string cause;
  if (places.workspace != places.skill &&
      isWithin(places.workspace, places.skill))
    cause = "holds the workspace";
  for (const auto &[link, target] : resolvePath(checker.context.skill).links)
    if (isWithin(link, places.skill))
      cause = "is reached by the link '" + link + "' inside it";
  if (!cause.empty())
    checker.report("R4", Decision::Ask, {places.skill},
                   "it can read all of '" + places.skill +
                       "', its own folder, which " + cause,
                   {"nothing in a skill's folder is hidden, not even .env",
                    "keep the skill in a folder of its own"});
}

static void checkSockets(Checker &checker, const HostRights &rights) {
  for (const Rule &rule : checker.policy.rules.files) {
    const Segments &pattern = rule.pattern.segments;
    if (rule.effect != Effect::Allow || rule.isPrivate ||
        !hasAny(rule.access, Access::Write) || !isLiteral(pattern))
      continue;
    std::string path = literalPrefix(pattern);
    if (isLikelySocket(path) &&
        rights.grantOf(FileOp::Connect, path, FileKind::File))
      checker
          .report("R4", Decision::Ask, rule.origin.location,
                  "it can connect to the host's socket " +
                      quotePattern(pattern, checker.policy.places),
                  {"the program behind a socket acts for the skill, outside "
                   "the jail",
                   "remove it from fs.write, or approve the skill"})
          .topic = std::to_string(rule.origin.location.line) + ":" +
                   std::to_string(rule.origin.location.column);
  }
}

/// `domain` if it is a public suffix, or else one below it. libpsl cannot list
/// those, so it is asked about the name under which clouds keep buckets.
static std::optional<std::string> findPublicSuffix(const std::string &domain) {
  for (const std::string &name : {domain, "s3." + domain})
    if (psl_is_public_suffix(psl_builtin(), name.c_str()))
      return name;
  return std::nullopt;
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
    if (std::optional<std::string> suffix = findPublicSuffix(pattern.host))
      ask("any name under the public suffix '" + *suffix + "'",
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
  checkSkillFolder(checker);
  checkSockets(checker, rights);
  for (const HostRule &rule : checker.policy.rules.hosts)
    checkHost(checker, rule);
}

} // namespace sj::rules
