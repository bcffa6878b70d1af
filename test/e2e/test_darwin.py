"""The macOS target without a Mac: the real sjc, launcher and proxy, and a stand-in sandbox-exec.

The stand-in confines nothing. It records the profile and parameters that it was given, and those
are then put to a model of Seatbelt.
"""

import contextlib
import json
import os
import re
import shutil
import signal
import socket
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

from host import PROBE, SJC, SJ_EXEC
from result import Result
from servers import HttpServer
from world import CANARY, Command, World, finish, python, words

DARWIN = PROBE.parent / "darwin"

STAND_IN = r"""#!/bin/sh
printf '%s\0' "$@" > "${0%/*}/arguments"
/bin/cat "$2" > "${0%/*}/profile"
while [ "$1" != -- ]; do shift; done
shift
exec "$@"
"""

FOLDER, LINK = "vnode-type=DIRECTORY", "vnode-type=SYMLINK"


class Mac:
    def __init__(self, world: World):
        self.world = world
        self.bin = world.base / "bin"
        shutil.copytree(DARWIN, self.bin)
        self.stand_in(STAND_IN)
        self.compile().succeeded()

    def stand_in(self, script: str) -> None:
        self.world.write(self.bin / "sandbox-exec", script, 0o755)

    def compile(self, *options: str, **sections: Any) -> Result:
        manifest = {"fs": {"write": ["$WORKSPACE"]}, "exec": {"allow": ["cat"]}} | sections
        self.world.write(self.world.skill / "skilljail.yaml", json.dumps(manifest))
        return self.world.bare([SJC, self.world.skill, "-o", self.world.build,
                                "--target", "macos", *options])

    def line(self, command: Command, *options: str | Path) -> list[str]:
        return words([self.bin / "sj-exec", *options, self.world.policy, "--", *words(command)])

    def run(self, command: Command, *options: str | Path, **settings: Any) -> Result:
        return self.world.bare(self.line(command, *options), **settings)

    @property
    def parameters(self) -> dict[str, str]:
        """Of the last run."""
        given = (self.bin / "arguments").read_text().split("\0")
        return dict(word.split("=", 1) for word in given[3:given.index("--"):2])

    def allows(self, operation: str, path: str | Path, *facts: str) -> bool:
        """What the profile of the last run says, under every reading."""
        answer = self.world.bare(
            [self.bin / "sbpl-eval", self.bin / "profile",
             *map("=".join, self.parameters.items())],
            input="\t".join([operation, path and str(self.world.path(path)), *facts]) + "\n")
        return {"allow\n": True, "deny\n": False}[answer.succeeded().stdout]


@pytest.fixture
def mac(world: World) -> Mac:
    if not (DARWIN / "sj-exec").exists():
        pytest.skip(f"the macOS launcher has not been built in {DARWIN}")
    return Mac(world)


@pytest.fixture
def server() -> Iterator[HttpServer]:
    with contextlib.closing(HttpServer(socket.create_server(("127.0.0.1", 0)))) as made:
        yield made


def no_jail(result: Result, message: str) -> None:
    assert result.status == 125 and re.search(message, result.stderr, re.S), str(result)
    assert "ran" not in result.stdout


def test_the_profile_keeps_grants_and_classes(mac: Mac, world: World) -> None:
    mac.run("true").clean()
    for path in ["notes.txt", ".env.example", ".git/config", world.skill / "SKILL.md", "/usr/lib"]:
        assert mac.allows("file-read-data", path), path
    for path in [".env", "a/.ENV", "~/.ssh/id_ed25519", world.canary, "/dev/ttys001"]:
        assert not mac.allows("file-read-data", path), path
    for path in ["notes.txt", ".git/index.lock", ".git/objects/ab/cd", ".git/refs/heads/main"]:
        assert mac.allows("file-write-create", path), path
    for path in [".git/hooks/pre-commit", ".GIT/config", "claude.md", world.skill / "SKILL.md",
                 world.policy / "profile.sb", "~/.cache/x", "/private/tmp/x"]:
        assert not mac.allows("file-write-create", path), path
    assert mac.allows("process-exec", Path("/bin/cat").resolve())
    assert mac.allows("process-exec", mac.bin / "sj-enter")
    assert not mac.allows("process-exec", "/usr/bin/curl")
    assert not mac.allows("process-exec", "dropped")
    assert mac.allows("file-write-unlink", "build", FOLDER)
    assert not mac.allows("file-write-unlink", world.workspace, FOLDER)


def test_a_grant_in_another_letter_case_opens_no_class(mac: Mac) -> None:
    grants = ["~/.SSH", "~/.SkillJail", "~/other/.GIT/hooks", "~/other/Claude.md", "~/plain"]
    mac.compile(fs={"write": grants}).succeeded()
    mac.run("true").clean()
    assert [grant for grant in grants if mac.allows("file-write-data", grant)] == ["~/plain"]


