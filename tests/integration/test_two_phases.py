"""The two-phase commit is all or nothing, whoever is killed at whichever step."""

import itertools
import json
import shlex
import signal

import pytest
from harness import wait_until
from harness.cluster import pause_at
from harness.jobs import report
from harness.live import lines

pytestmark = pytest.mark.unsanitized  # they would be preloaded second

NROWS = 600
BUSY = """SELECT count(*) FROM pg_stat_activity
    WHERE application_name ~ '^pg_bulkfill' AND application_name !~ 'probe'"""


def count(db):
    return db.value("SELECT count(*) FROM t")


def kill(client, servers):
    client.kill()
    client.wait()
    wait_until(lambda: not any(server.value(BUSY) for server in servers))


def recover(db):
    return json.loads(db.load("--recover", "--json", "t").stdout)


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


def test_exit_3_says_what_to_run(cluster):
    cluster.create("t", "k int")
    db, down = cluster.db, cluster.servers[1]
    client = pause_at(db, 4, "t", db.file(lines(range(NROWS))))  # the decision
    down.stop("immediate")
    client.send_signal(signal.SIGCONT)
    status, message = client.wait(60), client.stderr.read().decode()
    early = db.run("--recover", "t")
    down.start()
    assert status == 3 and "the load is committed" in message
    assert early.returncode == 3
    db.load(*shlex.split(message.partition("run: pg_bulkfill")[2]), env={"PGHOST": ""})
    assert count(db) == NROWS


@pytest.mark.parametrize("step, kept", [(3, 0), (4, NROWS)])
def test_a_later_load_recovers_first(cluster, step, kept):
    cluster.create("t", "k int")
    db = cluster.db
    kill(
        pause_at(db, step, "--truncate", "t", db.file(lines(range(NROWS)))),
        cluster.servers,
    )
    assert len(cluster.prepared()) == 3
    assert "an earlier load" in db.load("t", input="-1\n").stderr
    assert count(db) == kept + 1
    assert recover(db) == {"table": "public.t", "committed": 0, "rolled_back": 0}


def test_a_signal_before_the_decision_leaves_nothing(cluster):
    cluster.create("t", "k int")
    client = pause_at(cluster.db, 1, "t", cluster.db.file(lines(range(NROWS))))
    client.send_signal(signal.SIGINT)
    client.send_signal(signal.SIGCONT)
    assert client.wait(60) == 1 and count(cluster.db) == 0


def test_a_nodes_standby_takes_over_with_a_load_that_is_prepared(fdw):
    fdw.create("t", "k int", ", PRIMARY KEY (k)")
    db, node = fdw.db, fdw.nodes[0]
    standby = node.server.standby()
    try:
        assert report(db, "t", db.file(lines(range(400000))))["wal"] == "page-images"
        more = db.file(lines(range(400000, 800000)))
        kill(pause_at(db, 4, "t", more), fdw.servers)
        standby.catch_up(node.server)
        standby.promote()
        assert recover(db)["committed"] == 3  # the old primary is the reference
        db.sql(f"ALTER SERVER s0 OPTIONS (SET host '{standby.dir}')")
        assert recover(db)["committed"] == 1 and count(db) == 800000
        with node.on(standby) as promoted:
            assert promoted.rows("t_0") == node.rows("t_0")
            promoted.assert_intact()
    finally:
        standby.destroy()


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

        db.sql(
            """CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql
                AS 'BEGIN NOTIFY loaded; RETURN NULL; END';
            CREATE TRIGGER f AFTER INSERT ON t EXECUTE FUNCTION f()"""
        )
        assert "one after another" in report(db, *flags)["stderr"]
