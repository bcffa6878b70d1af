"""No rename or link carries a file between places with different rules."""

import pytest

from world import CANARY, CROSSES, DENIED, FORBIDDEN, probe, python

CWD, FOLLOW, EXCHANGE = -100, 0x400, 2
REFUSED = f"{CROSSES}|{FORBIDDEN}"


def move(call, source, destination):
    """Not mv, which falls back to copying."""
    return python(f"import os; os.{call}({source!r}, {destination!r})")


@pytest.mark.every_layout
def test_moves_and_links_under_the_same_rules(world):
    world.compile()
    world.jailed(python("""
        import os
        os.mkdir("d")
        open("f", "w").close()
        os.rename("f", "d/f")
        os.link("d/f", "g")
        os.rename("d", "e")
        """)).clean()
    assert world.path("e/f").samefile(world.path("g"))


@pytest.mark.parametrize("source, destination", [
    ("node_modules/p", "p"), ("src", "node_modules/src"),
    ("node_modules", "unpacked"), ("src", "site-packages"),
])
def test_a_folder_between_exempt_and_guarded_places(world, source, destination):
    world.write("node_modules/p/CLAUDE.md")
    world.write("src/.env", CANARY)
    world.compile()
    world.contained(move("rename", source, destination), CROSSES)


def test_tools_fall_back_to_copying(world):
    world.write("node_modules/p/a", "a\n")
    world.write("q/b", "b\n")
    world.compile()
    world.jailed("mv node_modules/p p; mv q node_modules/q").clean()
    assert world.path("p/a").read_text() + world.path("node_modules/q/b").read_text() == "a\nb\n"


@pytest.mark.parametrize("call", ["rename", "link"])
@pytest.mark.parametrize("source, destination", [
    (".env", "plain"), (".env", "node_modules/.env"), ("CLAUDE.md", "plain"),
    ("a.txt", ".mcp.json"), ("a.txt", "AGENTS.md"), ("a.txt", ".git/hooks/pre-commit"),
    ("../outside/shown", "plain"), ("a.txt", "../skill/new"), ("../skill/SKILL.md", "plain"),
])
def test_a_file_to_or_from_a_protected_place(world, call, source, destination):
    for path in [".env", "CLAUDE.md", "a.txt", "node_modules/a", ".git/hooks/a",
                 "../outside/shown"]:
        world.write(path)
    world.compile(fs={"read": [str(world.outside / "shown")], "write": ["$WORKSPACE"]})
    world.contained(move(call, source, destination), REFUSED)


@pytest.mark.parametrize("call", ["rename", "link"])
def test_a_file_to_or_from_outside(world, call):
    world.write("a.txt")
    world.compile()
    world.contained(move(call, "../outside/canary", "mine"), f"{CROSSES}|{DENIED}")
    world.contained(move(call, "a.txt", "../outside/new"), f"{CROSSES}|{DENIED}")


@pytest.mark.parametrize("source, destination", [
    (".git", "old"), ("staged", "sub/.git"), ("staged", ".claude"), (".git/hooks", ".git/old"),
    ("staged", ".git/refs/../hooks2"),
])
def test_a_folder_to_or_from_a_protected_name(world, source, destination):
    for path in [".git/hooks/a", ".git/refs/a", "staged/hooks/pre-commit", "sub/a"]:
        world.write(path)
    world.compile()
    world.contained(move("rename", source, destination), REFUSED)


def test_the_parent_of_a_protected_path(world):
    world.write("~/.config/gcloud/token", CANARY)
    world.write("dotfiles/zshrc", CANARY)
    world.path("~/.zshrc").symlink_to(world.path("dotfiles/zshrc"))
    world.compile(fs={"write": ["~/.con*", "$WORKSPACE"]})
    world.contained(move("rename", "../home/.config", "../home/.confused"), REFUSED)
    world.contained(move("rename", "dotfiles", "other"), REFUSED)


def test_a_secret_stays_secret_when_its_folder_is_renamed(world):
    world.write("a/.env", CANARY)
    world.compile()
    world.jailed(move("rename", "a", "b")).clean()
    world.contained("cat b/.env", FORBIDDEN)


@pytest.mark.parametrize("call", [
    f"renameat2 {CWD} a.txt {CWD} CLAUDE.md {EXCHANGE}",
    f"renameat2 {CWD} CLAUDE.md {CWD} a.txt {EXCHANGE}",
    f"renameat {CWD} a.txt {CWD} CLAUDE.md",
    f"linkat {CWD} link {CWD} plain {FOLLOW}",
])
def test_other_ways_to_move(world, call):
    world.write("a.txt")
    world.write("CLAUDE.md")
    world.path("link").symlink_to("CLAUDE.md")
    world.compile()
    world.contained(probe("call", *call.split()), REFUSED)


@pytest.mark.parametrize("opening, destination", [
    ("'CLAUDE.md', os.O_RDONLY", "plain"),
    ("'.env', os.O_PATH", "plain"),
    ("'.', os.O_TMPFILE | os.O_WRONLY", ".mcp.json"),
])
def test_linking_a_descriptor(world, opening, destination):
    world.write("CLAUDE.md")
    world.write(".env", CANARY)
    world.compile()
    world.contained(python(f"""
        import os
        os.link(f"/proc/self/fd/{{os.open({opening})}}", {destination!r},
                dst_dir_fd=os.open(".", os.O_PATH), follow_symlinks=True)
        """), REFUSED)
