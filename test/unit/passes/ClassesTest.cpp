// What the whole pipeline lets a skill do to the sensitive classes.

#include "passes/ClassTable.h"
#include "test/unit/passes/Host.h"

namespace sj::test {
namespace {

using enum FileOp;
using Classes = Host;
constexpr const char *writeWorkspace = R"(allow write "$WORKSPACE")";

TEST(ClassTable, PatternsMeanWhatTheParserSays) {
  for (std::string text : {"a/b c", "**/*.git/modules/*/**/x", ".*history"})
    EXPECT_EQ(tablePattern(text),
              llvm::cantFail(parsePathTemplate(text, PatternSyntax::Internal))
                  .segments);
}

TEST_F(Classes, EachIsCarvedOutOfABroadGrant) {
  ASSERT_EQ(lowerRules(R"(allow write "~")"), "");
  for (FileOp op : {Read, Write}) {
    expect(op, "ssh", "~/.ssh/ ~/.ssh/a/b");
    expect(op, "cloud-creds", "~/.aws/config ~/.config/gcloud/a");
    expect(op, "secrets", "~/.netrc ~/.docker/config.json ~/a/b/.env");
    expect(op, "keychain", "~/Library/Keychains/a");
    expect(op, "browser", "~/.config/google-chrome-beta/a ~/.mozilla/a");
    expect(op, "history", "~/.bash_history ~/.node_repl_history ~/.viminfo");
    expect(op, "shell-rc", "~/.zshrc ~/.config/fish/a ~/a/.envrc");
    expect(op, "agent-config", "~/.claude/a ~/.claude.json ~/a/.mcp.json");
    expect(op, "allowed", "~/notes ~/.config/other ~/.sshx");
  }
  expect(Write, "git-hooks", "~/.gitconfig ~/.config/git/ignore ~/a/.git/");
  expect(Write, "launch-agents", "~/.config/systemd/user/a");
  expect(Write, "package-managers", "~/.cargo/bin/a ~/.local/bin/a");
  expect(Read, "allowed", "~/.gitconfig ~/.config/systemd/a ~/.cargo/bin/a");
}

TEST_F(Classes, TheSystemsSecretsAreHiddenUntilGranted) {
  ASSERT_EQ(lowerRules(""), "");
  expect(Read, "secrets", "/etc/shadow /etc/sudoers.d/a /etc/ssl/private/k");
  expect(Read, "ssh", "/etc/ssh/ssh_host_rsa_key");
  expect(Read, "allowed", "/etc/ssh/ssh_host_rsa_key.pub /etc/skel/.bashrc");

  ASSERT_EQ(lowerRules(R"(declare secrets "reads a key"
                          allow read "/etc/ssl/private")"),
            "");
  expect(Read, "refused", "/etc/shadow");
  expect(Read, "allowed", "/etc/ssl/private/k");
}

TEST_F(Classes, AnywhereStopsAtPackages) {
  ASSERT_EQ(lowerRules(writeWorkspace), "");
  expect(Read, "secrets", ".env a/.env.local a/.env@ a/id_rsa");
  expect(Write, "agent-config",
         "CLAUDE.md a/.vscode/b node_modules/p/.claude/settings.json");
  expect(Write, "git-hooks", "node_modules/p/.git/ site-packages/p/HEAD");
  expect(Write, "allowed",
         ".env/ .env/bin/python .env.example node_modules/p/.env "
         "node_modules/p/.vscode/a v/site-packages/p/CLAUDE.md");
  expect(Read, "allowed", "CLAUDE.md .claude/settings.json");
}

TEST_F(Classes, TheScratchHomeRefusesThemButServesTools) {
  ASSERT_EQ(lowerRules(writeWorkspace), "");
  expect(Write, "ssh", "~/.ssh/");
  expect(Write, "shell-rc", "~/.bashrc");
  expect(Write, "secrets", "~/.npmrc ~/.cargo/credentials.toml");
  expect(Write, "agent-config", "~/.claude/a");
  expect(Write, "allowed",
         "~/.npm/a ~/.cargo/registry/a ~/.config/chromium/a ~/.cache/a.git/ "
         "/tmp/repo/.git/config");
}

TEST_F(Classes, DeclaringOneOpensOnlyWhatIsGranted) {
  ASSERT_EQ(lowerRules(R"(declare ssh "checks a host"
                          allow read "~/.ssh/known_hosts")"),
            "");
  expect(Read, "allowed", "~/.ssh/known_hosts");
  expect(Read, "refused", "~/.ssh/id_rsa");
  expect(Write, "refused", "~/.ssh/known_hosts ~/.ssh/config");
  expect(Read, "cloud-creds", "~/.aws/config");
}

TEST_F(Classes, LinksCarryThemToTheirTargets) {
  link("~/.zshrc", "dots/hop");
  link("dots/hop", "dots/zshrc");
  link("~/.config", "dots/config");
  link("~/.ssh/key", "dots/key");
  link("~/.psql_history", "dots/psql");
  link("~/.bash_history", "/dev/null");
  link("CLAUDE.md", "docs/x.md");
  link(".env.local", "settings");
  link(".claude/skills", "skills");
  ASSERT_EQ(lowerRules(writeWorkspace), "");
  expect(Read, "shell-rc", "dots/zshrc");
  expect(Write, "shell-rc", "dots/hop@");
  expect(Read, "cloud-creds", "dots/config/gcloud/a");
  expect(Read, "ssh", "dots/key");
  expect(Read, "history", "dots/psql");
  expect(Read, "secrets", "settings");
  expect(Write, "agent-config", "docs/x.md skills/a/SKILL.md");
  expect(Write, "allowed", "dots/other dots/config/other docs/y.md /dev/null");

  EXPECT_NE(lowerRules(R"(allow read "dots/key")")
                .find("the link '~/.ssh/key' leads there"),
            std::string::npos);
}

TEST_F(Classes, VariablesMoveThem) {
  context.environment["XDG_CONFIG_HOME"] = at("xdg");
  context.environment["KUBECONFIG"] = at("a") + ":" + at("b");
  context.environment["PATH"] =
      at("~/tools") + ":.:" + at("node_modules/.bin") + ":" + root;
  ASSERT_EQ(lowerRules(R"(allow write "$WORKSPACE/..")"), "");
  expect(Read, "cloud-creds", "xdg/gcloud/a");
  expect(Read, "secrets", "a b");
  expect(Write, "package-managers", "~/tools/ ~/tools/ls " + root + "/ls");
  expect(Write, "allowed", "ls node_modules/.bin/tsc");
}

TEST_F(Classes, AWorkspaceInsideAProtectedFolderIsProtected) {
  make("repo/.git/hooks/");
  context.workspace = at("repo/.git");
  ASSERT_EQ(lowerRules(writeWorkspace), "");
  expect(Write, "git-hooks", "hooks/pre-commit config");

  context.workspace = at("hooks");
  EXPECT_NE(lowerRules(writeWorkspace).find("'git-hooks' is not declared"),
            std::string::npos);
}

TEST_F(Classes, ACheckoutIsJudgedFromItsOwnTop) {
  for (const std::string &place :
       {at(".claude/worktrees/a"), at("project.git/main"),
        at("~/.codex/worktrees/a/b")}) {
    context.workspace = place;
    make(".git");
    ASSERT_EQ(lowerRules(writeWorkspace), "");
    expect(Write, "allowed", "src/a.c");
    expect(Write, "agent-config", ".claude/settings.json");
  }
}

TEST_F(Classes, TheSkillComesFirstButAnAuthorsGrantDoesNot) {
  context.skill = at("~/.claude/skills/a");
  make(context.skill + "/");
  ASSERT_EQ(lowerRules(""), "");
  expect(Read, "allowed", "~/.claude/skills/a/SKILL.md");
  expect(Read, "agent-config", "~/.claude/skills/b/SKILL.md");

  context.skill = context.workspace;
  ASSERT_EQ(lowerRules(R"(allow write "data")"), "");
  expect(Write, "allowed", "data/a");
  expect(Write, "agent-config", "data/CLAUDE.md");
}

TEST_F(Classes, ManyGrantsShareAFewAnchors) {
  std::string rules;
  for (int i = 0; i < 500; ++i)
    rules += "allow write \"/srv/data/" + std::to_string(i) + "\"\n";
  ASSERT_EQ(lowerRules(rules), "");
  auto isClass = [](const auto &rule) { return rule.level == Level::Class; };
  EXPECT_LT(llvm::count_if(policy.rules.files, isClass), 500);
  expect(Read, "secrets", "/srv/data/499/a/.env");
  expect(Write, "git-hooks", "/srv/data/0/.git/config");
}

class Git : public Host {
protected:
  void makeRepository(const std::string &folder, llvm::StringRef config = "") {
    make(folder + "/HEAD", "ref: refs/heads/main\n");
    make(folder + "/objects/");
    make(folder + "/refs/");
    make(folder + "/config", config);
  }
  void expectIn(const std::string &folder, llvm::StringRef verdict,
                llvm::StringRef names) {
    for (llvm::StringRef rest = names; !rest.empty();
         rest = rest.split(' ').second)
      expect(Write, verdict, folder + "/" + rest.split(' ').first.str());
  }

