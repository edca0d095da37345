"""The test builds of the client and the extension, each made when first needed."""

import fcntl
import functools
import os
import subprocess
from pathlib import Path

import pytest

TOP = Path(__file__).resolve().parents[3]
PG_CONFIG = os.environ.get("PG_CONFIG", "pg_config")


def run_make(*arguments, top=TOP):
    command = ["make", "-s", "--no-print-directory", "-C", top]
    command += [f"PG_CONFIG={PG_CONFIG}", *arguments]
    env = {k: v for k, v in os.environ.items() if k not in ("MAKEFLAGS", "MFLAGS")}
    with open(top / "Makefile") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # pytest may run in several processes
        return subprocess.run(command, env=env, capture_output=True, text=True)


@functools.cache
def built(target, variable):
    """The path in a make variable, once a target is up to date."""
    result = run_make("FAULTS=1", target, f"print-{variable}")
    if result.returncode != 0:
        pytest.fail(f"make {target} failed:\n{result.stderr[-4000:]}", pytrace=False)
    return TOP / result.stdout.splitlines()[-1]


def client():
    """PG_BULKFILL names another client, such as one built for another version."""
    return os.environ.get("PG_BULKFILL") or built("client", "CLIENT")


def extension():
    return built("extension", "EXTENSION_DIR")
