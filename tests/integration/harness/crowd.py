"""Sessions that work on table t at random, and know what they have committed."""

import base64
import functools
import hashlib
import random
import threading

SCHEMA = """
    CREATE TABLE t (id int PRIMARY KEY, version int, digest text, body text) {};
    CREATE INDEX ON t (version);
"""
PARTITIONS = """PARTITION BY HASH (id);
    CREATE TABLE t0 PARTITION OF t FOR VALUES WITH (MODULUS 2, REMAINDER 0);
    CREATE TABLE t1 PARTITION OF t FOR VALUES WITH (MODULUS 2, REMAINDER 1)"""


@functools.cache
def _body(kind):
    """One kind in ten goes out of line."""
    noise = random.Random(kind).randbytes(600 if kind % 10 else 6000)
    body = base64.b64encode(noise).decode()
    return hashlib.md5(body.encode()).hexdigest(), body


def row(number, version=0):
    return (number, version, *_body((number + version) % 101))


def csv(ids):
    return "".join("{},{},{},{}\n".format(*row(number)) for number in ids)


class Member(threading.Thread):
    """Repeats step() until told to stop, or until a statement fails."""

    def __init__(self, db, seed, done):
        super().__init__()
        self.db = db
        self.rng = random.Random(seed)
        self.done = done
        self.error = None

    def run(self):
        try:
            while not self.done.is_set():
                # A new session has no page in mind, and so tries the table's last.
                connection = self.db.connect()
                for _ in range(20):
                    if not self.done.wait(0.002):
                        self.step(connection.cursor())
                connection.close()
        except Exception as error:
            self.error = error


class Writer(Member):
    """Inserts, updates and deletes the rows in a range of ids that is its own."""

    def __init__(self, db, seed, done, ids, old_ids):
        super().__init__(db, seed, done)
        self.ids = ids
        self.unused = iter(ids[len(old_ids) :])
        self.committed = dict.fromkeys(old_ids, 0)
        self.attempted = self.committed  # differs while a commit is in doubt

    def step(self, cursor):
        action = self.rng.choice(["insert", "insert", "update", "delete"])
        chosen = self.rng.sample(sorted(self.committed), min(5, len(self.committed)))
        rows = dict(self.committed)
        if action == "insert" or not chosen:
            new = [row(next(self.unused)) for _ in range(self.rng.randint(1, 12))]
            rows.update((each[0], 0) for each in new)
            statement = "INSERT INTO t VALUES " + ", ".join(["%s"] * len(new)), new
        elif action == "update":
            rows[chosen[0]] += 1
            values = row(chosen[0], rows[chosen[0]])
            statement = "UPDATE t SET (id, version, digest, body) = %s WHERE id = %s", [
                values,
                chosen[0],
            ]
        else:
            for number in chosen:
                del rows[number]
            statement = "DELETE FROM t WHERE id = ANY (%s)", [chosen]
        self.attempted = rows
        cursor.execute(*statement)
        assert cursor.rowcount > 0, f"the rows to {action} are lost"
        self.committed = rows


class Vacuumer(Member):
    def step(self, cursor):
        cursor.execute("VACUUM (SKIP_LOCKED, INDEX_CLEANUP ON) t")


class Indexer(Member):
    """Builds and rebuilds indexes concurrently, on t or a partition."""

    def __init__(self, db, seed, done, table):
        super().__init__(db, seed, done)
        self.statements = iter(
            [
                f"CREATE INDEX CONCURRENTLY ON {table} (digest)",
                f"REINDEX TABLE CONCURRENTLY {table}",
                f"CREATE UNIQUE INDEX CONCURRENTLY ON {table} (version, id)",
            ]
        )

    def step(self, cursor):
        if self.rng.random() < 0.1:
            cursor.execute(next(self.statements, "SELECT"))


def read_rows(db):
    """Each row's version by its id, on which the heap and the indexes must agree."""
    query = "SELECT id, version FROM t WHERE {} AND md5(body) = digest ORDER BY id + 0"
    scans = "SET LOCAL enable_bitmapscan = off; SET LOCAL enable_{}scan = off;"
    rows = db.sql(scans.format("index") + query.format("true"))
    assert len(rows) == db.value("SELECT count(*) FROM t"), "a value is damaged"
    for condition in ["id >= 0", "version >= 0"]:
        assert db.sql(scans.format("seq") + query.format(condition)) == rows
    assert len(dict(rows)) == len(rows)
    return dict(rows)
