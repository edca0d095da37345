"""One load with TOAST, indexes and partitions, and what must hold after any fault.

    scenarios = Scenario.all_kinds(db)
    loads = [scenario.start() for scenario in scenarios]  # each waits, part done
    ...  # crash the server, take a backup, ...
    check_after(db, scenarios, State.BEFORE)
"""

import base64
import enum
import functools
import hashlib
import json
import random

from .database import PATIENCE_SECONDS, wait_until

OLD_IDS = range(-300, 0)
NEW_IDS = range(8000)

# Enough that either worker of two has filled a range with rows or with chunks.
IDS_BEFORE_PAUSE = range(7500)
RANGE_BYTES = 128 * 8192

# An append of piped input starts with inserted rows, which take no more than this.
INSERTED_BYTES = 2_300_000

SCHEMA = """
    CREATE TABLE {t} (
        id int, part int, note text NOT NULL, body text, PRIMARY KEY (id, part)
    ) PARTITION BY LIST (part);
    CREATE INDEX ON {t} (left(note, 8));
    CREATE {unlogged} TABLE {t}_0 PARTITION OF {t} FOR VALUES IN (0) {tablespace};
    CREATE {unlogged} TABLE {t}_1 PARTITION OF {t} DEFAULT;
"""

# Per row, as _summary() computes it from the row's line.
DIGEST = """
    ('x' || left(md5(format('%s,%s,%s,%s', id, part, note, body)), 15))::bit(60)::int8
"""

# What an index knows must not depend on the heap's having been read.
INDEX_ONLY = "SET LOCAL enable_seqscan = off; SET LOCAL enable_bitmapscan = off;"


class State(enum.Enum):
    BEFORE = "none of the load"
    AFTER = "all of the load"
    EMPTY = "no rows, as in an unlogged table after a crash"


@functools.cache
def _line(number):
    """Half of all bytes go out of line, and an eighth to the second partition."""
    rng = random.Random(str(number))
    note = rng.randbytes(250).hex()
    body = ""
    if number % 21 == 0:
        body = base64.b64encode(rng.randbytes(7500)).decode()
    elif number % 401 == 0:
        body = note * 8  # is compressed in line
    return f"{number},{int(number % 8 == 0)},{note},{body}"


@functools.cache
def _csv(ids):
    return "".join(_line(number) + "\n" for number in ids).encode()


@functools.cache
def _summary(*id_ranges):
    ids = [number for ids in id_ranges for number in ids]
    digests = (hashlib.md5(_line(number).encode()).hexdigest() for number in ids)
    return len(ids), sum(ids), sum(int(digest[:15], 16) for digest in digests)


class Scenario:
    """A table with some old rows, which the load replaces or appends to."""

    KINDS = [(append, logged) for logged in (True, False) for append in (False, True)]

    def __init__(self, db, append, logged=True, *, table=None, tablespace=None):
        """A tablespace, if named, holds the larger partition."""
        self.db = db
        self.append = append
        self.logged = logged
        self.table = table or self.kind_name((append, logged))
        self.input = _csv(NEW_IDS)
        self.arguments = ["--json", "--format=csv", "--method=direct", "--jobs=2"]
        self.arguments += [self.table] if append else ["--truncate", self.table]
        db.sql(
            SCHEMA.format(
                t=self.table,
                unlogged="" if logged else "UNLOGGED",
                tablespace=f"TABLESPACE {tablespace}" if tablespace else "",
            )
        )
        old_rows = str(db.file(_csv(OLD_IDS)))
        db.sql(f"COPY {self.table} FROM %s (FORMAT csv)", [old_rows])

    def __repr__(self):
        return self.table

    @staticmethod
    def kind_name(kind):
        """For pytest.mark.parametrize("kind", Scenario.KINDS, ids=...)."""
        append, logged = kind
        return ("append" if append else "new") + ("_logged" if logged else "_unlogged")

    @classmethod
    def all_kinds(cls, db, **options):
        """New storage and append, logged and unlogged, side by side."""
        return [cls(db, *kind, **options) for kind in cls.KINDS]

    def run(self, *flags, **options):
        """The whole load, which may fail.  Options are Database.run's."""
        return self.db.run(*flags, *self.arguments, input=self.input, **options)

    def load(self, *flags, **options):
        """The whole load, which must succeed.  Returns --json's object."""
        return _report(self.run(*flags, **options))

    def start(self, *flags, **options):
        """A load that has written pages, and now waits for the rest of its input."""
        db = self.db
        size = "SELECT pg_database_size(current_database())"
        enough = db.value(size) + RANGE_BYTES + INSERTED_BYTES * self.append
        client = db.spawn(*flags, *self.arguments, **options)
        head = _csv(IDS_BEFORE_PAUSE)
        try:
            client.stdin.write(head)
            client.stdin.flush()
        except BrokenPipeError:
            client.wait()

        def has_written():
            assert client.poll() is None, client.stderr.read().decode()
            return db.value(size) >= enough

        wait_until(has_written)
        return PausedLoad(client, self.input[len(head) :])

    def summary(self, state):
        """The count, the sum of the ids and the digest of the rows in a state."""
        if state is State.AFTER:
            return _summary(OLD_IDS, NEW_IDS) if self.append else _summary(NEW_IDS)
        return _summary(OLD_IDS) if state is State.BEFORE else _summary()

    def state(self, db=None):
        """Fails for part of a load.  db may also be a psycopg2 connection."""
        found = _fetch(
            db or self.db,
            "SELECT count(*), coalesce(sum(id), 0),"
            f" coalesce(sum({DIGEST}), 0) FROM {self.table}",
        )
        states = [state for state in State if self.summary(state) == found]
        assert states, f"{self.table} has {found[0]} rows that are neither old nor new"
        return states[0]

    def assert_state(self, state, db=None):
        """Both the heap and an index-only scan show the state."""
        db = db or self.db
        assert self.state(db) is state, self.table
        query = f"SELECT count(*), coalesce(sum(id), 0) FROM {self.table}"
        assert "Index Only Scan" in str(db.sql(f"{INDEX_ONLY} EXPLAIN {query}"))
        assert db.sql(INDEX_ONLY + query) == [self.summary(state)[:2]], self.table


