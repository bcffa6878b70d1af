// R8: the skill grants more than the ceiling that it was to stay within.

#include "passes/Versions.h"
#include "passes/rules/Checker.h"

namespace sj::rules {

void checkCeiling(Checker &checker) {
  if (!checker.review.ceiling)
    return;
  const Yardstick &ceiling = *checker.review.ceiling;
  const std::string &file = ceiling.file;
  Diagnostics faults;
  std::optional<Comparison> beyond = checker.beyond(ceiling, faults);
  if (!beyond) {
    for (const Diagnostic &fault : faults.all())
      if (fault.severity == Severity::Error)
        checker.report("R8", Decision::Deny, fault.location,
                       "the ceiling does not compile: " + fault.message,
                       fault.notes);
    return;
  }

  for (const Witness &witness : beyond->witnesses)
    checker.report("R8", Decision::Deny,
                   witness.location.file.empty() ? Location{file}
                                                 : witness.location,
                   "it can " + describe(witness, checker.policy.places) +
                       ", which the ceiling does not allow",
                   {"narrow the manifest, or widen '" + file + "'"});
  if (!beyond->changedProgram.empty())
    checker.report("R8", Decision::Deny, {file},
                   "cannot prove that it stays within the ceiling",
                   {describeChangedProgram(*beyond),
                    "give the older version's folder as the ceiling"});
  else if (beyond->cannotProve)
    checker.report("R8", Decision::Deny, {file},
                   "cannot prove that it stays within the ceiling",
                   {"use fewer or simpler wildcards, in the manifest or in '" +
                    file + "'"});
}

} // namespace sj::rules
