"""Checks, generated columns, routing and defaults are the writers' work."""

import json
import re
import uuid

import pytest
from harness import assert_refused, assert_same_as_copy
from harness.live import OpenLoad, impatient, lines

MANY = "".join(f"{n},w{n % 10}\n" for n in range(1, 150001))
PLACED = "SELECT tableoid::regclass::text, ROW(t.*)::text FROM t ORDER BY a"
COLUMNS = "a int, b text"


def partitioned(key, *bounds, columns=COLUMNS):
    return f"CREATE TABLE t ({columns}) PARTITION BY {key};" + "".join(
        f"CREATE TABLE t{n} PARTITION OF t {bound};" for n, bound in enumerate(bounds)
    )


# None of these needs the leader for a good row.
SCREENED = {
    "checks": "CREATE TABLE t (a int CHECK (a > 0), b text CHECK (b IN (b, 'x')))",
    "the clock": """CREATE TABLE t (a int, b text,
        CHECK (now() + '1 day' > to_timestamp(a) AND current_user <> b))""",
    "a user's function": """CREATE FUNCTION f(int) RETURNS bool IMMUTABLE
        LANGUAGE plpgsql AS 'BEGIN RETURN $1 > 0; END';
        CREATE TABLE t (a int CHECK (f(a)), b text)""",
    "domains": """CREATE DOMAIN d AS int NOT NULL CHECK (VALUE > 0);
        CREATE DOMAIN e AS d CHECK (VALUE < 10^6); CREATE TABLE t (a e, b text)""",
    "generated": """CREATE TABLE t (g numeric(9, 1) NOT NULL GENERATED ALWAYS AS
        (a / 3.0) STORED CHECK (g > 0), a int, b text,
        wide text GENERATED ALWAYS AS (nullif(repeat(b, 3000 * (a % 999 / 998)), ''))
        STORED); CREATE INDEX ON t (g)""",
    "an expression as key": partitioned(
        "LIST ((a % 3))", "FOR VALUES IN (0, NULL)", "FOR VALUES IN (2)", "DEFAULT"
    ),
    "ranges of two keys": partitioned(
        "RANGE (upper(b), (a::numeric))",
        "FOR VALUES FROM (MINVALUE, MINVALUE) TO ('W3', 5003)",
        "FOR VALUES FROM ('W3', 5003) TO ('W7', MAXVALUE)"
        " PARTITION BY HASH ((a + 0.5))",
        "DEFAULT",
    )
    + """CREATE TABLE h0 PARTITION OF t1 FOR VALUES WITH (MODULUS 2, REMAINDER 0);
        CREATE TABLE h1 (b text CHECK (b > 'a'), gone int, a int);
        ALTER TABLE h1 DROP gone;
        ALTER TABLE t1 ATTACH PARTITION h1 FOR VALUES WITH (MODULUS 2, REMAINDER 1)""",
    "a partition": """CREATE TABLE top (a int, b text) PARTITION BY RANGE (a);
        CREATE TABLE t PARTITION OF top FOR VALUES FROM (1) TO (MAXVALUE)""",
}

# These do.
LED = {
    "the whole row": "CREATE TABLE t (a int, b text, CHECK (t IS NOT NULL))",
    "a setting": """CREATE TABLE t (a int, b text,
        g int GENERATED ALWAYS AS (-a) STORED, CHECK (to_char(a, '9') <> ''))""",
}


@pytest.fixture
def logged(new_server):
    """A database whose server logs every statement."""
    with new_server({"log_statement": "all"}).create_database() as db:
        yield db


def calls(db, function):
    return db.server.log().count(f"bulkfill.{function}(")


def test_good_rows_pass_the_leader_by(logged):
    db = logged
    for kind, schema in {**SCREENED, **LED}.items():
        before = calls(db, "check_rows") + calls(db, "convert")
        flags = ["-Fcsv", "-j2"]
        assert_same_as_copy(
            db, schema, MANY, flags, query=PLACED, method="direct", refused=False
        )
        asked = calls(db, "check_rows") + calls(db, "convert") - before
        assert (asked > 0) == (kind in LED), kind
        db.sql("DROP TABLE t")


