"""--recover finds what a dead load has left, and asks only the right server."""

import signal
import subprocess

import pytest
from harness import build, wait_until
from harness.cluster import SETTINGS, count, kill, pause_at, recover
from harness.database import Database
from harness.jobs import report
from harness.live import lines

pytestmark = pytest.mark.unsanitized  # they would be preloaded second

NROWS = 600
PARALLEL = ["-j2", "--method=parallel-copy"]


def die(cluster, step, *args):
    """Kill a load of t; its fourth step is the decision."""
    path = cluster.db.file(lines(range(NROWS)))
    kill(pause_at(cluster.db, step, *args, "t", path), cluster.servers)


def follow(message):
    """Have a shell run the command in a message, with no help from variables."""
    command = message.partition("run: ")[2]
    path = f"{build.client().parent}:/usr/bin:/bin"
    subprocess.run(["bash", "-c", command], env={"PATH": path}, check=True)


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
    follow(message)
    assert count(db) == NROWS


@pytest.mark.one_version
def test_the_command_serves_any_name_and_option(new_server):
    server = new_server(SETTINGS, extension=False)
    server.sql('''CREATE ROLE "o'r"; CREATE ROLE l LOGIN NOINHERIT IN ROLE "o'r"''')
    server.sql('''CREATE DATABASE "a=b c" OWNER "o'r"''')
    table = '"-t\n\\\'ä"'
    with Database(server, "a=b c") as db:
        db.sql(f"""SET ROLE "o'r"; CREATE TABLE {table} (k int)""")
        conninfo = r"user=l options=-crole=o\'r password=secret client_encoding=LATIN1"
        name = table.encode("latin1").decode(errors="surrogateescape")
        path = db.file(lines(range(400000)))
        client = pause_at(db, 3, *PARALLEL, "-d", conninfo, name, path)
        deciding = "SELECT FROM pg_stat_activity WHERE backend_xid IS NOT NULL"
        wait_until(lambda: not server.sql(deciding))
        server.stop()
        client.send_signal(signal.SIGCONT)
        status, message = client.wait(60), client.stderr.read().decode()
        server.start()
        assert status == 3 and "secret" not in message
        follow(message)
        assert len(db.rows(table)) == 400000


@pytest.mark.parametrize("step, kept", [(3, 0), (4, NROWS)])
def test_a_later_load_recovers_first(cluster, step, kept):
    cluster.create("t", "k int")
    db = cluster.db
    die(cluster, step, "--truncate")
    trial = db.run("--dry-run", "--lock-timeout=0.1", "t", input="-1\n")
    assert "until --recover is run" in trial.stderr
    assert len(cluster.prepared()) == 3
    assert "an earlier load" in db.load("t", input="-1\n").stderr
    assert count(db) == kept + 1
    assert recover(db) == {"table": "public.t", "committed": 0, "rolled_back": 0}


def test_any_table_of_the_partition_tree_may_be_named(fdw):
    fdw.create("t", "k int")
    die(fdw, 4)
    assert recover(fdw.db, "t_0")["committed"] == 3
    die(fdw, 3)
    fdw.db.sql(
        """CREATE TABLE p (k int) PARTITION BY LIST (k);
        ALTER TABLE p ATTACH PARTITION t DEFAULT"""
    )
    assert recover(fdw.db, "p")["rolled_back"] == 3 and count(fdw.db) == NROWS


@pytest.mark.one_version
def test_a_load_through_a_view_and_a_recovery_on_a_standby(new_server):
    server = new_server(SETTINGS, extension=False)
    with server.create_database() as db:
        db.sql(
            """CREATE TABLE t (k int); CREATE VIEW v AS TABLE t;
            CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql
                AS 'BEGIN INSERT INTO t VALUES (NEW.k); RETURN NEW; END';
            CREATE TRIGGER f INSTEAD OF INSERT ON v FOR EACH ROW EXECUTE FUNCTION f()"""
        )
        kill(pause_at(db, 3, *PARALLEL, "v", db.file(lines(range(150000)))), [server])
        with db.on(server.standby()) as standby:
            result = standby.run("--recover", "t")
        assert result.returncode == 3 and "is a standby" in result.stderr
        assert recover(db)["committed"] == 2 and count(db) == 150000


@pytest.mark.one_version
def test_copies_of_a_server_do_not_answer_for_it(new_server):
    """All three have the same system identifier, and the same OID for t."""
    first = new_server(SETTINGS)
    db = first.create_database()
    db.sql("CREATE TABLE t (k int) PARTITION BY LIST (k)")
    node = db.on(first.backup().start())
    node.sql("CREATE TABLE own PARTITION OF t DEFAULT")
    db.sql(
        f"""CREATE EXTENSION postgres_fdw;
        CREATE SERVER s FOREIGN DATA WRAPPER postgres_fdw
            OPTIONS (host '{node.server.dir}', port '5432', dbname '{db.name}');
        CREATE USER MAPPING FOR PUBLIC SERVER s;
        CREATE FOREIGN TABLE f PARTITION OF t DEFAULT SERVER s
            OPTIONS (table_name 'own')"""
    )
    twin = db.on(first.backup().start())
    kill(pause_at(db, 1, "t", db.file("1\n")), [first, node.server])
    for other, words in (node, "on its coordinator"), (twin, "is a copy"):
        for _ in range(50):  # one of these commits has the id of the load's decision
            other.sql("SELECT pg_current_xact_id()")
        result = other.run("--recover", "t")
        assert result.returncode == 3 and words in result.stderr
        other.close()
    assert recover(db)["rolled_back"] == 1 and count(db) == 0
    db.close()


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


def test_a_worker_of_citus_neither_decides_nor_recovers(citus):
    citus.create("t", "k int")
    worker = citus.nodes[0]
    assert "one of Citus's workers" in report(worker, "t", input="1\n")["reason"]
    result = worker.run("--recover", "t")
    assert result.returncode == 3 and "Connect to the coordinator" in result.stderr