class PausedLoad:
    def __init__(self, client, rest):
        self.client = client
        self._rest = rest

    def resume(self, rest=None):
        """Send the rest of the input, or other bytes; returns (status, stderr)."""
        rest = self._rest if rest is None else rest
        self._out, err = self.client.communicate(rest, timeout=PATIENCE_SECONDS)
        return self.client.returncode, err.decode(errors="replace")

    def commit(self):
        """Let the load succeed.  Returns --json's object."""
        status, err = self.resume()
        assert status == 0, err
        return json.loads(self._out)

    def fail(self):
        """End the load with a bad row."""
        status, err = self.resume(b"not a number,0,x,\n")
        assert status == 1 and "not a number" in err, err


def _report(result):
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def _fetch(session, query):
    if hasattr(session, "sql"):
        return session.sql(query)[0]
    with session.cursor() as cursor:
        cursor.execute(query)
        return cursor.fetchone()


def _insert_and_vacuum(db, table):
    """Leaves the same rows.  Its commits would revive rows of a reused xid."""
    _, _, note, body = _line(0).split(",")
    insert = f"INSERT INTO {table} VALUES (%(id)s, 0, %(note)s, %(body)s)"
    for number in range(10**6, 10**6 + 3):
        db.sql(insert, dict(id=number, note=note, body=body))
    deleted = f"DELETE FROM {table} WHERE id >= {10**6} RETURNING body"
    assert db.sql(deleted) == [(body,)] * 3
    db.sql(f"VACUUM (FREEZE, DISABLE_PAGE_SKIPPING, INDEX_CLEANUP ON) {table}")


def check_after(db, scenarios, state=None, *, unlogged=None, stop=True):
    """Each table has all of its load or none, is intact, and can be written.

    state     what the tables must show; by default BEFORE or AFTER, as found
    unlogged  what unlogged tables must show instead: EMPTY after a recovery
    stop      finally stop the server and verify its checksums

    On a standby, only what a standby allows.  Returns the states.
    """
    standby = db.value("SELECT pg_is_in_recovery()")
    states = {}
    for scenario in scenarios:
        if scenario.logged or not standby:
            expected = state if scenario.logged else unlogged or state
            states[scenario] = expected or scenario.state(db)
            assert expected or states[scenario] is not State.EMPTY

    def assert_sound():
        for scenario, expected in states.items():
            scenario.assert_state(expected, db)
        db.assert_intact()

    assert_sound()
    if not standby:
        for scenario in scenarios:
            _insert_and_vacuum(db, scenario.table)
        assert_sound()
    if stop:
        assert_checksums(db.server)
    return states


def assert_checksums(server):
    """Stop the server, and verify every page on disk."""
    server.stop()
    server.run("pg_checksums", "--check")
