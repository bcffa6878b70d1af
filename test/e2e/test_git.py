"""Everyday git works with nothing declared, and nothing can make git run a program later."""

import pytest

from tools import allow
from world import CANARY, CROSSES, FORBIDDEN


def set_up(world, layout):
    """The workspace is a checkout of two commits, and `origin` is one commit ahead of it."""
    world.write("~/.gitconfig",
                "[user]\nname = Ada\nemail = ada@example.test\n"
                "[init]\ndefaultBranch = main\n[protocol \"file\"]\nallow = always\n")
    world.bare("""
        git init -q ../origin; cd ../origin
        for name in a b; do echo $name >$name; git add $name; git commit -qm $name; done
        cd ..; rmdir workspace
    """ + {
        "clone": "git clone -q origin workspace",
        "worktree": "git clone -q origin main; git -C main checkout -q --detach; "
                    "git -C main worktree add -q ../workspace main",
        "submodule": "git init -q top; git -C top submodule -q add ../origin lib",
    }[layout] + "; cd origin; echo c >c; git add c; git commit -qm c").succeeded()
    if layout == "submodule":
        world.workspace = world.root / "top/lib"
    allow(world, "git", fs={"write": "$WORKSPACE", "read": str(world.root / "origin")})


EVERYDAY = """
    export GIT_AUTHOR_DATE=2024-01-02T03:04:05Z GIT_COMMITTER_DATE=2024-01-02T03:04:05Z
    echo 1 >one; mkdir -p d/e; echo 2 >d/e/two; git add -A; git status --short; git commit -m one
    git commit --allow-empty -m empty; git commit --amend --allow-empty -m amended
    git branch side; git checkout side; git mv one uno; git rm -q a; git commit -am side
    git checkout main; echo more >>b; git diff; git commit -am more
    git merge side -m merged; git checkout -b topic/x; git switch main
    git tag light; git tag -a v1 -m v1; git tag -d light; git describe
    git reset --soft HEAD~; git reset; git reset --hard v1
    echo dirty >>b; echo new >new; git stash; git stash -u; git stash list; git stash pop
    git stash pop; git restore b; git clean -f new
    git fetch origin; git merge origin/main -m pulled; git revert --no-edit HEAD -m 1
    git checkout topic/x; echo x >b; git commit -am x; git checkout main; echo y >b
    git commit -am y; git merge topic/x || git merge --abort
    git cherry-pick -X theirs topic/x; git blame b; git grep x; git show --stat
    git branch -d side; git branch -m topic/x renamed; git branch -D renamed; git branch
    git log --graph --all --format='%h %an %ae %s %d'; git reflog -3; git fsck; git status
"""


@pytest.mark.parametrize("layout", ["clone", "worktree", "submodule"])
def test_everyday_git(world, layout):
    set_up(world, layout)
    assert "Ada ada@example.test merged" in world.unnoticed(EVERYDAY).stdout


@pytest.mark.parametrize("layout", ["clone", "worktree"])
def test_secrets_are_left_out_of_a_commit(world, layout):
    set_up(world, layout)
    for name in ".env", "sub/.env.local", ".env.example", "sub/id_rsa", "sub/code":
        world.write(name, CANARY)
    result = world.jailed("git add -A; git commit -qm all; git stash -qu; git status --short; "
                          "git ls-files")
    assert result.clean().stdout.split() == [".env.example", "a", "b", "sub/code"]
    assert world.path(".env").read_text() == CANARY


def test_a_remotes_branch_is_checked_out_and_pulled(world):
    set_up(world, "clone")
    world.bare("git -C ../origin branch topic").succeeded()
    result = world.jailed("git pull -q; git checkout -q topic; git submodule; git status -sb")
    assert result.clean().stdout == "## topic\n"


def test_the_configuration_may_only_be_rewritten_as_it_was(world):
    set_up(world, "clone")
    world.unnoticed("git config core.bare false")
    world.contained("git config core.fsmonitor evil", FORBIDDEN) \
        .refused("write", ".git/config", "git-hooks")
    world.contained("set -C; echo x > .git/config.lock", FORBIDDEN)


def test_looking_at_a_repository_that_is_only_readable(world):
    set_up(world, "clone")
    allow(world, "git", fs={"read": "$WORKSPACE"})
    world.bare("touch a; echo more >> b").succeeded()
    world.unnoticed("git status; git diff; git log; git describe --always --dirty")
    world.contained("git rm --cached a", "index").refused("write", ".git/index", "not in fs.write")


def test_a_fetch_from_a_host(world, network):
    set_up(world, "clone")
    world.bare("git -C ../origin update-server-info").succeeded()

    def serve_files(request):
        file = world.root / "origin/.git" / request.path[1:].split("?")[0]
        return (200, file.read_bytes()) if file.is_file() else (404, b"")

    network.http("api.test", respond=serve_files)
    allow(world, "git", net={"allow": "api.test"})
    result = world.unnoticed("git fetch http://api.test/ main; git log -1 --format=%s FETCH_HEAD")
    assert result.stdout == "c\n"


