// R2: the skill can write to a class that it declares.

#include "passes/ClassTable.h"
#include "passes/rules/Checker.h"
#include "passes/rules/Reach.h"

namespace sj::rules {

void checkClassWrites(Checker &checker) {
  for (const ClassUse &use :
       findClassUses(checker.policy, checker.context, Access::Write)) {
    const std::string &name = use.declaration->className;
    checker
        .report("R2", Decision::Ask, use.location,
                "it can write " + use.example + " of class " + name +
                    ", which holds " + findClass(name)->holds,
                {"what is written there takes effect outside the jail",
                 "its reason: " + use.declaration->why,
                 "if it need not write there, narrow fs.write or remove the "
                 "declaration; otherwise approve the skill"})
        .topic = name;
  }
}

} // namespace sj::rules
