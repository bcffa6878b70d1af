#include "tools/driver/Findings.h"

#include "runtime/support/Text.h"
#include "tools/driver/Assess.h"

#include "llvm/Support/JSON.h"

using llvm::ArrayRef;

namespace sj {

Finding toFinding(const Diagnostic &diagnostic) {
  bool isError = diagnostic.severity == Severity::Error;
  return {isError ? "R0" : "", isError ? Decision::Deny : Decision::Allow,
          diagnostic.location, diagnostic.message, diagnostic.notes};
}

void sortFindings(std::vector<Finding> &findings) {
  std::vector<Finding> sorted;
  for (Decision decision : {Decision::Deny, Decision::Ask, Decision::Allow})
    for (Finding &finding : findings)
      if (finding.decision == decision)
        sorted.push_back(std::move(finding));
  findings = std::move(sorted);
}

void printFindingsText(ArrayRef<Finding> findings, const Diagnostics &sources,
                       llvm::raw_ostream &out) {
  std::vector<Diagnostic> list;
  for (const Finding &finding : findings)
    list.push_back(toDiagnostic(finding));
  sources.print(out, list);
}

void writeFindings(ArrayRef<Finding> findings, llvm::json::OStream &json) {
  // Whoever reads this may well print it, so a skill's text is made harmless.
  auto writeFinding = [&](const Finding &finding) {
    json.attribute("rule", finding.rule);
    json.attribute("decision", toString(finding.decision));
    json.attribute("message", rt::harmless(finding.message));
    json.attribute("file", rt::harmless(finding.location.file));
    json.attribute("line", finding.location.line);
    json.attribute("column", finding.location.column);
    json.attributeArray("notes", [&] {
      for (const std::string &note : finding.notes)
        json.value(rt::harmless(note));
    });
  };
  json.attribute("decision", toString(decide(findings)));
  json.attributeArray("findings", [&] {
    for (const Finding &finding : findings)
      json.object([&] { writeFinding(finding); });
  });
}

void printFindingsJson(ArrayRef<Finding> findings, llvm::raw_ostream &out) {
  llvm::json::OStream json(out);
  json.object([&] {
    json.attribute("version", 1);
    writeFindings(findings, json);
  });
  out << '\n';
}

} // namespace sj
