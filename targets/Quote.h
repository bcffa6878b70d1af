// How the text forms show a path, or any other text of a skill.

#ifndef SJ_TARGETS_QUOTE_H
#define SJ_TARGETS_QUOTE_H

#include "runtime/support/Text.h"

namespace sj {

inline std::string quote(std::string_view text) {
  std::string escaped;
  for (char c : text) {
    if (c == '"' || c == '\\')
      escaped += '\\';
    escaped += c;
  }
  return '"' + rt::harmless(escaped) + '"';
}

} // namespace sj

#endif
