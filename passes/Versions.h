// Compares two versions of one skill, whose files may differ as well as their
// manifests.

#ifndef SJ_PASSES_VERSIONS_H
#define SJ_PASSES_VERSIONS_H

#include "ir/Containment.h"
#include "passes/Passes.h"

namespace sj {

/// A workspace that does not exist, apart from every folder in use.
inline constexpr llvm::StringLiteral standInWorkspace = "/Qj7-stand-in/zX0";

/// Whether `exec.allow` names a path in the skill.
bool namesOwnProgram(const CanonicalPolicy &policy);

/// The rights of `version` in the place of the context's skill. If `source` is
/// the version's own folder, the programs that it names there bring what its
/// own files need. The version's lock, if any, is kept.
std::optional<CanonicalPolicy> lowerVersion(TemplatePolicy version,
                                            const std::string &source,
                                            PassContext &context);

/// `compare`, less the differences that neither manifest asks for. If both have
/// locks, and a program of the skill has changed, nothing is proved.
Comparison compareVersions(CanonicalPolicy older, CanonicalPolicy newer);

/// Why nothing was proved, for a comparison that has a `changedProgram`.
std::string describeChangedProgram(const Comparison &comparison);

} // namespace sj

#endif
