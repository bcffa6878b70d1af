// What a rule has to say about a skill.

#ifndef SJ_IR_FINDING_H
#define SJ_IR_FINDING_H

#include "ir/Diagnostic.h"

namespace sj {

/// Mildest first. A finding that allows is a note.
enum class Decision { Allow, Ask, Deny };

struct Finding {
  /// "R0" to "R8"; empty for a compiler's warning.
  std::string rule;
  Decision decision;
  Location location;
  /// In plain words. It may hold a skill's text, as it is.
  std::string message;
  /// The cure comes last.
  std::vector<std::string> notes;
  /// What it is about, if the message's words for that vary with the workspace.
  std::string topic;
  /// For an ask that no approval covers: why not, and the cure.
  std::string whyUnapproved;
};

} // namespace sj

#endif
