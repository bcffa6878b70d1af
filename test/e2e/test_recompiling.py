"""Each run compiles anew, so nothing that one run leaves behind may widen the next."""

import pytest

from host import SJC
from world import CANARY, FORBIDDEN, python

GIT = "git -c user.name=a -c user.email=a@example.com"


@pytest.mark.parametrize("fs, link", [
    ({"write": ["~/reports"]}, "~/reports"),
    ({"write": ["~/reports/**"]}, "~/reports"),
    ({"write": ["~/.cache/s", "~/.cache/s/out"]}, "~/.cache/s/out"),
    ({"write": ["~/.cache/s"], "read": ["~/.cache/s/a/b"]}, "~/.cache/s/a"),
    ({"write": ["out"]}, "out"),
])
def test_no_link_takes_the_place_of_a_grant(world, fs, link):
    world.path("~/.cache/s").mkdir(parents=True)
    world.compile(fs=fs)
    world.contained(f"ln -s ~/Documents {link}", FORBIDDEN).refused("write", "", "move a grant")
    world.compile(fs=fs)
    world.contained("cat ~/Documents/diary.txt")


def test_no_link_is_moved_into_that_place(world):
    world.compile(fs={"write": ["~/a", "~/reports"]})
    world.jailed("mkdir ~/a; ln -s ~/Documents ~/a/link").clean()
    world.contained("mv ~/a/link ~/reports", FORBIDDEN)


def test_a_link_left_under_an_earlier_manifest_is_an_error(world):
    world.compile(fs={"write": ["~/a"]})
    world.jailed("mkdir ~/a; ln -s ~/Documents ~/a/out").clean()
    world.try_compile(fs={"write": ["~/a", "~/a/out"]}).failed("leads out of what the skill can")


def test_files_and_folders_still_move_into_place(world):
    world.compile(fs={"write": ["~/a", "~/a/file", "~/b", "~/s.json", "~/s.json.*"]})
    world.jailed("""mkdir ~/a ~/a/d; echo 1 > ~/a/d/f; echo 2 > ~/a/g; echo 3 > ~/s.json.new
                    mv ~/a/d ~/b; mv ~/a/g ~/a/file""").clean()
    world.jailed(python("import os, sys; os.replace(*sys.argv[1:])",
                        world.path("~/s.json.new"), world.path("~/s.json"))).clean()
    assert [world.path(p).read_text() for p in ("~/b/f", "~/a/file", "~/s.json")] == [
        "1\n", "2\n", "3\n"]


def test_the_link_to_the_skill_cannot_be_replaced(world):
    world.compile()
    world.path("demo").symlink_to(world.skill)
    world.bare([SJC, "demo", "-o", world.build]).succeeded()
    world.contained("rm demo", FORBIDDEN).refused("write", "demo", "leads to the skill")


def test_the_ignore_file_cannot_be_turned_into_a_secret(world):
    world.write("~/.gitconfig", "[core]\nexcludesfile = ~/.ignored\n")
    world.path("~/.ignored").symlink_to(world.write("ignored", "*.mine\n"))
    world.compile()
    world.contained("rm ignored; ln -s ~/.ssh/id_ed25519 ignored", FORBIDDEN)
    world.compile()
    assert "*.mine" in world.jailed("cat /run/skilljail/gitignore").clean().stdout


def test_a_skill_does_not_choose_its_next_registry(world):
    world.path("~/.config/uv").mkdir(parents=True)
    world.compile(fs={"write": ["~/.config/uv"]}, net={"allow": ["$PIP_INDEX"]})
    world.contained("echo x > ~/.config/uv/uv.toml", FORBIDDEN).refused("write", "uv", "secrets")


@pytest.mark.parametrize("common, clone", [("app.git", "--bare"), ("app/.git", "")])
def test_a_worktree_inside_its_git_folder(world, common, clone):
    world.bare(f"""git init -q src; {GIT} -C src commit -q --allow-empty -m a
                   git clone -q {clone} src {common.removesuffix("/.git")}; cd {common}
                   git worktree add -q one; git worktree add -q two
                   echo {CANARY} > two/notes""").succeeded()
    world.workspace /= f"{common}/one"
    world.compile(exec={"allow": ["git"], "shell": True})
    world.jailed(f"""echo a > f; ln -s f link; git checkout -qb new; git add -A
                     {GIT} commit -qm b; git tag t; git status -s""").clean()
    world.contained("cat ../two/notes")
    world.contained("echo a > ../hooks/pre-commit")


def test_a_process_names_itself_and_adjusts_its_oom_score(world):
    world.compile()
    world.unnoticed(python("""
        import os
        for file, text in [("comm", "a"), (f"task/{os.getpid()}/comm", "b"),
                           ("oom_score_adj", "1000")]:
            with open(f"/proc/self/{file}", "w") as out:
                out.write(text)
            print(open(f"/proc/self/{file}").read())
        """))
    assert '["ri","/proc"]' in (world.policy / "landlock.json").read_text()
