// sj-enter: the first program inside a macOS jail. Any status of sandbox-exec
// could also be the command's, so this tells sj-exec how far things got: a 0 on
// descriptor 3 once the jail stands, and errno if the command does not start.

#include <cerrno>
#include <cstdio>
#include <fcntl.h>
#include <unistd.h>

constexpr int newsFd = 3;

static bool tell(int news) {
  return write(newsFd, &news, sizeof news) == sizeof news;
}

int main(int argc, char **argv) {
  if (argc < 2 || fcntl(newsFd, F_SETFD, FD_CLOEXEC) < 0 || !tell(0)) {
    std::fputs("sj-enter is a part of sj-exec, which starts it.\n", stderr);
    return 2;
  }
  execvp(argv[1], argv + 1);
  tell(errno);
  return 1;
}