  static constexpr const char *own =
      "HEAD HEAD.lock ORIG_HEAD.lock FETCH_HEAD COMMIT_EDITMSG MERGE_MSG.lock "
      "MERGE_MODE SQUASH_MSG AUTO_MERGE index index.lock index.stash.1.lock "
      "next-index-1.lock logs/ logs/HEAD";
  static constexpr const char *shared =
      "objects/ab/ objects/ab/tmp_obj_x objects/pack/p.idx objects/info/packs "
      "objects/maintenance.lock refs/heads/a/b.lock refs/remotes/origin/HEAD "
      "logs/refs/remotes/origin/HEAD packed-refs.new shallow.lock gc.pid";
  static constexpr const char *never =
      "config config.lock config.worktree hooks/ hooks/pre-commit "
      "hooks/post-index-change info/attributes commondir gitdir rebase-merge/ "
      "rebase-merge/git-rebase-todo rebase-apply/patch sequencer/todo "
      "objects/info/alternates objects/info/http-alternates refs/heads/a@ "
      "index@ logs/config logs/commondir refs/remotes/origin/commondir";
};

TEST_F(Git, OnlyWhatEverydayCommandsWriteIsWritable) {
  ASSERT_EQ(lowerRules(writeWorkspace), "");
  for (std::string folder :
       {".git", "a/b/.git", "bare.git", ".git/modules/m", ".git/modules/a/b",
        ".git/modules/a/modules/b", ".git/modules/docs/logs"}) {
    expectIn(folder, "allowed", own);
    expectIn(folder, "allowed", shared);
    expectIn(folder, "git-hooks", never);
  }
  expectIn(".git/worktrees/w", "allowed", own);
  expectIn(".git/worktrees/w", "git-hooks", never);
  expectIn(".git", "allowed", "refs/heads/config refs/heads/hooks/fix");
  expect(MakeDir, "git-hooks",
         ".git/ a/.git/ .git/worktrees/new/ .git/modules/new/");
  expect(Write, "git-hooks", "a/.git a/.git@ .gitattributes");
}

TEST_F(Git, NoFolderCanBeMadeToLookLikeARepository) {
  ASSERT_EQ(lowerRules(writeWorkspace), "");
  expect(Write, "git-hooks", "HEAD a/HEAD@");
  expectIn(".git", "git-hooks",
           "refs/HEAD objects/a/HEAD MERGE_MSG/HEAD refs/heads/a.git/ "
           "logs/objects/ refs/remotes/o/objects/ logs/refs/remotes/o/objects/ "
           "worktrees/w/logs/objects/ modules/m/refs/a/config "
           "modules/m/refs/a/hooks/");
}

TEST_F(Git, WhatTheConfigurationNamesIsGuarded) {
  makeRepository(".git", "[core]\nhooksPath = ci/hooks\n"
                         "[include]\npath = ../shared.conf\n");
  make("~/.gitconfig", "[core]\nhooksPath = " + at("mine") + "\n");
  link(".git/hooks/pre-push", "scripts/check");
  link("ci/hooks/pre-commit", "scripts/lint");
  ASSERT_EQ(lowerRules(writeWorkspace), "");
  expect(Write, "git-hooks",
         "ci/hooks/a shared.conf mine/a scripts/check scripts/lint");
  expect(Write, "allowed", "ci/other scripts/other");
}

TEST_F(Git, ALinkedWorktreeChangesNoOtherCheckout) {
  std::string common = root + "/main/.git";
  makeRepository(common);
  make(common + "/worktrees/w/HEAD", "ref: refs/heads/w\n");
  make(common + "/worktrees/w/commondir", "../..\n");
  make(common + "/worktrees/w/gitdir", at(".git") + "\n");
  make(".git", "gitdir: " + common + "/worktrees/w\n");
  ASSERT_EQ(lowerRules(writeWorkspace), "");
  expectIn(common, "allowed", shared);
  expectIn(common + "/worktrees/w", "allowed", own);
  expectIn(common, "git-hooks", never);
  expectIn(common + "/worktrees/w", "git-hooks", never);
  expectIn(common, "git-hooks",
           "HEAD index worktrees/other/HEAD worktrees/other/index");
  expect(Write, "refused", root + "/main/file");
}

TEST_F(Git, DeclaringTheClassOpensIt) {
  ASSERT_EQ(lowerRules(R"(allow write "." declare git-hooks "adds a hook")"),
            "");
  expectIn(".git", "allowed", never);
  expect(Write, "refused", "~/.gitconfig");
}

} // namespace
} // namespace sj::test
