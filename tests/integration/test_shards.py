"""Sharded tables: every shard gets from a direct load what it gets from COPY."""

import random
import uuid

import pytest
from harness import wait_until
from harness.cluster import SETTINGS, CitusCluster, has_citus, make_servers
from harness.jobs import failure, report
from harness.live import (
    WAITING,
    OpenLoad,
    await_waiters,
    impatient,
    in_background,
    lines,
)

FINISHED = """SELECT 1 FROM pg_stat_activity
    WHERE query ~ '^SELECT bulkfill.finish' AND state ~ '^idle'"""


def load(cluster, *args, **options):
    found = report(cluster.db, *args, **options)
    assert found["method"] == "direct", found["reason"]
    return found


def assert_like_copy(cluster, text, *flags, columns=""):
    """Loads t directly and u by COPY, and compares them shard for shard."""
    path = cluster.db.file(text)
    listed = f"({columns})" if columns else ""
    cluster.db.sql(f"COPY u {listed} FROM '{path}' (FORMAT csv)")
    flags += (f"--columns={columns}",) if columns else ()
    found = load(cluster, "-Fcsv", *flags, "t", path)
    assert found["rows"] == text.count("\n")
    assert cluster.contents("t") == cluster.contents("u")
    return found


def create_both(cluster, *args, **options):
    for table in "tu":
        cluster.create(table, *args, **options)


def test_random_rows_of_many_types(cluster):
    cluster.db.sql("SELECT lo_create(0) FROM generate_series(1, 3)")  # other OIDs
    cluster.define(
        """CREATE TYPE mood AS ENUM ('sad', 'ok', 'glad');
        CREATE DOMAIN small AS int CHECK (VALUE < 100)"""
    )
    columns = """k bigint NOT NULL, m mood, ms mood[], s small, ss small[], p point,
        at timestamptz, body text, twice bigint GENERATED ALWAYS AS (k * 2) STORED"""
    create_both(cluster, columns, ", PRIMARY KEY (k), CHECK (k > -1e18)")
    rng = random.Random(1)

    def row():
        mood = rng.choice(["sad", "ok", "glad"])
        moods = rng.choice(["", "{}", f"{{NULL,{mood}}}", f"{{{{{mood}}},{{ok}}}}"])
        body = rng.randbytes(4000 if rng.random() < 0.01 else 60).hex()
        return (
            f'{rng.randrange(-2**59, 2**59)},{mood},"{moods or "{ok}"}",7,"{{1,2}}",'
            f'"({rng.random()},1)",2024-07-01 12:00,{body}\n'
        )

    for flags in ["-j3", "--verify"], ["-j3", "--verify"], ["--lock=exclusive"]:
        assert_like_copy(cluster, "".join(row() for _ in range(12000)), *flags)
    cluster.assert_intact()


KEYS = {
    "int2": lambda rng: rng.randrange(-(2**15), 2**15),
    "int4": lambda rng: rng.randrange(-(2**31), 2**31),
    "text": lambda rng: "é" + "x" * rng.randrange(200) + str(rng.random()),
    "varchar(30)": lambda rng: rng.random(),
    "bytea": lambda rng: "\\x" + rng.randbytes(rng.randrange(30)).hex(),
    "uuid": lambda rng: uuid.UUID(int=rng.getrandbits(128)),
    "bool": lambda rng: rng.random() < 0.5,
    "date": lambda rng: f"{rng.randrange(1900, 2100)}-02-03",
    "time": lambda rng: f"{rng.randrange(24)}:{rng.randrange(60)}",
    "timestamptz": lambda rng: f"{rng.randrange(1900, 2100)}-02-03 04:05+01",
}


def test_random_keys_find_their_shards(cluster):
    rng = random.Random(2)
    for type, make in KEYS.items():
        create_both(cluster, f"k {type}")
        assert_like_copy(cluster, "".join(f"{make(rng)}\n" for _ in range(300)))
        cluster.db.sql("DROP TABLE t, u")
        for node in cluster.nodes if cluster.kind == "fdw" else []:
            node.sql("DROP SCHEMA public CASCADE; CREATE SCHEMA public")


