// The questions that `sj-opt --query` puts to the reference evaluator.

#ifndef SJ_TOOLS_SJ_OPT_QUERY_H
#define SJ_TOOLS_SJ_OPT_QUERY_H

#include "ir/Policy.h"

#include <functional>

namespace sj {

/// Gives the verdict in words.
using Query = std::function<std::string(const CanonicalPolicy &)>;

llvm::Expected<Query> parseQuery(llvm::StringRef text);

} // namespace sj

#endif
