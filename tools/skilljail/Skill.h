// A skill as this user has it: with their own manifest and their approval.

#ifndef SJ_TOOLS_SKILLJAIL_SKILL_H
#define SJ_TOOLS_SKILLJAIL_SKILL_H

#include "tools/driver/Assess.h"
#include "tools/skilljail/CommandLine.h"
#include "tools/skilljail/state/State.h"

namespace sj {

struct SkillReview : Assessment {
  /// As the user spelt it.
  std::string folder;
  /// The real path, by which the skill is known.
  std::string path;
  bool hasOwnManifest = false;

  Decision decision() const { return decide(findings); }
};

/// The manifest is --manifest, or else the user's own, or else the skill's.
/// Safe to call from several threads at once.
SkillReview reviewSkill(const State &state, const Arguments &arguments,
                        llvm::StringRef folder);

/// Reviews on all cores, and hands each result to `take`, in order and on this
/// thread. Few are held at a time. A terminal on stderr shows the progress.
void reviewEach(const State &state, const Arguments &arguments,
                llvm::ArrayRef<std::string> folders,
                llvm::function_ref<void(SkillReview &&)> take);

/// Skills that are used in one conversation.
struct Composition {
  std::vector<SkillReview> skills;
  /// R1's findings. That of an approved pair is a note.
  std::vector<Finding> chains;

  Decision decision() const;
};
Composition composeSkills(const State &state, std::vector<SkillReview> skills);

/// Lets the system's bash start, and nothing that it might run. It comes after
/// the rules and the lock, which must see only what the manifest asks for.
/// Returns the path by which to run it, or nothing if there is no bash.
std::string addOuterShell(CanonicalPolicy &policy);

/// Makes findings of what a target has reported.
void addDiagnostics(SkillReview &review, const Diagnostics &diagnostics);

} // namespace sj

#endif
