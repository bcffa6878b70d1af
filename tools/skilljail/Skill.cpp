// Joins the compiler to the user's state.

#include "tools/skilljail/Skill.h"

#include "passes/HostFiles.h"
#include "passes/HostLayout.h"
#include "passes/ProgramFile.h"
#include "passes/Tables.h"
#include "tools/skilljail/state/Approvals.h"

using llvm::StringRef;

namespace sj {

CompileOptions optionsFor(const State &state, const Arguments &arguments,
                          StringRef folder) {
  return {.skill = folder.str(),
          .workspace = arguments.workspace,
          .manifest = arguments.manifest.empty()
                          ? findOwnManifest(state, realPath(folder))
                          : arguments.manifest};
}

std::string addOuterShell(CanonicalPolicy &policy) {
  auto allow = [&](Access access, const std::string &path) {
    policy.rules.files.push_back({.access = access,
                                  .pattern = literalPattern(realPath(path)),
                                  .origin = {{}, "add-baseline"}});
  };
  // Not from PATH, which may lead to the workspace. The baseline makes these
  // folders readable, and the libraries that their programs need.
  for (StringRef folder : tables::standardFolders.words()) {
    std::string bash = joinPath(folder, "bash");
    if (!isExecutableFile(bash))
      continue;
    allow(Access::Exec, bash);
    if (std::optional<ElfFile> elf = readElf(bash); elf && !elf->loader.empty())
      allow(Access::Load, elf->loader);
    return bash;
  }
  return "";
}

} // namespace sj
