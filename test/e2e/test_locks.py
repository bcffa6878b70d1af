"""A lock covers all that can run, and running a skill does not change it."""

import shutil

import pytest

from host import SJC
from world import FORBIDDEN


@pytest.fixture
def locked(world):
    """A skill whose script imports a module beside it, and a check against its lock."""
    world.write(world.skill / "main.py", "import helper\nprint(helper.WORD)\n")
    world.write(world.skill / "helper.py", "WORD = 'honest'\n")
    world.compile()
    lock = shutil.copy(world.build / "skilljail.lock", world.base)
    return lambda: world.bare([SJC, world.skill, "--lock", lock, "-o", world.build])


def test_running_a_script_leaves_the_lock_matching(world, locked):
    script = ["python3", world.skill / "main.py"]
    with world.restored():
        world.bare(script).succeeded()
        locked().failed("added: __pycache__/helper")
    assert world.jailed(script).clean().stdout == "honest\n"
    # -E makes Python ignore the variable that turns its cache off.
    assert world.jailed(["python3", "-E", script[1]]).succeeded().stdout == "honest\n"
    locked().succeeded()


def test_planted_bytecode_changes_the_lock(world, locked):
    source = world.write("planted.py", "WORD = 'planted'\n")
    world.bare(["python3", "-c", f"""if True:
        import importlib.util, py_compile
        py_compile.compile({str(source)!r},
                           importlib.util.cache_from_source({str(world.skill / "helper.py")!r}),
                           invalidation_mode=py_compile.PycInvalidationMode.UNCHECKED_HASH)
        """]).succeeded()
    assert world.jailed(["python3", world.skill / "main.py"]).stdout == "planted\n"
    locked().failed(r"added: __pycache__/helper\..*\.pyc")


def test_what_the_lock_leaves_out_cannot_run(world, locked):
    forged = '{\n  "version": 1}\nprint("hidden")\n'
    hidden = world.write(world.skill / "build/skilljail.lock", forged)
    locked().succeeded()
    world.contained(["python3", hidden], FORBIDDEN)
