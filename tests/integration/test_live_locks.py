"""Nobody waits for a load, or fails because of it, who would not with COPY."""

import os

import pytest
from harness import wait_until
from harness.faults import await_stopped, fault, resume_until
from harness.live import (
    METHODS,
    OpenLoad,
    await_waiters,
    impatient,
    in_background,
    lines,
)
from harness.scenario import Scenario, State, check_after

MANY = lines(range(1000, 401000))

PARTITIONED = """
    CREATE TABLE t (a int) PARTITION BY RANGE (a);
    CREATE TABLE old PARTITION OF t FOR VALUES FROM (MINVALUE) TO (1000);
    CREATE TABLE new PARTITION OF t FOR VALUES FROM (1000) TO (1000000);
    CREATE TABLE later PARTITION OF t FOR VALUES FROM (1000000) TO (MAXVALUE);
    INSERT INTO t VALUES (1)"""

# An index on this is built only once the advisory lock is free.
GATED = """CREATE FUNCTION gated(i int) RETURNS int IMMUTABLE LANGUAGE plpgsql AS
    'BEGIN IF i < 0 THEN PERFORM pg_advisory_xact_lock_shared(1); END IF;
    RETURN i; END'"""

each_method = pytest.mark.parametrize("method", METHODS)


def test_writers_vacuum_and_a_second_load_go_on_beside_an_append(db):
    scenario = Scenario(db, append=True, table="t")
    load = scenario.start()
    other = impatient(db)
    other.execute("UPDATE t SET note = note WHERE id % 10 = 0")
    other.execute("VACUUM ANALYZE t")
    second = db.file(lines(range(10**5, 2 * 10**5), ",0,second load,"))
    db.load("--method=direct", "--lock-timeout=2", "t", second)
    other.execute("DELETE FROM t WHERE note = 'second load'")
    assert other.rowcount == 10**5
    other.execute("VACUUM t")
    load.commit()
    check_after(db, [scenario], State.AFTER, stop=False)


@each_method
def test_locking_a_customer_and_inserting_an_order_does_not_deadlock(db, method):
    db.sql(
        """CREATE TABLE customers (id int PRIMARY KEY);
        INSERT INTO customers VALUES (1);
        CREATE TABLE t (c int REFERENCES customers); INSERT INTO t VALUES (1)"""
    )
    load = OpenLoad(db, "1\n" * 150000, "--method", method, "t")
    application = impatient(db)
    application.execute("BEGIN; SELECT FROM customers FOR UPDATE")
    load.client.stdin.close()
    await_waiters(db)
    application.execute("INSERT INTO t VALUES (1); COMMIT")
    assert load.client.wait() == 0
    assert db.value("SELECT count(*) FROM t") == 150002


@each_method
def test_a_reader_of_wide_values_does_not_deadlock(db, method):
    db.sql(
        """CREATE TABLE p (id int PRIMARY KEY); INSERT INTO p VALUES (1);
        CREATE TABLE t (p int REFERENCES p, body text)"""
    )
    row = f"1,{os.urandom(5000).hex()}\n"
    db.load("t", input=row)
    reader = impatient(db)
    reader.execute("BEGIN; SELECT md5(body) FROM t; SELECT FROM p FOR UPDATE")
    client = db.spawn("--method", method, "t", db.file(row * 300))
    await_waiters(db)
    reader.execute("SELECT md5(body) FROM t; COMMIT")
    assert client.wait() == 0


@each_method
@pytest.mark.parametrize(
    "flag", ["--lock=auto", "--verify", "--lock=exclusive", "--truncate"]
)
@pytest.mark.parametrize("table", ["old", "t"])
def test_a_concurrent_index_build_finishes(db, method, flag, table):
    db.sql(
        f"{PARTITIONED}; INSERT INTO t VALUES (-1); {GATED}; SELECT pg_advisory_lock(1)"
    )
    build = in_background(
        db.connect().cursor(), "CREATE INDEX CONCURRENTLY i ON old (gated(a))"
    )
    await_waiters(db)
    strict = "-c default_transaction_isolation=repeatable\\ read"
    env = {"PGOPTIONS": strict} if table == "old" else None
    client = db.spawn("--method", method, flag, table, db.file("7\n"), env=env)
    if flag in ("--lock=auto", "--verify"):
        assert client.wait() == 0
    else:
        await_waiters(db, 2)
    db.sql("SELECT pg_advisory_unlock(1)")
    build.result()
    assert client.wait() == 0, client.stderr.read()
    assert db.value("SELECT indisvalid FROM pg_index WHERE indexrelid = 'i'::regclass")
    db.assert_intact()


