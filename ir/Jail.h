// What the passes and the targets must agree on about the inside of a jail.

#ifndef SJ_IR_JAIL_H
#define SJ_IR_JAIL_H

#include <cstdint>

namespace sj {

/// Where the proxy listens on the jail's own loopback. It lies above the range
/// from which Linux picks a free port, so no server lands on it by chance.
inline constexpr uint16_t proxyPort = 61080;

} // namespace sj

#endif
