"""What a load shows of itself to the server's administrator, and what it spares."""

import json
import socket

import pytest
from harness import wait_until
from harness.faults import await_quiet, backends
from harness.live import METHODS, OpenLoad, await_waiters, lines

NAMES = """SELECT DISTINCT application_name FROM pg_stat_activity
    WHERE datname = current_database()
    AND application_name ~ '^pg_bulkfill |^nightly'"""
LOADER = """CREATE ROLE loader LOGIN; GRANT USAGE ON SCHEMA bulkfill TO loader;
    GRANT EXECUTE ON ALL FUNCTIONS IN SCHEMA bulkfill TO loader;
    GRANT INSERT ON t TO loader"""
MANY = lines(range(400000))


def test_rows_stay_out_of_the_log_or_the_user_is_told(new_server):
    server = new_server(
        {"log_statement": "all", "log_parameter_max_length_on_error": -1}
    )
    with server.create_database() as db:
        db.sql("CREATE TABLE t (a int PRIMARY KEY, b text, c tsvector);" + LOADER)

        def leaks(first, count, *flags):
            start = len(server.log())
            rows = db.file(lines(range(first, first + count), ",secret,secret"))
            result = db.load("--method=direct", *flags, "t", rows)
            log = server.log()[start:]
            return (
                "secret" in log or b"secret".hex() in log,
                "GRANT SET" in result.stderr,
            )

        assert (
            leaks(0, 90000) == leaks(10**5, 90000) == leaks(-1, 1) == (False, False)
        )
        assert leaks(-2, 1, "-Uloader") == (True, True)
        db.sql("GRANT SET ON PARAMETER log_parameter_max_length TO loader")
        assert leaks(-3, 1, "-Uloader") == (False, False)


@pytest.mark.parametrize("method", ["direct", "parallel-copy"])
def test_workers_leave_connections_for_others(new_server, method):
    server = new_server({"max_connections": 10, "superuser_reserved_connections": 3})
    with server.create_database() as db:
        db.sql(
            "CREATE TABLE t (a int); INSERT INTO t VALUES (0); CREATE ROLE app LOGIN"
        )
        load = OpenLoad(db, MANY, "--method", method, "-j4", "t")
        for user in ["app", "postgres", "postgres", "postgres"]:
            db.connect(user=user)
        assert "of 4 workers: the server has few connections to spare" in load.commit()


def test_a_load_makes_do_with_the_last_ordinary_connection(new_server):
    server = new_server({"max_connections": 5, "superuser_reserved_connections": 3})
    with server.create_database() as db:
        db.sql("CREATE TABLE t (a int)")
        assert json.loads(db.load("--json", "-j4", "t", input=MANY).stdout)["jobs"] == 1


def test_a_role_keeps_its_last_connection(new_server):
    with new_server().create_database() as db:
        db.sql(f"CREATE TABLE t AS SELECT 0 a; {LOADER}")
        db.sql("ALTER ROLE loader CONNECTION LIMIT 3")
        load = OpenLoad(db, MANY, "-Uloader", "-j4", "t")
        db.connect(user="loader")
        db.connect(user="loader")
        load.commit()


@pytest.mark.parametrize("method", METHODS)
def test_a_load_that_is_terminated_says_so(db, method):
    db.sql("CREATE TABLE t AS SELECT 0 a")
    load = OpenLoad(db, MANY, "--method", method, "t")
    db.sql(
        """SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_progress_copy
        WHERE datname = current_database()"""
    )
    status, err = load.end()
    assert status == 1 and "terminating connection due to admin" in err, err
    assert db.rows() == ["(0)"]


def test_the_server_is_told_to_give_up_a_vanished_client(new_server):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    server = new_server(
        {"listen_addresses": "127.0.0.1", "port": port, "tcp_keepalives_interval": 7}
    )
    with open(server.data / "pg_hba.conf", "a") as rules:
        rules.write("host all all 127.0.0.1/32 trust\n")
    server.restart()
    with server.create_database() as db:
        names = [
            "keepalives_idle",
            "keepalives_interval",
            "keepalives_count",
            "user_timeout",
        ]
        columns = (
            f"{name} text DEFAULT current_setting('tcp_{name}')" for name in names
        )
        db.sql(f"CREATE TABLE t (a int, {', '.join(columns)})")
        for method in METHODS:
            db.load("-h127.0.0.1", "--method", method, "-ca", "t", input="1\n")
        assert db.rows() == ["(1,30,7,3,60000)"] * 2


def test_a_killed_client_leaves_the_lock_queue(db):
    db.sql("CREATE TABLE t (a int)")
    db.connect().cursor().execute("BEGIN; SELECT FROM t")
    client = db.spawn("--truncate", "t", db.file("1\n"))
    await_waiters(db)
    assert backends(db) != ([], [])
    client.kill()
    await_quiet(db)


def test_progress_shows_rows_and_bytes(db):
    db.sql("CREATE TABLE p (a int PRIMARY KEY); INSERT INTO p VALUES (1)")
    db.sql("CREATE TABLE t (a int REFERENCES p); CREATE INDEX ON t (a)")
    progress = """SELECT relid::regclass::text, command, bytes_processed, bytes_total,
        tuples_processed FROM pg_stat_progress_copy
        WHERE datname = current_database()"""

    load = OpenLoad(db, "1\n" * 500000, "t")
    [(table, command, done, total, rows)] = db.sql(progress)
    assert (
        (table, command, total) == ("t", "COPY FROM", 0)
        and 0 < rows <= 500000
        and done > 0
    )
    load.commit()
    assert db.sql(progress) == []

    holder = db.connect().cursor()
    holder.execute("BEGIN; SELECT FROM p FOR UPDATE")
    client = db.spawn("t", db.file("1\n" * 1000))
    await_waiters(db)
    assert db.sql(progress) == [("t", "COPY FROM", 2000, 2000, 1000)]
    assert db.sql(NAMES) == [("pg_bulkfill t: checking constraints",)]
    holder.execute("COMMIT")
    assert client.wait() == 0


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    "table, shown", [("t", "t"), ("é'\\" + "x" * 50, "??'\\" + "x" * 25)]
)
def test_application_name_shows_the_table_and_the_phase(db, method, table, shown):
    db.sql(f'CREATE TABLE "{table}" (a int)')
    holder = db.connect().cursor()
    holder.execute(f'BEGIN; LOCK "{table}"')
    client = db.spawn("-Fcsv", "--method", method, f'"{table}"')
    client.stdin.write(b"1\n" * 30000)
    client.stdin.flush()
    for phase in ["locking the table", "loading rows"]:
        wait_until(lambda: db.sql(NAMES) == [(f"pg_bulkfill {shown}: {phase}",)])
        holder.execute("COMMIT")
    assert client.communicate()[0] == b"COPY 30000\n"


def test_the_users_own_application_name_stays(db):
    db.sql("CREATE TABLE t (a int)")
    load = OpenLoad(db, MANY, "t", env={"PGAPPNAME": "nightly"})
    assert db.sql(NAMES) == [("nightly",)]
    load.commit()
