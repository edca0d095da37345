"""B-trees that the writers build are as good as the server's, or left to it."""

import os
import random
import re

import pytest
from harness import assert_refused, assert_same_as_copy, values, wait_until
from harness.faults import fault
from harness.live import lines

COLUMNS = """n int NOT NULL, small int2, big int8, flag bool, day date, price numeric,
    ratio float8, id uuid, word text, long text, padded char(6), host inet,
    tag name, mood mood, list int[]"""

INDEXES = [
    "UNIQUE (n)",
    "UNIQUE (small, n DESC) INCLUDE (word)",
    "UNIQUE (big, n) NULLS NOT DISTINCT",
    "UNIQUE (id)",
    "(small)",
    "(small) WITH (deduplicate_items = off)",
    "(big DESC NULLS LAST) WITH (fillfactor = 100)",
    "(flag, day NULLS FIRST) WITH (fillfactor = 10)",
    "(big, big DESC, n)",
    "(price DESC, n)",
    "(ratio)",
    "(word)",
    "(word DESC, small)",
    "(word text_pattern_ops)",
    "(word COLLATE linguistic, flag)",
    "(word COLLATE caseless)",
    "(long)",
    "(padded, host)",
    "(host DESC)",
    "(tag)",
    "(mood, list)",
]

# The server says this of each index that it builds itself.
SERVERS_BUILD = re.compile(r'building index "(\w+)"')
WATCHED = "-c client_min_messages=debug1"


def random_row(rng, n):
    word = "".join(rng.choices("aAbé -", k=rng.choice([0, 1, 3, 14, 15, 16, 17])))
    long = "prefix that many have, " * rng.choice([1, 1, 1, 1, 30]) + word
    row = [
        rng.randint(-3, 300),
        rng.choice([-1, 1]) * rng.getrandbits(rng.choice([4, 33, 63])),
        rng.choice("tf"),
        values.date(rng),
        rng.choice(["NaN", "-1.0", "-1", f"{rng.gauss(0, 10**6):.{n % 5}f}"]),
        rng.choice(["NaN", "-0", "0", rng.random()]),
        rng.randbytes(16).hex(),
        word,
        rng.randbytes(950).hex() if n % 50 == 0 else long,
        word[:5],
        values.address(False)(rng),
        word,
        values.MOOD(rng),
        "{%d}" % rng.randrange(9),
    ]
    return [str(n)] + [None if rng.random() < 0.1 else str(value) for value in row]


def create_collations(db):
    """Those of ICU, where the server has it."""
    if db.sql("SELECT 1 FROM pg_collation WHERE collname = 'und-x-icu'"):
        db.sql(
            """CREATE COLLATION linguistic FROM "und-x-icu"; CREATE COLLATION caseless
            (provider = icu, locale = '@colStrength=primary', deterministic = false)"""
        )
    else:
        db.sql(
            """CREATE COLLATION linguistic (locale = 'C.UTF-8');
            CREATE COLLATION caseless FROM "POSIX" """
        )


def create_indexes(db):
    for number, index in enumerate(INDEXES):
        kind, _, rest = index.partition("(")
        db.sql(f"CREATE {kind} INDEX i{number} ON t ({rest}")


def load(db, data, *flags, settings="", faults=()):
    """Returns the indexes that the server has built, and standard error."""
    options = f"{WATCHED} {settings} " + fault(*faults)["PGOPTIONS"]
    flags = ["--method=direct", "-Fcsv", *flags, "t", db.file(data)]
    err = db.load(*flags, env={"PGOPTIONS": options}).stderr
    db.assert_intact()
    assert "one by one" not in err
    return set(SERVERS_BUILD.findall(err)), err


SIZES = """SELECT indexrelid::regclass::text, pg_relation_size(indexrelid) / 8192,
    relpages, reltuples FROM pg_index JOIN pg_class ON oid = indexrelid
    WHERE indrelid = 't'::regclass ORDER BY 1"""


