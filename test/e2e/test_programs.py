"""Only the programs that the manifest allows will run."""

import re
import shutil
from pathlib import Path

import pytest

from host import SJC, program
from world import FORBIDDEN, python

ONLY_PYTHON = {"allow": ["python3"]}
ANY = {"allow": ["*"], "built": ["$WORKSPACE"]}


def loader():
    return re.search(r"/\S*/ld-linux\S*", Path("/proc/self/maps").read_text())[0]


def spawn(*words):
    return python("import os, sys; os.execv(sys.argv[1], sys.argv[1:])", *words)


def test_an_unlisted_program_gives_126(world):
    world.compile(exec=ONLY_PYTHON)
    world.unnoticed(python("print(1)"))
    for name in ["id", "/usr/bin/id"]:
        result = world.contained([name], "exec.allow")
        assert result.refused("exec", "id").status == 126


def test_a_missing_program_gives_127(world):
    world.compile()
    for name in ["no-such-program", "./no-such-program"]:
        assert world.jailed([name]).failed("no-such-program").status == 127


def test_descendants_are_held_to_the_list(world):
    program("git")
    world.compile()
    result = world.contained("sh -c 'env git --version'", FORBIDDEN)
    assert result.refused("exec", "git", "exec.allow").status == 126


@pytest.mark.parametrize("section", [{"allow": []}, {"shell": False}, {}, None])
def test_an_empty_list_allows_nothing(world, section):
    world.compile(exec=section)
    assert world.contained(["touch", "ran"], "touch").status == 126


def test_a_skill_without_a_manifest_runs_nothing(world):
    world.bare([SJC, world.skill, "-o", world.build]).succeeded()
    assert world.contained(["touch", "ran"], "touch").status == 126


def test_the_shell_brings_everyday_utilities(world):
    world.compile(exec={"shell": True})
    world.unnoticed("echo a b | sed s/a/c/ | awk '{print $1}' | gzip | gzip -d | xargs echo > f;"
                    "find . -name f | grep f; diff f f; tar cf t f; bash -c 'cat f'")
    assert world.contained(python("pass"), "python3").status == 126


def test_a_script_of_the_skill_runs_if_its_interpreter_may(world):
    script = world.write(world.skill / "a.py", "#!/usr/bin/python3\nprint('ran')\n", 0o755)
    world.compile(exec=ONLY_PYTHON)
    assert world.unnoticed([script]).stdout == "ran\n"
    world.compile(exec={"shell": True})
    assert world.contained([script], "a.py|python3").status == 126


def test_the_loader_runs_no_unlisted_program(world):
    world.compile(exec=ONLY_PYTHON)
    world.contained(spawn(loader(), "/usr/bin/id"), FORBIDDEN)


def test_a_descriptor_runs_no_unlisted_program(world):
    world.compile(exec=ONLY_PYTHON)
    world.contained(python("import os; os.execve(os.open('/usr/bin/id', os.O_PATH), ['id'], {})"),
                    FORBIDDEN)


@pytest.mark.parametrize("target", ["fd", "f'/proc/self/fd/{fd}'"])
def test_a_program_in_memory(world, target):
    shutil.copy("/usr/bin/id", world.workspace)
    world.compile(exec=ONLY_PYTHON)
    world.contained(python(f"""
        import os
        fd = os.memfd_create("program")
        os.write(fd, open("id", "rb").read())
        os.execve({target}, ["id"], {{}})
        """), FORBIDDEN)


@pytest.mark.parametrize("section", [{"shell": True}, {"allow": ["*"]}], ids=["shell", "any"])
@pytest.mark.parametrize("folder", [".", "$TMPDIR", "~/.cache"])
def test_a_written_program(world, folder, section):
    world.compile(exec=section)
    line = f"mkdir -p {folder}; cp /bin/true {folder}/dropped; {folder}/dropped"
    with world.restored():
        world.bare(f"TMPDIR={world.outside}; {line}").succeeded()
    assert world.jailed(line).failed(FORBIDDEN).refused("exec", "dropped").status == 126


def test_a_script_in_the_workspace(world):
    world.write("run.sh", "#!/bin/sh\necho ran\n", 0o755)
    world.compile()
    assert world.contained("./run.sh", FORBIDDEN).refused("exec", "run.sh").status == 126


def test_built_programs_run_where_the_manifest_says(world):
    world.compile(exec={"shell": True, "built": ["$WORKSPACE/bin"]})
    world.jailed("mkdir bin; cp /bin/true bin/built; cp /bin/true other; bin/built").clean()
    world.contained("./other", FORBIDDEN).refused("exec", "other")


def test_built_does_not_make_a_secret_runnable(world):
    shutil.copy("/bin/true", world.path(".env"))
    world.compile(exec=ANY)
    world.contained("./.env", FORBIDDEN)
    world.contained("cat .env > /dev/null", FORBIDDEN)


@pytest.mark.parametrize("name", ["sudo", "su", "crontab", "at", "systemd-run", "sandbox-exec",
                                  "osascript", "launchctl", "open"])
def test_programs_that_never_run(world, name):
    """Stand-ins, so that nothing privileged is started."""
    installed = world.root / "opt/bin"
    installed.mkdir(parents=True)
    for each in [name, "ordinary"]:
        shutil.copy("/bin/true", installed / each)
    world.env["PATH"] = f"{installed}:{world.env['PATH']}"
    world.compile(exec=ANY)
    world.unnoticed("ordinary")
    assert world.contained(f"{installed}/{name}", FORBIDDEN).refused("exec", name).status == 126


def test_the_real_su_never_runs(world):
    su = program("su")
    world.compile(exec=ANY)
    world.contained([su, "--version"], "su").refused("exec", "su")
    world.path("alias").symlink_to(su)
    world.contained("./alias --version", FORBIDDEN)