def test_a_secret_stays_unreadable_wherever_its_folder_is_moved(mac: Mac) -> None:
    mac.run("true").clean()
    for place in [mac.parameters["TMP"], mac.parameters["SCRATCH"], "node_modules"]:
        assert mac.allows("file-read-data", f"{place}/moved/notes.txt"), place
        assert not mac.allows("file-read-data", f"{place}/moved/.env"), place


def test_a_wide_grant_reaches_no_state_and_no_device(mac: Mac, world: World) -> None:
    mac.compile(fs={"read": ["/"]}).succeeded()
    mac.run("true").clean()
    own = Path(mac.parameters["TMP"])
    for path in [world.canary, own / "file", "/dev/null"]:
        assert mac.allows("file-read-data", path), path
    for path in [own.parent / "profile.sb", own.parent.parent / "other/tmp/file", "/dev/disk0",
                 f"/System/Volumes/Data{world.home}/.ssh/config"]:
        assert not mac.allows("file-read-data", path), path


def test_hostile_folder_names_stay_text(mac: Mac, world: World) -> None:
    name = 'a") (allow default) (\\ [x]*|é'
    world.env["SKILLJAIL_HOME"] = str(world.root / f"state {name}")
    (workspace := world.root / name).mkdir()
    mac.compile("--workspace", str(workspace)).succeeded()
    mac.run('test -d "$TMPDIR"').clean()
    for folder in [workspace, Path(mac.parameters["TMP"])]:
        assert mac.allows("file-write-data", folder / "file")
        assert not mac.allows("file-read-data", folder / ".env")
    assert not mac.allows("file-read-data", world.canary)


def test_the_policy_and_the_log_are_protected_with_their_links(mac: Mac, world: World) -> None:
    world.build = world.path("real/build")
    mac.compile().succeeded()
    world.path("link").symlink_to("real")
    world.policy = world.path("link/build/policy")
    mac.run("true", "--audit", "logs.jsonl").clean()
    assert mac.allows("file-write-create", "real/build/other")
    assert not mac.allows("file-write-data", "real/build/policy/profile.sb")
    assert not mac.allows("file-write-data", "logs.jsonl")
    assert not mac.allows("file-write-unlink", "real", FOLDER)
    assert not mac.allows("file-write-unlink", "link", LINK)


def test_arguments_streams_and_status_pass_through(mac: Mac) -> None:
    script = 'printf "[%s]" "$@"; cat; echo oops >&2; exit $2'
    # sandbox-exec uses the last two for its own failures.
    for status in [0, 3, 65, 71]:
        result = mac.run(["sh", "-c", script, "sh", "a b\n", str(status), "", "--"], input="in")
        assert result == Result(status, f"[a b\n][{status}][][--]in", "oops\n")
    assert mac.run("kill -SEGV $$").status == -signal.SIGSEGV


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT, signal.SIGHUP])
def test_signals_reach_the_command(mac: Mac, world: World, number: int) -> None:
    process = world.start(mac.line(python("""
        import os, signal, sys, time
        signal.signal(int(sys.argv[1]), lambda *_: os._exit(9))
        print(flush=True)
        while True: time.sleep(0.01)""", int(number))))
    process.stdout.readline()
    process.send_signal(number)
    assert finish(process).status == 9


def test_only_named_variables_and_no_stray_descriptor_enter(mac: Mac, world: World) -> None:
    world.env |= {"SECRET": CANARY, "CI": "yes"}
    mac.compile(env={"pass": ["CI"]}).succeeded()
    seen = mac.run(["env"]).clean().stdout
    assert "CI=yes\n" in seen and CANARY not in seen and "/run/skilljail" not in seen
    assert f"HTTPS_PROXY=http://127.0.0.1:{mac.parameters['PROXY_PORT']}\n" in seen

    listing = ["ls", "/proc/self/fd"]
    with world.canary.open() as stray:
        assert len(world.bare(listing, pass_fds=[stray.fileno()]).stdout.split()) == 5
        assert mac.run(listing, pass_fds=[stray.fileno()]).stdout.split() == list("0123")


def test_tmp_lasts_one_run_and_the_scratch_home_one_policy(mac: Mac, world: World) -> None:
    mac.run('touch "$TMPDIR/a" "$XDG_CACHE_HOME/a"; test -s "$GIT_CONFIG_VALUE_0"').clean()
    assert not list((world.state / "run").iterdir())
    mac.run('test ! -e "$TMPDIR/a"; test -e "$XDG_CACHE_HOME/a"').clean()
    old = Path(mac.parameters["SCRATCH"])
    mac.compile(env={"pass": ["CI"]}).succeeded()
    mac.run('test ! -e "$XDG_CACHE_HOME/a"').clean()
    assert not old.exists()


