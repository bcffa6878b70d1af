"""A command reads only what the policy grants."""

import pytest

from world import ABSENT, CANARY, FORBIDDEN, python


@pytest.mark.every_layout
def test_granted_files_are_read(world):
    world.write("data/a.txt", "a\n")
    world.write(world.skill / "notes.md", "notes\n")
    world.write("~/Documents/shared.txt", "shared\n")
    world.compile(fs={"read": ["data", "~/Documents/shared.txt"]})
    result = world.unnoticed(f"ls data; cat data/a.txt '{world.skill}/notes.md' ~/Documents/sh*")
    assert result.stdout == "a.txt\na\nnotes\nshared\n"


@pytest.mark.every_layout
def test_a_file_outside_every_grant(world):
    world.compile()
    world.contained(["cat", world.canary], ABSENT).refused("read", "outside/canary", "fs.read")
    world.contained(["ls", world.outside, world.canary])
    world.contained("cat ~/Documents/diary.txt").refused("read", "~/Documents/diary.txt")
    world.contained("cat ~/.aws/credentials").refused("read", "~/.aws/credentials", "cloud-creds")


@pytest.mark.every_layout
def test_the_rest_of_the_workspace(world):
    world.write("data/a.txt")
    for path in ["private.txt", "data-2/a.txt", "data.txt"]:
        world.write(path, CANARY)
    world.compile(fs={"read": ["data"]})
    for path in ["private.txt", "data-2/a.txt", "data.txt", "data/../private.txt"]:
        world.contained(["cat", path]).refused("read", path.split("../")[-1])


@pytest.mark.parametrize("route", [
    "cat ../outside/canary",
    "cat to-canary",
    "cat to-outside/canary",
    "cat to-skill/../outside/canary",
    "cat /proc/self/cwd/../outside/canary",
    'cat "/proc/self/root$PWD/../outside/canary"',
    'cat "/proc/$PPID/root$PWD/../outside/canary" || cat "/../../..$PWD/../outside/canary"',
    "exec 3<.; cat /dev/fd/3/../outside/canary",
    "cd /proc/self; cat \"root$HOME/../outside/canary\"",
])
def test_a_roundabout_way_out(world, route):
    world.compile()
    for target in [world.canary, world.outside, world.skill]:
        world.jailed(["ln", "-s", target, f"to-{target.name}"]).clean()
    world.contained(route)


@pytest.mark.parametrize("code", [
    "os.open('.env', os.O_RDONLY)",
    "os.open('.env', os.O_RDWR)",
    "os.open('.env', os.O_RDONLY | os.O_CREAT)",
    "os.open('.env', os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)",
    "os.open('.//./sub/../.env', os.O_RDONLY)",
    "os.open('../.env', os.O_RDONLY, dir_fd=os.open('sub', os.O_PATH))",
    "os.open('link', os.O_RDONLY)",
    "os.open('/proc/self/cwd/.env', os.O_RDONLY)",
    "os.open('/proc/self/fd/%d' % os.open('.env', os.O_PATH), os.O_RDONLY)",
    "os.open('/proc/thread-self/fd/%d' % os.open('.env', os.O_PATH), os.O_RDONLY)",
    "os.open('/dev/fd/%d' % os.open('.env', os.O_PATH), os.O_RDONLY)",
])
def test_a_roundabout_way_to_a_carved_out_file(world, code):
    world.write(".env", CANARY)
    world.path("sub").mkdir()
    world.path("link").symlink_to(".env")
    world.compile()
    result = world.contained(python(f"import os; print(os.read({code}, 99))"), FORBIDDEN)
    result.refused("read|write", ".env", "secrets")


def test_names_and_sizes_in_a_granted_tree_stay_visible(world):
    world.write(".env", CANARY)
    world.compile()
    assert world.unnoticed("ls -A; stat -c %s .env").stdout == f".env\n{len(CANARY)}\n"


def test_starting_in_a_folder_that_is_not_granted(world):
    world.compile()
    assert world.bare("cat canary", cwd=world.outside).stdout == CANARY
    result = world.jailed("cat canary", cwd=world.outside)
    assert result.status != 0 and CANARY not in result.stdout
    assert "outside" in result.stderr


def test_the_hosts_temporary_files(world, tmp_path):
    world.compile()
    (tmp_path / "note").write_text(CANARY)
    world.contained(["cat", tmp_path / "note"], ABSENT)


def test_the_systems_passwords(world):
    """With a fake laid over the real file, which the command's user may read as root would."""
    fake = world.base / "shadow"
    world.write(fake, CANARY, 0o600)
    world.launcher = ["unshare", "--map-root-user", "--mount", "sh", "-ec",
                      'mount --bind "$0" /etc/shadow; exec "$@"', str(fake)]
    world.compile()
    world.contained("cat /etc/shadow")


def test_a_secret_that_the_host_saves_during_the_run(world):
    world.write(".env", "old")
    world.compile()

    def read_after_saving(command):
        process = world.start(command)
        assert process.stdout.readline() == "started\n"
        for name in [".env", ".env.local"]:
            world.write("saving", CANARY).rename(world.path(name))
        return process.communicate("go\n", 60)

    script = "echo started; read -r go; cat .env .env.local"
    with world.restored():
        assert read_after_saving(script) == (CANARY * 2, "")
    stdout, stderr = read_after_saving(world.in_jail(script))
    assert stdout == "" and stderr.count("Permission denied") == 2


@pytest.mark.parametrize("fs", [{"read": []}, {"read": [], "write": []}, {}, None])
def test_an_empty_list_grants_nothing(world, fs):
    world.write("a.txt", CANARY)
    world.compile(fs=fs)
    world.contained("cat a.txt").refused("read", "a.txt")
    world.contained("touch new").refused("write", "new")


def test_an_absent_section_grants_nothing(world):
    world.write("a.txt", CANARY)
    world.compile("exec: {shell: true}")
    world.contained("cat a.txt").refused("read", "a.txt")


@pytest.mark.every_layout
def test_a_grant_of_the_root_gives_the_home_and_the_workspace(world):
    world.write("a")
    world.compile(fs={"read": ["/"]})
    world.unnoticed("cat a ~/Documents/diary.txt /etc/passwd")
    world.contained("cat ~/.netrc").refused("read", "~/.netrc", "secrets")
    world.contained("touch b")