def test_defaults_and_sequences_are_the_coordinators(cluster):
    create_both(cluster, "k bigserial, v int, note text DEFAULT 'none'")
    assert_like_copy(cluster, lines(range(200000)), "-j3", columns="v")
    assert cluster.db.value("SELECT count(*) FROM t WHERE k <> v + 1") == 0
    load(cluster, "--advance-sequences", "--analyze", "t", input="900000,1,a\n")
    assert cluster.db.value("SELECT nextval('t_k_seq')") == 900001


def test_bad_rows_have_lines_and_can_be_skipped(cluster):
    cluster.create("t", "k int, v int NOT NULL", ", CHECK (v > 0), UNIQUE (k)")
    db, good = cluster.db, lines(range(1000), ",1")
    for bad, state in ("2000,", "23502"), ("2000,0", "23514"), ("x,1", "22P02"):
        for flags in [], ["--dry-run"]:
            error = failure(
                db, *flags, "-Fcsv", "t", db.file(f"{good}{bad}\n3000,-1\n")
            )
            assert (error["sqlstate"], error["line"]) == (state, 1001)
    error = failure(db, "-Fcsv", "t", db.file(good + "7,1\n"))
    assert (error["sqlstate"], error["line"]) == ("23505", 1001)

    text = "2000,\n" + good + "2001,0\n"
    for flags in ["--dry-run"], ["--verify"]:
        assert db.rows() == []
        found = load(cluster, *flags, "--max-errors=2", "-Fcsv", "t", input=text)
        assert (found["rows"], found["rejected"]) == (1000, 2)
    assert len(db.rows()) == 1000


def test_truncate_is_all_or_nothing(cluster):
    cluster.create("t", "k int")
    assert load(cluster, "t", input=lines(range(100)))["frozen"]
    failure(cluster.db, "--truncate", "-Fcsv", "t", input="1\nx\n")
    load(cluster, "--truncate", "--verify", "t", input="7\n")
    assert sum(cluster.contents(), []) == ["(7)"]


def test_others_read_and_write_beside_a_load(cluster):
    cluster.create("t", "k int")
    cluster.db.sql("INSERT INTO t VALUES (-1)")
    running = OpenLoad(cluster.db, lines(range(400000)), "t")
    other = impatient(cluster.db)
    other.execute(
        "INSERT INTO t SELECT generate_series(-20, -2); SELECT count(*) FROM t"
    )
    assert other.fetchall() == [(20,)]
    assert "method direct" in running.commit()
    assert cluster.db.value("SELECT count(*) FROM t") == 400020


def test_a_deadlock_across_servers_is_broken(cluster):
    """Two sessions act as another load: one is waited for, and the other waits."""
    cluster.create("t", "k int", ", UNIQUE (k)")
    cluster.db.sql("INSERT INTO t SELECT generate_series(1, 60)")
    (one, first), (two, second) = cluster.shards("t")[:2]
    keys = [one.value(f"DELETE FROM {first} RETURNING k")]
    keys += [two.value(f"DELETE FROM {second} RETURNING k")]
    cluster.db.sql("INSERT INTO t VALUES (-1)")

    stranger = one.connect(autocommit=False).cursor()
    stranger.execute(f"INSERT INTO {first} VALUES ({keys[0]})")
    client = cluster.db.spawn("t", cluster.db.file(lines(keys)))
    await_waiters(one)
    rival = two.connect(autocommit=False).cursor()
    for session in stranger, rival:
        session.execute("SELECT pg_advisory_xact_lock_shared(1651862635, 1)")
    wait_until(lambda: two.sql(FINISHED))
    waiting = in_background(rival, f"INSERT INTO {second} VALUES ({keys[1]})")
    assert client.wait(60) == 1 and b"deadlock detected" in client.stderr.read()
    waiting.result()