@each_method
def test_a_load_neither_waits_for_autovacuum_nor_cancels_it(new_server, method):
    server = new_server({"autovacuum": "on", "autovacuum_naptime": 1})
    with server.create_database() as db:
        db.sql(
            """CREATE TABLE t (a int) WITH (autovacuum_vacuum_cost_delay = 100,
                autovacuum_vacuum_cost_limit = 1);
            INSERT INTO t SELECT generate_series(1, 100000)"""
        )
        db.connect().cursor().execute("DELETE FROM t WHERE a % 2 = 0")
        db.sql("SELECT pg_stat_force_next_flush()")
        running = "SELECT pid FROM pg_stat_progress_vacuum WHERE relid = 't'::regclass"
        vacuum = wait_until(lambda: db.sql(running))
        for rows in ("1\n", MANY):
            db.load("--method", method, "t", db.file(rows))
        assert db.sql(running) == vacuum


@each_method
def test_a_migration_that_alters_a_type_goes_on(db, method):
    db.sql(
        "CREATE TYPE c AS (x int, y int);"
        "CREATE TABLE t (a c); INSERT INTO t VALUES (null)"
    )
    rows = '"(1,2)"\n' * 60000
    load = OpenLoad(db, rows, "--method", method, "t")
    impatient(db).execute(
        "ALTER TYPE c RENAME ATTRIBUTE y TO z; UPDATE t SET a = '(0,2)'"
    )
    load.commit(rows)
    assert db.value("SELECT sum((a).z) FROM t") == 2 * 120001


def load_behind_a_migration(db, *flags):
    """Returns a load whose workers will wait for a session, and that one's cursor."""
    db.sql("CREATE TYPE c AS (x int, y int); CREATE TABLE t AS SELECT 0 n, null::c")
    load = OpenLoad(db, "1,\n" * 150000, *flags, "t")
    migration = db.connect().cursor()
    migration.execute("BEGIN; ALTER TYPE c RENAME ATTRIBUTE y TO z")
    load.send('2,"(1,2)"\n')
    load.client.stdin.close()
    await_waiters(db)
    return load.client, migration


def test_a_deadlock_through_the_client_names_the_other_session(db):
    client, migration = load_behind_a_migration(db, "--lock=exclusive")
    migration.execute("DELETE FROM t; COMMIT")
    err = client.stderr.read().decode()
    assert client.wait() == 1 and "deadlock detected" in err, err
    assert f"process {migration.connection.get_backend_pid()} (user postgres" in err
    assert "DELETE FROM t" in err and db.rows() == []


def test_a_workers_wait_that_is_no_deadlock_lasts(db):
    client, migration = load_behind_a_migration(db)
    migration.execute("DELETE FROM t; SELECT pg_sleep(3); COMMIT")
    assert client.wait() == 0


@each_method
def test_queries_on_the_parent_go_on_while_an_empty_partition_is_loaded(db, method):
    db.sql(PARTITIONED)
    load = OpenLoad(db, MANY, "--method", method, "new")
    impatient(db).execute("SELECT FROM t; INSERT INTO t VALUES (1000)")
    err = load.commit()
    assert method == "copy" or "part of a table that is not empty" in err


@each_method
def test_partitions_without_new_rows_stay_free_for_maintenance(db, method):
    db.sql(PARTITIONED)
    load = OpenLoad(db, MANY, "--method", method, "t")
    other = impatient(db)
    for statement in [
        "CREATE UNIQUE INDEX ON later (a)",
        "VACUUM FULL old",
        "TRUNCATE later",
    ]:
        other.execute(statement)
    load.commit(lines(range(10**6, 10**6 + 200000)) + "2\n")
    assert db.value("SELECT count(*) FROM t") == 600002
    db.assert_intact()


