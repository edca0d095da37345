"""The two ways to write, the WAL modes, and what a load leaves in the catalog."""

import json
import subprocess

import pytest
from harness import assert_refused, build, wait_until
from harness.scenario import Scenario, State, assert_checksums, check_after

ROWS = "".join(f"{n}\n" for n in range(100000))


def load(db, *flags):
    return json.loads(db.load("--json", *flags, "t", input=ROWS).stdout)


def test_new_storage_is_frozen_and_an_append_is_not(db):
    db.sql("CREATE TABLE t (a int)")
    summary = """SELECT all_visible, all_frozen, relallvisible, relpages, reltuples
        FROM pg_visibility_map_summary('t'), pg_class WHERE relname = 't'"""
    assert load(db)["frozen"]
    assert db.sql(summary) == [(443, 443, 443, 443, 100000)]
    assert not load(db)["frozen"]

    # The append has filled the last page, and left pg_class alone.
    assert db.sql(summary) == [(442, 442, 443, 443, 100000)]
    assert not load(db, "--truncate", "--no-freeze")["frozen"]
    assert db.sql(summary) == [(0, 0, 0, 443, 100000)]
    db.assert_intact()


def test_one_worker_keeps_the_files_order_and_the_fillfactor(db):
    db.sql(
        "CREATE TABLE t (a int) WITH (fillfactor = 40);"
        " CREATE TABLE c (LIKE t) WITH (fillfactor = 40)"
    )
    db.sql("COPY c FROM %s", [str(db.file(ROWS))])
    load(db, "-j1")
    assert db.sql("SELECT ctid, a FROM t") == db.sql("SELECT ctid, a FROM c")


def test_the_statistics_count_rows_and_dead_ones(db):
    db.sql("CREATE TABLE t (a int)")
    load(db)
    assert_refused(db, "line 400001", "-j1", "t", input=ROWS * 4 + "x\n")
    counts = (
        "SELECT n_live_tup, n_dead_tup FROM pg_stat_user_tables WHERE n_dead_tup > 0"
    )
    [(live, dead)] = wait_until(lambda: db.sql(counts))
    assert live == 100000 and 300000 < dead <= 400000


@pytest.mark.parametrize(
    "level, flags, mode",
    [
        ("minimal", [], "synced"),
        ("replica", ["--wal=on"], "page-images"),
        ("replica", ["--wal=off"], "synced"),
    ],
)
def test_wal_modes_survive_a_crash(new_server, level, flags, mode):
    server = new_server(
        {"wal_level": level, "max_wal_senders": 0, "wal_compression": "on"}
    )
    with server.create_database() as db:
        new, append, *unlogged = scenarios = Scenario.all_kinds(db)
        start = db.value("SELECT pg_current_wal_insert_lsn()")
        assert new.load(*flags)["wal"] == mode
        logged = db.value("SELECT pg_current_wal_insert_lsn() - %s::pg_lsn", [start])
        assert (logged > len(new.input) / 2) == (mode == "page-images")
        assert append.load()["wal"] == "page-images"
        assert [scenario.load(*flags)["wal"] for scenario in unlogged] == ["none"] * 2
        server.restart(mode="immediate")
        check_after(db, scenarios, State.AFTER, unlogged=State.EMPTY)


def test_wal_off_is_refused_where_something_needs_the_wal(new_server):
    server = new_server()
    with server.create_database() as db:
        db.sql("CREATE TABLE t (a int)")
        assert "must be taken again" in db.load("--wal=off", "t", input="1\n").stderr
        assert_refused(db, "cannot append", "--wal=off", "t", input="1\n")

        def refused(pattern):
            assert_refused(db, pattern, "--wal=off", "--truncate", "t", input="2\n")

        db.sql("SELECT pg_create_physical_replication_slot('s')")
        refused("slot")
        db.sql("SELECT pg_drop_replication_slot('s')")
        backup = db.connect()
        backup.cursor().execute("SELECT pg_backup_start('b', true)")
        refused("pg_backup_start")
        backup.cursor().execute("SELECT pg_backup_stop(false)")
        standby = server.standby()
        wait_until(lambda: db.sql("SELECT 1 FROM pg_stat_replication"))
        refused("standby")
        standby.stop()
        if server.version >= 17:
            server.restart({"summarize_wal": "on"})
            refused("summarize_wal")
        server.restart({"archive_mode": "on", "archive_command": "true"})
        refused("archiving")