def test_what_a_node_lacks_is_named_and_copy_takes_over(fdw, bare_server):
    fdw.create("t", "k int")
    fdw.nodes[0].sql("DROP EXTENSION pg_bulkfill")
    with bare_server.create_database() as bare:
        bare.sql("CREATE TABLE t_1 (k int); CREATE TABLE t_4 (k int)")
        fdw.db.sql(
            f"""ALTER SERVER s1 OPTIONS
            (SET host '{bare_server.dir}', SET dbname '{bare.name}')"""
        )
        found = report(fdw.db, "t", input=lines(range(50)))
        assert (found["method"], len(fdw.db.rows())) == ("copy", 50)
    assert found["reason"].count("does not have the pg_bulkfill extension") == 2
    assert "no room for a prepared transaction" in found["reason"]


def test_nodes_on_one_server_need_a_prepared_transaction_each(fdw):
    fdw.create("t", "k int")
    node = fdw.nodes[0]
    with node.server.create_database() as second:
        second.sql("CREATE TABLE t_1 (k int); CREATE TABLE t_4 (k int)")
        fdw.db.sql(
            f"""ALTER SERVER s1 OPTIONS
            (SET host '{node.server.dir}', SET dbname '{second.name}')"""
        )
        others = range(SETTINGS["max_prepared_transactions"] - 1)
        for n in others:
            node.sql(f"BEGIN; PREPARE TRANSACTION 'other {n}'")
        result = fdw.db.run("t", input=lines(range(50)))
        for n in others:
            node.sql(f"ROLLBACK PREPARED 'other {n}'")
        assert result.returncode == 0 and "no room for a prepared" in result.stderr
        load(fdw, "t", input=lines(range(50)))


@pytest.mark.parametrize("estimates", ["false", "true"])
def test_the_wait_for_a_shards_lock_is_bounded(fdw, estimates):
    fdw.create("t", "k int")
    fdw.db.sql(f"ALTER SERVER s0 OPTIONS (use_remote_estimate '{estimates}')")
    fdw.nodes[0].sql("BEGIN; LOCK t_0")
    result = fdw.db.run("--lock-timeout=0.2", "t", input=lines(range(50)))
    cause = {"false": "lock timeout", "true": "statement timeout"}[estimates]
    assert result.returncode == 1 and cause in result.stderr


def test_a_node_that_the_client_cannot_reach(fdw):
    fdw.create("t", "k int")
    fdw.db.sql(
        f"""CREATE ROLE {fdw.db.name} SUPERUSER LOGIN;
        ALTER USER MAPPING FOR PUBLIC SERVER s0 OPTIONS (user 'postgres');
        ALTER USER MAPPING FOR PUBLIC SERVER s1 OPTIONS (user 'postgres')"""
    )
    found = report(fdw.db, "-U", fdw.db.name, "t", input=lines(range(50)))
    assert "the client cannot connect" in found["reason"] and len(fdw.db.rows()) == 50


def test_an_address_that_leads_the_client_elsewhere(fdw):
    """Without a host, each side takes its own default."""
    fdw.create("t", "k int")
    home = fdw.servers[0]
    home.environment = [f"PGHOST={fdw.nodes[0].server.dir}"]
    home.restart()
    try:
        fdw.db.sql("ALTER SERVER s0 OPTIONS (DROP host, SET dbname 'postgres')")
        tables = "CREATE TABLE t_0 (k int); CREATE TABLE t_3 (k int)"
        for server in fdw.servers[:2]:
            server.sql(tables)
        found = report(fdw.db, "t", input=lines(range(50)))
        assert "another database" in found["reason"] and len(fdw.db.rows()) == 50
    finally:
        for server in fdw.servers[:2]:
            server.sql("DROP TABLE t_0, t_3")
        home.environment = []
        home.restart()


