"""Other sessions, while a load is under way."""

import concurrent.futures
import subprocess

import psycopg2
import pytest
from harness import assert_refused, wait_until
from harness.faults import await_stopped, backends, fault, resume_until
from harness.live import WAITING, await_waiters
from harness.scenario import Scenario, State, check_after


def test_readers_see_none_of_an_append_or_all(new_server):
    server = new_server({"shared_buffers": "512kB"})
    with server.create_database() as db:
        scenario = Scenario(db, append=True)
        standby = server.standby({"max_standby_streaming_delay": -1})

        def read_until_loaded(session):
            seen = [scenario.state(session)]
            while seen[-1] is not State.AFTER and not session.closed:
                seen.append(scenario.state(session))
            return set(seen)

        with db.on(standby) as copy, concurrent.futures.ThreadPoolExecutor() as pool:
            sessions = [db.connect(), db.connect(), copy.connect()]
            load = scenario.start()
            assert [scenario.state(session) for session in sessions] == [
                State.BEFORE
            ] * 3
            readers = [pool.submit(read_until_loaded, session) for session in sessions]
            try:
                load.commit()
                for reader in readers:
                    assert reader.result() <= {State.BEFORE, State.AFTER}
            finally:
                for session in sessions:
                    session.close()
            check_after(copy, [scenario], State.AFTER)
        check_after(db, [scenario], State.AFTER)


@pytest.mark.parametrize("append", [False, True])
def test_writers_vacuum_ddl_and_a_second_load_wait_for_an_exclusive_one(db, append):
    scenario = Scenario(db, append, table="t")
    load = scenario.start("--lock=exclusive")
    statements = [
        "UPDATE t SET note = note WHERE id % 100 = 0",
        "VACUUM t_0",
        "VACUUM "
        + db.value(
            "SELECT reltoastrelid::regclass::text FROM pg_class WHERE relname = 't_0'"
        ),
        "ALTER TABLE t ALTER note SET STATISTICS 10",
    ]
    with concurrent.futures.ThreadPoolExecutor() as pool:
        others = [pool.submit(db.connect().cursor().execute, s) for s in statements]
        second = db.spawn("t", db.file("-1000,0,x,\n"))
        try:
            wait_until(lambda: db.value(WAITING) == len(statements) + 1)
        finally:
            load.commit()
        for other in others:
            other.result()
    assert second.wait() == 0
    assert db.sql("DELETE FROM t WHERE id = -1000 RETURNING note") == [("x",)]
    check_after(db, [scenario], State.AFTER, stop=False)


def test_pg_dump_runs_through_an_append(db):
    scenario = Scenario(db, append=True)
    load = scenario.start()
    command = [db.server.dir / "bin/pg_dump", "--data-only", "--inserts"]
    dump = subprocess.run(
        command, env=db.environment(), capture_output=True, check=True
    )
    assert dump.stdout.count(b"INSERT INTO") == 300
    load.commit()


def test_old_snapshots_see_frozen_rows_only(db):
    db.sql(
        "CREATE TABLE frozen (a int); CREATE TABLE thawed (a int);"
        " CREATE TABLE held (a int PRIMARY KEY)"
    )
    old = db.connect().cursor()
    old.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT FROM held WHERE a = 1")
    rows = "".join(f"{n}\n" for n in range(100000))
    db.load("frozen", input=rows)
    db.load("--no-freeze", "thawed", input=rows)

    # A reader's lock turns the load into an append, which does not wait for it.
    assert "frozen" not in db.load("held", input=rows).stderr
    old.execute(
        "SELECT (SELECT count(*) FROM frozen), (SELECT count(*)"
        " FROM thawed), count(*) FROM held"
    )
    assert old.fetchall() == [(100000, 0, 0)]
    db.assert_intact()


def test_a_serializable_load_takes_part_in_conflicts(db):
    """Each reads what the other writes, so one must fail."""
    db.sql(
        "CREATE TABLE other (n int PRIMARY KEY, v int); INSERT INTO other VALUES (0)"
    )
    db.sql("CREATE TABLE t (a int REFERENCES other)")
    rival = db.connect().cursor()
    rival.execute("BEGIN ISOLATION LEVEL SERIALIZABLE; SELECT count(*) FROM t")
    env = {"PGOPTIONS": "-c default_transaction_isolation=serializable"}
    db.load("--method=direct", "-ca", "t", input="0\n", env=env)
    with pytest.raises(psycopg2.errors.SerializationFailure):
        rival.execute("UPDATE other SET v = 1; COMMIT")


@pytest.mark.parametrize("method", ["direct", "copy"])
def test_the_wait_for_the_lock_is_explained_and_bounded(db, method):
    db.sql("CREATE TABLE t (a int)")
    holder = db.connect(autocommit=False)
    holder.cursor().execute("LOCK t IN SHARE MODE")
    assert_refused(
        db, "lock timeout", "--lock-timeout=0.05", "--method", method, "t", input="1\n"
    )
    client = db.spawn("--method", method, "t", db.file("1\n"))
    line = client.stderr.readline().decode()
    assert f"process {holder.get_backend_pid()}" in line and "SHARE MODE" in line
    holder.rollback()
    assert client.wait() == 0


@pytest.mark.parametrize("method", ["direct", "copy"])
def test_a_table_that_is_altered_during_the_wait_is_not_misloaded(db, method):
    db.sql("CREATE TABLE t (a int)")
    holder = db.connect(autocommit=False)
    holder.cursor().execute("ALTER TABLE t ALTER a TYPE float4")
    client = db.spawn("--method", method, "t", db.file("1\n" * 200000))
    await_waiters(db)
    holder.commit()
    assert client.wait() == 1 and b"was altered" in client.stderr.read()


def test_writers_take_no_lock_on_the_relation(db):
    """A writer's locks end with its range, so one is paused to show them."""
    scenario = Scenario(db, append=True)
    start = len(db.server.log())
    with open(db.file(scenario.input), "rb") as rows:
        client = db.spawn(*scenario.arguments, stdin=rows, env=fault("written:stop"))
    writer = await_stopped(db.server, start)
    [leader], _ = backends(db)

    # The extension lock, which writers do take, names a relation too.
    holders = db.sql(
        """SELECT DISTINCT pid FROM pg_locks
        WHERE locktype = 'relation' AND relation >= 16384 AND pid IN %s""",
        [(leader, writer)],
    )
    resume_until(db, lambda: client.poll() is not None)
    assert writer != leader and holders == [(leader,)]
    assert client.returncode == 0


@pytest.mark.parametrize("locked", ["t", "t1"])
def test_a_waiting_load_keeps_its_place_in_the_queue(db, locked):
    """Otherwise a writer that came later would have its row truncated away."""
    db.sql(
        """CREATE TABLE t (a int) PARTITION BY LIST (a);
        CREATE TABLE t1 PARTITION OF t DEFAULT"""
    )
    holder = db.connect(autocommit=False)
    holder.cursor().execute(f"LOCK ONLY {locked}")
    client = db.spawn("--truncate", "t", db.file("1\n"))
    wait_until(lambda: db.value(WAITING) == 1)
    with concurrent.futures.ThreadPoolExecutor() as pool:
        late = pool.submit(db.connect().cursor().execute, "INSERT INTO t VALUES (2)")
        try:
            wait_until(lambda: db.value(WAITING) == 2)
        finally:
            holder.commit()
        late.result()
    assert client.wait() == 0 and db.rows() == ["(1)", "(2)"]