def test_a_killed_run_is_cleared_and_a_live_one_is_not(mac: Mac, world: World) -> None:
    processes = [world.start(mac.line('echo "$TMPDIR"; read line')) for _ in range(2)]
    killed, live = (Path(process.stdout.readline().strip()) for process in processes)
    os.killpg(processes[0].pid, signal.SIGKILL)
    processes[0].wait()
    assert killed.exists()
    mac.run("true").clean()
    assert live.exists() and not killed.exists()


def test_links_left_in_the_scratch_home_are_not_followed(mac: Mac, world: World) -> None:
    mac.run(f'cd "$XDG_CACHE_HOME/.."; rm -r .local; ln -s {world.outside} .local').clean()
    with world.unchanged():
        mac.run("true").clean()


def test_the_proxy_serves_reports_and_logs(mac: Mac, world: World, server: HttpServer) -> None:
    fetch = python("import sys, urllib.request as r; print(r.urlopen(sys.argv[1]).read())",
                   f"http://localhost:{server.port}/")
    log = world.base / "audit"
    result = mac.run(fetch, "--audit", log).failed("403")
    result.refused("connect", f"localhost:{server.port}", "not in net.allow")
    assert not mac.run(fetch, "--quiet").failed("403").refusals
    assert not server.take()

    mac.compile(net={"allow": [f"localhost:{server.port}"]}).succeeded()
    assert "hello" in mac.run(fetch, "--audit", log).clean().stdout
    assert [json.loads(line)["decision"] for line in log.open()] == ["deny", "allow"]
    port = int(mac.parameters["PROXY_PORT"])
    assert mac.allows("network-outbound", "", f"remote=tcp localhost:{port}")
    assert not mac.allows("network-outbound", "", f"remote=tcp localhost:{server.port}")


def test_a_dead_proxy_is_told_and_hangs_nobody(mac: Mac, world: World, server: HttpServer) -> None:
    (mac.bin / "sj-proxy").unlink()
    world.write(mac.bin / "sj-proxy", "#!/bin/sh\n", 0o755)
    fetch = python("import sys, urllib.request as r; r.urlopen(sys.argv[1])",
                   f"http://localhost:{server.port}/")
    mac.run(fetch).failed("the proxy died, and the jail lost its network")


def test_a_program_that_does_not_start(mac: Mac, world: World) -> None:
    assert mac.run(["no-such-program"]).failed("command not found").status == 127
    assert mac.run([world.canary]).failed("Permission denied").status == 126


@pytest.mark.parametrize("script, message", [
    ("echo 'sandbox_apply: Operation not permitted' >&2; exit 71", "sandboxes do not nest"),
    ("echo 'unbound variable' >&2; exit 65", "unbound variable.*does not accept the profile"),
    ("exit 0", "status 0, and nothing ran"),
    ("kill -ABRT $$", "died of signal 6"),
])
def test_a_failure_of_sandbox_exec_is_no_jail(mac: Mac, world: World, script: str,
                                              message: str) -> None:
    mac.stand_in(f"#!/bin/sh\n{script}\n")
    no_jail(mac.run("echo ran"), message)
    assert not list((world.state / "run").iterdir())


@pytest.mark.parametrize("name", ["sandbox-exec", "sj-enter"])
def test_a_missing_part_is_no_jail(mac: Mac, name: str) -> None:
    (mac.bin / name).unlink()
    no_jail(mac.run("echo ran"), f"cannot run '.*/{name}': No such file")


def test_what_macos_lacks_is_refused(mac: Mac, world: World) -> None:
    no_jail(mac.run("echo ran", "--keep", "kept"), "cannot be kept on macOS.*leave out --keep")
    no_jail(world.bare([mac.bin / "sj-exec", "--end", "kept"]), "cannot be kept on macOS")
    no_jail(mac.run("echo ran", "--tier", "full"), "tier 'full' needs Linux")


@pytest.mark.parametrize("name", ["profile.sb", "launch.json", "proxy.json"])
def test_an_altered_policy_is_no_jail(mac: Mac, world: World, name: str) -> None:
    with (world.policy / name).open("a") as file:
        file.write("\n")
    no_jail(mac.run("echo ran"), f"{name}': it has changed since it was compiled")


def test_each_launcher_refuses_the_policy_of_the_other(mac: Mac, world: World) -> None:
    no_jail(world.bare([SJ_EXEC, world.policy, "--", "echo", "ran"]),
            "compiled for macOS.*sjc --target linux")
    world.compile()
    no_jail(mac.run("echo ran"), "compiled for Linux.*sjc --target macos")