@pytest.mark.parametrize(
    "count, jobs, memory", [(1, 1, 64), (900, 1, 64), (60000, 4, 1), (60000, 2, 64)]
)
def test_every_shape_of_index(db, count, jobs, memory):
    rng = random.Random(count + jobs)
    rows = [random_row(rng, n) for n in rng.sample(range(-count, count), count)]
    db.sql(f"{values.TYPES_SQL} CREATE TABLE t ({COLUMNS})")
    db.sql("ALTER TABLE t SET (toast_tuple_target = 8160)")
    create_collations(db)
    create_indexes(db)
    data = "".join(map(values.csv_line, rows))
    settings = f"-c maintenance_work_mem={memory}MB"
    built, err = load(db, data, f"-j{jobs}", settings=settings)
    assert built == set() and "warning" not in err

    db.sql("BEGIN")
    ours = db.sql(SIZES)
    db.sql("REINDEX TABLE t")
    for (name, pages, *facts), (_, theirs, *_) in zip(ours, db.sql(SIZES)):
        assert abs(pages - theirs) <= 0.05 * theirs, name
        assert facts == [pages, count]
    db.sql("ROLLBACK")

    # Splitting and deleting pages follows the links in both directions.
    db.sql("DELETE FROM t WHERE small < 150 OR n % 3 = 0")
    db.sql("VACUUM t")
    db.sql("UPDATE t SET n = n + 200000, word = word || 'x' WHERE n % 2 = 0")
    db.assert_intact()


def test_runs_that_are_too_many_for_one_merge(db):
    db.sql("CREATE TABLE t (a int8 PRIMARY KEY, b int); CREATE INDEX ON t (b)")
    data = "".join(f"{n * 7919 % 1000003},{n % 1000}\n" for n in range(1000003))
    settings = "-c maintenance_work_mem=1MB"
    assert load(db, data, "-j4", settings=settings)[0] == set()
    db.sql("SET enable_seqscan = off")
    descending = "SELECT array_agg(a) FROM (SELECT a FROM t ORDER BY a DESC) s"
    assert db.value(descending) == list(range(1000002, -1, -1))


def test_the_toast_tables_index_and_those_that_are_left_to_the_server(db):
    db.sql(
        """CREATE TABLE t (a int, b text, c text); ALTER TABLE t ALTER b SET STORAGE
        EXTERNAL; CREATE INDEX plain ON t (a); CREATE INDEX outside ON t (b);
        CREATE INDEX partial ON t (a) WHERE a > 0; CREATE INDEX sum ON t ((a + 1));
        CREATE INDEX hashed ON t USING hash (a)"""
    )
    data = "".join(f"{n},{'x' * 2500},{os.urandom(3000).hex()}\n" for n in range(500))
    assert load(db, data)[0] == {"outside", "partial", "sum", "hashed"}


def test_a_wrong_order_is_noticed(db):
    db.sql("CREATE TABLE t (a int); CREATE INDEX i ON t (a)")
    built, err = load(db, lines(range(-9, 9)), faults=["sign:omit"])
    assert built == {"i"} and "were not sorted as it compares them" in err


@pytest.mark.parametrize("rows", ["1,\n1,\n", "1,1\n2,2\n1,1\n", "1,1.0\n1,1.00\n"])
@pytest.mark.parametrize(
    "key",
    ["UNIQUE (a, b)", "UNIQUE NULLS NOT DISTINCT (a, b)", "UNIQUE (a, b) DEFERRABLE"],
)
def test_duplicates_are_refused_as_by_copy(db, key, rows):
    schema = f"CREATE TABLE t (a int, b numeric, {key})"
    refused = "NOT" in key or ",\n" not in rows
    assert_same_as_copy(db, schema, rows, method="direct", refused=refused)


@pytest.mark.parametrize("size", [2692, 2693])
def test_the_longest_entry(db, size):
    schema = "CREATE TABLE t (a text UNIQUE) WITH (toast_tuple_target = 8160)"
    rng = random.Random(size)
    data = lines(rng.randbytes(1400).hex()[:size] for _ in range(1500))
    flags = ["-Fcsv", "-j2"]
    assert_same_as_copy(db, schema, data, flags, method="direct", refused=size > 2692)


def test_temporary_files_do_not_outlive_a_load(new_server):
    server = new_server({"maintenance_work_mem": "1MB"})

    def files():
        return list((server.data / "base").glob("pgsql_tmp/*/*"))

    with server.create_database() as db:
        db.sql("CREATE TABLE t (a int PRIMARY KEY)")
        client = db.spawn("-Fcsv", "-j2", "t")
        client.stdin.write(lines(range(400000)).encode())
        client.stdin.flush()
        wait_until(files)
        client.kill()
        wait_until(lambda: not files())
        assert_refused(db, "duplicate key", "t", input=lines([*range(400000), 7]))
        wait_until(lambda: not files())
        db.load("t", input=lines(range(400000)))
        assert files() == []
