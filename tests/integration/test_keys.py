"""Indexes and foreign keys end as after COPY, where our shortcuts would not."""

import os
from concurrent.futures import ThreadPoolExecutor

import psycopg2
import pytest
from harness import assert_refused, assert_same_as_copy, wait_until
from harness.live import WAITING


def numbers(first, count):
    return "".join(f"{n}\n" for n in range(first, first + count))


@pytest.fixture
def app(db):
    """A role that may load directly, but is no superuser."""
    role = f"app_{db.name}"
    db.sql(
        f"""CREATE ROLE {role} LOGIN; GRANT USAGE ON SCHEMA bulkfill TO {role};
        GRANT EXECUTE ON ALL FUNCTIONS IN SCHEMA bulkfill TO {role};
        GRANT CREATE ON SCHEMA public TO {role}"""
    )
    return role


FORCE = "ALTER TABLE {} ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;"
PARTITIONED = """
    CREATE TABLE p (id int PRIMARY KEY); INSERT INTO p VALUES (1);
    CREATE TABLE t (id int REFERENCES p) PARTITION BY LIST (id);
    CREATE TABLE leaf PARTITION OF t DEFAULT;"""


@pytest.mark.parametrize("hidden", ["p", "leaf"])
def test_row_security_hides_nothing_from_a_foreign_key(db, app, hidden):
    db.sql(f"SET ROLE {app}; {PARTITIONED} {FORCE.format(hidden)} RESET ROLE")
    flags = ["-U", app, "--method=direct", "t"]
    assert_refused(db, "violates foreign key", *flags, input="77\n")
    db.load(*flags, input="1\n")
    assert db.rows() == ["(1)"]


@pytest.mark.parametrize("closed", ["p", "leaf"])
def test_a_foreign_key_needs_no_usage_of_the_other_schema(db, app, closed):
    """Neither by the loading role, nor by the referenced table's owner."""
    db.sql(PARTITIONED + f"CREATE SCHEMA s; GRANT ALL ON p, t, leaf TO {app}")
    db.sql(f"ALTER TABLE {closed} SET SCHEMA s")
    if closed == "leaf":
        db.sql(f"ALTER TABLE p OWNER TO {app}")
    flags = ["-U", app, "--method=direct", "t"]
    assert_refused(db, r"foreign key", *flags, input="77\n")
    db.load(*flags, input="1\n")


@pytest.mark.parametrize("flags", [[], ["--no-freeze"], ["--no-freeze", "--truncate"]])
def test_a_deleter_with_an_old_snapshot_leaves_no_orphans(db, flags):
    db.sql(PARTITIONED)
    client = db.spawn("-Fcsv", "--method=direct", *flags, "leaf")
    client.stdin.write(b"1\n" * 200000)
    client.stdin.flush()
    wait_until(lambda: db.sql("SELECT 1 FROM pg_locks WHERE relation='leaf'::regclass"))

    deleter = db.connect(autocommit=False)
    deleter.cursor().execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
    with ThreadPoolExecutor() as pool:
        deleting = pool.submit(deleter.cursor().execute, "DELETE FROM p; COMMIT")
        wait_until(lambda: deleting.done() or db.value(WAITING))
        errors = client.communicate()[1].decode() + str(deleting.exception())
    assert (client.returncode == 0) == (deleting.exception() is not None)
    assert db.sql("SELECT id FROM t EXCEPT SELECT id FROM p") == []

    # TRUNCATE and COPY deadlock with the deleter too.
    assert "violates foreign key" in errors or "--truncate" in flags


@pytest.mark.parametrize("flags", [[], ["--truncate"]])
def test_an_invalid_index_on_the_toast_table(db, flags):
    db.sql("CREATE TABLE t (a text)")
    old = db.connect().cursor()
    old.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
    with pytest.raises(psycopg2.errors.LockNotAvailable):
        cancelled = db.connect(options="-c lock_timeout=100").cursor()
        cancelled.execute("REINDEX TABLE CONCURRENTLY t")
    old.execute("COMMIT")
    assert db.sql("SELECT 1 FROM pg_index WHERE indisready AND NOT indisvalid")

    wide = os.urandom(5000).hex()
    db.load("--method=direct", *flags, "t", input=wide)
    db.sql("INSERT INTO t SELECT a || '' FROM t")
    assert set(db.rows()) == {f"({wide})"}
    db.assert_intact()