@pytest.mark.parametrize(
    "change, reason",
    [
        ("ALTER TABLE t_0 ALTER k TYPE bigint", "not defined as the table's"),
        ("ALTER TABLE t_3 ALTER k TYPE bigint", "has other columns"),
        ("ALTER TABLE t_0 ADD d int DEFAULT 1", "of its own"),
        ("CREATE RULE r AS ON INSERT TO t_3 DO ALSO NOTIFY n", "has a rule"),
        (
            """CREATE TRIGGER g BEFORE INSERT ON t_3 EXECUTE FUNCTION g()""",
            'has trigger "g"',
        ),
    ],
)
@pytest.mark.one_version
def test_shards_that_differ_take_copy(fdw, change, reason):
    fdw.create("t", "k int")
    fdw.nodes[0].sql(
        """CREATE FUNCTION g() RETURNS trigger LANGUAGE plpgsql
        AS 'BEGIN RETURN NULL; END'"""
    )
    fdw.nodes[0].sql(change)
    for flags in [], ["--truncate"]:
        found = report(fdw.db, *flags, "t", input=lines(range(50)))
        assert reason in found["reason"] and len(fdw.db.rows()) == 50


@pytest.mark.parametrize("key", ["k", "(k + 0)"])
def test_own_partitions_beside_foreign_ones_of_other_shapes(fdw, key):
    one, two = fdw.nodes[:2]
    one.sql(
        """CREATE SCHEMA "Far";
        CREATE TABLE "Far".a (x int, "V v" text, spare int, k int)
            PARTITION BY RANGE (k);
        CREATE TABLE a1 PARTITION OF "Far".a FOR VALUES FROM (10) TO (15);
        CREATE TABLE "Far".b ("V v" text CHECK ("V v" <> 'no'), k int, spare int);
        ALTER TABLE "Far".a DROP x"""
    )
    two.sql("CREATE TABLE c (k int, v text) PARTITION BY LIST ((k % 2))")
    two.sql("CREATE TABLE c0 PARTITION OF c FOR VALUES IN (0)")
    fdw.db.sql(
        f"""CREATE TABLE t (k int, v text) PARTITION BY RANGE ({key});
        CREATE TABLE own PARTITION OF t FOR VALUES FROM (0) TO (10);
        CREATE FOREIGN TABLE a PARTITION OF t FOR VALUES FROM (10) TO (20) SERVER s0
            OPTIONS (schema_name 'Far');
        CREATE FOREIGN TABLE b PARTITION OF t FOR VALUES FROM (20) TO (30) SERVER s0
            OPTIONS (schema_name 'Far');
        CREATE FOREIGN TABLE c PARTITION OF t FOR VALUES FROM (30) TO (40) SERVER s1;
        ALTER TABLE a ALTER v OPTIONS (column_name 'V v');
        ALTER TABLE b ALTER v OPTIONS (column_name 'V v')"""
    )
    text = "1,own\n11,a\n17,none\n21,b\n22,no\n30,c\n31,none\n50,none\n"
    for flags in ["--dry-run"], ["--verify"], ["--truncate", "--verify"]:
        found = load(fdw, *flags, "--max-errors=4", "-Fcsv", "t", input=text)
        assert (found["rows"], found["rejected"]) == (4, 4)
    assert fdw.db.rows() == ["(1,own)", "(11,a)", "(21,b)", "(30,c)"]


def test_reference_tables_and_keys_to_them(citus):
    citus.create("r", "id int PRIMARY KEY CHECK (id > 0)", key=None)
    found = load(citus, "--max-errors=1", "--verify", "r", input=lines(range(9)))
    assert (found["rows"], found["rejected"]) == (8, 1)
    assert citus.contents("r") == [citus.db.rows("r")] * 3

    citus.create("t", "k int, id int", ", FOREIGN KEY (id) REFERENCES r")
    text = lines(range(100), ",1")
    for bad, state in ("5,9", "23503"), (",1", "22004"):
        error = failure(citus.db, "-Fcsv", "t", citus.db.file(f"{text}{bad}\n"))
        assert (error["sqlstate"], error["line"]) == (state, 101)
    assert load(citus, "t", input=text)["rows"] == 100


def test_a_distributed_table_with_partitions(citus):
    for table in "tu":
        citus.db.sql(
            f"""CREATE TABLE {table} (k int, d int) PARTITION BY RANGE (d);
            CREATE TABLE {table}1 PARTITION OF {table} FOR VALUES FROM (0) TO (5);
            CREATE TABLE {table}2 PARTITION OF {table} FOR VALUES FROM (5) TO (9);
            SELECT create_distributed_table('{table}', 'k')"""
        )
    assert_like_copy(citus, "".join(f"{n},{n % 9}\n" for n in range(999)), "--verify")
    assert citus.contents("t1") == citus.contents("u1")
    for table in "t", "t1":
        assert failure(citus.db, "-Fcsv", table, input="1,1\n2,9\n")["line"] == 2


