"""An append's index entries go in in key order, and its foreign keys in batches."""

import re

import pytest
from harness import assert_same_as_copy
from harness.faults import fault
from harness.live import await_waiters, impatient, lines

INDEXED = """CREATE TABLE t (a int PRIMARY KEY, b text UNIQUE, c int);
    CREATE INDEX ON t (c DESC) INCLUDE (b); CREATE INDEX ON t (lower(b)) WHERE c > 1;
    CREATE INDEX ON t USING hash (c); INSERT INTO t VALUES (-1, 'old', 0)"""
MANY = "".join(f"{n},x{n * 7919 % 60013},{n % 7}\n" for n in range(60000))


@pytest.mark.parametrize(
    "setting, helped",
    [
        ("maintenance_work_mem=1MB", True),
        ("max_parallel_workers=0", False),
        ("max_parallel_maintenance_workers=0", False),
        ("temp_file_limit=0", False),
    ],
)
def test_indexes_are_filled_side_by_side_where_workers_can_be_had(
    new_server, setting, helped
):
    server = new_server()
    with server.create_database() as db:
        env = fault("few-entries:omit", "indexed:dawdle", "indexed-by-worker:dawdle")
        env["PGOPTIONS"] += f" -c {setting}"
        flags = ["-Fcsv", "-j2"]
        assert_same_as_copy(db, INDEXED, MANY, flags, method="direct", env=env)
        assert ("fault indexed-by-worker" in server.log()) == helped


@pytest.mark.parametrize("end, status", [("COMMIT", 1), ("ROLLBACK", 0)])
@pytest.mark.parametrize("row", ["(5, 'y')", "(-2, 'x7919')"])
def test_a_key_that_another_session_is_inserting_is_waited_for(db, row, end, status):
    db.sql(INDEXED)
    other = db.connect().cursor()
    other.execute(f"BEGIN; INSERT INTO t VALUES {row}")
    client = db.spawn("-j2", "t", db.file(MANY), env=fault("few-entries:omit"))
    await_waiters(db)
    other.execute(end)
    assert client.wait() == status
    db.assert_intact()


# Each has the referenced column, the referring one, a good value and a bad one.
KEYS = {
    "another width": ("int2", "int8", "7", "70000"),
    "a cast": ("numeric", "int", "7", "8"),
    "other digits": ("numeric", "numeric", "7.00", "7.01"),
    "blanks": ("char(4)", "varchar", "7  ", "8"),
    "a domain": ("text", "label", "7", "8"),
    "a collation of its own": ("text", "sorted", "7", "8"),
    "an array": ("int[]", "int[]", "{7}", "{8}"),
    "a row": ("single", "single", "(7)", "(8)"),
}


@pytest.mark.parametrize(
    "more", ["", "INSERT INTO t VALUES (NULL)", "CREATE INDEX ON t (k DESC)"]
)
def test_foreign_keys_compare_as_their_triggers_do(db, more):
    db.sql(
        """CREATE DOMAIN label AS text; CREATE DOMAIN sorted AS text COLLATE "POSIX";
        CREATE TYPE single AS (n int)"""
    )
    for referenced, referring, good, bad in KEYS.values():
        for value in (good, bad):
            schema = f"""CREATE TABLE "P p" ("K k" {referenced} PRIMARY KEY);
                INSERT INTO "P p" VALUES ('{good.replace(".00", "").strip()}');
                CREATE TABLE t (k {referring} REFERENCES "P p");"""
            schema += more
            data = f"{good}\n\n{good}\n{value}\n"
            assert_same_as_copy(db, schema, data, method="direct", refused=value == bad)
            db.sql('DROP TABLE t, "P p"')


@pytest.mark.parametrize("rows", ["1,2\n,\n", "1,\n", "2,1\n"])
@pytest.mark.parametrize("match", ["SIMPLE", "FULL"])
def test_a_key_of_two_columns_in_a_partitioned_table(db, match, rows):
    schema = f"""CREATE TABLE p (x int, y int, UNIQUE (y, x)) PARTITION BY LIST (x);
        CREATE TABLE p1 PARTITION OF p DEFAULT; INSERT INTO p VALUES (1, 2);
        CREATE TABLE t (a int, b int,
            FOREIGN KEY (a, b) REFERENCES p (x, y) MATCH {match})"""
    refused = rows == "2,1\n" or (rows, match) == ("1,\n", "FULL")
    assert_same_as_copy(db, schema, rows, method="direct", refused=refused)


@pytest.mark.parametrize("orphan", [0, 77777, 150000, None])
def test_the_values_of_new_storage_may_come_from_an_index(db, orphan):
    schema = f"""CREATE TABLE p (a int PRIMARY KEY);
        INSERT INTO p SELECT generate_series(0, 150000) EXCEPT SELECT {orphan or 0}
            WHERE {orphan is not None};
        CREATE TABLE t (a int REFERENCES p); CREATE INDEX ON t (a)"""
    data = lines([*range(150001), ""]) * 2
    env = {"PGOPTIONS": "-c maintenance_work_mem=1MB"}
    flags = ["-Fcsv", "-j2"]
    assert_same_as_copy(db, schema, data, flags, refused=orphan is not None, env=env)


def test_a_childs_row_does_not_satisfy_a_key(db):
    schema = """CREATE TABLE p (a int PRIMARY KEY); CREATE TABLE c () INHERITS (p);
        INSERT INTO c VALUES (1); CREATE TABLE t (a int REFERENCES p)"""
    assert_same_as_copy(db, schema, "1\n", refused=True)


def test_distinct_values_are_looked_up_in_a_few_batches_and_locked(db):
    db.sql(
        """CREATE TABLE p AS SELECT generate_series(0, 50000) a;
        ALTER TABLE p ADD PRIMARY KEY (a); CREATE TABLE gate (a int PRIMARY KEY);
        CREATE TABLE t (a int REFERENCES p, b int); INSERT INTO gate VALUES (1);
        ALTER TABLE t ADD FOREIGN KEY (b) REFERENCES gate; INSERT INTO t VALUES (0)"""
    )
    holder = db.connect().cursor()
    holder.execute("BEGIN; SELECT FROM gate FOR UPDATE")
    settings = "-c maintenance_work_mem=1MB -c debug_print_parse=on"
    env = {"PGOPTIONS": settings + " -c client_min_messages=log"}
    path = db.file(lines([*range(50000), *range(100)], ",1"))
    client = db.spawn("t", path, env=env)
    await_waiters(db)
    free = "SELECT a FROM p FOR UPDATE SKIP LOCKED"
    assert db.sql(free) == [(50000,)]
    impatient(db).execute("SELECT FROM p FOR NO KEY UPDATE")
    holder.execute("COMMIT")
    err = client.communicate()[1].decode()
    assert client.returncode == 0
    assert 4 < len(re.findall("parse tree", err)) < 200


def test_an_old_snapshot_does_not_hide_a_deleted_row(db):
    db.sql(
        """CREATE TABLE p (a int PRIMARY KEY); INSERT INTO p VALUES (1);
        CREATE TABLE t (a int REFERENCES p)"""
    )
    db.sql(f"ALTER DATABASE {db.name} SET default_transaction_isolation = serializable")
    deleter = db.connect().cursor()
    deleter.execute("BEGIN; LOCK t IN ACCESS EXCLUSIVE MODE; DELETE FROM p")
    client = db.spawn("--method=direct", "t", db.file("1\n"))
    await_waiters(db)
    deleter.execute("COMMIT")
    assert client.wait() == 1 and db.rows() == []
