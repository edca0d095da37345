"""What was never synced really vanishes; each safeguard is shown to be needed."""

import os
import signal
import threading

import psycopg2
import pytest
from harness import disk, wait_until
from harness.faults import await_stopped, fault, resume_until
from harness.scenario import Scenario, State, check_after

ROWS = "1\n" * 20000


@pytest.fixture
def machine(new_server):
    """machine(settings) gives a database, and the Disk that it is on."""
    databases = []

    def start(settings=None):
        server = new_server(settings, initdb=disk.INITDB)
        databases.append(server.create_database())
        return databases[-1], disk.Disk(server)

    yield start
    for db in databases:
        db.close()


def count(db):
    try:
        return db.value("SELECT count(*) FROM t")
    except psycopg2.errors.DataCorrupted:
        return None


@pytest.mark.parametrize("checkpoint", [False, True])
def test_power_loss_during_and_after_a_load(machine, checkpoint):
    db, power = machine()
    scenarios = Scenario.all_kinds(db)
    for scenario in scenarios:
        scenario.start()
    db.sql("CHECKPOINT" if checkpoint else "SELECT pg_switch_wal()")
    power.cut_power()
    check_after(db, scenarios, State.BEFORE, unlogged=State.EMPTY, stop=False)

    for scenario in scenarios:
        scenario.load()
    if checkpoint:
        db.sql("CHECKPOINT")
    power.cut_power()
    check_after(db, scenarios, State.AFTER, unlogged=State.EMPTY)


@pytest.mark.parametrize("level, flags", [("minimal", []), ("replica", ["--wal=off"])])
def test_loads_without_wal_are_synced(machine, level, flags):
    db, power = machine({"wal_level": level, "max_wal_senders": 0})
    scenario = Scenario(db, append=False)
    assert scenario.load(*flags)["wal"] == "synced"
    power.cut_power()
    check_after(db, [scenario], State.AFTER)


def test_unlogged_rows_outlive_a_clean_stop_and_a_full_request_queue_costs_nothing(
    machine,
):
    db, power = machine()
    scenarios = Scenario.all_kinds(db)
    for scenario in scenarios:
        scenario.load(env=fault("sync-queue:omit") if scenario.logged else None)
    db.server.stop()
    power.forget_unsynced()
    db.server.start()
    check_after(db, scenarios, State.AFTER)


def test_a_full_wal_disk(machine):
    db, power = machine({"restart_after_crash": "off"})
    scenarios = Scenario.all_kinds(db)
    loads = [scenario.start() for scenario in scenarios]
    power.set_wal_full(True)
    assert [load.resume()[0] for load in loads] == [1] * 4
    wait_until(lambda: not (db.server.data / "postmaster.pid").exists())
    assert "No space left" in db.server.log()
    power.set_wal_full(False)
    db.server.start()
    check_after(db, scenarios, State.BEFORE, unlogged=State.EMPTY)


@pytest.mark.parametrize("omitted", [False, True])
def test_the_sync_request_is_needed(machine, omitted):
    db, power = machine()
    db.sql("CREATE TABLE t (a int)")
    client = db.spawn("-Fcsv", "t", env=fault("sync-request:omit") if omitted else None)
    client.stdin.write(ROWS.encode())
    client.stdin.flush()

    # Creating the file asks for a sync too; use that one up.
    started = "application_name = 'pg_bulkfill t: loading rows'"
    wait_until(lambda: db.sql(f"SELECT 1 FROM pg_stat_activity WHERE {started}"))
    db.sql("CHECKPOINT")
    assert client.communicate()[0] == b"COPY 20000\n"
    db.sql("CHECKPOINT")
    power.cut_power()
    assert (count(db) == 20000) != omitted


@pytest.mark.parametrize("omitted", [False, True])
def test_the_checkpoint_interlock_is_needed(machine, omitted):
    """A checkpoint comes between a range's logging and its writing."""
    db, power = machine({"log_checkpoints": "on"})
    db.sql("CREATE TABLE t (a int)")
    start = len(db.server.log())
    entries = ["logged:stop"] + ["interlock:omit"] * omitted
    client = db.spawn("--no-freeze", "t", db.file(ROWS), env=fault(*entries))
    writer = await_stopped(db.server, start)

    checkpoint = threading.Thread(target=db.server.sql, args=["CHECKPOINT"])
    checkpoint.start()
    wait_until(lambda: "checkpoint starting" in db.server.log()[start:])
    checkpoint.join(None if omitted else 1)
    assert checkpoint.is_alive() != omitted
    os.kill(writer, signal.SIGCONT)
    checkpoint.join()
    assert client.wait() == 0

    power.cut_power()
    assert (count(db) == 20000) != omitted


@pytest.mark.parametrize("omitted", [False, True])
def test_logging_the_transaction_id_is_needed(machine, omitted):
    """Otherwise a later transaction gets that id, and commits the load's rows."""
    db, power = machine()
    db.sql("CREATE TABLE t (a int); INSERT INTO t VALUES (0)")
    db.sql("VACUUM")
    env = fault("log-xid:omit") if omitted else None
    client = db.spawn("-j2", "--lock=exclusive", "t", env=env)  # so only pages
    client.stdin.write(ROWS.encode() * 20)
    client.stdin.flush()
    wait_until(lambda: db.value("SELECT pg_relation_size('t')") > 3 << 20)
    db.sql("SELECT pg_switch_wal()")
    power.cut_power()
    for _ in range(3):
        db.sql("INSERT INTO t VALUES (0)")
    assert (count(db) == 4) != omitted


@pytest.mark.parametrize("point", ["packed", "crowned"])
@pytest.mark.parametrize("commits", [False, True])
def test_a_checkpoint_while_an_index_is_packed(machine, point, commits):
    """The pages before it are out of recovery's reach, and the rest are not."""
    db, power = machine()
    db.sql("CREATE TABLE t (a int PRIMARY KEY)")
    path = db.file("".join(f"{n * 7919 % 400009}\n" for n in range(400009)))
    client = db.spawn("-j2", "t", path, env=fault(f"{point}:stop"))
    await_stopped(db.server)
    db.sql("CHECKPOINT")
    if commits:
        resume_until(db, lambda: client.poll() is not None)
    power.cut_power()
    assert client.wait() == (0 if commits else 1)
    db.sql("SET enable_seqscan = off")
    assert db.value("SELECT count(*) FROM t WHERE a >= 0") == 400009 * commits
    db.assert_intact()
