"""A row that breaks a key, which is found only after the last, gets its line."""

import gzip
import json
import os

import pytest
from harness.faults import fault

ROWS = [f"{n},{n % 50},w{n},{n}.5\n" for n in range(1, 3001)]
COLUMNS = "id int, kind int, word text, amount money"
PARTITIONED = """CREATE TABLE t ({}) PARTITION BY HASH (id);
    CREATE TABLE t0 PARTITION OF t FOR VALUES WITH (MODULUS 2, REMAINDER 0);
    CREATE TABLE t1 PARTITION OF t FOR VALUES WITH (MODULUS 2, REMAINDER 1)"""

# Each has the rule, the row that breaks it, and the line that has its key too.
FAULTS = {
    "primary key": ("ALTER TABLE t ADD PRIMARY KEY (id)", "7,1,x,1\n", 7),
    "unique text": ("ALTER TABLE t ADD UNIQUE (word)", "0,1,w9,1\n", 9),
    "converted": ("ALTER TABLE t ADD UNIQUE (amount)", "0,1,x,$8.50\n", 8),
    "deferred": ("ALTER TABLE t ADD UNIQUE (id) INITIALLY DEFERRED", "7,1,x,1\n", 7),
    "expression": ("CREATE UNIQUE INDEX ON t (upper(word))", "0,1,w9,1\n", 9),
    "partial": ("CREATE UNIQUE INDEX ON t (kind) WHERE id = 3", "3,3,x,1\n", 3),
    "exclusion": ("ALTER TABLE t ADD EXCLUDE (id WITH =)", "7,1,x,1\n", 7),
    "foreign key": ("ALTER TABLE t ADD FOREIGN KEY (kind) REFERENCES p", "0,99,,\n", 0),
    "failing expression": ("CREATE INDEX ON t ((1 / id))", "0,1,x,1\n", 0),
}


def fail(db, *args, **options):
    result = db.run("--json", "-Fcsv", "--method=direct", *args, **options)
    assert result.returncode == 1, result.stderr
    return json.loads(result.stdout)["error"]


@pytest.mark.parametrize("way", ["new storage", "inserted", "exclusive"])
@pytest.mark.parametrize("kind", FAULTS)
def test_the_line_is_the_one_that_copy_stops_at(db, kind, way):
    rule, row, earlier = FAULTS[kind]
    db.sql("CREATE TABLE p AS SELECT generate_series(0, 49) id")
    db.sql(f"ALTER TABLE p ADD PRIMARY KEY (id); CREATE TABLE t ({COLUMNS}); {rule}")
    db.sql("CREATE INDEX ON t (word)")
    if way != "new storage":
        db.sql("INSERT INTO t VALUES (-1)")
    more = [
        f"{n},1,w{n},{n}\n" for n in range(4000, 40000 if way == "exclusive" else 0)
    ]
    path = db.file("".join([*ROWS[:2000], row, *ROWS[2000:], *more]))
    flags = ["--lock=exclusive"] * (way == "exclusive")
    error = fail(db, "-j2", *flags, "t", path, env=fault("few-entries:omit"))
    assert (error["file"], error["line"]) == (str(path), 2001), error
    assert (error["hint"] or "").endswith(f"line {earlier}.") == (earlier > 0)


def test_a_key_that_the_table_has_in_a_later_file_that_is_compressed(db):
    db.sql(PARTITIONED.format(f"{COLUMNS}, PRIMARY KEY (id)"))
    db.sql("INSERT INTO t VALUES (2500)")
    first = db.file("".join(ROWS[:2000]))
    second = db.file(gzip.compress("".join(['0,1,"a\nb",\n', *ROWS[2000:]]).encode()))
    error = fail(db, "t", first, second)
    assert (error["file"], error["line"], error["column"]) == (str(second), 502, "id")
    assert error["detail"] == "Key (id)=(2500) already exists."


def test_a_row_of_another_partition_is_not_blamed(db):
    db.sql(PARTITIONED.format(COLUMNS) + "; CREATE UNIQUE INDEX ON t0 (word)")
    db.sql("INSERT INTO t VALUES (1, 0, 'a')")
    assert db.sql("SELECT id FROM t0") == [(1,)]
    assert fail(db, "t", db.file("3,0,a,\n2,0,a,\n"))["line"] == 2


def test_a_row_that_was_skipped_is_not_blamed(db):
    db.sql(f"CREATE TABLE t ({COLUMNS}, UNIQUE (id), CHECK (kind > 0))")
    db.sql("INSERT INTO t VALUES (1, 1)")
    assert fail(db, "--max-errors=1", "t", db.file("1,0,a,\n1,1,a,\n"))["line"] == 2


@pytest.mark.parametrize("rows, line", [("a\nb\nc\n", 2), ("b\nb\nc\n", None)])
def test_a_key_from_a_default_is_placed_only_if_that_is_certain(db, rows, line):
    db.sql("CREATE TABLE t (id serial PRIMARY KEY, a text); INSERT INTO t VALUES (2)")
    assert fail(db, "-ca", "t", db.file(rows))["line"] == line


def test_a_row_is_not_blamed_for_anothers_default(db):
    db.sql("CREATE TABLE t (id serial PRIMARY KEY)")
    assert fail(db, "--default=D", "t", db.file("1\n2\nD\n"))["line"] is None


@pytest.mark.parametrize("key, size", [("a", 3000), ("a", 18000), ("a, a", 5000)])
def test_an_entry_that_is_too_long(db, key, size):
    db.sql("CREATE TABLE t (a text) WITH (toast_tuple_target = 8160)")
    db.sql(f"CREATE INDEX ON t ({key})")
    error = fail(db, "t", db.file(f"a\n{os.urandom(size // 2).hex()}\nb\n"))
    assert (error["sqlstate"], error["line"]) == ("54000", 2)


def test_a_pipe_cannot_be_read_again(db):
    db.sql("CREATE TABLE t (id int PRIMARY KEY)")
    error = fail(db, "t", input="1\n1\n")
    assert (error["sqlstate"], error["line"]) == ("23505", None)
