// Matches the regular expressions of a profile.

#ifndef SJ_TEST_UNIT_TARGETS_SBPL_REGEX_H
#define SJ_TEST_UNIT_TARGETS_SBPL_REGEX_H

#include <functional>
#include <string>

namespace sj::test {

/// What a negated set takes of a path. Apple does not say.
enum class Step { Byte, Character };

/// Whether the expression matches somewhere in the text.
using Matcher = std::function<bool(std::string_view, Step)>;

/// Throws std::invalid_argument for what SbplRegex.g4 does not accept.
Matcher compileRegex(const std::string &regex);

} // namespace sj::test

#endif
