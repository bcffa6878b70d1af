// The invariants that only a faulty pass could break, as no text parses to
// them. test/lit/ir/verifier.sjir has the rest.

#include "ir/Verifier.h"

#include <gtest/gtest.h>

namespace sj {
namespace {

void expectFault(const Rules<PathTemplate> &rules, llvm::StringRef fault) {
  Diagnostics diagnostics;
  EXPECT_FALSE(verify(TemplatePolicy{.rules = rules}, diagnostics));
  ASSERT_EQ(diagnostics.all().size(), 1U) << fault.str();
  llvm::StringRef message = diagnostics.all()[0].message;
  EXPECT_TRUE(message.contains(fault)) << message.str();
}

void expectPatternFault(const Segments &segments, llvm::StringRef fault) {
  expectFault({.files = {{.access = Access::Read,
                          .excepts = {{PathBase::Root, segments}}}}},
              fault);
}

TEST(Verifier, RefusesMalformedPatterns) {
  for (const char *name : {"", ".", "a/b"})
    expectPatternFault({Name{name}}, "cannot be a name");
  expectPatternFault({AnyDepth{}, Name{".."}}, "cannot be a name");
  expectPatternFault({Glob{}}, "a glob is empty");
  expectPatternFault({Glob{{GlobAtom{}, GlobAtom{}}}}, "two stars");
  expectPatternFault({Glob{{GlobAtom{{{'a', 'c'}, {'c', 'd'}}}}}}, "disjoint");
  expectPatternFault({AnyDepth{{"b", "a"}}}, "the stops");
}

TEST(Verifier, RefusesMalformedRules) {
  expectFault({.files = {{}}}, "names no access");
  expectFault({.files = {{.access = Access::Read, .className = "ssh"}}},
              "names a class");
  using Kind = HostPattern::Kind;
  for (const HostPattern &host : std::vector<HostPattern>{
           {Kind::Name, "A.test"},
           {Kind::Name, "192.0.2.1"},
           {Kind::Address, "a.test"},
           {Kind::Any, "a.test"},
           {Kind::Name, "a.test", HostPattern::Ports::One, 0}})
    expectFault({.hosts = {{host}}}, "normal form");
}

} // namespace
} // namespace sj
