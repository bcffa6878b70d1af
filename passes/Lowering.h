// What the passes that lower patterns and add denies have in common.

#ifndef SJ_PASSES_LOWERING_H
#define SJ_PASSES_LOWERING_H

#include "passes/Passes.h"

namespace sj {

/// How many segments come before the first wildcard.
size_t literalLength(const Segments &pattern);

/// `base`, then `pattern` without its first `skipped` segments.
Segments joinSegments(const Segments &base, const Segments &pattern,
                      size_t skipped = 0);

/// The segment `*`.
Segment anyName();

/// A pattern as a manifest would spell it, in quotes, for a message.
std::string quotePattern(const Segments &pattern, const Places &places);

/// Reports a path that no policy may hold. True if `path` is fit for one.
bool checkPathText(llvm::StringRef path, const Location &location,
                   Diagnostics &diagnostics);

/// Whether a grant of the host's `pattern` would be hidden by the jail's own
/// temporary folder. If so, it warns that the grant means that folder.
bool warnIfMeansOwnTmp(const Segments &pattern, llvm::StringRef tmp,
                       const Location &location, Diagnostics &diagnostics);

/// `rule` at the next stage. `lowerExcept` converts a pattern's type.
template <typename To, typename From, typename Convert>
FileRule<To> lowerRule(FileRule<From> rule, To pattern, Convert lowerExcept) {
  FileRule<To> lowered{.effect = rule.effect,
                       .level = rule.level,
                       .access = rule.access,
                       .pattern = std::move(pattern),
                       .only = rule.only,
                       .isPrivate = rule.isPrivate,
                       .className = std::move(rule.className),
                       .reason = std::move(rule.reason),
                       .origin = std::move(rule.origin)};
  for (const From &except : rule.excepts)
    lowered.excepts.push_back(lowerExcept(except));
  return lowered;
}

/// `program` at the next stage, or nothing if `lowerPath` gives nothing.
template <typename To, typename From, typename Convert>
std::optional<Program<To>> lowerProgram(const Program<From> &program,
                                        Convert lowerPath) {
  return std::visit(
      [&]<typename What>(const What &what) -> std::optional<Program<To>> {
        if constexpr (!std::is_same_v<What, From>)
          return Program<To>{what, program.origin};
        else if (std::optional<To> path = lowerPath(what))
          return Program<To>{std::move(*path), program.origin};
        return std::nullopt;
      },
      program.what);
}

} // namespace sj

#endif
