// What one proof may spend, and the tables that it spends it on. The budget
// counts work and not time, so a verdict is the same on every machine.

#ifndef SJ_IR_PROOFBUDGET_H
#define SJ_IR_PROOFBUDGET_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/Support/Allocator.h"

#include <vector>

namespace sj::proof {

/// Thrown to abandon a proof.
struct CannotProve {};

class Budget {
public:
  /// A step is one look at a position of a pattern, or at part of a formula.
  void spendSteps(size_t count) { spend(steps, count); }
  /// Words are never given back, so this bounds the memory.
  void spendWords(size_t count) { spend(words, count); }

private:
  static void spend(size_t &left, size_t count) {
    if (count > left)
      throw CannotProve{};
    left -= count;
  }

  size_t steps = 50'000'000;
  size_t words = 8'000'000;
};

using Words = llvm::SmallVector<unsigned, 16>;

inline void sortUnique(Words &words) {
  llvm::sort(words);
  words.erase(llvm::unique(words), words.end());
}

/// Numbers the distinct sequences of words, in the order of their arrival.
class Interner {
public:
  explicit Interner(Budget &budget) : budget(budget) {}

  /// The number, and whether it is new.
  std::pair<unsigned, bool> add(llvm::ArrayRef<unsigned> words) {
    budget.spendSteps(words.size() + 1);
    if (auto known = numbers.find(words); known != numbers.end())
      return {known->second, false};
    budget.spendWords(words.size() + wordsOfEntry);
    sequences.push_back(words.copy(storage));
    numbers.try_emplace(sequences.back(), sequences.size() - 1);
    return {sequences.size() - 1, true};
  }

  /// It lasts as long as the interner.
  llvm::ArrayRef<unsigned> operator[](unsigned number) const {
    return sequences[number];
  }
  size_t size() const { return sequences.size(); }

private:
  static constexpr size_t wordsOfEntry = 16;

  Budget &budget;
  llvm::BumpPtrAllocator storage;
  llvm::DenseMap<llvm::ArrayRef<unsigned>, unsigned> numbers;
  std::vector<llvm::ArrayRef<unsigned>> sequences;
};

} // namespace sj::proof

#endif
