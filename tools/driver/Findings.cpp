#include "tools/driver/Findings.h"

#include "runtime/support/Text.h"

#include "llvm/Support/JSON.h"

namespace sj {

void printFindings(const Diagnostics &diagnostics, llvm::raw_ostream &out) {
  // Whoever reads this may well print it, so a skill's text is made harmless.
  llvm::json::OStream json(out);
  auto printFinding = [&](const Diagnostic &diagnostic) {
    bool isError = diagnostic.severity == Severity::Error;
    json.attribute("rule", isError ? "R0" : "");
    json.attribute("decision", isError ? "deny" : "allow");
    json.attribute("message", rt::harmless(diagnostic.message));
    json.attribute("file", rt::harmless(diagnostic.location.file));
    json.attribute("line", diagnostic.location.line);
    json.attribute("column", diagnostic.location.column);
    json.attributeArray("notes", [&] {
      for (const std::string &note : diagnostic.notes)
        json.value(rt::harmless(note));
    });
  };
  json.object([&] {
    json.attribute("version", 1);
    json.attribute("decision", diagnostics.hasErrors() ? "deny" : "allow");
    json.attributeArray("findings", [&] {
      for (const Diagnostic &diagnostic : diagnostics.all())
        json.object([&] { printFinding(diagnostic); });
    });
  });
  out << '\n';
}

} // namespace sj
