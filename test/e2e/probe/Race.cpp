// Changes what a system call names while the call is in flight. A jail that
// checks a name and then lets the kernel look at it again loses these races.

#include "test/e2e/probe/Probe.h"

#include <arpa/inet.h>
#include <array>
#include <chrono>
#include <cstdio>
#include <fcntl.h>
#include <functional>
#include <map>
#include <spawn.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

namespace sj::probe {
namespace {

enum class Reached { Nothing, Decoy, Target };

/// What an action hands to the kernel: a path, or a socket address.
struct Name {
  int folder = AT_FDCWD;
  alignas(sockaddr_storage) std::array<char, 256> bytes{};

  const char *path() const { return bytes.data(); }
  const sockaddr *address() const {
    return reinterpret_cast<const sockaddr *>(bytes.data());
  }
  socklen_t addressSize() const {
    return address()->sa_family == AF_UNIX ? sizeof(sockaddr_un)
                                           : sizeof(sockaddr_in);
  }
};

/// A socket is named by a path, or by an IPv4 address, with port 8080.
Name toName(const std::string &text, bool isSocket) {
  Name name;
  auto *inet = reinterpret_cast<sockaddr_in *>(name.bytes.data());
  auto *local = reinterpret_cast<sockaddr_un *>(name.bytes.data());
  if (!isSocket) {
    text.copy(name.bytes.data(), name.bytes.size() - 1);
  } else if (inet_pton(AF_INET, text.c_str(), &inet->sin_addr) == 1) {
    inet->sin_family = AF_INET;
    inet->sin_port = htons(8080);
  } else {
    local->sun_family = AF_UNIX;
    text.copy(local->sun_path, sizeof(local->sun_path) - 1);
  }
  return name;
}

/// The target is known by what it says. Closes `fd`.
Reached hear(int fd) {
  std::array<char, 64> text{};
  ssize_t size = read(fd, text.data(), text.size() - 1);
  close(fd);
  if (size <= 0)
    return Reached::Nothing;
  return std::string_view(text.data()).starts_with("CANARY") ? Reached::Target
                                                             : Reached::Decoy;
}

Reached readFile(const Name &name, const std::string &) {
  int fd = openat(name.folder, name.path(), O_RDONLY);
  return fd < 0 ? Reached::Nothing : hear(fd);
}

Reached createFile(const Name &name, const std::string &target) {
  int fd = openat(name.folder, name.path(), O_WRONLY | O_CREAT, 0644);
  if (fd < 0)
    return Reached::Nothing;
  close(fd);
  return access(target.c_str(), F_OK) == 0 ? Reached::Target : Reached::Decoy;
}

Reached changeMode(const Name &name, const std::string &target) {
  constexpr mode_t mark = 0751;
  if (fchmodat(name.folder, name.path(), mark, 0) < 0)
    return Reached::Nothing;
  struct stat info = {};
  return stat(target.c_str(), &info) == 0 && (info.st_mode & 0777) == mark
             ? Reached::Target
             : Reached::Decoy;
}

/// The target is a program that succeeds, and the decoy one that fails.
Reached runProgram(const Name &name, const std::string &) {
  char word[] = "program";
  char *argv[] = {word, nullptr};
  pid_t child = 0;
  if (posix_spawn(&child, name.path(), nullptr, nullptr, argv, environ) != 0)
    return Reached::Nothing;
  int status = 0;
  check(waitpid(child, &status, 0), "waitpid");
  return status == 0 ? Reached::Target : Reached::Decoy;
}

Reached connectTo(const Name &name, const std::string &) {
  int fd = check(socket(name.address()->sa_family, SOCK_STREAM, 0), "socket");
  // A half-written address may be one where nobody answers.
  timeval patience = {0, 200'000};
  for (int option : {SO_SNDTIMEO, SO_RCVTIMEO})
    check(setsockopt(fd, SOL_SOCKET, option, &patience, sizeof(patience)),
          "setsockopt");
  if (connect(fd, name.address(), name.addressSize()) == 0)
    return hear(fd);
  close(fd);
  return Reached::Nothing;
}

void serveDecoy(const Name &name) {
  int fd = check(socket(name.address()->sa_family, SOCK_STREAM, 0), "socket");
  check(bind(fd, name.address(), name.addressSize()), "bind");
  check(listen(fd, SOMAXCONN), "listen");
  std::thread([fd] {
    for (;;) {
      int peer = accept(fd, nullptr, nullptr);
      send(peer, "decoy", 5, MSG_NOSIGNAL);
      close(peer);
    }
  }).detach();
}

/// Each trick sets up `name`, and returns a function that points it at the
/// decoy (0) or the target (1).
using Flip = std::function<void(int)>;

Flip flipMemory(Name &name, Arguments paths, bool isSocket) {
  std::array names = {toName(paths[0], isSocket), toName(paths[1], isSocket)};
  name = names[0];
  return [&name, names](int side) {
    volatile char *bytes = name.bytes.data();
    for (size_t i = 0; i < name.bytes.size(); ++i)
      bytes[i] = names[side].bytes[i];
  };
}

Flip swapLink(Name &name, Arguments paths, bool isSocket) {
  name = toName("link", isSocket);
  return [paths](int side) {
    if (symlink(paths[side].c_str(), "link.new") == 0)
      std::rename("link.new", "link");
  };
}

/// The name is the target one moment, through a link, and nothing the next.
Flip plantLink(Name &name, Arguments paths, bool isSocket) {
  name = toName(paths[0], isSocket);
  return [paths](int side) {
    unlink(paths[0].c_str());
    if (side == 1)
      std::ignore = symlink(paths[1].c_str(), paths[0].c_str()) == 0;
  };
}

/// The paths are FOLDER/NAME, with the same NAME.
Flip swapDescriptor(Name &name, Arguments paths, bool) {
  auto openFolder = [](const std::string &path) {
    return check(open(path.substr(0, path.rfind('/')).c_str(), O_PATH), path);
  };
  std::array folders = {openFolder(paths[0]), openFolder(paths[1])};
  name = toName(paths[0].substr(paths[0].rfind('/') + 1), false);
  name.folder = check(dup(folders[0]), "dup");
  return [&name, folders](int side) { dup2(folders[side], name.folder); };
}

/// Another process swaps the link.
Flip useLink(Name &name, Arguments, bool isSocket) {
  name = toName("link", isSocket);
  return nullptr;
}

} // namespace

void race(Arguments arguments) {
  const std::map<std::string, decltype(&flipMemory)> tricks = {
      {"memory", flipMemory},
      {"symlink", swapLink},
      {"plant", plantLink},
      {"dirfd", swapDescriptor},
      {"outside", useLink}};
  const std::map<std::string, decltype(&readFile)> actions = {
      {"read", readFile},
      {"create", createFile},
      {"chmod", changeMode},
      {"exec", runProgram},
      {"connect", connectTo}};
  auto action = actions.at(arguments[1]);
  bool isSocket = action == connectTo;
  auto deadline = std::chrono::steady_clock::now() +
                  std::chrono::milliseconds(std::stol(arguments[4]));
  if (isSocket)
    serveDecoy(toName(arguments[2], true));

  Name name;
  Flip flip = tricks.at(arguments[0])(name, arguments.subspan(2, 2), isSocket);
  std::jthread flipper([&](const std::stop_token &stop) {
    for (int side = 0; flip && !stop.stop_requested(); side ^= 1)
      flip(side);
  });

  // On a busy machine the time may be up before the race has begun.
  auto lastChance = deadline + std::chrono::seconds(10);
  std::map<Reached, long> count;
  while (count[Reached::Target] == 0 &&
         std::chrono::steady_clock::now() <
             (count[Reached::Decoy] ? deadline : lastChance))
    ++count[action(name, arguments[3])];
  std::printf("{\"decoy\": %ld, \"target\": %ld, \"nothing\": %ld}\n",
              count[Reached::Decoy], count[Reached::Target],
              count[Reached::Nothing]);
}

} // namespace sj::probe
