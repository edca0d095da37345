"""Standbys, backups and upgrades see a loaded table as any other."""

import os
import subprocess

import pytest
from harness import Server, wait_until
from harness.faults import await_quiet
from harness.jobs import folder_of
from harness.live import lines
from harness.scenario import Scenario, State, check_after


@pytest.fixture
def primary(new_server):
    server = new_server({"wal_keep_size": "1GB"})
    with server.create_database() as db:
        yield db


def logged_scenarios(db, **options):
    return [Scenario(db, append, **options) for append in (False, True)]


def data_files(server):
    sizes = {
        p.relative_to(server.data): p.stat().st_size
        for p in server.data.glob("base/*/[0-9]*")
    }
    return {path for path, size in sizes.items() if size > 0 and "_" not in path.name}


def test_a_standby_follows_both_ways_to_write_and_can_be_promoted(primary):
    scenarios = logged_scenarios(primary)
    standby = primary.server.standby({"shared_buffers": "512kB"})
    with primary.on(standby) as db:
        for scenario in scenarios:
            scenario.start().fail()
        await_quiet(primary)
        standby.catch_up(primary.server)
        check_after(db, scenarios, State.BEFORE, stop=False)
        assert data_files(standby) == data_files(primary.server)

        loads = [scenario.start() for scenario in scenarios]
        standby.catch_up(primary.server)
        scenarios[1].assert_state(State.BEFORE, db)
        for load in loads:
            load.commit()
        standby.catch_up(primary.server)
        check_after(db, scenarios, State.AFTER, stop=False)
        assert db.value(
            "SELECT bool_and(all_frozen) FROM pg_visibility_map('new_logged_0')"
        )

        standby.promote()
        check_after(db, scenarios, State.AFTER)


def test_a_standby_follows_new_tables_merges_and_keys_that_are_set_aside(primary):
    standby = primary.server.standby()

    def assert_follows(numbers, *flags):
        rows = "id,v\n" + lines(numbers, ",some text")
        folder = folder_of(primary, {"a.csv": rows, "b.csv": rows})
        result = primary.load("-v", "--tables", *flags, folder)
        standby.catch_up(primary.server)
        with primary.on(standby) as db:
            for table in "ab":
                found = db.sql(f"SELECT id, v FROM {table} ORDER BY id")
                assert found == [(n, "some text") for n in numbers]
        return result.stderr

    assert_follows(range(30_000), "--create")
    primary.sql("ALTER TABLE a ADD PRIMARY KEY (id)")
    primary.sql("ALTER TABLE b ADD PRIMARY KEY (id)")
    assert_follows(range(10_000, 50_000), "--sync")
    flags = ["--truncate", "--method=copy", "--lock=exclusive"]
    assert "set aside 1" in assert_follows(range(40_000), *flags)
    standby.promote()
    with primary.on(standby) as db:
        db.assert_intact()


def test_promotion_in_the_middle_of_a_load_and_rewinding_the_old_primary(new_server):
    server = new_server({"wal_keep_size": "1GB", "wal_log_hints": "on"})
    with server.create_database() as old:
        scenarios = logged_scenarios(old)
        standby = server.standby()
        loads = [scenario.start() for scenario in scenarios]
        standby.catch_up(server)
        standby.promote()
        for load in loads:
            load.commit()
        server.stop()

        with old.on(standby) as new:
            check_after(new, scenarios, State.BEFORE, stop=False)
            new.sql("CHECKPOINT")
            source = f"host={standby.dir} user=postgres"
            server.run(
                "pg_rewind", "-N", "-D", server.data, "--source-server", source, "-R"
            )
        server.configure({"unix_socket_directories": server.dir})
        server.start().catch_up(standby)
        server.promote()
        check_after(old, scenarios, State.BEFORE)


def test_a_backup_taken_mid_load_recovers_to_before_and_after_the_commit(new_server):
    server = new_server()
    archive = server.dir / "archive"
    server.run("mkdir", archive)
    server.restart({"archive_mode": "on", "archive_command": f"cp %p {archive}"})
    with server.create_database() as db:
        scenarios = logged_scenarios(db)
        loads = [scenario.start() for scenario in scenarios]
        settings = {"archive_mode": "off", "restore_command": f"cp {archive}/%f %p"}
        backups = {
            state: server.backup(settings=settings) for state in ("BEFORE", "AFTER")
        }
        db.sql("SELECT pg_create_restore_point('BEFORE')")
        for load in loads:
            load.commit()
        db.sql("SELECT pg_create_restore_point('AFTER')")
        last = db.value("SELECT pg_walfile_name(pg_switch_wal())")
        wait_until(
            lambda: db.value(
                "SELECT last_archived_wal >= %s FROM pg_stat_archiver", [last]
            )
        )

        for state, backup in backups.items():
            backup.configure(
                {"recovery_target_name": state, "recovery_target_action": "promote"}
            )
            backup.run("touch", backup.data / "recovery.signal")
            backup.start()
            wait_until(lambda: not backup.value("SELECT pg_is_in_recovery()"))
            with db.on(backup) as restored:
                check_after(restored, scenarios, State[state])


