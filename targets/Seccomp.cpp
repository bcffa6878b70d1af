// The table is first normalised to runs of numbers that are treated alike, and
// then emitted as a binary search. A call's arguments are loaded only after its
// number is known, so the kernel can cache the calls that are simply allowed.

#include "targets/Seccomp.h"

namespace sj {

namespace {

/// The numbers from `first` up to the next run's.
struct Run {
  uint32_t first;
  Treatment treatment;
};

/// Emits from the last instruction to the first, so that the target of a jump
/// is always known.
class Emitter {
public:
  /// How many instructions there are from this one to the end.
  using Label = size_t;

  Label result(uint32_t action) { return treat({action}); }
  Label branch(Instruction::Code code, uint32_t operand, Label ifTrue,
               Label ifFalse);
  /// Goes on to `next`.
  Label compute(Instruction::Code code, uint32_t operand, Label next);
  Label search(llvm::ArrayRef<Run> runs);
  std::vector<Instruction> finish() const {
    return {reversed.rbegin(), reversed.rend()};
  }

private:
  Label emit(Instruction instruction) {
    reversed.push_back(instruction);
    return reversed.size();
  }
  uint32_t distance(Label label) const { return reversed.size() - label; }
  Label jump(Label to) { return emit({Instruction::Jump, 0, 0, distance(to)}); }
  Label test(const ArgumentTest &test, Label ifTrue, Label ifFalse);
  Label treat(const Treatment &treatment);

  std::vector<Instruction> reversed;
  std::map<Treatment, Label> emitted;
};

} // namespace

using Label = Emitter::Label;

Label Emitter::branch(Instruction::Code code, uint32_t operand, Label ifTrue,
                      Label ifFalse) {
  // A branch reaches 255 ahead. One is kept spare for the other target's jump.
  if (distance(ifTrue) >= UINT8_MAX)
    ifTrue = jump(ifTrue);
  if (distance(ifFalse) > UINT8_MAX)
    ifFalse = jump(ifFalse);
  return emit(
      {code, uint8_t(distance(ifTrue)), uint8_t(distance(ifFalse)), operand});
}

Label Emitter::compute(Instruction::Code code, uint32_t operand, Label next) {
  if (distance(next) != 0)
    jump(next);
  return emit({code, 0, 0, operand});
}

Label Emitter::test(const ArgumentTest &test, Label ifTrue, Label ifFalse) {
  Label next = ifFalse;
  for (uint32_t value : llvm::reverse(test.values))
    next = branch(Instruction::JumpIfEqual, value, ifTrue, next);
  if (test.mask != UINT32_MAX)
    next = compute(Instruction::And, test.mask, next);
  return compute(Instruction::Load,
                 offsetof(SeccompData, arguments) + 8 * test.argument, next);
}

Label Emitter::treat(const Treatment &treatment) {
  if (auto found = emitted.find(treatment); found != emitted.end())
    return found->second;
  if (treatment.clauses.empty())
    return emitted[treatment] =
               emit({Instruction::Return, 0, 0, treatment.otherwise});
  Label next = result(treatment.otherwise);
  for (const Clause &clause : llvm::reverse(treatment.clauses)) {
    Label holds = result(clause.action);
    for (const ArgumentTest &each : llvm::reverse(clause.tests))
      holds = test(each, holds, next);
    next = holds;
  }
  return emitted[treatment] = next;
}

Label Emitter::search(llvm::ArrayRef<Run> runs) {
  if (runs.size() == 1)
    return treat(runs[0].treatment);
  // One call amid others that are treated alike takes one comparison, not two.
  // The kernel's time to install a filter grows with its length.
  if (runs.size() == 3 && runs[1].first + 1 == runs[2].first &&
      runs[0].treatment == runs[2].treatment) {
    Label others = treat(runs[0].treatment);
    return branch(Instruction::JumpIfEqual, runs[1].first,
                  treat(runs[1].treatment), others);
  }
  size_t middle = runs.size() / 2;
  Label upper = search(runs.drop_front(middle));
  Label lower = search(runs.take_front(middle));
  return branch(Instruction::JumpIfAtLeast, runs[middle].first, upper, lower);
}

static std::vector<Run> normalise(Arch arch, llvm::ArrayRef<Syscall> table) {
  const Treatment allowed{action::allow}, unknown{action::enosys};
  std::vector<const Treatment *> byNumber(lastSharedSyscall + 2, &unknown);
  for (uint32_t number = 0; number <= lastSharedSyscall; ++number)
    if (number <= lastOwnSyscall(arch) || number >= firstSharedSyscall)
      byNumber[number] = &allowed;
  for (const Syscall &call : table)
    if (call.number(arch) >= 0)
      byNumber.at(call.number(arch)) = &call.treatment;

  std::vector<Run> runs;
  for (auto [number, treatment] : llvm::enumerate(byNumber))
    if (runs.empty() || runs.back().treatment != *treatment)
      runs.push_back({uint32_t(number), *treatment});
  return runs;
}

std::vector<Instruction> buildSeccomp(Arch arch,
                                      llvm::ArrayRef<Syscall> table) {
  constexpr uint32_t x32Bit = 0x40000000;
  Emitter emitter;
  Label kill = emitter.result(action::kill);
  Label next = emitter.search(normalise(arch, table));
  // Another ABI of the same machine numbers its calls differently.
  if (arch == Arch::X86_64)
    next = emitter.branch(Instruction::JumpIfAnyBit, x32Bit, kill, next);
  next =
      emitter.compute(Instruction::Load, offsetof(SeccompData, number), next);
  next = emitter.branch(Instruction::JumpIfEqual, auditArch(arch), next, kill);
  emitter.compute(Instruction::Load, offsetof(SeccompData, arch), next);
  return emitter.finish();
}

} // namespace sj
