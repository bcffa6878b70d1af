// Replaces the variables of paths and hosts with their values, which are
// literal text, and records the manifest as it was written.

#include "passes/Lowering.h"
#include "passes/RealPath.h"
#include "passes/Registries.h"
#include "runtime/format/MacPolicy.h"

#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace sj {

/// The jail's temporary folder hides the host's, so it cannot lie where the
/// skill's own places do.
static std::string chooseTmp(const PassContext &context) {
  if (context.target == System::MacOS)
    return std::string(rt::mac::tmp.standIn);
  std::string tmp = resolvePath("/tmp").path;
  for (StringRef place : {context.skill, context.workspace, context.home})
    if (resolvePath(place).path == tmp)
      return "/var/tmp";
  return "/tmp";
}

static bool climbs(const PathTemplate &path) {
  return is_contained(path.segments, Segment(Name{".."}));
}

static AbsolutePattern expand(const PathTemplate &path, const Places &places) {
  auto under = [&](StringRef place) {
    return AbsolutePattern{joinSegments(literalSegments(place), path.segments)};
  };
  switch (path.base) {
  case PathBase::Workspace:
    return under(places.workspace);
  case PathBase::Skill:
    return under(places.skill);
  case PathBase::Home:
    return under(places.home);
  case PathBase::Tmp:
    return under(places.tmp);
  case PathBase::Root:
    break;
  }
  return {path.segments};
}

/// Reports a grant that is wrong in every workspace. True if it is not.
static bool checkGrant(const FileRule<PathTemplate> &grant,
                       Diagnostics &diagnostics) {
  const PathTemplate &path = grant.pattern;
  if (path.base == PathBase::Skill && !climbs(path) &&
      hasAny(grant.access, Access::Write)) {
    diagnostics
        .error(grant.origin.location,
               "'" + toString(path) +
                   "' cannot be written: a skill never changes its own files")
        .note("write under $WORKSPACE or $TMP");
    return false;
  }
  if (path.base == PathBase::Tmp && climbs(path)) {
    diagnostics
        .error(grant.origin.location,
               "'" + toString(path) +
                   "' uses '..' in $TMP, which is no folder of the host")
        .note("write the path without '..'");
    return false;
  }
  return true;
}

static void expandFiles(std::vector<FileRule<PathTemplate>> rules,
                        AbsolutePolicy &result, Diagnostics &diagnostics) {
  auto expandPath = [&](const PathTemplate &path) {
    return expand(path, result.places);
  };
  for (FileRule<PathTemplate> &rule : rules) {
    AbsolutePattern pattern = expandPath(rule.pattern);
    if (rule.level == Level::Grant && !rule.isPrivate) {
      if (!checkGrant(rule, diagnostics))
        continue;
      rule.isPrivate = rule.pattern.base == PathBase::Tmp ||
                       warnIfMeansOwnTmp(pattern.segments, result.places.tmp,
                                         rule.origin.location, diagnostics);
    }
    result.rules.files.push_back(
        lowerRule(std::move(rule), std::move(pattern), expandPath));
  }
}

static std::vector<HostRule> expandHosts(std::vector<HostRule> rules,
                                         PassContext &context) {
  std::vector<HostRule> expanded;
  StringMap<std::vector<HostPattern>> values;
  for (HostRule &rule : rules) {
    if (rule.pattern.kind != HostPattern::Kind::Variable) {
      expanded.push_back(std::move(rule));
      continue;
    }
    const std::string &variable = rule.pattern.host;
    auto [value, isNew] = values.try_emplace(variable);
    if (isNew)
      value->second = registryHosts(variable, context);
    if (value->second.empty())
      context.diagnostics
          .warning(rule.origin.location,
                   "'$" + variable + "' stands for no host on this machine")
          .note("check the tool's registry settings, or name the host");
    for (const HostPattern &host : value->second)
      expanded.push_back({host, {rule.origin.location, "expand-variables"}});
  }
  return expanded;
}

AbsolutePolicy expandVariables(TemplatePolicy policy, PassContext &context) {
  AbsolutePolicy result{.name = std::move(policy.name),
                        .places = {context.skill, context.workspace,
                                   context.home, chooseTmp(context)},
                        .furniture = std::move(policy.furniture),
                        .manifest = policy.rules,
                        .lock = std::move(policy.lock),
                        .acts = std::move(policy.acts)};
  for (StringRef place : {context.skill, context.workspace, context.home})
    if (!checkPathText(place, {}, context.diagnostics))
      break;

  Rules<PathTemplate> &from = policy.rules;
  Rules<AbsolutePattern> &to = result.rules;
  auto expandPath = [&](const PathTemplate &path) {
    return expand(path, result.places);
  };
  expandFiles(std::move(from.files), result, context.diagnostics);
  for (const QuietRule<PathTemplate> &rule : from.quiet)
    to.quiet.push_back(
        {rule.access, expandPath(rule.pattern), rule.by, rule.origin});
  for (const Program<PathTemplate> &program : from.programs)
    to.programs.push_back(*lowerProgram<AbsolutePattern>(program, expandPath));
  to.hosts = expandHosts(std::move(from.hosts), context);
  to.listens = std::move(from.listens);
  to.env = std::move(from.env);
  to.declarations = std::move(from.declarations);
  return result;
}

} // namespace sj
