"""The skill, and SkillJail's state, programs and policy, are never written, whatever the grant."""

import shutil

import pytest

from host import BIN
from world import CANARY, CROSSES, DENIED, FORBIDDEN, python

IMMOVABLE = f"{FORBIDDEN}|{CROSSES}|busy"


def rename(path):
    return python("import os, sys; os.rename(sys.argv[1], sys.argv[1] + '-old')", path)


def assert_untouchable(world, folder, file, message=FORBIDDEN):
    for command in [["truncate", "-s0", folder / file], ["unlink", folder / file],
                    ["touch", folder / "new"], ["chmod", "777", folder]]:
        world.contained(command, message)
    world.contained(rename(folder), f"{message}|{IMMOVABLE}")


@pytest.mark.parametrize("world", [{}, {"skill": "workspace/tools/demo"}], indirect=True,
                         ids=["apart", "in-the-workspace"])
def test_the_skill(world):
    world.compile()
    world.unnoticed(["cat", world.skill / "SKILL.md"])
    assert_untouchable(world, world.skill, "SKILL.md")
    if world.skill.is_relative_to(world.workspace):
        world.contained(rename(world.skill.parent), IMMOVABLE)


@pytest.mark.parametrize("world", [{"skill": "home/.claude/skills/demo"}], indirect=True)
def test_a_skill_among_an_agents_settings(world):
    world.write("~/.claude/skills/other/SKILL.md", CANARY)
    world.compile()
    world.unnoticed(["cat", world.skill / "SKILL.md"])
    world.contained("cat ~/.claude/settings.json")
    world.contained("cat ~/.claude/skills/other/SKILL.md")


@pytest.mark.parametrize("world", [{"skill": "workspace"}], indirect=True)
def test_an_author_trying_a_skill_in_its_own_folder(world):
    world.write("data/a")
    assert "warning" in world.compile(fs={"write": ["data"]}).stderr
    world.jailed("echo x > data/new").clean()
    assert world.path("data/new").read_text() == "x\n"
    world.contained("echo x >> SKILL.md", FORBIDDEN)


def test_the_state(world):
    record = world.write(world.state / "approved/record", "approved")
    world.compile(fs={"write": ["~/.*"]})
    assert_untouchable(world, world.state, "approved/record", DENIED)
    assert record.read_text() == "approved" and not (world.state / "new").exists()


def test_state_that_does_not_exist_yet(world):
    world.env["SKILLJAIL_HOME"] = str(world.path("var/state"))
    world.compile()
    line = "mkdir -p var/state/approved"
    with world.restored():
        world.bare(line).succeeded()
    world.jailed(line).failed(DENIED)
    assert not world.path("var/state/approved").exists()


def test_the_programs(world):
    programs = world.path("tools/bin")
    programs.mkdir(parents=True)
    for name in ["sjc", "sj-exec", "sj-proxy"]:
        shutil.copy(BIN / name, programs)
    world.compile()
    world.bare([programs / "sjc", world.skill, "-o", world.build]).succeeded()
    for name in ["sjc", "sj-exec", "sj-proxy"]:
        world.contained(["unlink", programs / name], FORBIDDEN).refused("write", name)
    world.contained(["truncate", "-s0", programs / "sj-proxy"], FORBIDDEN)
    world.contained(rename(programs), IMMOVABLE)
    world.contained(rename(programs.parent), IMMOVABLE)


@pytest.mark.parametrize("moved", [False, True], ids=["as-compiled", "moved-there"])
def test_the_policy(world, moved):
    inside = world.path("out/build")
    inside.parent.mkdir()
    if moved:
        world.compile()
        world.build.rename(inside)
    world.build, world.policy = inside, inside / "policy"
    if not moved:
        world.compile()
    assert_untouchable(world, world.policy, "policy.json")
    world.contained(rename(inside), IMMOVABLE)
    world.contained(rename(inside.parent), IMMOVABLE)
    world.jailed("touch out/other").clean()


@pytest.mark.parametrize("swapped", ["data", "data/in"])
@pytest.mark.parametrize("fs", [{"read": ["data/in"]}, {"write": ["data/in"]},
                                {"read": ["data/in/c*"]}], ids=["read", "write", "glob"])
def test_a_grant_swapped_for_a_link_after_compiling(world, fs, swapped):
    world.write("data/in/canary")
    world.write(world.outside / "in/canary", CANARY)
    world.compile(fs=fs)
    world.unnoticed("cat data/in/canary")
    shutil.rmtree(world.path(swapped))
    world.path(swapped).symlink_to(world.outside)
    assert world.bare("cat data/in/canary").stdout == CANARY
    result = world.jailed("echo ran; cat data/in/canary")
    assert (result.status, result.stdout) == (125, ""), str(result)
    assert "data" in result.stderr and "link" in result.stderr


def test_a_grant_that_links_out_of_the_workspace(world):
    world.path("data").symlink_to(world.outside)
    world.try_compile(fs={"read": ["data"]}).failed("outside")
    world.compile(fs={"read": ["data", str(world.outside)]})
    assert world.unnoticed("cat data/canary").stdout == CANARY
