// The proxy's only Linux-specific code: confining itself, and splice.

#include "runtime/linux/Landlock.h"
#include "runtime/proxy/Platform.h"
#include "runtime/support/Failure.h"
#include "runtime/support/Fd.h"

#include <fcntl.h>
#include <filesystem>
#include <linux/audit.h>
#include <linux/capability.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <linux/sockios.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <vector>

namespace sj::rt::proxy {
namespace {

#if defined(__x86_64__)
constexpr uint32_t nativeArch = AUDIT_ARCH_X86_64;
#elif defined(__aarch64__)
constexpr uint32_t nativeArch = AUDIT_ARCH_AARCH64;
#endif
constexpr uint32_t firstX32Call = 0x40000000;

void dropCapabilities() {
  __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3, 0};
  __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {};
  check(syscall(SYS_capset, &header, none), "drop capabilities");
}

void restrictFiles() {
  // The resolver's settings, and the modules that the C library loads. These
  // are whole folders because a rule holds an inode, and joining another
  // network replaces resolv.conf.
  std::vector<std::filesystem::path> folders{
      "/etc",       "/lib",       "/lib64",    "/usr/lib",
      "/usr/lib64", "/nix/store", "/gnu/store"};
  for (const char *file : {"/etc/resolv.conf", "/etc/hosts"}) {
    std::error_code error;
    std::filesystem::path real = std::filesystem::canonical(file, error);
    if (!error)
      folders.push_back(real.parent_path() == "/" ? real : real.parent_path());
  }

  LandlockRuleset ruleset;
  auto allow = [&](const char *path, uint64_t rights) {
    if (Fd opened{open(path, O_PATH | O_CLOEXEC)})
      ruleset.allow(opened.get(), rights);
  };
  for (const std::filesystem::path &folder : folders)
    allow(folder.c_str(), landlock::readRights);
  // The sockets of the daemons that those modules ask.
  for (const char *folder :
       {"/run/systemd/resolve", "/run/nscd", "/run/avahi-daemon"})
    allow(folder, landlock::readRights | landlock::connectSocket);
  ruleset.enforce();
}

void restrictCalls() {
  const sock_filter deny = BPF_STMT(BPF_RET, SECCOMP_RET_ERRNO | EPERM);
  std::vector<sock_filter> filter{
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, arch)),
      BPF_JUMP(BPF_JMP | BPF_JEQ, nativeArch, 1, 0),
      deny,
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JGE, firstX32Call, 0, 1),
      deny};
  for (uint32_t call : {SYS_execve, SYS_execveat, SYS_ptrace,
                        SYS_process_vm_readv, SYS_process_vm_writev}) {
    filter.push_back(BPF_JUMP(BPF_JMP | BPF_JEQ, call, 0, 1));
    filter.push_back(deny);
  }
  filter.push_back(BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW));
  sock_fprog program{static_cast<unsigned short>(filter.size()), filter.data()};
  check(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program),
        "install the proxy's seccomp filter");
}

/// One pipe serves every connection, as it is left empty after each use.
struct Pipe {
  explicit Pipe(size_t size) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC | O_NONBLOCK) < 0)
      return;
    out = Fd(ends[0]);
    in = Fd(ends[1]);
    // If the user's quota refuses this, the pipe is merely slower.
    fcntl(in.get(), F_SETPIPE_SZ, static_cast<int>(size));
  }
  Fd in, out;
};

/// About how much a socket would take at once. More would have to be copied.
size_t sendRoom(int socket) {
  int size = 0, queued = 0;
  socklen_t width = sizeof size;
  if (getsockopt(socket, SOL_SOCKET, SO_SNDBUF, &size, &width) < 0 ||
      ioctl(socket, SIOCOUTQ, &queued) < 0)
    size = queued = 0;
  // The size also covers the kernel's own bookkeeping.
  return std::max((size - queued) / 4 * 3, 16 * 1024);
}

} // namespace

void confine() {
  check(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), "set no_new_privs");
  check(prctl(PR_SET_DUMPABLE, 0, 0, 0, 0), "become undumpable");
  restrictFiles();
  dropCapabilities();
  restrictCalls();
}

Spliced spliceSockets(int from, int to, size_t limit) {
  static const Pipe pipe(limit);
  if (!pipe.in)
    return {};
  limit = std::min(limit, sendRoom(to));
  ssize_t taken =
      splice(from, nullptr, pipe.in.get(), nullptr, limit, SPLICE_F_NONBLOCK);
  if (taken < 0 && errno != EAGAIN)
    throw std::system_error(errno, std::generic_category());
  if (taken <= 0)
    return {};

  // If this fails, so will the caller's writing of the rest.
  ssize_t given =
      splice(pipe.out.get(), nullptr, to, nullptr, taken, SPLICE_F_NONBLOCK);
  std::string rest(taken - std::max<ssize_t>(given, 0), '\0');
  // Bytes left behind would go to another connection.
  if (!rest.empty() &&
      read(pipe.out.get(), rest.data(), rest.size()) != std::ssize(rest))
    std::abort();
  return {true, std::move(rest)};
}

} // namespace sj::rt::proxy
