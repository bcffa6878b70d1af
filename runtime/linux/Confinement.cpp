#include "runtime/linux/Confinement.h"
#include "runtime/linux/Mounts.h"
#include "runtime/linux/Paths.h"
#include "runtime/support/Failure.h"

#include <cstring>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace sj::rt {

// The commands of a kept jail are each a Landlock domain, and may signal each
// other. The pid namespace and the broker keep signals in without the scope.
Confinement::Confinement(const CompiledPolicy &policy, bool kept)
    : policy(policy), ruleset(kept ? LandlockRuleset::Signals::Anywhere
                                   : LandlockRuleset::Signals::WithinDomain) {
  addRules(false);
}

void Confinement::addInsideRules() { addRules(true); }

void Confinement::addRules(bool inside) {
  for (const LandlockRule &rule : policy.landlock.rules) {
    if (rule.inside != inside)
      continue;
    std::string path = rule.path;
    Fd target = openGranted(path);
    // What is yet to be built has no inode to hold a rule.
    while (!target && rule.built && path != "/")
      target = openGranted(path = parentOf(path));
    if (target)
      ruleset.allow(target.get(),
                    (rule.read ? landlock::readRights : 0) |
                        (rule.write ? landlock::deviceRights : 0) |
                        (rule.exec ? landlock::execRights : 0));
  }
}

Fd Confinement::enter() {
  ruleset.enforce();
  std::vector<sock_filter> code(policy.seccomp.size() / sizeof(sock_filter));
  std::memcpy(code.data(), policy.seccomp.data(),
              code.size() * sizeof(sock_filter));
  sock_fprog program{static_cast<unsigned short>(code.size()), code.data()};
  // Once the broker has a call, a signal must not make the caller repeat it.
  constexpr unsigned waitKillable = 1 << 5;
  Fd listener(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER,
                      SECCOMP_FILTER_FLAG_NEW_LISTENER | waitKillable,
                      &program));
  if (!listener && errno == EBUSY)
    throw Failure{"another seccomp supervisor already watches this process, "
                  "and Linux allows only one",
                  "run sj-exec outside other sandboxes; on WSL2, set "
                  "networkingMode=nat"};
  check(listener.get(), "install the seccomp filter", {},
        "run Linux 5.19 or later, built with CONFIG_SECCOMP_FILTER");
  return listener;
}

std::string enterFolder(const std::string &path) {
  if (chdir(path.c_str()) == 0)
    return {};
  if (errno != ENOENT)
    failWithErrno("enter the current folder", path, "change to the workspace");
  std::string topmost = path;
  while (access(parentOf(topmost).c_str(), F_OK) < 0 && topmost != "/")
    topmost = parentOf(topmost);
  check(fchdir(makeFolders(openReal(AT_FDCWD, "/"), path).get()),
        "enter the current folder", path, "change to the workspace");
  return topmost;
}

} // namespace sj::rt