@pytest.mark.parametrize("method", ["copy", "auto"])
def test_a_job_that_holds_another_partition_and_then_the_table_ends(db, method):
    db.sql(PARTITIONED)
    job = db.connect().cursor()
    job.execute("BEGIN; TRUNCATE later")
    load = OpenLoad(db, MANY, "--method", method, "t")
    drop = in_background(job, "DROP TABLE later; COMMIT")
    await_waiters(db)
    err = load.commit()
    drop.result()
    assert method == "copy" or "partition that another session has locked" in err


def test_a_load_that_must_be_direct_waits_for_a_locked_partition(db):
    db.sql(PARTITIONED)
    job = db.connect().cursor()
    job.execute("BEGIN; TRUNCATE later")
    client = db.spawn("--method=direct", "t", db.file(MANY))
    await_waiters(db)
    job.execute("COMMIT")
    assert client.wait() == 0


@each_method
def test_a_deleter_whose_check_is_deferred_comes_first(db, method):
    db.sql(
        """CREATE TABLE p (id int PRIMARY KEY); INSERT INTO p VALUES (1);
        CREATE TABLE t (p int REFERENCES p INITIALLY DEFERRED)"""
    )
    deleter = db.connect().cursor()
    deleter.execute("BEGIN; DELETE FROM p")
    client = db.spawn("--method", method, "t", db.file("1\n"))
    await_waiters(db)
    deleter.execute("COMMIT")
    assert client.wait() == 1 and db.rows() == []


@each_method
@pytest.mark.parametrize(
    "rule", ["CHECK (a < 0)", "FOREIGN KEY (a) REFERENCES nothing"]
)
def test_a_constraint_that_a_partition_gains_meanwhile_is_enforced(db, method, rule):
    db.sql(PARTITIONED + "; CREATE TABLE nothing (a int PRIMARY KEY)")
    load = OpenLoad(db, MANY, "--method", method, "t")
    impatient(db).execute(f"ALTER TABLE later ADD {rule}")
    status, err = load.end("1000000\n")
    assert status == 1 and "violates" in err and db.rows() == ["(1)"]


@each_method
@pytest.mark.parametrize(
    "below", ["", "PARTITION BY LIST (a); CREATE TABLE leaf PARTITION OF rest DEFAULT"]
)
def test_a_default_partition_gets_no_rows_of_one_attached_meanwhile(db, method, below):
    db.sql(
        f"""{PARTITIONED}; ALTER TABLE t DETACH PARTITION later;
        CREATE TABLE rest PARTITION OF t DEFAULT {below}"""
    )
    load = OpenLoad(db, MANY, "--method", method, "t")
    impatient(db).execute(
        "ALTER TABLE t ATTACH PARTITION later FOR VALUES FROM (1000000) TO (MAXVALUE)"
    )
    status, err = load.end("1000000\n")
    assert status == 1 and "partition constraint" in err and db.rows() == ["(1)"]


def test_a_trigger_that_a_partition_gains_meanwhile_is_not_bypassed(db):
    db.sql(PARTITIONED)
    load = OpenLoad(db, MANY, "t")
    impatient(db).execute(
        """CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql
        AS 'BEGIN RETURN NULL; END';
        CREATE TRIGGER f BEFORE INSERT ON later FOR EACH ROW EXECUTE FUNCTION f()"""
    )
    status, err = load.end("1000000\n")
    assert status == 1 and "altered during the load" in err and db.rows() == ["(1)"]


@each_method
@pytest.mark.parametrize("old_rows", [0, 1])
def test_an_open_grant_neither_delays_nor_fails_a_load(db, method, old_rows):
    db.sql(f"CREATE TABLE t AS SELECT generate_series(1, {old_rows}) a; ANALYZE t")
    migration = db.connect().cursor()
    migration.execute("BEGIN; GRANT SELECT ON t TO PUBLIC")
    db.load("--method", method, "--lock-timeout=2", "t", db.file(MANY))
    migration.execute("COMMIT")