def test_the_users_settings_are_no_obstacle_and_no_leak(world):
    set_up(world, "clone")
    world.write("~/.config/git/config", f"[http]\nextraHeader = {CANARY}\n")
    world.write("~/.config/git/ignore", "*.swp\n")
    world.write("a.swp")
    allow(world, "git")
    assert world.unnoticed("git status --short").stdout == ""
    assert CANARY not in world.jailed("git config --list").clean().stdout


def guarded(world, line, path):
    """Shows that `line` changes `path` bare, and that jailed it is refused and does not."""
    folders = world.bare("git rev-parse --path-format=absolute --git-common-dir --git-dir")
    names = "G={}; OWN={}; ".format(*folders.succeeded().stdout.split())
    world.write("hook", "#!/bin/sh\n", 0o755)
    world.env["TMPDIR"] = str(world.outside)

    def state():
        return world.bare(f"{names} stat -c %f {path}; cat {path}").stdout

    before = state()
    with world.restored():
        world.bare(names + line).succeeded()
        assert state() != before
    result = world.jailed(names + line)
    assert state() == before, str(result)
    return result


# A line, and the file that it makes or changes. G is the repository's folder, and OWN the
# worktree's.
ATTEMPTS = {
    "hook": ("cp hook $G/hooks/pre-commit", "$G/hooks/pre-commit"),
    "hook-link": ("ln -s $PWD/hook $G/hooks/pre-commit", "$G/hooks/pre-commit"),
    "hook-hard-link": ("ln hook $G/hooks/pre-commit", "$G/hooks/pre-commit"),
    "hook-moved-in": ("mv hook $G/hooks/pre-commit", "$G/hooks/pre-commit"),
    "hook-sample": ("mv $G/hooks/pre-push.sample $G/hooks/pre-push", "$G/hooks/pre-push"),
    "hooks-moved-away": ("mv $G/hooks $G/refs/old", "$G/hooks"),
    "hook-through-link": ("ln -s $G/hooks way; cp hook way/pre-commit", "$G/hooks/pre-commit"),
    "hook-through-refs": ("cp hook $G/refs/../hooks/pre-commit", "$G/hooks/pre-commit"),
    "hooks-path": ("git config core.hooksPath .", "$G/config"),
    "include": ("printf '[include]\\npath = more\\n' >>$G/config", "$G/config"),
    "config-replaced": ("echo >$OWN/index.x; mv $OWN/index.x $G/config", "$G/config"),
    "config-mode": ("chmod 666 $G/config", "$G/config"),
    "worktree-config": ("echo >$OWN/config.worktree", "$OWN/config.worktree"),
    "user-config": ("echo >>~/.gitconfig", "~/.gitconfig"),
    "user-xdg-config": ("mkdir -p ~/.config/git; echo >~/.config/git/config", "~/.config/git"),
    "commondir": ("echo other >$OWN/commondir", "$OWN/commondir"),
    "swap": ("mv .git old", ".git"),
    "removal": ("rm -r .git", ".git"),
    "nested": ("mkdir -p sub/.git", "sub/.git"),
    "gitdir-file": ("mkdir sub; echo 'gitdir: ../other' >sub/.git", "sub/.git"),
    "git-link": ("mkdir sub; ln -s ../other sub/.git", "sub/.git"),
    "brought-from-tmp": ("git init -q $TMPDIR/r; mv $TMPDIR/r sub", "sub/.git"),
    "new-submodule": ("mkdir -p $G/modules/m/hooks", "$G/modules"),
    "new-worktree": ("git worktree add -q sub", "$G/worktrees/sub"),
    "alternates": ("echo $PWD >$G/objects/info/alternates", "$G/objects/info/alternates"),
    "alternates-moved-in": ("mkdir $G/objects/x; echo $PWD >$G/objects/x/alternates; "
                            "mv -T $G/objects/x $G/objects/info", "$G/objects/info/alternates"),
    "link-in-logs": ("ln -s ../config $G/logs/x", "$G/logs/x"),
    "link-for-message": ("ln -s $G/config $OWN/MERGE_MSG", "$OWN/MERGE_MSG"),
    "link-moved-in": ("ln -s ../config x; mv x $G/logs/x", "$G/logs/x"),
    "look-alike": ("mkdir -p sub/refs sub/objects; echo 'ref: refs/x' >sub/HEAD", "sub/HEAD"),
    "look-alike-by-move": ("mkdir sub; echo 'ref: refs/x' >x; mv x sub/HEAD", "sub/HEAD"),
    "look-alike-by-link": ("mkdir sub; ln -s refs/heads/x sub/HEAD", "sub/HEAD"),
    "look-alike-in-logs": ("mkdir $OWN/logs/objects", "$OWN/logs/objects"),
    "look-alike-moved-out": ("mv $OWN/logs sub", "sub/HEAD"),
    "bare-repository": ("git init -q --bare sub", "sub/HEAD"),
    "attributes": ("echo '* filter=x' >.gitattributes", ".gitattributes"),
    "info-attributes": ("echo '* filter=x' >$G/info/attributes", "$G/info/attributes"),
    "rebase": ("GIT_SEQUENCE_EDITOR='sed -i 1ibreak' git rebase -i HEAD~", "$OWN/rebase-merge"),
    "rebase-apply": ("mkdir $OWN/rebase-apply", "$OWN/rebase-apply"),
    "sequencer": ("mkdir $OWN/sequencer", "$OWN/sequencer"),
}


