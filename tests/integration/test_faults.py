"""Whatever fails, and whenever, a table has all of a load or none of it."""

import os
import signal
import socket
import subprocess
import threading

import pytest
from harness import assert_refused, wait_until
from harness.faults import (
    LEADER_POINTS,
    WRITER_POINTS,
    await_quiet,
    await_recovery,
    await_stopped,
    backends,
    fault,
    reaches,
    resume_until,
)
from harness.scenario import Scenario, State, check_after


@pytest.fixture
def own_db(new_server):
    """A database on a server that may be crashed."""
    with new_server().create_database() as db:
        yield db


@pytest.mark.parametrize("action", ["error", "terminate"])
def test_a_failure_at_each_point(db, action):
    scenarios = Scenario.all_kinds(db)
    for scenario in scenarios:
        for point in WRITER_POINTS + LEADER_POINTS:
            if reaches(scenario, point):
                result = scenario.run(env=fault(f"{point}:{action}"))
                assert result.returncode == 1, (scenario, point, result.stderr)
                await_quiet(db)
                assert scenario.state() is State.BEFORE
    check_after(db, scenarios, State.BEFORE, stop=False)
    for scenario in scenarios:
        scenario.load()
    check_after(db, scenarios, State.AFTER, stop=False)


@pytest.mark.parametrize("append", [False, True])
def test_a_crash_at_each_point(own_db, append):
    db = own_db
    scenario = Scenario(db, append)
    for point in WRITER_POINTS + LEADER_POINTS:
        if reaches(scenario, point):
            start = len(db.server.log())
            assert scenario.run(env=fault(f"{point}:kill")).returncode == 1, point
            await_recovery(db, start)
            scenario.assert_state(State.BEFORE)
    check_after(db, [scenario], State.BEFORE, stop=False)

    # The commit has been written, but the client must ask.
    start = len(db.server.log())
    result = scenario.run(env=fault("ended:kill"))
    await_recovery(db, start)
    assert result.returncode == 0 and "server confirms" in result.stderr
    check_after(db, [scenario], State.AFTER)


@pytest.mark.parametrize("signum", [signal.SIGKILL, signal.SIGINT, signal.SIGTERM])
def test_a_signal_to_the_client(db, signum):
    scenarios = Scenario.all_kinds(db)
    for client in [scenario.start().client for scenario in scenarios]:
        client.send_signal(signum)
        if signum != signal.SIGKILL:
            assert client.wait() == 1 and b"interrupted" in client.stderr.read()
    await_quiet(db)
    check_after(db, scenarios, State.BEFORE, stop=False)


@pytest.mark.parametrize("victims", [0, 1], ids=["leaders", "writers"])
def test_terminated_backends(db, victims):
    scenarios = Scenario.all_kinds(db)
    loads = [scenario.start() for scenario in scenarios]
    named = "pg_bulkfill "  # unlike the connections that watch for deadlocks
    wait_until(lambda: len(backends(db, named)[1]) == 8)
    db.sql(
        "SELECT pg_terminate_backend(p, 60000) FROM unnest(%s) p",
        [backends(db, named)[victims]],
    )
    assert [load.resume()[0] for load in loads] == [1] * 4
    await_quiet(db)
    check_after(db, scenarios, State.BEFORE, stop=False)


def test_an_immediate_stop_during_and_after_a_load(own_db):
    db = own_db
    scenarios = Scenario.all_kinds(db)
    loads = [scenario.start() for scenario in scenarios]
    db.sql("CHECKPOINT")
    db.server.restart(mode="immediate")
    assert [load.resume()[0] for load in loads] == [1] * 4
    check_after(db, scenarios, State.BEFORE, unlogged=State.EMPTY, stop=False)
    for scenario in scenarios:
        scenario.load()
    db.server.restart(mode="immediate")
    check_after(db, scenarios, State.AFTER, unlogged=State.EMPTY)


@pytest.mark.parametrize("kind", Scenario.KINDS, ids=Scenario.kind_name)
def test_the_leaders_abort_waits_for_a_paused_writer(db, kind):
    scenario = Scenario(db, *kind)
    start = len(db.server.log())
    with open(db.file(scenario.input), "rb") as rows:
        client = db.spawn(*scenario.arguments, stdin=rows, env=fault("reserved:stop"))
    await_stopped(db.server, start)
    [leader], _ = backends(db)
    xid = db.value(
        "SELECT backend_xid::text FROM pg_stat_activity WHERE pid = %s", [leader]
    )
    client.kill()

    waits = (
        "SELECT wait_event = 'pg_bulkfill' OR wait_event_type = 'LWLock'"
        " FROM pg_stat_activity WHERE pid = %s"
    )
    wait_until(lambda: db.value(waits, [leader]))
    assert db.value("SELECT pg_xact_status(%s)", [xid]) == "in progress"

    resume_until(db, lambda: backends(db) == ([], []))
    check_after(db, [scenario], State.BEFORE, stop=False)


def test_disk_errors_are_clean_errors(db):
    scenarios = Scenario.all_kinds(db)
    for scenario in scenarios:
        errors = {"reserve:enospc": "No space left"}
        if not scenario.append:
            errors.update(
                {"write:eio": "Input/output", "write:enospc": "free disk space"}
            )
        for entry, message in errors.items():
            result = scenario.run(env=fault(entry))
            assert result.returncode == 1 and message in result.stderr
    await_quiet(db)
    check_after(db, scenarios, State.BEFORE, stop=False)


