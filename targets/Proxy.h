// Lowers the host and listen rules to the proxy's allowlist.

#ifndef SJ_TARGETS_PROXY_H
#define SJ_TARGETS_PROXY_H

#include "ir/Policy.h"
#include "runtime/format/Allowlist.h"

namespace sj {

rt::Allowlist buildAllowlist(const CanonicalPolicy &policy);

void print(const rt::Allowlist &allowlist, llvm::raw_ostream &out);

} // namespace sj

#endif
