"""Whatever fails, a merge or a load of several tables leaves all or nothing."""

import signal

import pytest
from harness import wait_until
from harness.faults import (
    LEADER_POINTS,
    WRITER_POINTS,
    await_quiet,
    await_recovery,
    backends,
    fault,
)
from harness.jobs import assert_no_staging, folder_of
from harness.live import await_waiters, lines

pytestmark = pytest.mark.one_version

# The deferred trigger can hold a load at its very end, after all its changes.
SCHEMA = """CREATE TABLE a (id int PRIMARY KEY, v text);
    CREATE TABLE b (id int PRIMARY KEY REFERENCES a, c int);
    CREATE TABLE c (id int PRIMARY KEY, b int REFERENCES b);
    ALTER TABLE b ADD FOREIGN KEY (c) REFERENCES c;
    CREATE TABLE d (id int PRIMARY KEY REFERENCES b, v text);
    INSERT INTO a VALUES (0, 'old'), (1, 'old'); INSERT INTO b VALUES (0), (1);
    INSERT INTO c VALUES (0); INSERT INTO d VALUES (0, 'old');
    CREATE FUNCTION pause() RETURNS trigger LANGUAGE plpgsql AS
        'BEGIN PERFORM pg_advisory_xact_lock(1); RETURN NULL; END';
    CREATE CONSTRAINT TRIGGER pause AFTER INSERT ON c INITIALLY DEFERRED
        FOR EACH ROW EXECUTE FUNCTION pause()"""
FILES = {
    "a.csv": lines(range(1, 20_000), ",new") + f"20000,{lines(range(3000))!r}\n",
    "b.csv": lines(range(1, 50), ",1"),
    "c.csv": "1,1\n",
    "d.csv": lines(range(1, 50), ",new"),
}
DIGEST = "SELECT count(*), sum(hashtext(t::text)) FROM {} t"
JOBS = ["--truncate", "--sync"]


def state(db):
    return [db.sql(DIGEST.format(table))[0] for table in "abcd"]


def assert_as_before(db, before):
    await_quiet(db)
    assert state(db) == before
    assert_no_staging(db)
    wait_until(lambda: not list(db.server.data.glob("base/*/t[0-9]*_*")))


def assert_loads(db, job, folder):
    db.load("--tables", job, folder)
    db.server.restart(mode="immediate")
    assert [count for count, _ in state(db)] == [20_000, 49, 1, 49]
    assert_no_staging(db)
    db.assert_intact()


@pytest.fixture
def own_db(new_server):
    with new_server().create_database() as db:
        db.sql(SCHEMA)
        yield db


@pytest.mark.parametrize("job", JOBS)
def test_a_failure_or_a_crash_at_each_point(own_db, job):
    db = own_db
    folder, before = folder_of(db, FILES), state(db)
    unreached = ["inserted", *["logged"] * (job == "--sync")]
    for point in WRITER_POINTS + LEADER_POINTS:
        crashes = point in ["written", "finished", "commit"]
        for action in ["error", "kill" if crashes else "terminate"]:
            if point in unreached:
                continue
            start = len(db.server.log())
            result = db.run("--tables", job, folder, env=fault(f"{point}:{action}"))
            assert result.returncode == 1, (point, action, result.stderr)
            if action == "kill":
                await_recovery(db, start)
            assert_as_before(db, before)
    assert_loads(db, job, folder)


@pytest.mark.parametrize("job", JOBS)
def test_a_blow_after_all_the_changes(own_db, job):
    db = own_db
    folder, before = folder_of(db, FILES), state(db)
    for blow in [signal.SIGKILL, signal.SIGINT, "terminate", "crash"]:
        holder = db.connect()
        holder.cursor().execute("SELECT pg_advisory_lock(1)")
        client = db.spawn("--tables", job, folder)
        await_waiters(db)
        if blow == "crash":
            db.server.restart(mode="immediate")
        elif blow == "terminate":
            db.sql("SELECT pg_terminate_backend(%s)", backends(db)[0])
        else:
            client.send_signal(blow)
        assert client.wait() in (1, -signal.SIGKILL), client.stderr.read()
        assert_as_before(db, before)
        holder.close()
    assert_loads(db, job, folder)
