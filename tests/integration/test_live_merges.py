"""What other sessions and subscribers feel of a merge, and it of them."""

import json

import pytest
from harness import wait_until
from harness.jobs import assert_no_staging, counts
from harness.live import OpenLoad, await_waiters, impatient, lines

TABLE = """CREATE TABLE t (id int PRIMARY KEY, v text, seen int DEFAULT 0);
    INSERT INTO t VALUES (1, 'same'), (2, 'old'), (3, 'old');"""
ROWS = "(1, 'same'), (2, 'new'), (4, 'new')"
EQUIVALENTS = {
    "skip": f"INSERT INTO t VALUES {ROWS} ON CONFLICT DO NOTHING",
    "update": f"""INSERT INTO t VALUES {ROWS}
        ON CONFLICT (id) DO UPDATE SET v = excluded.v""",
}
WRITES = [
    "UPDATE t SET v = 'theirs', seen = 1 WHERE id = 1",
    "UPDATE t SET v = 'new', seen = 1 WHERE id = 2",
    "DELETE FROM t WHERE id = 1",
    "DELETE FROM t WHERE id = 2",
    "INSERT INTO t VALUES (4, 'theirs', 1)",
]


@pytest.mark.parametrize("remedy", EQUIVALENTS)
def test_an_open_writer_is_waited_for_as_on_conflict_waits(db, remedy):
    path = db.file("id,v\n1,same\n2,new\n4,new\n")
    for write in WRITES:
        db.sql(f"DROP TABLE IF EXISTS t; {TABLE}")
        db.sql(f"BEGIN; {write}; {EQUIVALENTS[remedy]}")
        expected = db.rows()
        db.sql("ROLLBACK")

        other = db.connect(autocommit=False)
        other.cursor().execute(write)
        client = db.spawn("--json", f"--on-conflict={remedy}", "t", path)
        await_waiters(db)
        other.commit()
        out, err = client.communicate()
        assert client.returncode == 0, err
        assert db.rows() == expected, write
        assert sum(counts(json.loads(out)).values()) == 3


def test_rows_that_come_and_go_during_the_statement(db):
    db.sql(
        TABLE
        + """CREATE FUNCTION pause() RETURNS trigger LANGUAGE plpgsql AS
            'BEGIN PERFORM pg_advisory_xact_lock(1); RETURN NULL; END';
        CREATE TRIGGER pause BEFORE INSERT OR UPDATE ON t EXECUTE FUNCTION pause();
        SELECT pg_advisory_lock(1)"""
    )
    path = db.file("id,v\n1,same\n2,new\n4,new\n")
    for write, seen in [
        ("DELETE FROM t WHERE id <= 2", 0),
        ("INSERT INTO t VALUES (4, 'theirs', 1)", 1),
    ]:
        db.sql("DELETE FROM t WHERE id = 4; SELECT pg_advisory_lock(1)")
        client = db.spawn("--on-conflict=update", "t", path)
        await_waiters(db)
        db.sql(write)
        db.sql("SELECT pg_advisory_unlock_all()")
        assert client.wait() == 0, client.stderr.read()
        assert db.rows() == ["(1,same,0)", "(2,new,0)", "(3,old,0)", f"(4,new,{seen})"]


def test_readers_and_referring_writers_go_on_beside_a_sync(any_db):
    db = any_db
    db.sql(
        TABLE
        + """CREATE TABLE fact (id int REFERENCES t);
        CREATE FUNCTION pause() RETURNS trigger LANGUAGE plpgsql AS
            'BEGIN PERFORM pg_advisory_xact_lock(1); RETURN NULL; END';
        CREATE TRIGGER pause AFTER INSERT ON t EXECUTE FUNCTION pause();
        SELECT pg_advisory_lock(1)"""
    )
    before = db.rows()
    reader = db.connect(autocommit=False).cursor()
    reader.execute("TABLE t")
    client = db.spawn("--sync", "t", db.file("id,v\n1,same\n2,new\n4,new\n"))
    await_waiters(db)
    assert db.rows() == before
    impatient(db).execute("INSERT INTO fact VALUES (1), (2)")
    impatient(db).execute("UPDATE t SET seen = 1 WHERE id = 1")
    db.sql("SELECT pg_advisory_unlock(1)")
    assert client.wait() == 0
    assert db.rows() == ["(1,same,1)", "(2,new,0)", "(4,new,0)"]


def test_the_lock_is_copys_unless_the_user_asks_for_more(db):
    db.sql("CREATE TABLE t (id int PRIMARY KEY)")
    held = """SELECT mode FROM pg_locks
        WHERE locktype = 'relation' AND relation = 't'::regclass AND mode ~ 'Excl'"""
    for flags, mode in [([], "Row"), (["--lock=exclusive"], "ShareRow")]:
        load = OpenLoad(db, lines(range(50_000)), "--on-conflict=skip", *flags, "t")
        assert db.sql(held) == [(f"{mode}ExclusiveLock",)]
        load.commit()


def test_a_subscriber_gets_the_changes(new_server):
    server = new_server({"wal_level": "logical"})
    with server.create_database() as db, server.create_database() as subscriber:
        db.sql(TABLE + "CREATE PUBLICATION p FOR ALL TABLES")
        db.sql("SELECT pg_create_logical_replication_slot('s', 'pgoutput')")
        subscriber.sql(TABLE)
        subscriber.sql(
            f"""CREATE SUBSCRIPTION s CONNECTION 'host={server.dir} dbname={db.name}'
            PUBLICATION p WITH (create_slot = false, copy_data = false)"""
        )
        data = "id,v\n1,same\n2,new\n" + lines(range(4, 3000), ",new")
        db.load("--sync", "--method=direct", "t", input=data)
        expected = db.rows()
        assert len(expected) == 2998
        wait_until(lambda: subscriber.rows() == expected)
        assert_no_staging(db)
