"""Two appends beside writers, VACUUM and index builds, with a fault at any moment.

Every committed row of every session must be there afterwards, by the heap and by
each index, on the primary and on its standby.
"""

import collections
import os
import random
import subprocess
import threading
import time

import psycopg2
import pytest
from harness import crowd, disk
from harness.faults import await_quiet, fault
from harness.scenario import assert_checksums
from harness.strikes import FAULTS, checkpoint_until, strike

RUNS = int(os.environ.get("BULKFILL_RUNS", 8))
RUNS_PER_SERVER = 25

SETTINGS = {
    "shared_buffers": "2MB",
    "max_connections": 30,
    "min_wal_size": "2MB",
    "max_wal_size": "16MB",
}
WRITERS_IDS = [range(n * 10**6, (n + 1) * 10**6) for n in (1, 2)]
LOADS_IDS = [range(0, 3500), range(10000, 12500)]


class Site:
    """A primary whose disk forgets, and its standby."""

    def __init__(self, new_server):
        server = new_server(SETTINGS, initdb=disk.INITDB)
        self.db = server.create_database()
        settings = {
            "wal_retrieve_retry_interval": "20ms",
            "max_standby_streaming_delay": -1,
        }
        self.standby = server.backup("-R", "-CS", "standby", settings=settings).start()
        self.power = disk.Disk(server)
        self.files = [self.db.file(crowd.csv(ids)) for ids in LOADS_IDS]
        self.seconds = 1.0  # that the last two loads without a fault took

    def make_table(self, rng, done):
        """Returns the members of the crowd, not yet started; the writers come first."""
        db = self.db
        partitioned = rng.random() < 0.3
        db.sql(
            "DROP TABLE IF EXISTS t;"
            + crowd.SCHEMA.format(crowd.PARTITIONS * partitioned)
        )
        old = [ids[:50] for ids in WRITERS_IDS]

        # Rows that are deleted again leave free space, which the loads then fill.
        gone = range(20000, 20000 + rng.choice([0, 0, 0, 1500]))
        path = db.file("".join(map(crowd.csv, [gone, *old])))
        db.sql(
            "COPY t FROM %s (FORMAT csv); DELETE FROM t WHERE id < 10^6", [str(path)]
        )
        path.unlink()
        db.sql("VACUUM t")
        return [
            *(
                crowd.Writer(db, rng.random(), done, *ids)
                for ids in zip(WRITERS_IDS, old)
            ),
            crowd.Vacuumer(db, rng.random(), done),
            crowd.Indexer(db, rng.random(), done, "t0" if partitioned else "t"),
        ]

    def start_load(self, path, rng, faults):
        flags = ["--method=direct", "-Fcsv", f"-j{rng.randint(1, 3)}", "t"]
        env = fault("reserved:dawdle", "few-entries:omit", *faults)
        if rng.random() < 0.7:
            return self.db.spawn(*flags, path, env=env)
        with open(path) as file:  # through a pipe, the input's size is not known
            feeder = subprocess.Popen(["cat"], stdin=file, stdout=subprocess.PIPE)
        with feeder.stdout:
            return self.db.spawn(*flags, stdin=feeder.stdout, env=env)

    def run(self, seed, name=None, faults=()):
        """Returns the fault's name, and how many of the loads were committed."""
        db, rng = self.db, random.Random(seed)
        name = name or rng.choice([*FAULTS, "none"])
        done = threading.Event()
        members = self.make_table(rng, done)
        threads = [
            *members,
            threading.Thread(target=checkpoint_until, args=(db.server, done, 0.2)),
        ]
        for thread in threads:
            thread.start()
        try:
            start = time.monotonic()
            clients = [self.start_load(path, rng, faults) for path in self.files]
            time.sleep(rng.uniform(0, 1.2 * self.seconds) * (name != "none"))
            crashed = strike(db, self.power, clients[0], name, rng)
            statuses = [client.wait() for client in clients]
            if name == "none":
                self.seconds = time.monotonic() - start
        finally:
            done.set()
            for thread in threads:
                thread.join()
        await_quiet(db)

        # Only a crash may disturb the others, and only a fault the loads.
        print(seed, name, statuses, [client.stderr.read() for client in clients])
        for member in members:
            if member.error and not (
                crashed and isinstance(member.error, psycopg2.Error)
            ):
                raise AssertionError(f"{type(member).__name__}: {member.error}")
        assert statuses.count(0) >= (2 if name == "none" else 0 if crashed else 1)
        ncommitted = self.check(members[:2], statuses)
        db.close()
        return name, ncommitted

    def check(self, writers, statuses):
        rows = crowd.read_rows(self.db)
        self.db.assert_intact()
        self.standby.catch_up(self.db.server)
        with self.db.on(self.standby) as copy:
            assert crowd.read_rows(copy) == rows
            copy.assert_intact()

        def take(ids):
            return {number: rows.pop(number) for number in list(rows) if number in ids}

        for writer in writers:
            assert take(writer.ids) in (
                writer.committed,
                writer.attempted,
            ), "rows are lost"
        counts = [len(take(ids)) for ids in LOADS_IDS]
        for count, ids, status in zip(counts, LOADS_IDS, statuses):
            assert count in {0: [len(ids)], 1: [0]}.get(status, [0, len(ids)])
        assert rows == {}
        return sum(count > 0 for count in counts)


@pytest.mark.parametrize("first", range(0, RUNS, RUNS_PER_SERVER))
def test_random_live_appends(new_server, first, record_property):
    site = Site(new_server)
    site.run("first", "none")
    seeds = range(first, min(RUNS, first + RUNS_PER_SERVER))
    for (name, loads), count in collections.Counter(map(site.run, seeds)).items():
        record_property(f"{name}: {loads} committed", count)
    for server in (site.standby, site.db.server):
        assert "signal 11" not in server.log() and "PANIC" not in server.log()
        assert "signal 6" not in server.log()
        assert_checksums(server)


def test_it_fails_without_the_check_that_a_reserved_block_is_still_new(new_server):
    site = Site(new_server)

    # A server that is built with assertions may be the first to notice.
    with pytest.raises((AssertionError, psycopg2.DatabaseError)) as failure:
        for seed in range(20):
            site.run(seed, "none", ["still-new:omit"])
    print(failure.value)
    assert "fault still-new:omit" in site.db.server.log()
