// Lowers a finished policy to the files that sj-exec reads.

#ifndef SJ_TARGETS_TARGETS_H
#define SJ_TARGETS_TARGETS_H

#include "ir/Policy.h"

#include <map>

namespace sj {

// NOLINTNEXTLINE(readability-identifier-naming): the architecture's own name.
enum class Arch { X86_64, AArch64 };
Arch hostArch();

/// The contents of a policy folder, by file name. Nothing, and an error, if
/// some rule cannot be enforced.
std::optional<std::map<std::string, std::string>>
emitLinux(const CanonicalPolicy &policy, Arch arch, Diagnostics &diagnostics);

/// The same for macOS. The passes have run for that system.
std::optional<std::map<std::string, std::string>>
emitMac(const CanonicalPolicy &policy, Diagnostics &diagnostics);

/// The text of skilljail.lock. The policy has been through `hash-lock`.
std::string emitLock(const CanonicalPolicy &policy);

/// One artifact as text, for people and for FileCheck.
struct TextForm {
  llvm::StringLiteral name;
  void (*print)(const CanonicalPolicy &, Arch, llvm::raw_ostream &);
};
llvm::ArrayRef<TextForm> allTextForms();

} // namespace sj

#endif
