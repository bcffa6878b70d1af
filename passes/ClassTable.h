// The sensitive classes and their entries, as data/classes.def lists them.

#ifndef SJ_PASSES_CLASSTABLE_H
#define SJ_PASSES_CLASSTABLE_H

#include "ir/Policy.h"

namespace sj {

struct SensitiveClass {
  llvm::StringLiteral name;
  /// Completes "'~/.aws' holds ...".
  llvm::StringLiteral holds;
};

llvm::ArrayRef<SensitiveClass> allClasses();
/// Null if there is none of that name.
const SensitiveClass *findClass(llvm::StringRef name);

enum class EntryFlags : uint8_t {
  None = 0,
  /// It protects files of that name, and no folder.
  Files = 1,
  /// It protects the host's files only: tools may make their own in the scratch
  /// home.
  Scratch = 2,
  /// As Scratch, and a link inside it does not extend it: that is how a program
  /// under development is installed.
  Programs = 4,
  /// "Anywhere" does not stop at the folders of installed packages.
  EvenInPackages = 8,
  /// Its exceptions are what it is for, so to grant all of it is no mistake.
  MostlyWritable = 16,
  /// Honest tools try to read it and do without, so that is not reported.
  Probed = 32,
  /// A key's name. In a declared folder of keys, it belongs to that class.
  Key = 64,
  /// A folder of keys.
  Keys = 128,
  LLVM_MARK_AS_BITMASK_ENUM(Keys)
};

/// Something that a class protects. Its patterns are absolute, or relative to a
/// place that is yet to be chosen.
struct ClassEntry {
  const SensitiveClass *owner = nullptr;
  Access denied = Access::Write;
  Only only = Only::Anything;
  EntryFlags flags = EntryFlags::None;
  Segments pattern;
  std::vector<Segments> excepts;
  /// If a link brought this place into the class, the path of that link.
  std::string reachedBy;

  bool has(EntryFlags wanted) const {
    return (flags & wanted) != EntryFlags::None;
  }
  /// The entry with `base` in place of the first `skipped` segments.
  ClassEntry under(const Segments &base, size_t skipped = 0) const;
};

struct ClassTable {
  std::vector<ClassEntry> inHome;
  std::vector<ClassEntry> inRoot;
  /// Relative to the value of a variable.
  std::vector<std::pair<llvm::StringRef, ClassEntry>> inVariable;
  /// Relative to every folder of a grant.
  std::vector<ClassEntry> anywhere;
};

const ClassTable &classTable();

/// The folders at which "anywhere" stops, sorted.
const std::vector<std::string> &packageFolders();

/// Splits a relative pattern of the tables. Their syntax is so small that a
/// compilation need not pay for the parser of manifests.
Segments tablePattern(llvm::StringRef text);

} // namespace sj

#endif