@pytest.mark.parametrize("mode", ["block_writes", "force_logical"])
@pytest.mark.parametrize(
    "flags", [[], ["--skip-logical-decoding"]], ids=["rows", "pages"]
)
def test_a_shard_move_during_a_load_loses_no_row(mode, flags):
    if not has_citus():
        pytest.skip("the server does not have Citus")
    servers = make_servers("citus", {"wal_level": "logical"})
    try:
        citus = CitusCluster([server.start() for server in servers])
        citus.create("t", "k int PRIMARY KEY")
        citus.db.sql("INSERT INTO t VALUES (-1)")
        (source, name), (target, _) = citus.shards("t")[:2]
        running = OpenLoad(citus.db, lines(range(400000)), *flags, "t")
        move = in_background(
            citus.db.connect().cursor(),
            f"""SELECT citus_move_shard_placement({name.split('_')[-1]},
            '{source.server.dir}', 5432, '{target.server.dir}', 5432, '{mode}')""",
        )
        wait_until(lambda: any(server.value(WAITING) for server in servers))
        late = citus.db.spawn("t", citus.db.file(lines(range(500000, 501000))))
        assert "method direct" in running.commit(lines(range(400000, 500000)))
        move.result()
        assert late.wait(60) == 0 and b"method direct" in late.stderr.read()
        assert citus.shards("t")[0] == (target, name)
        assert citus.db.value("SELECT count(*) FROM t") == 501001
        citus.close()
    finally:
        for server in servers:
            server.destroy()


def test_a_deadlock_with_a_distributed_transaction_is_broken(citus):
    citus.create("t", "k int UNIQUE")
    citus.db.sql("INSERT INTO t SELECT generate_series(1, 60)")
    (one, first), (two, second) = citus.shards("t")[:2]
    keys = [one.value(f"DELETE FROM {first} RETURNING k")]
    keys += [two.value(f"DELETE FROM {second} RETURNING k")]
    other = citus.db.connect(autocommit=False).cursor()
    other.execute(f"INSERT INTO t VALUES ({keys[0]})")
    client = citus.db.spawn("t", citus.db.file(lines(keys)))
    wait_until(lambda: one.value(WAITING) and two.sql(FINISHED))
    other.execute(f"INSERT INTO t VALUES ({keys[1]})")
    assert client.wait(60) == 1 and b"deadlock detected" in client.stderr.read()


def test_a_shards_check_has_the_settings_that_it_has_under_copy(cluster):
    create_both(cluster, "k int, at timestamptz", ", CHECK (at::date = '2020-01-01')")
    text = lines(range(20), ",2020-01-01 23:00+00")
    assert_like_copy(cluster, text, "--timezone=Asia/Tokyo", "--verify")


@pytest.mark.one_version
def test_what_postgres_fdw_does_on_a_shard_is_left_to_it(fdw):
    fdw.create("t", "k int NOT NULL")
    node = fdw.nodes[0]
    node.sql("CREATE TABLE child () INHERITS (t_3); INSERT INTO child VALUES (-1)")
    assert "children" in report(fdw.db, "--truncate", "t", input="1\n")["reason"]
    assert fdw.db.rows() == ["(1)"]
    node.sql("ALTER TABLE t_0 ALTER k ADD GENERATED ALWAYS AS IDENTITY")
    assert failure(fdw.db, "t", input=lines(range(50)))["sqlstate"] == "428C9"


def test_several_tables_and_merges_say_why_they_are_not_direct(citus):
    create_both(citus, "k int PRIMARY KEY")
    path = citus.db.file("1\n")
    assert (
        "only table" in report(citus.db, "--tables", f"t={path}", f"u={path}")["reason"]
    )
    assert "cannot merge" in failure(citus.db, "--sync", "t", path)["message"]