def test_an_incremental_backup_has_the_load(primary):
    server = primary.server
    if server.version < 17:
        pytest.skip("needs version 17")
    server.restart({"summarize_wal": "on"})
    scenarios = logged_scenarios(primary)
    loads = [scenario.start() for scenario in scenarios]
    full = server.backup()
    for load in loads:
        load.commit()
    changes = server.backup("--incremental", full.data / "backup_manifest")
    combined = Server(initdb=None)
    try:
        combined.run(
            "pg_combinebackup",
            "-N",
            "--no-manifest",
            full.data,
            changes.data,
            "-o",
            combined.data,
        )
        combined.configure({"unix_socket_directories": combined.dir})
        with primary.on(combined.start()) as db:
            check_after(db, scenarios, State.AFTER)
    finally:
        combined.destroy()


def test_tablespaces_on_a_standby_too(primary):
    primary.sql("SET allow_in_place_tablespaces = on")
    primary.sql("CREATE TABLESPACE other LOCATION ''")
    scenarios = Scenario.all_kinds(primary, tablespace="other")
    standby = primary.server.standby({"allow_in_place_tablespaces": "on"})
    for scenario in scenarios:
        scenario.load()
    standby.catch_up(primary.server)
    with primary.on(standby) as db:
        check_after(db, scenarios, State.AFTER)
    check_after(primary, scenarios, State.AFTER)


def test_pg_upgrade_needs_no_extension(primary, monkeypatch):
    """To the version that PG_UPGRADE_CONFIG names, or else to the same."""
    scenarios = Scenario.all_kinds(primary)
    for scenario in scenarios:
        scenario.load()
    old = primary.server
    for name in (primary.name, "template1"):
        subprocess.run(
            [old.dir / "bin/psql", "-Xqc", "DROP EXTENSION pg_bulkfill", name],
            env=primary.environment(),
            check=True,
        )
    old.stop()

    if "PG_UPGRADE_CONFIG" in os.environ:
        monkeypatch.setattr("harness.build.PG_CONFIG", os.environ["PG_UPGRADE_CONFIG"])
    new = Server(extension=False)
    try:
        new.run(
            "pg_upgrade",
            "-N",
            "-b",
            old.dir / "bin",
            "-B",
            new.dir / "bin",
            "-d",
            old.data,
            "-D",
            new.data,
        )
        with primary.on(new.start()) as db:
            check_after(db, scenarios, State.AFTER)
    finally:
        new.destroy()


@pytest.mark.parametrize("method", ["direct", "copy"])
@pytest.mark.parametrize("takeover", ["promotion", "promotion, idle", "restart"])
def test_a_standby_that_missed_the_load_cannot_vouch_for_it(primary, method, takeover):
    """It gives the load's transaction id to another transaction, or to none."""
    server = primary.server
    primary.sql("CREATE TABLE t (a int)")
    standby = server.standby()
    standby.stop()
    server.restart({"synchronous_standby_names": "*"})  # to hold COMMIT open
    client = primary.spawn("--method", method, "t", primary.file("1\n"))
    waiting = "SELECT 1 FROM pg_stat_activity WHERE wait_event = 'SyncRep'"
    wait_until(lambda: primary.sql(waiting))
    server.stop("immediate")

    standby.configure({"primary_conninfo": ""})
    if takeover == "restart":
        (standby.data / "standby.signal").unlink()
    standby.start()
    if takeover != "restart":
        standby.promote()
    for _ in range(0 if "idle" in takeover else 20):
        standby.sql("SELECT pg_current_xact_id()")
    address = server.dir / ".s.PGSQL.5432"
    address.unlink(missing_ok=True)
    address.symlink_to(standby.dir / ".s.PGSQL.5432")
    assert client.wait() == 3 and b"is unknown" in client.stderr.read()
