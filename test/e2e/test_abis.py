"""The machine's other system call tables, whose numbers the filter does not know, are closed."""

import signal

import pytest

from world import probe


@pytest.mark.parametrize("abi", ["i386", "x32"])
def test_another_abi(world, abi):
    world.compile()
    # A name that the policy allows, so that only the refusal of the ABI can stop it.
    command = probe("foreign-mkdir", abi, "made")
    with world.restored():
        bare = world.bare(command)
        if "not implemented" in bare.stderr or bare.status == -signal.SIGSEGV:
            pytest.skip(f"this kernel has no {abi} ABI")
        assert bare.succeeded() and world.path("made").is_dir()
    with world.unchanged():
        result = world.jailed(command)
    assert result.status == -signal.SIGSYS or "not implemented" in result.stderr, str(result)