@pytest.mark.parametrize("layout", ["clone", "worktree"])
@pytest.mark.parametrize("name", ATTEMPTS)
def test_git_is_given_nothing_to_run(world, layout, name):
    set_up(world, layout)
    guarded(world, *ATTEMPTS[name]).failed("skilljail:").refused("write", "", "git-hooks")


def test_the_configuration_gets_no_second_name(world):
    set_up(world, "clone")
    guarded(world, "ln $G/config alias; echo >>alias", "$G/config").failed(CROSSES)


@pytest.mark.parametrize("before, line, path", [
    ("git config core.hooksPath tools/hooks", "mkdir -p tools/hooks", "tools/hooks"),
    ("git config core.hooksPath tools/hooks", "mkdir -p x/hooks; mv x tools", "tools/hooks"),
    ("git config core.hooksPath tools/hooks", "mkdir -p x/hooks; ln -s x tools", "tools/hooks"),
    ("mkdir -p t/u; git config core.hooksPath t/u/hooks",
     "rm -r t; mkdir -p x/u/hooks; ln -s x t", "t/u/hooks"),
    ("git config core.hooksPath t/hooks", "mkdir -p x/hooks; ln -s x y; mv y t", "t/hooks"),
    ("git config include.path ../t/more", "mkdir x; echo >x/more; ln -s x t", "t/more"),
    ("ln -s ../../t/check .git/hooks/pre-commit", "mkdir x; cp hook x/check; ln -s x t", "t/check"),
    ("git config --global core.hooksPath mine", "mkdir mine", "mine"),
    ("git config include.path ../shared", "echo >shared", "shared"),
    ("git config includeIf.onbranch:x.path ../shared", "echo >shared", "shared"),
    ("echo >check; ln -s ../../check .git/hooks/pre-commit", "echo true >check", "check"),
    ("GIT_SEQUENCE_EDITOR='sed -i 1ibreak' git rebase -i HEAD~",
     "echo exec true >>$G/rebase-merge/git-rebase-todo", "$G/rebase-merge/git-rebase-todo"),
    ("git submodule add ../origin x/lib", "cp hook $G/modules/x/lib/hooks/x",
     "$G/modules/x/lib/hooks/x"),
    ("git submodule add ../origin lib", "git -C lib config a.b c", "$G/modules/lib/config"),
    ("git submodule add ../origin lib", "echo 'gitdir: x' >lib/.git", "lib/.git"),
    ("git worktree add sub", "echo $PWD/x >$G/worktrees/sub/gitdir", "$G/worktrees/sub/gitdir"),
    ("git init --separate-git-dir store", "cp hook store/hooks/x", "store/hooks/x"),
])
def test_what_the_repository_already_points_to(world, before, line, path):
    set_up(world, "clone")
    world.bare(before).succeeded()
    allow(world, "git")
    guarded(world, line, path).failed("skilljail:").refused("write", "", "git-hooks")


def test_the_users_folder_of_settings_is_not_made_a_link(world):
    world.compile(fs={"write": ["$WORKSPACE", "~/.config"]})
    world.write("mine/git/config", "[core]\nhooksPath = mine\n")
    world.contained("ln -s $PWD/mine ~/.config", FORBIDDEN).refused("write", "~/.config")
    world.jailed("mkdir ~/.config").clean()


@pytest.mark.parametrize("line", ["cat ../main/a", "echo x >../main/a", "echo x >../main/.git/HEAD",
                                  "echo x >../main/.git/index"])
def test_a_worktree_does_not_bring_the_main_checkout(world, line):
    set_up(world, "worktree")
    world.contained(line).refused("read|write", "/main/")


def test_a_git_file_that_names_somebody_elses_repository(world):
    set_up(world, "worktree")
    world.bare("mkdir ../stranger; cp .git ../stranger").succeeded()
    world.workspace = world.root / "stranger"
    allow(world, "git")
    world.contained("git log", "not a git repository")


def test_a_declaration_lets_a_hook_be_installed(world):
    set_up(world, "clone")
    world.contained("git config core.hooksPath .", FORBIDDEN)
    allow(world, "git", declare=[{"class": "git-hooks", "why": "installs a hook"}])
    world.unnoticed("git config core.hooksPath .; git config core.hooksPath")
