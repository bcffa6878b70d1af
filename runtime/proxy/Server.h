// The proxy as a whole, on the descriptors of Protocol.h.

#ifndef SJ_RUNTIME_PROXY_SERVER_H
#define SJ_RUNTIME_PROXY_SERVER_H

namespace sj::rt::proxy {

/// Whether the process was started as sj-exec starts it.
bool hasDescriptors();

/// Confines the process, and serves until the keeper's channel closes, which
/// ends the process with status 0. Throws a Failure or a std::system_error.
void serve();

} // namespace sj::rt::proxy

#endif
