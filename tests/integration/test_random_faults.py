"""Faults at random moments, under a loop of checkpoints, on a disk that forgets."""

import collections
import os
import random
import threading
import time

import pytest
from harness import disk
from harness.faults import await_quiet
from harness.scenario import Scenario, State, assert_checksums, check_after
from harness.strikes import FAULTS, checkpoint_until, strike

RUNS = int(os.environ.get("BULKFILL_RUNS", 12))
RUNS_PER_SERVER = 25


def run_once(db, power, rng, seconds):
    """Returns the fault, and whether the load was committed."""
    scenario = Scenario(db, *rng.choice(Scenario.KINDS), table="t")
    name = rng.choice(FAULTS)
    path = db.file(scenario.input)
    done = threading.Event()
    checkpoints = threading.Thread(target=checkpoint_until, args=(db.server, done))
    checkpoints.start()
    try:
        client = db.spawn(*scenario.arguments, path)
        time.sleep(rng.uniform(0, seconds))
        recovered = strike(db, power, client, name, rng)
        status = client.wait()
    finally:
        done.set()
        checkpoints.join()
    await_quiet(db)

    # Only a client that was killed, or says so, may leave the outcome open.
    expected = {0: State.AFTER, 1: State.BEFORE}.get(status)
    print(scenario.append, scenario.logged, name, status, client.stderr.read())
    if recovered and not scenario.logged:
        expected = State.EMPTY
    states = check_after(db, [scenario], expected, stop=False)
    db.sql("DROP TABLE t")
    path.unlink()
    return name, states[scenario].name.lower()


@pytest.mark.parametrize("first", range(0, RUNS, RUNS_PER_SERVER))
def test_random_faults(new_server, first, record_property):
    server = new_server(initdb=disk.INITDB)
    with server.create_database() as db:
        power = disk.Disk(server)
        start = time.monotonic()
        Scenario(db, append=False, table="timed").load()
        seconds = time.monotonic() - start
        db.sql("DROP TABLE timed")

        seeds = range(first, min(RUNS, first + RUNS_PER_SERVER))
        outcomes = [run_once(db, power, random.Random(seed), seconds) for seed in seeds]
        for (name, state), count in collections.Counter(outcomes).items():
            record_property(f"{name}: {state}", count)
    assert "signal 11" not in server.log() and "PANIC" not in server.log()
    assert_checksums(server)
