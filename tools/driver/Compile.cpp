#include "tools/driver/Compile.h"

#include "targets/Targets.h"

namespace sj {

std::optional<Compilation> emitPolicy(CanonicalPolicy policy, System target,
                                      Diagnostics &diagnostics) {
  std::optional<FileSet> artifacts =
      target == System::MacOS ? emitMac(policy, diagnostics)
                              : emitLinux(policy, hostArch(), diagnostics);
  if (!artifacts)
    return std::nullopt;
  return Compilation{std::move(policy), std::move(*artifacts)};
}

} // namespace sj