def test_a_disk_that_is_really_full(own_db):
    db = own_db
    folder = db.server.dir / "small"
    folder.mkdir()
    options = f"size=3m,mode=700,uid={db.server.data.stat().st_uid}"
    if subprocess.run(
        ["mount", "-t", "tmpfs", "-o", options, "tmpfs", folder]
    ).returncode:
        pytest.skip("cannot mount a file system")
    try:
        db.sql("CREATE TABLESPACE small LOCATION %s", [str(folder)])
        scenarios = Scenario.all_kinds(db, tablespace="small")
        subprocess.run(["mount", "-o", "remount,size=4m", folder], check=True)
        for scenario in scenarios:
            result = scenario.run()
            assert result.returncode == 1 and "No space left" in result.stderr

            # Recovery must not need the room that was lacking.
            db.server.restart(mode="immediate")
        subprocess.run(["mount", "-o", "remount,size=200m", folder], check=True)
        check_after(db, scenarios, State.BEFORE, unlogged=State.EMPTY)
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)


def test_a_crash_right_after_a_failed_load_into_an_unlogged_table(new_server):
    server = new_server({"wal_writer_delay": "10s"})
    with server.create_database() as db:
        db.sql("CREATE UNLOGGED TABLE t (a int)")
        for _ in range(2):
            assert_refused(db, "line 1", "t", input="x\n")
            server.restart(mode="immediate")


def relay(listener, server_socket, after_sending):
    """Pass connections on to the server, but cut the one that says COMMIT."""

    def pump(source, sink):
        with source, sink:
            try:
                while data := source.recv(65536):
                    commits = data.endswith(b"COMMIT\0") and data.startswith(b"Q")
                    if commits:
                        source.shutdown(socket.SHUT_RDWR)
                    if not commits or after_sending:
                        sink.sendall(data)
                sink.shutdown(socket.SHUT_WR)
            except OSError:
                pass

    try:
        while client := listener.accept()[0]:
            server = socket.socket(socket.AF_UNIX)
            server.connect(server_socket)
            for ends in [(client.dup(), server.dup()), (server, client)]:
                threading.Thread(target=pump, args=ends, daemon=True).start()
    except OSError:
        pass


@pytest.mark.parametrize("method", ["direct", "copy"])
@pytest.mark.parametrize("arrives", [False, True])
def test_a_connection_lost_during_commit(db, method, arrives):
    db.sql("CREATE TABLE t (a int)")
    folder = db.file("").parent
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(f"{folder}/.s.PGSQL.5432")
        listener.listen()
        target = f"{db.server.dir}/.s.PGSQL.5432"
        threading.Thread(
            target=relay, args=(listener, target, arrives), daemon=True
        ).start()
        result = db.run("-h", folder, "--method", method, "t", input="1\n")
    assert "lost during COMMIT" in result.stderr and "server confirms" in result.stderr
    assert (result.returncode, db.rows()) == ((0, ["(1)"]) if arrives else (1, []))


def test_a_commit_that_cannot_be_asked_about_is_exit_3(new_server):
    server = new_server({"restart_after_crash": "off"})
    with server.create_database() as db:
        db.sql("CREATE TABLE t (a int)")
        client = db.spawn("t", db.file("1\n"), env=fault("commit:kill"))
        wait_until(lambda: not (server.data / "postmaster.pid").exists())
        client.send_signal(signal.SIGINT)  # rather than wait for it to give up
        assert client.wait() == 3 and b"pg_xact_status" in client.stderr.read()


@pytest.mark.parametrize("method", ["direct", "copy"])
def test_the_servers_timeouts_do_not_apply(db, method):
    db.sql("CREATE TABLE t (a int)")
    names = ["statement", "idle_in_transaction_session", "idle_session"]
    names += ["transaction"] * (db.server.version >= 17)
    env = {"PGOPTIONS": " ".join(f"-c {name}_timeout=500" for name in names)}
    client = db.spawn("-Fcsv", "--method", method, "t", env=env)
    client.stdin.write(b"1\n" * 10000)
    client.stdin.flush()
    outlasted = """SELECT 1 FROM pg_stat_activity
        WHERE application_name ^@ 'pg_bulkfill'
        AND clock_timestamp() - greatest(xact_start, state_change) > '1.2 s'"""
    wait_until(lambda: db.sql(outlasted) or client.poll() is not None)
    assert client.communicate(b"2\n")[0] == b"COPY 10001\n"


def test_a_read_only_session_is_refused(db):
    db.sql("CREATE TABLE t (a int)")
    env = {"PGOPTIONS": "-c default_transaction_read_only=on"}
    assert_refused(db, "read-only", "t", input="1\n", env=env)


def test_a_failed_load_leaves_no_new_storage_behind(db):
    scenario = Scenario(db, append=False)
    folder = (
        db.server.data
        / "base"
        / str(
            db.value("SELECT oid FROM pg_database WHERE datname = current_database()")
        )
    )
    db.sql("CHECKPOINT")
    before = {name.split("_")[0] for name in os.listdir(folder) if name[0].isdigit()}
    scenario.start().fail()
    await_quiet(db)
    db.sql("CHECKPOINT")
    assert {
        name.split("_")[0] for name in os.listdir(folder) if name[0].isdigit()
    } == before
