"""Rows that the leader inserts: small loads, free space and logical decoding."""

import base64
import json
import random
import re

import pytest
from harness import assert_refused, assert_same_as_copy, wait_until
from harness.live import METHODS, lines

WIDE = """
    CREATE TABLE t (
        id int, part int, plain text, packed text, kept text,
        outside bytea, PRIMARY KEY (id, part)
    ) PARTITION BY LIST (part);
    DO $$ BEGIN ALTER TABLE t ALTER packed SET COMPRESSION lz4;
    EXCEPTION WHEN feature_not_supported THEN END $$;
    ALTER TABLE t ALTER kept SET STORAGE MAIN, ALTER outside SET STORAGE EXTERNAL;
    CREATE TABLE t0 PARTITION OF t FOR VALUES IN (0);
    CREATE TABLE t1 (gone int, outside bytea, kept text, packed text, plain text,
        part int NOT NULL, id int NOT NULL);
    ALTER TABLE t1 DROP gone; ALTER TABLE t ATTACH PARTITION t1 DEFAULT;
"""
DIGEST = "SELECT count(*), sum(hashtextextended(t::text, 0)) FROM t"


def wide_rows(ids):
    """Values that are null, short, compressed in line, or moved either way."""
    rng = random.Random(ids[0])

    def value():
        size = rng.choice([0, 0, 9, 9, 90, 900, 9000])
        noise = base64.b64encode(rng.randbytes(size)).decode()
        return noise * rng.choice([1, 1, 4])

    return "".join(
        f"{n},{n % 3},{value()},{value()},{value()},{value()}\n" for n in ids
    )


@pytest.mark.parametrize("flag", ["--compress=off", "--compress=on"])
@pytest.mark.parametrize("rows, stdin", [(40, False), (600, True)])
def test_inserted_rows_equal_copys(db, rows, stdin, flag):
    schema = WIDE + "INSERT INTO t VALUES (-1, 0)"
    result = assert_same_as_copy(
        db,
        schema,
        wide_rows(range(rows)),
        ["-Fcsv", "-j3", flag],
        stdin=stdin,
        method="direct",
        refused=False,
    )
    assert result.report["wal"] == ("page-images" if stdin else "rows")


def test_a_bad_row_is_named_or_skipped(db):
    db.sql(
        "CREATE TABLE t (a int NOT NULL, b name[]);"
        "ALTER TABLE t ALTER b SET STORAGE PLAIN"
    )
    db.sql("INSERT INTO t VALUES (0)")
    too_big = '2,"{' + "x," * 200 + 'x}"\n'
    for row, pattern in [(",\n", "null value"), (too_big, "row is too big")]:
        assert_refused(db, "line 2.*" + pattern, "-Fcsv", "t", db.file("1,\n" + row))
    db.load("-Fcsv", "--max-errors=2", "--verify", "t", db.file(f",\n1,\n{too_big}"))
    assert db.rows() == ["(0,)", "(1,)"]


MANY = lines(range(400000))
PLANS = {
    "write new storage for.*empty and unused": ("", MANY),
    "insert rows into.*the input is small": ("INSERT INTO t VALUES (0)", "1\n"),
    "append to.*it is not empty": ("INSERT INTO t VALUES (0)", MANY),
    "append to.*much free space; the first 3 MB": (
        "INSERT INTO t SELECT generate_series(1, 100000);"
        "DELETE FROM t WHERE a < 100000",
        MANY,
    ),
    "insert rows into.*in a publication": ("CREATE PUBLICATION p FOR TABLE t", MANY),
    "insert rows into.*BRIN": (
        "ALTER TABLE t ADD b text; CREATE INDEX ON t USING brin (b);"
        "INSERT INTO t VALUES (0)",
        MANY,
    ),
}


@pytest.mark.parametrize("plan", PLANS)
def test_the_plan_says_which_way_and_why(db, plan):
    setup, rows = PLANS[plan]
    db.sql("CREATE TABLE t (a int);" + setup)
    db.sql("VACUUM t")
    before = db.value("SELECT count(*) FROM t")
    for flag in ["--dry-run", "-v"]:
        assert re.search(
            "plan: " + plan, db.load(flag, "-ca", "t", db.file(rows)).stderr
        )
    assert db.value("SELECT count(*) FROM t") == before + rows.count("\n")


@pytest.mark.parametrize(
    "rows, rounds, stdin", [(3, 30, True), (30000, 10, False), (30000, 10, True)]
)
def test_a_table_that_is_loaded_and_pruned_stays_near_copys_size(
    db, rows, rounds, stdin
):
    sizes = {}
    for method in METHODS:
        db.sql(f"CREATE TABLE {method} (day int, pad text)")
        for day in range(rounds):
            data = f"{day},{'x' * 60}\n" * rows
            if stdin:
                db.load("--method", method, method, input=data)
            else:
                db.load("--method", method, method, db.file(data))
            db.sql(f"DELETE FROM {method} WHERE day <= {day - 3}")
            db.sql(f"VACUUM {method}")
        sizes[method] = db.value(f"SELECT pg_relation_size('{method}')")
    assert db.rows("direct") == db.rows("copy")
    assert sizes["direct"] <= 1.3 * sizes["copy"]


@pytest.fixture
def logical(new_server):
    return new_server({"wal_level": "logical", "logical_decoding_work_mem": "64kB"})


@pytest.mark.parametrize("via_root", [False, True])
def test_a_subscriber_ends_with_the_same_rows(logical, via_root):
    with logical.create_database() as db, logical.create_database() as subscriber:
        db.sql(
            WIDE + f"CREATE PUBLICATION p FOR TABLE t"
            f" WITH (publish_via_partition_root = {via_root})"
        )
        db.sql("SELECT pg_create_logical_replication_slot('s', 'pgoutput')")
        subscriber.sql(WIDE)
        subscriber.sql(
            f"""CREATE SUBSCRIPTION s CONNECTION 'host={logical.dir} dbname={db.name}'
            PUBLICATION p
            WITH (create_slot = false, copy_data = false, streaming = on)"""
        )
        flags = ["--method=direct", "-Fcsv", "-j4", "t"]
        for step, more in enumerate(
            [[], [], ["--truncate"], ["--lock=exclusive"], ["--skip-logical-decoding"]]
        ):
            rows = wide_rows(range(step * 300, step * 300 + 300))
            assert db.run(*more, *flags, input=rows + "bad\n").returncode == 1
            db.load(*more, *flags, input=rows)
            expected = db.sql(DIGEST)
            wait_until(lambda: subscriber.sql(DIGEST) == expected)
        assert expected[0][0] == 900
        wait_until(
            lambda: db.value("SELECT stream_txns FROM pg_stat_replication_slots")
        )
        db.assert_intact()


def test_every_row_is_decoded_unless_the_user_skips_that(logical):
    with logical.create_database() as db:
        db.sql("CREATE TABLE t (a int); CREATE UNLOGGED TABLE u (a int)")
        db.sql("SELECT pg_create_logical_replication_slot('s', 'test_decoding')")

        def load(*arguments):
            result = db.load(
                "--json", "--method=direct", *arguments, input="7\n" * 1000
            )
            decoded = """SELECT count(*)
                FROM pg_logical_slot_get_changes('s', NULL, NULL)
                WHERE data ~ 'INSERT: a.*7'"""
            return json.loads(result.stdout)["wal"], db.value(decoded)

        assert load("t") == load("--truncate", "t") == ("rows", 1000)
        assert load("--skip-logical-decoding", "t") == ("page-images", 0)
        assert load("u") == ("none", 0)
