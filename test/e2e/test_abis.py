"""The machine's other system call tables, whose numbers the filter does not know, are closed."""

import platform
import signal

import pytest

from world import probe


@pytest.mark.skipif(platform.machine() != "x86_64", reason="these ABIs belong to x86-64")
@pytest.mark.parametrize("abi", ["i386", "x32"])
def test_a_call_through_another_abi_kills_the_process(world, abi):
    world.compile()
    # A name that the policy allows, so that only the refusal of the ABI can stop it.
    command = probe("foreign-mkdir", abi, "made")
    with world.restored():
        bare = world.bare(command)
        if bare.status == -signal.SIGSEGV:
            pytest.skip(f"this kernel has no {abi} ABI")
        # Most kernels leave x32 out. The filter still sees the call before they refuse it.
        assert world.path("made").is_dir() or (abi == "x32" and "not implemented" in bare.stderr)
    with world.unchanged():
        result = world.jailed(["sh", "-c", 'ulimit -c 0; exec "$@"', "sh", *command])
    assert result.status == -signal.SIGSYS, str(result)
