"""The two-phase commit is all or nothing, whoever is killed at whichever step."""

import itertools
import signal

import psycopg2
import pytest
from harness.cluster import SETTINGS, ForeignCluster, count, kill, pause_at, recover
from harness.jobs import report
from harness.live import impatient, lines

pytestmark = pytest.mark.unsanitized  # they would be preloaded second

NROWS = 600


@pytest.mark.parametrize("victim", ["client", 0, 1, 2])
@pytest.mark.one_version
def test_a_kill_at_each_step(cluster, victim):
    cluster.create("t", "k int")
    db, path = cluster.db, cluster.db.file(lines(range(NROWS)))
    outcomes = set()
    for step in itertools.count():
        before = count(db)
        if not (client := pause_at(db, step, "t", path)):
            break
        if victim == "client":
            kill(client, cluster.servers)
        else:
            cluster.servers[victim].restart(mode="immediate")
            client.send_signal(signal.SIGCONT)
            client.wait(60)
        recover(db)
        db.close()
        added = count(db) - before
        assert cluster.prepared() == []
        assert added in {0: [NROWS], 1: [0]}.get(client.returncode, [0, NROWS]), step
        outcomes.add(added)
    assert step == 8 and outcomes == {0, NROWS}
    cluster.assert_intact()


def test_a_signal_before_the_decision_leaves_nothing(cluster):
    cluster.create("t", "k int")
    client = pause_at(cluster.db, 1, "t", cluster.db.file(lines(range(NROWS))))
    client.send_signal(signal.SIGINT)
    client.send_signal(signal.SIGCONT)
    assert client.wait(60) == 1 and count(cluster.db) == 0


def resume(client):
    client.send_signal(signal.SIGCONT)
    return client.wait(60), client.stderr.read().decode()


def test_a_branch_that_is_gone_must_have_been_committed(cluster):
    cluster.create("t", "k int")
    db, node, path = cluster.db, cluster.nodes[1], cluster.db.file(lines(range(NROWS)))
    client = pause_at(db, 4, "t", path)
    assert recover(db)["committed"] == 3
    assert resume(client)[0] == 0 and count(db) == NROWS

    client = pause_at(db, 4, "t", path)
    node.sql("ROLLBACK PREPARED %s", [node.value("SELECT gid FROM pg_prepared_xacts")])
    status, message = resume(client)
    assert status == 3 and f"{node.server.dir}:5432 may have lost its part" in message


@pytest.mark.one_version
def test_a_node_that_fails_over_without_its_branch(new_server):
    fdw = ForeignCluster([new_server(SETTINGS) for _ in range(3)])
    fdw.create("t", "k int")
    node = fdw.servers[2]
    lagging = node.backup("--write-recovery-conf")
    client = pause_at(fdw.db, 3, "t", fdw.db.file(lines(range(NROWS))))
    node.stop("immediate")
    lagging.start().promote()
    (node.dir / ".s.PGSQL.5432").symlink_to(lagging.dir / ".s.PGSQL.5432")
    status, message = resume(client)
    assert status == 3 and "may have lost its part" in message
    fdw.close()


def test_a_restore_point_of_citus_does_not_split_a_load(citus):
    citus.create("t", "k int")
    client = pause_at(citus.db, 1, "t", citus.db.file(lines(range(NROWS))))
    with pytest.raises(psycopg2.errors.LockNotAvailable):
        impatient(citus.db).execute("SELECT citus_create_restore_point('p')")
    assert resume(client)[0] == 0


def test_no_shard_moves_until_a_dead_load_is_recovered(citus):
    citus.create("t", "k int")
    db = citus.db
    kill(pause_at(db, 4, "t", db.file(lines(range(NROWS)))), citus.servers)
    held = "SELECT count(*) FROM pg_locks WHERE pid IS NULL AND locktype = 'advisory'"
    assert db.value(held) == 6
    assert recover(db)["committed"] == 3 and count(db) == NROWS


@pytest.mark.one_version
def test_parallel_copy_is_all_or_nothing(new_server):
    settings = {"max_prepared_transactions": 2, "synchronous_commit": "off"}
    server = new_server(settings, extension=False)
    with server.create_database() as db:
        db.sql("CREATE TABLE t (k int); CHECKPOINT")
        path = db.file(lines(range(400000)))
        flags = ["-j3", "--method=parallel-copy", "t", path]
        for step, crashes in itertools.product(range(6), [False, True]):
            client = pause_at(db, step, *flags)
            kill(client, [server])
            if crashes:
                server.restart(mode="immediate")
                for _ in range(5):  # these must not get the decision's id
                    db.sql("SELECT pg_current_xact_id()")
            recover(db)
            assert count(db) == (400000 if step >= 3 else 0), step
            db.sql("TRUNCATE t; CHECKPOINT")

        # After a failover, the decision may have been lost.
        kill(pause_at(db, 3, *flags), [server])
        standby = server.standby()
        standby.promote()
        with db.on(standby) as promoted:
            result = promoted.run("--recover", "t")
        assert result.returncode == 3 and "failed over" in result.stderr
        assert recover(db)["committed"] == 2


NOTIFY = "CREATE FUNCTION f() RETURNS int RETURN length(pg_notify('c', '')::text);"


@pytest.mark.one_version
def test_parallel_copy_says_when_it_is_not_all_or_nothing(new_server, db):
    def reason(db, sql, *flags):
        db.sql(f"DROP TABLE IF EXISTS t; CREATE TABLE t (k int, v int); {sql}")
        flags += ("-j2", "--method=parallel-copy", "-ck", "t")
        said = report(db, *flags, db.file(lines(range(200000))))["stderr"]
        assert count(db) == 200000
        return said.partition("one after another, since ")[2]

    assert "allows no prepared" in reason(db, "")
    with new_server(SETTINGS, extension=False).create_database() as db:
        assert reason(db, "") == ""
        for sql in [
            "ALTER TABLE t ALTER v SET DEFAULT length(pg_notify('c', '')::text)",
            NOTIFY + "ALTER TABLE t ADD CHECK (f() = 0)",
            """CREATE FUNCTION g() RETURNS trigger LANGUAGE plpgsql
                AS 'BEGIN PERFORM f(); RETURN NULL; END';
            CREATE TRIGGER g AFTER INSERT ON t EXECUTE FUNCTION g()""",
        ]:
            assert "NOTIFY" in reason(db, sql)
        revoke = """CREATE ROLE r LOGIN; GRANT INSERT ON t TO r;
            REVOKE EXECUTE ON FUNCTION pg_control_system FROM PUBLIC"""
        assert "pg_control_system" in reason(db, revoke, "-Ur")
