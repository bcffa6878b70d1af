// The manifest's keys, and the rules that they stand for.

#ifndef SJ_FRONTEND_MANIFEST_H
#define SJ_FRONTEND_MANIFEST_H

#include "frontend/Yaml.h"
#include "ir/Policy.h"

namespace sj {

/// The key that holds a manifest.
inline constexpr llvm::StringLiteral wrapperKey = "permissions";

/// Both report every error, and give the rules that are free of errors.
/// In a file of its own, a manifest may do without the wrapper.
Rules<PathTemplate> readManifestFile(const Source &source,
                                     Diagnostics &diagnostics);
/// `permissions` is the wrapper's value.
Rules<PathTemplate> readManifest(const yaml::Node &permissions,
                                 const Source &source,
                                 Diagnostics &diagnostics);

} // namespace sj

#endif
