// Finds patterns by their literal prefix.

#include "passes/PatternIndex.h"

#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace sj {

static std::string keyOf(const Segments &pattern) {
  std::string key = literalPrefix(pattern);
  if (key.back() != '/')
    key += '/';
  return key;
}

void PatternIndex::add(const Segments &pattern, size_t number) {
  std::vector<size_t> &numbers = byPrefix[keyOf(pattern)];
  if (numbers.size() < width)
    numbers.push_back(number);
}

bool PatternIndex::anyAround(const Segments &pattern, Test test) const {
  std::string key = keyOf(pattern);
  for (size_t end = 0; end != std::string::npos; end = key.find('/', end + 1)) {
    auto found = byPrefix.find(std::string_view(key).substr(0, end + 1));
    if (found != byPrefix.end() && any_of(found->second, test))
      return true;
  }
  return false;
}

bool PatternIndex::anyNear(const Segments &pattern, Test test) const {
  if (anyAround(pattern, test))
    return true;
  std::string key = keyOf(pattern);
  for (auto below = byPrefix.upper_bound(key);
       below != byPrefix.end() && below->first.starts_with(key); ++below)
    if (any_of(below->second, test))
      return true;
  return false;
}

} // namespace sj
