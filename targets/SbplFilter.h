// The filters of SBPL, the language of macOS sandbox profiles, and their text.

#ifndef SJ_TARGETS_SBPLFILTER_H
#define SJ_TARGETS_SBPLFILTER_H

#include "llvm/ADT/Twine.h"
#include "llvm/Support/raw_ostream.h"

#include <vector>

namespace sj::sbpl {

/// A condition on an operation. SBPL has no constants, so the functions below
/// fold them away. The default is the one that never holds.
struct Filter {
  enum class Kind { Any, All, Not, Leaf };
  Kind kind = Kind::Any;
  std::vector<Filter> operands;
  std::string text;

  bool isNever() const { return kind == Kind::Any && operands.empty(); }
  bool isAlways() const { return kind == Kind::All && operands.empty(); }
};

/// `(name argument)`.
Filter leaf(llvm::StringRef name, llvm::StringRef argument);
Filter anyOf(std::vector<Filter> operands);
Filter allOf(std::vector<Filter> operands);
Filter unless(Filter operand);

/// An expression whose value is the expressions of `before`, then `text`.
std::string spell(llvm::StringRef text, llvm::StringRef before = "");
std::string parameter(llvm::StringRef name);

/// Writes rules that never contradict each other, so their order is idle.
class Writer {
public:
  explicit Writer(llvm::raw_ostream &out) : out(out) {}

  void comment(llvm::StringRef text) { out << "\n; " << text << '\n'; }
  /// Gives a filter that stands for `filter`.
  Filter define(const llvm::Twine &name, Filter filter);
  void allow(llvm::StringRef operations, const Filter &filter = allOf({}));
  /// For operations that `(deny default)` leaves open. Call it once for each.
  void allowOnly(llvm::StringRef operations, const Filter &filter);

private:
  void writeRule(llvm::StringRef effect, llvm::StringRef operations,
                 const Filter &filter);
  void write(const Filter &filter, unsigned depth);

  llvm::raw_ostream &out;
};

} // namespace sj::sbpl

#endif