# Each lets a row be inserted, but not the index be built.
STRICTER = {
    "search_path": (
        """CREATE FUNCTION helper(int) RETURNS int IMMUTABLE LANGUAGE sql
            AS 'SELECT $1';
        CREATE FUNCTION f(n int) RETURNS int IMMUTABLE LANGUAGE plpgsql
            AS 'BEGIN RETURN helper(n); END';
        CREATE INDEX i ON t (f(a))""",
        "",
    ),
    "the owner's privileges": (
        """CREATE FUNCTION f(n int) RETURNS int IMMUTABLE LANGUAGE plpgsql
            AS 'BEGIN RETURN n; END';
        CREATE INDEX i ON t (f(a)); REVOKE ALL ON FUNCTION f FROM PUBLIC;
        ALTER TABLE t OWNER TO pg_monitor""",
        "",
    ),
    "temp_file_limit": (
        "CREATE INDEX i ON t (a)",
        "-c temp_file_limit=64kB -c maintenance_work_mem=1MB",
    ),
}


@pytest.mark.parametrize("appends", [False, True])
@pytest.mark.parametrize("kind", STRICTER)
def test_rows_are_inserted_into_an_index_that_cannot_be_built(db, kind, appends):
    index, settings = STRICTER[kind]
    db.sql("CREATE TABLE t (a int); CREATE INDEX ON t USING brin (a);" + index)
    if appends:
        db.sql("INSERT INTO t VALUES (0)")
    env = {"PGOPTIONS": settings}
    flags = ["--method=direct", *["--lock=exclusive"] * appends]
    result = db.load(*flags, "t", input=numbers(1, 60000), env=env)
    if kind != "search_path" or db.server.version >= 17:
        assert 'index "i" one by one' in result.stderr

    key = "a" if kind == "temp_file_limit" else "f(a)"
    db.sql("SET enable_seqscan = off; SET enable_bitmapscan = off")
    assert db.value(f"SELECT count(*) FROM t WHERE {key} >= 0") == 60000 + appends


def test_a_failed_load_leaves_nothing_in_an_index_that_it_inserted_into(db):
    db.sql("CREATE TABLE p (a int PRIMARY KEY); CREATE TABLE t (a int REFERENCES p)")
    db.sql(STRICTER["temp_file_limit"][0])
    env = {"PGOPTIONS": STRICTER["temp_file_limit"][1] + " -c enable_hashjoin=off"}
    assert_refused(db, "one by one", "t", input=numbers(1, 60000), env=env)
    assert db.value("SELECT pg_relation_size('i')") == 8192


def test_a_deferrable_key_rests_under_the_replica_role(db):
    db.sql("CREATE TABLE t (a int UNIQUE DEFERRABLE)")
    env = {"PGOPTIONS": "-c session_replication_role=replica"}
    db.load("--method=direct", "t", input="1\n1\n", env=env)

    # Those duplicates hinder no later load, whose own are still refused.
    twice = numbers(10, 60000) * 2
    assert_refused(db, r"\(a\)=\(\d\d+\)", "--method=direct", "t", input=twice)
    db.load("--method=direct", "t", input=numbers(10, 60000))
    db.sql("SET enable_seqscan = off")
    assert db.value("SELECT count(*) FROM t WHERE a > 0") == 60002


@pytest.mark.parametrize("level", ["read committed", "repeatable read"])
def test_a_partition_that_is_being_detached(db, level):
    db.sql(
        """CREATE TABLE t (a int) PARTITION BY LIST (a);
        CREATE TABLE t1 PARTITION OF t FOR VALUES IN (1)"""
    )
    reader = db.connect().cursor()
    reader.execute("BEGIN; SELECT FROM t")
    with pytest.raises(psycopg2.errors.LockNotAvailable):
        cancelled = db.connect(options="-c lock_timeout=100").cursor()
        cancelled.execute("ALTER TABLE t DETACH PARTITION t1 CONCURRENTLY")
    reader.execute("COMMIT")

    db.sql(f"ALTER DATABASE {db.name} SET default_transaction_isolation = '{level}'")
    db.sql(f"SET default_transaction_isolation = '{level}'")
    refused = level == "read committed"
    assert_same_as_copy(db, None, "1\n", query="TABLE t1", refused=refused)
