"""The installed programs that tests run in the jail."""

import os
import shutil
from pathlib import Path

import pytest

from host import program


def tool(name: str) -> str:
    """As `program`, but CI installs every one, so there a missing one fails the test."""
    if os.environ.get("SJ_REQUIRE_KERNEL") and not shutil.which(name):
        pytest.fail(f"{name} is not installed, and SJ_REQUIRE_KERNEL is set")
    return program(name)


def allow(world, *names, built=(), **sections):
    """Compiles a manifest with a shell and these programs, and puts them on PATH."""
    for name in names:
        folder = str(Path(tool(name)).parent)
        if folder not in world.env["PATH"].split(":"):
            world.env["PATH"] += f":{folder}"
    return world.compile(exec={"allow": names, "shell": True, "built": built}, **sections)
