// Imitates a host that cannot hold a jail, with a seccomp filter.

#include "test/e2e/probe/Probe.h"

#include <cstddef>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <map>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <vector>

namespace sj::probe {
namespace {

struct Fault {
  unsigned call;
  unsigned error;
  /// If set, the call fails only when its first argument has one of these bits.
  unsigned flags = 0;
};

std::vector<sock_filter> toFilter(const std::vector<Fault> &faults) {
  constexpr auto load = BPF_LD | BPF_W | BPF_ABS;
  std::vector<sock_filter> filter;
  for (const Fault &fault : faults) {
    uint8_t unlessFlagged = fault.flags != 0;
    filter.insert(filter.end(),
                  {BPF_STMT(load, offsetof(seccomp_data, nr)),
                   BPF_JUMP(BPF_JMP | BPF_JEQ, fault.call, 0, 3),
                   BPF_STMT(load, offsetof(seccomp_data, args)),
                   BPF_JUMP(BPF_JMP | BPF_JSET, fault.flags, 0, unlessFlagged),
                   BPF_STMT(BPF_RET, SECCOMP_RET_ERRNO | fault.error)});
  }
  filter.push_back(BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW));
  return filter;
}

} // namespace

void without(Arguments arguments) {
  const std::map<std::string, std::vector<Fault>> features = {
      {"landlock", {{SYS_landlock_create_ruleset, ENOSYS}}},
      {"namespaces",
       {{SYS_clone, EPERM, CLONE_NEWUSER},
        {SYS_unshare, EPERM, CLONE_NEWUSER},
        {SYS_clone3, ENOSYS}}},
      {"mounts",
       {{SYS_mount, EPERM}, {SYS_move_mount, EPERM}, {SYS_fsopen, EPERM}}},
      {"seccomp", {{SYS_seccomp, ENOSYS}}}};
  std::vector<sock_filter> filter = toFilter(features.at(arguments[0]));
  sock_fprog program = {static_cast<unsigned short>(filter.size()),
                        filter.data()};
  check(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), "no_new_privs");
  check(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program), "seccomp");

  std::vector<char *> argv;
  for (const std::string &word : arguments.subspan(1))
    argv.push_back(const_cast<char *>(word.c_str()));
  argv.push_back(nullptr);
  check(execv(argv[0], argv.data()), arguments[1]);
}

} // namespace sj::probe
