// The proxy's platform code for macOS. POSIX gives a process no way to confine
// itself, and none to move bytes without copying them.

#include "runtime/proxy/Platform.h"
#include "runtime/support/Failure.h"

#include <sys/resource.h>

namespace sj::rt::proxy {

void confine() {
  // A core file would hold the traffic.
  rlimit none{0, 0};
  check(setrlimit(RLIMIT_CORE, &none), "turn off core files");
}

Spliced spliceSockets(int /*from*/, int /*to*/, size_t /*limit*/) { return {}; }

} // namespace sj::rt::proxy
