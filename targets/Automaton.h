// Compiles the file rules to the automaton by which the broker judges paths.

#ifndef SJ_TARGETS_AUTOMATON_H
#define SJ_TARGETS_AUTOMATON_H

#include "ir/Policy.h"
#include "runtime/format/AutomatonLayout.h"

namespace sj {

rt::layout::Tables buildAutomaton(const CanonicalPolicy &policy);

/// The bytes of broker.bin.
std::string encode(rt::layout::Tables tables);

void print(const rt::layout::Tables &tables, llvm::raw_ostream &out);

} // namespace sj

#endif
