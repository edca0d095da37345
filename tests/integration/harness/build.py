"""The test builds of the client and the extension, each made when first needed."""

import fcntl
import functools
import os
import subprocess
from pathlib import Path

import pytest

TOP = Path(__file__).resolve().parents[3]
PG_CONFIG = os.environ.get("PG_CONFIG", "pg_config")


@functools.cache
def _make(target, variable):
    """Build a target; the last line of output is the variable's value."""
    command = ["make", "-s", "--no-print-directory", "-C", TOP, "FAULTS=1"]
    command += [f"PG_CONFIG={PG_CONFIG}", target, f"print-{variable}"]
    env = {k: v for k, v in os.environ.items() if k not in ("MAKEFLAGS", "MFLAGS")}
    with open(TOP / "Makefile") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # pytest may run in several processes
        return subprocess.run(command, env=env, capture_output=True, text=True)


def built(target, variable):
    """The path in a make variable, once a target is up to date."""
    result = _make(target, variable)
    if result.returncode != 0:
        pytest.fail(f"make {target} failed:\n{result.stderr[-4000:]}", pytrace=False)
    return TOP / result.stdout.splitlines()[-1]


def client():
    """PG_BULKFILL names another client, such as one built for another version."""
    return os.environ.get("PG_BULKFILL") or built("client", "CLIENT")


def extension():
    return built("extension", "EXTENSION_DIR")
