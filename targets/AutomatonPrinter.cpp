// Prints the automaton from the tables that broker.bin stores.

#include "targets/Automaton.h"
#include "targets/Quote.h"

namespace sj {

using namespace rt::layout;

template <typename Entry>
static llvm::ArrayRef<Entry> slice(const std::vector<Entry> &table, Run run) {
  return llvm::ArrayRef(table).slice(run.begin, run.size);
}

static std::string quoted(const Tables &tables, Run text) {
  return quote(llvm::StringRef(tables.text).substr(text.begin, text.size));
}

/// `names` goes from the lowest bit up.
static void printBits(uint32_t bits, llvm::ArrayRef<const char *> names,
                      llvm::raw_ostream &out) {
  for (auto [bit, name] : llvm::enumerate(names))
    if (bits >> bit & 1)
      out << ' ' << name;
}

static std::string globText(const Tables &tables, Run atoms) {
  Glob glob;
  for (Run atom : slice(tables.atoms, atoms)) {
    glob.atoms.emplace_back();
    for (Range range : slice(tables.ranges, atom))
      glob.atoms.back().ranges.push_back({range.first, range.last});
  }
  return toString(CanonicalPattern{{glob}}).substr(1);
}

void print(const Tables &tables, llvm::raw_ostream &out) {
  for (auto [number, rule] : llvm::enumerate(tables.rules)) {
    out << "rule " << number << ':';
    if (!(rule.flags & Rule::Quiet))
      out << " rank " << rule.rank << (rule.rank % 2 ? " allow" : " deny");
    printBits(rule.flags,
              {"quiet", "has-excepts", "only-files", "only-symlinks"}, out);
    printBits(rule.access, {"read", "write", "exec", "built", "load"}, out);
    out << (rule.text.size ? " " + quoted(tables, rule.text) : "") << '\n';
  }
  for (auto [number, node] : llvm::enumerate(tables.nodes)) {
    out << "node " << number << ':';
    printBits(node.flags,
              {"repeats", "unsettled", "leads-to-grant", "leads-to-write",
               "named-socket"},
              out);
    out << '\n';
    for (Edge edge : slice(tables.edges, node.stops))
      out << "  stop " << quoted(tables, edge.label) << '\n';
    for (Edge edge : slice(tables.edges, node.names))
      out << "  name " << quoted(tables, edge.label) << " -> " << edge.target
          << '\n';
    for (Edge edge : slice(tables.edges, node.globs))
      out << "  glob \"" << globText(tables, edge.label) << "\" -> "
          << edge.target << '\n';
    for (Edge edge : slice(tables.edges, node.repeats))
      out << "  ** -> " << edge.target << '\n';
    for (uint32_t rule : slice(tables.marks, node.matches))
      out << "  match rule " << rule << '\n';
    for (uint32_t rule : slice(tables.marks, node.excepts))
      out << "  except rule " << rule << '\n';
  }
}

} // namespace sj
