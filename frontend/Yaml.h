// YAML as a small tree that hides nothing: every node knows its place in the
// source, and repeated keys and tags are kept for the reader to judge.

#ifndef SJ_FRONTEND_YAML_H
#define SJ_FRONTEND_YAML_H

#include "frontend/Source.h"

#include <deque>

namespace sj::yaml {

struct Node {
  enum class Kind { Null, Scalar, List, Map };
  struct Entry {
    const Node *key;
    const Node *value;
  };

  Kind kind = Kind::Null;
  /// A scalar that is neither quoted nor a block.
  bool isPlain = false;
  bool isTagged = false;
  /// A scalar as it is written. For the rest, where the node starts.
  llvm::StringRef span;
  /// A scalar's value.
  std::string text;
  std::vector<const Node *> items;
  std::vector<Entry> entries;

  /// The value of the first entry with this key, if any.
  const Node *find(llvm::StringRef key) const;
  /// The source of `text` from byte `offset` on, or else all of `span`.
  llvm::StringRef spanFrom(size_t offset) const;
};

struct Fault {
  llvm::StringRef span;
  std::string cause;
  std::string cure;
};

struct Document {
  /// Null if a fault came before the first document's end.
  const Node *root = nullptr;
  std::optional<Fault> fault;
  /// An alias shares its anchor's node.
  std::unique_ptr<std::deque<Node>> nodes;
};

/// Parses one document, within the limits of a manifest. Spans point into
/// `text`, which starts a line.
Document parse(llvm::StringRef text);

inline constexpr llvm::StringLiteral noBreakSpace = "\xC2\xA0";

} // namespace sj::yaml

#endif
