// Classic BPF, as far as our seccomp filters use it: its encoding, a
// disassembler and an interpreter.

#ifndef SJ_TARGETS_BPF_H
#define SJ_TARGETS_BPF_H

#include "targets/Targets.h"

#include <array>

namespace sj {

/// `struct sock_filter`. A jump counts from the next instruction.
struct Instruction {
  enum Code : uint16_t {
    Jump = 0x05,
    Return = 0x06,
    JumpIfEqual = 0x15,
    Load = 0x20,
    JumpIfAtLeast = 0x35,
    JumpIfAnyBit = 0x45,
    And = 0x54,
  };
  Code code;
  uint8_t ifTrue;
  uint8_t ifFalse;
  uint32_t operand;
};

/// `struct seccomp_data`.
struct SeccompData {
  uint32_t number;
  uint32_t arch;
  uint64_t instructionPointer;
  std::array<uint64_t, 6> arguments;
};

/// The kernel's AUDIT_ARCH value.
inline uint32_t auditArch(Arch arch) {
  return arch == Arch::X86_64 ? 0xC000003E : 0xC00000B7;
}

/// The bytes of seccomp.bpf.
std::string encode(llvm::ArrayRef<Instruction> program);

/// `arch` gives the names of the calls.
void disassemble(llvm::ArrayRef<Instruction> program, Arch arch,
                 llvm::raw_ostream &out);

struct Outcome {
  uint32_t action;
  /// The kernel caches an allow only if the filter did not look further.
  bool readArguments;
  unsigned steps;
};

Outcome interpret(llvm::ArrayRef<Instruction> program, const SeccompData &data);

} // namespace sj

#endif
