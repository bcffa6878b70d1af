// Builds and prints SBPL. All text of a skill enters a profile through `spell`.

#include "targets/SbplFilter.h"

#include "runtime/support/Text.h"

#include "llvm/ADT/StringExtras.h"

using llvm::StringRef;

namespace sj::sbpl {

using Kind = Filter::Kind;

/// TinyScheme, which reads profiles, has 1,024 bytes for a string literal.
constexpr size_t longestLiteral = 1000;

Filter leaf(StringRef name, StringRef argument) {
  return {Kind::Leaf, {}, ("(" + name + " " + argument + ")").str()};
}

static Filter combine(Kind kind, std::vector<Filter> operands) {
  Filter result{kind};
  for (Filter &operand : operands) {
    if (kind == Kind::Any ? operand.isAlways() : operand.isNever())
      return std::move(operand);
    if (operand.kind != kind)
      result.operands.push_back(std::move(operand));
    else
      std::ranges::move(operand.operands, std::back_inserter(result.operands));
  }
  if (result.operands.size() == 1)
    return std::move(result.operands.front());
  return result;
}

Filter anyOf(std::vector<Filter> operands) {
  return combine(Kind::Any, std::move(operands));
}

Filter allOf(std::vector<Filter> operands) {
  return combine(Kind::All, std::move(operands));
}

Filter unless(Filter operand) {
  if (operand.isNever() || operand.isAlways())
    return {operand.isNever() ? Kind::All : Kind::Any};
  if (operand.kind == Kind::Not)
    return std::move(operand.operands.front());
  Filter result{Kind::Not};
  result.operands.push_back(std::move(operand));
  return result;
}

std::string spell(StringRef text, StringRef before) {
  std::vector<std::string> parts;
  if (!before.empty())
    parts.push_back(before.str());
  for (std::string_view rest = text; !rest.empty() || parts.empty();) {
    std::string literal = "\"";
    while (!rest.empty() && literal.size() < longestLiteral) {
      std::string_view start = rest;
      if (char32_t c = rt::takeChar(rest); c == '"' || c == '\\')
        literal += '\\';
      literal += start.substr(0, start.size() - rest.size());
    }
    parts.push_back(literal + '"');
  }
  return parts.size() == 1 ? parts.front()
                           : "(string-append " + llvm::join(parts, " ") + ")";
}

std::string parameter(StringRef name) { return "(param " + spell(name) + ")"; }

void Writer::write(const Filter &filter, unsigned depth) {
  if (filter.kind == Kind::Leaf) {
    out << filter.text;
    return;
  }
  constexpr const char *heads[] = {"(require-any", "(require-all",
                                   "(require-not"};
  out << heads[size_t(filter.kind)];
  for (const Filter &operand : filter.operands) {
    if (filter.kind == Kind::Not)
      out << ' ';
    else
      (out << '\n').indent(2 * depth);
    write(operand, depth + (filter.kind != Kind::Not));
  }
  out << ')';
}

Filter Writer::define(const llvm::Twine &name, Filter filter) {
  if (filter.isNever() || filter.isAlways())
    return filter;
  out << "(define " << name << ' ';
  write(filter, 1);
  out << ")\n";
  return {Kind::Leaf, {}, name.str()};
}

void Writer::writeRule(StringRef effect, StringRef operations,
                       const Filter &filter) {
  if (filter.isNever())
    return;
  out << '(' << effect << ' ' << operations;
  if (!filter.isAlways()) {
    out << ' ';
    write(filter, 1);
  }
  out << ")\n";
}

void Writer::allow(StringRef operations, const Filter &filter) {
  writeRule("allow", operations, filter);
}

void Writer::allowOnly(StringRef operations, const Filter &filter) {
  writeRule("allow", operations, filter);
  writeRule("deny", operations, unless(filter));
}

} // namespace sj::sbpl