BAD = {
    "checks": ("0,x", 'violates check constraint "t_a_check"'),
    "the clock": ("1,postgres", "violates check constraint"),
    "domains": (",x", 'column "a": domain e does not allow null values'),
    "generated": ("2000000000,x", "numeric field overflow"),
    "a partition": ("0,x", "violates partition constraint"),
}


@pytest.mark.parametrize("kind", BAD)
def test_a_bad_row_has_its_line_and_the_servers_words(db, kind):
    row, message = BAD[kind]
    db.sql(SCREENED[kind])
    path = db.file(f"{MANY}{row}\n{MANY}{row}\n")
    flags = ["-Fcsv", "-j2", "--method=direct", "t", path]
    for more in ([], ["--dry-run"]):
        assert_refused(db, f"line 150001.*{re.escape(message)}", *more, *flags)
    report = json.loads(db.load("--json", "--max-errors=2", *flags).stdout)
    assert (report["rows"], report["rejected"]) == (300000, 2)


@pytest.mark.parametrize("row", ["0,1,x", "0,,1", "1,,1", "1,0,1", "1,,0", "1,2,1"])
def test_of_two_faults_in_a_row_copys_is_reported(db, row):
    schema = """CREATE DOMAIN d AS int CHECK (VALUE > 0);
        CREATE TABLE t (a d, b int NOT NULL CHECK (b > 0), c int,
            g int NOT NULL GENERATED ALWAYS AS (nullif(2 / c, b)) STORED)"""
    assert_same_as_copy(db, schema, row + "\n", refused=True)


@pytest.mark.parametrize("row", ["1,2", "1,", "1,-1", "1,0"])
def test_virtual_columns(db, row):
    if db.server.version < 18:
        pytest.skip("needs version 18")
    schema = """CREATE TABLE t (a int, v int NOT NULL GENERATED ALWAYS AS (a / b)
        CHECK (v >= 0), b int, CHECK (false) NOT ENFORCED)"""
    assert_same_as_copy(db, schema, row + "\n", method="direct", refused=row != "1,2")


def test_partitions_with_generation_expressions_of_their_own(db):
    if db.server.version < 17:
        pytest.skip("needs version 17")
    columns = f"{COLUMNS}, g oid GENERATED ALWAYS AS (a) STORED"
    bounds = ["FOR VALUES FROM (0) TO (900000)", "DEFAULT"]
    schema = partitioned("RANGE (a)", *bounds, columns=columns)
    schema += "ALTER TABLE t0 ALTER g SET EXPRESSION AS (2 * a)"
    assert_same_as_copy(db, schema, "1,x\n-1,y\n", method="direct", refused=False)

    load = OpenLoad(db, MANY, "t")
    impatient(db).execute("ALTER TABLE t1 ALTER g SET EXPRESSION AS (3 * a)")
    status, err = load.end("900000,x\n")
    assert status == 1 and "has other generated columns" in err


def test_volatile_defaults(logged):
    db = logged
    db.sql(
        """CREATE TABLE t (a int, id uuid DEFAULT gen_random_uuid(),
            dice int DEFAULT floor(random() * 6), at timestamptz DEFAULT
            clock_timestamp(), label text DEFAULT 'x' || gen_random_uuid()::text)"""
    )
    db.load("-j4", "-ca", "t", db.file(lines(range(300000))))
    assert calls(db, "defaults") == 0
    distinct = "count(DISTINCT id), count(DISTINCT dice), count(DISTINCT label)"
    assert db.sql(f"SELECT {distinct} FROM t") == [(300000, 6, 300000)]
    falls = "SELECT at < lag(at) OVER (ORDER BY a) AS fell FROM t"
    assert not db.value(f"SELECT bool_or(fell) FROM ({falls}) s")
    ids = [uuid.UUID(text) for text, in db.sql("SELECT id::text FROM t LIMIT 999")]
    assert {(id.version, id.variant) for id in ids} == {(4, uuid.RFC_4122)}
    assert all(len({id.bytes[i] for id in ids}) > 15 for i in range(16))
