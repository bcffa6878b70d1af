"""`skilljail approve` and `check` on a terminal, and `approve` from inside a jail."""

import contextlib
import json
import os
import re
import select
import subprocess

import pytest

from test_skilljail import SKILLJAIL, manifest, run


class Terminal:
    """A command on a pty of its own."""

    def __init__(self, world, *words, **popen):
        self.master, slave = os.openpty()
        world.env["TERM"] = "xterm"
        streams = dict(stdin=slave, stdout=slave, stderr=slave)
        self.process = world.start([SKILLJAIL, *words], **(streams | popen))
        os.close(slave)
        self.text = ""

    def read(self, until=None):
        # EIO says that the command has closed its end.
        with contextlib.suppress(OSError):
            while not (until and until in self.text):
                assert select.select([self.master], [], [], 60)[0], self.text
                self.text += os.read(self.master, 65536).decode()
        return self.text

    def finish(self, typed=""):
        if typed:
            os.write(self.master, typed.encode())
        self.read()
        os.close(self.master)
        return self.process.wait()


@pytest.fixture(autouse=True)
def risky(world):
    manifest(world, net={"allow": ["a.test"]})


def decision(world):
    return json.loads(world.bare([SKILLJAIL, "check", "--json", world.skill]).stdout)["decision"]


@pytest.mark.parametrize("typed, status", [
    ("y\n", 0), (" YES\n", 0), ("n\n", 1), ("\n", 1), ("yikes\n", 1), ("\x04", 1)])
def test_approve_asks_on_the_terminal(world, typed, status):
    terminal = Terminal(world, "approve", world.skill)
    assert "a.test" in terminal.read(until="[y/N]")
    assert terminal.finish(typed) == status
    assert decision(world) == ("ask" if status else "allow")


def test_approve_does_not_ask_about_what_the_user_cannot_see(world):
    terminal = Terminal(world, "approve", world.skill, stdout=subprocess.DEVNULL)
    assert terminal.finish() == 1 and "no terminal" in terminal.text


def test_approve_pins_what_was_shown(world):
    terminal = Terminal(world, "approve", world.skill)
    terminal.read(until="[y/N]")
    manifest(world, net={"allow": ["a.test", "b.test"]})
    assert terminal.finish("y\n") == 0
    assert decision(world) == "deny"
    manifest(world, net={"allow": ["a.test"]})
    assert decision(world) == "allow"


def test_approve_cannot_work_from_inside_a_jail(world):
    manifest(world, net={"allow": ["a.test"]}, fs={"write": ["$WORKSPACE"]},
             exec={"allow": [str(SKILLJAIL)], "shell": True})
    command = [SKILLJAIL, "approve", "--yes", world.skill]
    with world.restored():
        world.bare(command).succeeded()
        assert decision(world) == "allow"
        world.bare(["cp", "-r", world.state / "skills", world.workspace]).succeeded()
        world.path("skills").rename(world.base / "approval")
    run(world, *command).failed("'approve' cannot work from inside a jail")

    # The file rules hold without that courtesy.
    (world.base / "approval").rename(world.path("skills"))
    run(world, f"mkdir -p {world.state} && cp -r skills {world.state}/").refused(
        "write", ".skilljail", "own state")
    assert decision(world) == "ask"


def test_colour_is_for_terminals_that_want_it(world):
    def shown():
        terminal = Terminal(world, "check", world.skill)
        assert terminal.finish() == 0
        return terminal.text

    coloured = shown()
    assert "\x1b[1;33mask" in coloured
    assert "\x1b" not in world.bare([SKILLJAIL, "check", world.skill]).stdout
    world.env["NO_COLOR"] = "1"
    assert shown() == re.sub("\x1b.*?m", "", coloured)


def test_progress_goes_to_a_terminals_stderr_and_is_wiped(world):
    for name in "abc":
        world.write(f"{name}/SKILL.md", f"---\nname: {name}\n---\n")
    terminal = Terminal(world, "check", "--json", ".", stdout=subprocess.PIPE)
    assert terminal.finish() == 0
    assert "] 2/3" in terminal.text and terminal.text.endswith("\r\x1b[K")
    assert [json.loads(line)["skill"] for line in terminal.process.stdout] == list("abc")
    assert world.bare([SKILLJAIL, "check", "."]).stderr == ""
