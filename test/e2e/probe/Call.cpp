// Raw system calls: those that libc has no wrapper for, or no longer makes.

#include "test/e2e/probe/Probe.h"

#include <array>
#include <charconv>
#include <cstring>
#include <deque>
#include <fcntl.h>
#include <map>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace sj::probe {
namespace {

long numberOf(const std::string &name) {
#define SJ_CALL(NAME) {#NAME, SYS_##NAME}
  static const std::map<std::string, long> numbers = {
      SJ_CALL(add_key),
      SJ_CALL(fchownat),
      SJ_CALL(io_uring_setup),
      SJ_CALL(linkat),
      SJ_CALL(openat2),
      SJ_CALL(renameat),
      SJ_CALL(renameat2),
      SJ_CALL(utimensat),
      // Newer than Debian 12's headers, and the same on every architecture.
      {"fchmodat2", 452},
      {"setxattrat", 463},
      {"removexattrat", 466},
      {"file_setattr", 469},
#ifdef __x86_64__
      SJ_CALL(chmod),
      SJ_CALL(chown),
      SJ_CALL(creat),
      SJ_CALL(futimesat),
      SJ_CALL(lchown),
      SJ_CALL(open),
      SJ_CALL(utime),
      SJ_CALL(utimes),
#endif
  };
#undef SJ_CALL
  auto found = numbers.find(name);
  if (found == numbers.end())
    throw std::system_error(ENOSYS, std::generic_category(), name);
  return found->second;
}

std::string fromHex(const std::string &digits) {
  std::string bytes;
  for (size_t at = 0; at < digits.size(); at += 2)
    bytes += static_cast<char>(std::stoi(digits.substr(at, 2), nullptr, 16));
  return bytes;
}

long toRegister(const std::string &word, std::deque<std::string> &storage) {
  long number = 0;
  const char *end = word.data() + word.size();
  if (!word.empty() && std::from_chars(word.data(), end, number).ptr == end)
    return number;
  if (word.starts_with("fd:"))
    return check(open(&word[3], O_RDONLY), word);
  if (word.starts_with("opath:"))
    return check(open(&word[6], O_PATH), word);
  storage.push_back(word.starts_with("hex:") ? fromHex(word.substr(4)) : word);
  return reinterpret_cast<long>(storage.back().data());
}

} // namespace

void call(Arguments arguments) {
  std::deque<std::string> storage;
  std::array<long, 6> r{};
  for (size_t i = 1; i < arguments.size(); ++i)
    r.at(i - 1) = toRegister(arguments[i], storage);
  check(syscall(numberOf(arguments[0]), r[0], r[1], r[2], r[3], r[4], r[5]),
        arguments[0]);
}

void foreignMkdir(Arguments arguments) {
  long result = -ENOSYS;
#ifdef __x86_64__
  // Both ABIs have 32-bit pointers.
  const std::string &path = arguments[1];
  void *low = mmap(nullptr, path.size() + 1, PROT_READ | PROT_WRITE,
                   MAP_PRIVATE | MAP_ANONYMOUS | MAP_32BIT, -1, 0);
  check(low == MAP_FAILED ? -1 : 0, "mmap");
  std::memcpy(low, path.c_str(), path.size() + 1);
  constexpr long i386Mkdir = 39, x32Bit = 0x40000000;
  if (arguments[0] == "i386")
    asm volatile("int $0x80"
                 : "=a"(result)
                 : "a"(i386Mkdir), "b"(low), "c"(0755)
                 : "memory", "r8", "r9", "r10", "r11");
  else
    result = syscall(x32Bit | SYS_mkdir, low, 0755) < 0 ? -errno : 0;
#endif
  errno = static_cast<int>(-result);
  check(result, arguments[0] + " mkdir");
}

} // namespace sj::probe