@pytest.mark.unsanitized
def test_loads_across_the_segment_boundary(new_server):
    """Rows fill a tenth of each page, so the input is small and so is the WAL."""
    server = new_server({"max_wal_size": "4GB"})
    with server.create_database() as db:
        db.sql("CREATE TABLE t (n int, pad char(500)) WITH (fillfactor = 10)")
        db.load("-j3", "t", input="".join(f"{n},x\n" for n in range(131000)))

        # With so many blanks, this is not small enough to be inserted as rows.
        more = "".join(f"{n},{'x':4000}\n" for n in range(131000, 131300))
        db.load("-j3", "-Fcsv", "t", db.file(more))
        facts = "SELECT count(*), sum(n), pg_relation_size('t') / 8192 FROM t"
        expected = [(131300, sum(range(131300)), 131300)]
        assert db.sql(facts) == expected

        db.sql("TRUNCATE t; CHECKPOINT")
        db.load("-j3", "t", input="".join(f"{n},x\n" for n in range(131300)))
        assert db.sql(facts) == expected
        server.restart(mode="immediate")
        assert db.sql(facts) == expected
        db.assert_intact()
    assert_checksums(server)


def test_many_jobs_make_do_with_few_connections(new_server):
    server = new_server({"max_connections": 4, "superuser_reserved_connections": 0})
    with server.create_database() as db:
        db.sql("CREATE TABLE t (a int)")
        for busy in range(3):
            wait_until(
                lambda: db.value("SELECT sum(numbackends) FROM pg_stat_database")
                == 1 + busy
            )
            result = db.load("-j32", "--truncate", "t", input=ROWS * 3)
            assert "of 32 workers" in result.stderr
            assert db.value("SELECT count(*) FROM t") == 300000
            db.connect()


@pytest.mark.unsanitized
def test_memory_does_not_grow_with_the_input(db):
    def peak_kilobytes(rows):
        generate = [build.built("generator", "GENERATOR"), "lineitem", str(rows)]
        with subprocess.Popen(generate, stdout=subprocess.PIPE) as source:
            client = db.spawn("-j4", "--truncate", "lineitem", stdin=source.stdout)
            peak = 0
            while client.poll() is None:
                with open(f"/proc/{client.pid}/status") as status:
                    fields = dict(line.split(":") for line in status)
                peak = max(peak, int(fields.get("VmHWM", "0").split()[0]))
        assert client.returncode == 0
        return peak

    db.sql(
        (build.TOP / "data" / "lineitem.sql")
        .read_text()
        .replace("TABLE", "UNLOGGED TABLE")
    )
    small, large = peak_kilobytes(200000), peak_kilobytes(2000000)
    assert large < 96 * 1024 and large < small + 8 * 1024


def test_a_file_system_without_fallocate(new_server):
    """A preloaded library answers as musl does for one."""
    server = new_server({"dynamic_shared_memory_type": "mmap"})
    library = server.dir / "unsupported.so"
    source = "#include <errno.h>\n" + "".join(
        f"int {name}(int fd, long offset, long len) {{ return EOPNOTSUPP; }}\n"
        for name in ["posix_fallocate", "posix_fallocate64"]
    )
    command = ["cc", "-shared", "-fPIC", "-xc", "-", "-o", library]
    subprocess.run(command, input=source, text=True, check=True)
    library.chmod(0o755)
    server.environment = [f"LD_PRELOAD={library}"]
    server.restart()
    with server.create_database() as db:
        db.sql("CREATE TABLE t (a int)")
        for _ in ["new storage", "append"]:
            db.load("--method=direct", "t", input="1\n" * 100000)
        assert db.value("SELECT sum(a) FROM t") == 200000
        db.assert_intact()
