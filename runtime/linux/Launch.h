// Runs one command in a jail.
//
//   sj-exec ── command            in the jail, and confined
//      ├── init                   in the jail: the broker
//      └── keeper ── sj-proxy     outside
//
// The command is a true child of sj-exec, in a kept jail too. So it inherits
// the caller's terminal, process group, limits and signal mask, as it would
// without a jail.

#ifndef SJ_RUNTIME_LINUX_LAUNCH_H
#define SJ_RUNTIME_LINUX_LAUNCH_H

#include "runtime/launch/Launch.h"

#endif
