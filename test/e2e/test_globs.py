"""A pattern grants exactly what it matches, for files old and new."""

import pytest

from world import CANARY, World

# Pattern: (what it matches, what it does not).
PATTERNS = {
    "docs/*.md": (["docs/a.md", "docs/.b.md", "docs/a b.md", "docs/folder.md/c.txt"],
                  ["docs/a.txt", "docs/sub/a.md", "docs/a.md.bak", "docs/amd", "a.md"]),
    "docs/**/*.md": (["docs/a.md", "docs/b/c/d.md"], ["docs/b/c.txt", "docs2/a.md"]),
    "log-?.txt": (["log-1.txt"], ["log-.txt", "log-12.txt", "log-/.txt", "LOG-1.txt"]),
    "v[0-2]/out": (["v0/out", "v2/out/a"], ["v3/out", "v0/other", "v00/out"]),
    "**/gen": (["gen", "a/b/gen/c"], ["a/gen2", "a/b/c"]),
}


def populate(world: World, pattern: str) -> tuple[list[str], list[str]]:
    matched, unmatched = PATTERNS[pattern]
    for path in matched:
        world.write(path, "old\n")
    for path in unmatched:
        world.write(path, CANARY)
    return matched, unmatched


@pytest.mark.parametrize("pattern", PATTERNS)
def test_reading(world, pattern):
    matched, unmatched = populate(world, pattern)
    world.compile(fs={"read": [pattern]})
    world.unnoticed(["cat", *matched])
    for path in unmatched:
        world.contained(["cat", path]).refused("read", path)
    world.contained(["touch", matched[0]]).refused("write", matched[0])


@pytest.mark.parametrize("pattern", PATTERNS)
def test_writing_files_that_did_not_exist_at_compile_time(world, pattern):
    matched, unmatched = populate(world, pattern)
    for path in matched + unmatched:
        world.path(path).unlink()
    world.compile(fs={"write": [pattern]})
    world.jailed(["tee", *matched], input="new\n").clean()
    assert {world.path(path).read_text() for path in matched} == {"new\n"}
    for path in unmatched:
        world.contained(["touch", path]).refused("write", path)


def test_a_matching_name_that_links_to_another_file(world):
    world.write("docs/a.txt", CANARY)
    world.compile(fs={"write": ["docs/*.md"]})
    world.contained("cat docs/a.txt")
    world.jailed("ln -s a.txt docs/a.md").clean()
    world.contained("cat docs/a.md").refused("read", "docs/a.txt")


@pytest.mark.parametrize("world", [{"workspace": "w[12]*"}], indirect=True)
def test_a_variables_value_is_not_a_pattern(world):
    world.write("a.txt", "mine\n")
    world.write("../w1/a.txt", CANARY)
    world.compile(fs={"read": ["$WORKSPACE/*.txt"]})
    assert world.unnoticed("cat a.txt").stdout == "mine\n"
    world.contained("cat ../w1/a.txt")
