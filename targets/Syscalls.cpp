// The one table from which both architectures' filters are made.

#include "targets/Syscalls.h"

namespace sj {

using namespace action;

static Treatment treatIoctls() {
  constexpr uint32_t fioasync = 0x5452;
  // By type and number alone, whatever size the request claims.
  ArgumentTest harmsTerminal{1,
                             {
                                 0x540C, // TIOCEXCL
                                 0x5412, // TIOCSTI
                                 0x541C, // TIOCLINUX
                                 0x541D, // TIOCCONS
                                 0x541F, // TIOCSSERIAL
                                 0x5423, // TIOCSETD
                                 0x542F, // TIOCSRS485
                                 0x5437, // TIOCVHANGUP
                                 0x5443, // TIOCSISO7816
                                 0x5453, // TIOCSERCONFIG
                                 0x5455, // TIOCSERSWILD
                                 0x5457, // TIOCSLCKTRMIOS
                                 0x545B, // TIOCSERSETMULTI
                             },
                             0xFFFF};
  ArgumentTest terminalOrSocket{1, {0x5400, 0x8900}, 0xFF00};
  // None of these changes a file through a read-only descriptor.
  ArgumentTest harmless{1,
                        {
                            0x00000002, // FIGETBSZ
                            0x40049409, // FICLONE
                            0x4020940D, // FICLONERANGE
                            0x80045200, // RNDGETENTCNT
                            0x80086601, // FS_IOC_GETFLAGS
                            0x801C581F, // FS_IOC_FSGETXATTR
                            0xC020660B, // FS_IOC_FIEMAP
                        }};
  // Its size grows from one kernel to the next.
  ArgumentTest pidfdGetInfo{1, {0xC000FF0B}, 0xC000FFFF};
  return {enotty,
          {{{{1, {fioasync}}}, notify},
           {{harmsTerminal}, eperm},
           {{terminalOrSocket}, allow},
           {{harmless}, allow},
           {{pidfdGetInfo}, allow}}};
}

static Treatment treatSockets() {
  constexpr uint32_t typeMask = 0xF, stream = 1, datagram = 2, seqpacket = 5;
  constexpr uint32_t tcp = 6, udp = 17, netlinkRoute = 0;
  ArgumentTest local{0, {1}}, internet{0, {2, 10}}, netlink{0, {16}};
  return {eafnosupport,
          {{{local, {1, {stream, seqpacket}, typeMask}}, allow},
           // A datagram can be sent to a socket file with no connect.
           {{local}, notify},
           // With another type, protocol 0 would stand for SCTP or DCCP.
           {{internet, {1, {stream, datagram}, typeMask}, {2, {0, tcp, udp}}},
            allow},
           {{internet}, eprotonosupport},
           {{netlink, {2, {netlinkRoute}}}, allow}}};
}

static Treatment allowUnless(std::vector<ArgumentTest> tests, uint32_t action) {
  return {allow, {{std::move(tests), action}}};
}

static Treatment allowIf(ArgumentTest test, uint32_t otherwise) {
  return {otherwise, {{{std::move(test)}, allow}}};
}

static ArgumentTest hasFlag(unsigned argument, uint32_t flag) {
  return {argument, {flag}, flag};
}

llvm::ArrayRef<Syscall> restrictedSyscalls() {
  constexpr uint32_t oAsync = 0x2000, oPath = 0x200000, setFlags = 4;
  // CLONE_NEWTIME is for unshare alone: to clone, that bit is part of a signal.
  constexpr uint32_t newNamespaces = 0x7E020000, newTime = 0x80;
  constexpr uint32_t filterFlagNewListener = 8;

  static const Treatment brokered{notify}, missing{enosys}, refused{eperm};
  static const Treatment ioctls = treatIoctls(), sockets = treatSockets();
  // An O_PATH descriptor gives no more than stat does.
  static const Treatment openFlags = allowIf(hasFlag(1, oPath), notify);
  static const Treatment openatFlags = allowIf(hasFlag(2, oPath), notify);
  static const Treatment cloneFlags = allowIf({0, {0}, newNamespaces}, eperm);
  static const Treatment unshareFlags =
      allowIf({0, {0}, newNamespaces | newTime}, eperm);
  // A newer listener would answer in the broker's place.
  static const Treatment newListener =
      allowUnless({hasFlag(1, filterFlagNewListener)}, eperm);
  // The command shares its caller's process group and terminal. These would
  // reach the group, by pid 0, by SIGIO, or by priorities of a group or a user.
  static const Treatment killGroup = allowUnless({{0, {0}}}, notify);
  static const Treatment asyncFlag =
      allowUnless({{1, {setFlags}}, hasFlag(2, oAsync)}, notify);
  static const Treatment cpuPriority = allowUnless({{0, {1, 2}}}, eperm);
  static const Treatment ioPriority = allowUnless({{0, {2, 3}}}, eperm);

  static const Syscall table[] = {
      // The broker judges these.
      {"open", 2, -1, openFlags},
      {"openat", 257, 56, openatFlags},
      {"creat", 85, -1, brokered},
      {"mkdir", 83, -1, brokered},
      {"mkdirat", 258, 34, brokered},
      {"mknod", 133, -1, brokered},
      {"mknodat", 259, 33, brokered},
      {"unlink", 87, -1, brokered},
      {"unlinkat", 263, 35, brokered},
      {"rmdir", 84, -1, brokered},
      {"rename", 82, -1, brokered},
      {"renameat", 264, 38, brokered},
      {"renameat2", 316, 276, brokered},
      {"link", 86, -1, brokered},
      {"linkat", 265, 37, brokered},
      {"symlink", 88, -1, brokered},
      {"symlinkat", 266, 36, brokered},
      {"truncate", 76, 45, brokered},
      {"chmod", 90, -1, brokered},
      {"fchmod", 91, 52, brokered},
      {"fchmodat", 268, 53, brokered},
      {"fchmodat2", 452, 452, brokered},
      {"chown", 92, -1, brokered},
      {"lchown", 94, -1, brokered},
      {"fchown", 93, 55, brokered},
      {"fchownat", 260, 54, brokered},
      {"utime", 132, -1, brokered},
      {"utimes", 235, -1, brokered},
      {"futimesat", 261, -1, brokered},
      {"utimensat", 280, 88, brokered},
      {"setxattr", 188, 5, brokered},
      {"lsetxattr", 189, 6, brokered},
      {"fsetxattr", 190, 7, brokered},
      {"removexattr", 197, 14, brokered},
      {"lremovexattr", 198, 15, brokered},
      {"fremovexattr", 199, 16, brokered},
      {"execve", 59, 221, brokered},
      {"execveat", 322, 281, brokered},
      {"bind", 49, 200, brokered},
      {"connect", 42, 203, brokered},
      {"memfd_create", 319, 279, brokered},

      // These depend on their arguments.
      {"kill", 62, 129, killGroup},
      {"socket", 41, 198, sockets},
      {"socketpair", 53, 199, sockets},
      {"fcntl", 72, 25, asyncFlag},
      {"ioctl", 16, 29, ioctls},
      {"clone", 56, 220, cloneFlags},
      {"unshare", 272, 97, unshareFlags},
      {"seccomp", 317, 277, newListener},
      {"setpriority", 141, 140, cpuPriority},
      {"ioprio_set", 251, 30, ioPriority},

      // These act where the filter or the broker cannot see. Their callers fall
      // back
      // to older calls when the kernel seems to lack them.
      {"io_uring_setup", 425, 425, missing},
      {"io_uring_enter", 426, 426, missing},
      {"io_uring_register", 427, 427, missing},
      {"clone3", 435, 435, missing},
      {"openat2", 437, 437, missing},
      {"setxattrat", 463, 463, missing},
      {"removexattrat", 466, 466, missing},
      {"file_setattr", 469, 469, missing},
      {"uselib", 134, -1, missing},
      {"memfd_secret", 447, 447, missing},

      // The broker acts for the caller, and so would void a nested ruleset.
      {"landlock_create_ruleset", 444, 444, missing},
      {"landlock_add_rule", 445, 445, missing},
      {"landlock_restrict_self", 446, 446, missing},

      // Obsolete.
      {"ustat", 136, -1, missing},
      {"sysfs", 139, -1, missing},
      {"_sysctl", 156, -1, missing},
      {"create_module", 174, -1, missing},
      {"get_kernel_syms", 177, -1, missing},
      {"query_module", 178, -1, missing},
      {"nfsservctl", 180, 42, missing},
      {"getpmsg", 181, -1, missing},
      {"putpmsg", 182, -1, missing},
      {"afs_syscall", 183, -1, missing},
      {"tuxcall", 184, -1, missing},
      {"security", 185, -1, missing},
      {"lookup_dcookie", 212, 18, missing},
      {"epoll_ctl_old", 214, -1, missing},
      {"epoll_wait_old", 215, -1, missing},
      {"vserver", 236, -1, missing},

      // Reaching into another process.
      {"ptrace", 101, 117, refused},
      {"process_vm_readv", 310, 270, refused},
      {"process_vm_writev", 311, 271, refused},
      {"process_madvise", 440, 440, refused},
      {"pidfd_getfd", 438, 438, refused},
      {"kcmp", 312, 272, refused},

      // Changing what a path means, or doing without one.
      {"mount", 165, 40, refused},
      {"umount2", 166, 39, refused},
      {"open_tree", 428, 428, refused},
      {"open_tree_attr", 467, 467, refused},
      {"move_mount", 429, 429, refused},
      {"fsopen", 430, 430, refused},
      {"fsconfig", 431, 431, refused},
      {"fsmount", 432, 432, refused},
      {"fspick", 433, 433, refused},
      {"mount_setattr", 442, 442, refused},
      {"statmount", 457, 457, refused},
      {"listmount", 458, 458, refused},
      {"pivot_root", 155, 41, refused},
      {"chroot", 161, 51, refused},
      {"setns", 308, 268, refused},
      {"open_by_handle_at", 304, 265, refused},
      {"fanotify_init", 300, 262, refused},
      {"fanotify_mark", 301, 263, refused},

      // Large parts of the kernel that a skill has no use for.
      {"bpf", 321, 280, refused},
      {"perf_event_open", 298, 241, refused},
      {"userfaultfd", 323, 282, refused},
      {"keyctl", 250, 219, refused},
      {"add_key", 248, 217, refused},
      {"request_key", 249, 218, refused},
      {"modify_ldt", 154, -1, refused},

      // Running the machine.
      {"kexec_load", 246, 104, refused},
      {"kexec_file_load", 320, 294, refused},
      {"init_module", 175, 105, refused},
      {"finit_module", 313, 273, refused},
      {"delete_module", 176, 106, refused},
      {"reboot", 169, 142, refused},
      {"swapon", 167, 224, refused},
      {"swapoff", 168, 225, refused},
      {"acct", 163, 89, refused},
      {"quotactl", 179, 60, refused},
      {"quotactl_fd", 443, 443, refused},
      {"syslog", 103, 116, refused},
      {"iopl", 172, -1, refused},
      {"ioperm", 173, -1, refused},
      {"settimeofday", 164, 170, refused},
      {"clock_settime", 227, 112, refused},
      {"clock_adjtime", 305, 266, refused},
      {"adjtimex", 159, 171, refused},
      {"sethostname", 170, 161, refused},
      {"setdomainname", 171, 162, refused},
      {"vhangup", 153, 58, refused},
  };
  return table;
}

} // namespace sj