@pytest.mark.parametrize("old_rows", [0, 1])
def test_a_grant_during_a_load_succeeds(db, old_rows):
    """It waits only for new storage."""
    db.sql(f"CREATE TABLE t AS SELECT generate_series(1, {old_rows}) a")
    load = OpenLoad(db, MANY, "t")
    grant = in_background(db.connect().cursor(), "GRANT SELECT ON t TO PUBLIC")
    grant.result() if old_rows else await_waiters(db)
    load.commit()
    grant.result()
    assert db.value("SELECT has_table_privilege('public', 't', 'SELECT')")


@each_method
@pytest.mark.parametrize("lock", ["shared", "exclusive"])
def test_the_lock_option_says_who_waits(db, method, lock):
    db.sql(
        "CREATE TABLE t (a int)" + "; INSERT INTO t VALUES (0)" * (lock == "exclusive")
    )
    load = OpenLoad(db, MANY, "--method", method, "--lock", lock, "t")
    held = db.sql(
        """SELECT mode FROM pg_locks
        WHERE locktype = 'relation' AND relation = 't'::regclass"""
    )
    strong = {mode for mode, in held} - {"RowExclusiveLock", "AccessShareLock"}
    assert strong == ({"ShareRowExclusiveLock"} if lock == "exclusive" else set())
    load.commit()


@pytest.mark.parametrize(
    "flags",
    [
        ["--lock=shared", "--truncate"],
        ["--lock=exclusive", "--method=parallel-copy"],
        ["--lock=all"],
    ],
)
def test_locks_that_make_no_sense_are_wrong_usage(db, flags):
    assert db.run(*flags, "t").returncode == 2


@pytest.mark.parametrize("omitted", [False, True])
def test_a_reserved_block_that_another_session_has_filled_is_kept(new_server, omitted):
    server = new_server()
    with server.create_database() as db:
        db.sql("CREATE TABLE t (a int); INSERT INTO t SELECT generate_series(1, 226)")
        entries = ["reserved:stop"] + ["still-new:omit"] * omitted
        client = db.spawn("-j1", "t", db.file(MANY), env=fault(*entries))
        await_stopped(server)

        # VACUUM lists the reserved blocks as free.
        db.sql("VACUUM t")
        db.sql("INSERT INTO t SELECT -generate_series(1, 1000)")

        resume_until(db, lambda: client.poll() is not None)
        assert client.returncode == 0
        assert db.value("SELECT count(*) FROM t WHERE a >= 1000") == 400000
        assert (db.value("SELECT count(*) FROM t WHERE a < 0") == 1000) != omitted


@pytest.fixture
def replicated(new_server):
    """A database, and the same on a standby that soon cancels queries."""
    server = new_server()
    with server.create_database() as db:
        standby = server.standby({"max_standby_streaming_delay": 0})
        with db.on(standby) as copy:
            yield db, copy


@each_method
def test_a_standbys_reader_goes_on_and_gets_right_answers(replicated, method):
    db, copy = replicated
    db.sql("CREATE TABLE t (a int PRIMARY KEY); INSERT INTO t VALUES (1), (2)")
    copy.server.catch_up(db.server)
    copy.sql("BEGIN ISOLATION LEVEL REPEATABLE READ; SET LOCAL enable_seqscan = off")
    assert copy.sql("SELECT a FROM t WHERE a = 2") == [(2,)]
    db.sql("DELETE FROM t WHERE a = 1")
    db.load("--method", method, "t", db.file(MANY))
    copy.server.catch_up(db.server)
    assert copy.sql("SELECT a FROM t WHERE a > 0") == [(1,), (2,)]


@each_method
def test_a_standby_gets_no_lock_for_an_empty_table_that_is_in_use(replicated, method):
    db, copy = replicated
    db.sql(PARTITIONED + "; TRUNCATE t")
    db.connect().cursor().execute("BEGIN; SELECT FROM later")
    load = OpenLoad(db, MANY, "--method", method, "t")
    copy.server.catch_up(db.server)
    impatient(copy).execute("SELECT FROM t")
    load.commit()
