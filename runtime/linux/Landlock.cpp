#include "runtime/linux/Landlock.h"
#include "runtime/support/Failure.h"

#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace sj::rt {

int landlock::abi() {
  constexpr unsigned askVersion = 1;
  static const long version = check(
      syscall(SYS_landlock_create_ruleset, nullptr, 0, askVersion),
      "use Landlock", {},
      "run Linux 5.19 or later with 'landlock' in the kernel's lsm= list; in a "
      "container, let its seccomp profile pass the landlock_* calls");
  if (version < oldestAbi)
    throw Failure{"this kernel's Landlock (ABI 1) is too old",
                  "run Linux 5.19 or later"};
  return static_cast<int>(version);
}

LandlockRuleset::LandlockRuleset(Signals signals) {
  int abi = landlock::abi();
  int rightCount = abi >= landlock::unixSocketAbi    ? 17
                   : abi >= landlock::deviceIoctlAbi ? 16
                   : abi >= landlock::truncateAbi    ? 15
                                                     : 14;
  handled = (uint64_t{1} << rightCount) - 1;

  constexpr uint64_t signalScope = 1 << 1;
  bool scoped = signals == Signals::WithinDomain && abi >= landlock::scopeAbi;
  struct {
    uint64_t files, network, scopes;
  } attributes{handled, 0, scoped ? signalScope : 0};
  ruleset = Fd(check(
      syscall(SYS_landlock_create_ruleset, &attributes, sizeof attributes, 0),
      "make a Landlock ruleset"));
}

void LandlockRuleset::allow(int fd, uint64_t rights) {
  if (rights & landlock::readFolder) {
    struct stat status;
    check(fstat(fd, &status), "examine the target of a Landlock rule");
    if (!S_ISDIR(status.st_mode))
      rights &= ~landlock::readFolder;
  }
  constexpr int pathBeneath = 1;
  struct [[gnu::packed]] {
    uint64_t rights;
    int32_t fd;
  } rule{rights & handled, fd};
  check(syscall(SYS_landlock_add_rule, ruleset.get(), pathBeneath, &rule, 0),
        "add a Landlock rule");
}

void LandlockRuleset::enforce() {
  check(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), "set no_new_privs");
  check(syscall(SYS_landlock_restrict_self, ruleset.get(), 0),
        "enforce the Landlock ruleset");
}

} // namespace sj::rt
