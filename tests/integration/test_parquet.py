"""Parquet: its values arrive exactly, or the load is refused."""

import gzip
import json

import pytest
from harness import assert_refused
from harness.jobs import counts, failure, report
from harness.packing import parquet_of
from harness.typed import random_table

# libduckdb is built without the thread sanitizer, which then misses its atomics.
pytestmark = [pytest.mark.one_version, pytest.mark.unsanitized]


def columns_of(db):
    return db.value(
        """SELECT string_agg(attname || ' ' || format_type(atttypid, atttypmod), ', '
        ORDER BY attnum) FROM pg_attribute
        WHERE attrelid = 't'::regclass AND attnum > 0"""
    )


@pytest.mark.parametrize("arrays", [False, True], ids=["typed", "as text"])
def test_random_tables_come_back(any_db, arrays):
    for seed in range(6):
        columns, query = random_table(seed, arrays)
        any_db.sql(f"DROP TABLE IF EXISTS t, u; CREATE TABLE t ({columns})")
        any_db.sql(f"CREATE TABLE u AS {query}")
        path = parquet_of(any_db, query)
        any_db.load("--verify", "t", path)
        assert any_db.rows() == any_db.rows("u"), seed
        if not arrays:
            made = columns_of(any_db)
            any_db.sql("DROP TABLE t")
            any_db.load("--create", "t", path)
            assert (columns_of(any_db), any_db.rows()) == (made, any_db.rows("u"))


# DuckDB's value, the type that --create gives it, and the server's text of it.
EDGES = [
    ("255::UTINYINT", "smallint", "255"),
    ("(-128)::TINYINT", "smallint", "-128"),
    ("4294967295::UINTEGER", "bigint", "4294967295"),
    ("18446744073709551615::UBIGINT", "numeric", "18446744073709551615"),
    ("0::DECIMAL(9, 3)", "numeric(9,3)", "0.000"),
    ("'-infinity'::DATE", "date", "-infinity"),
    ("'0044-03-15 (BC)'::DATE", "date", "0044-03-15 BC"),
    ("'12345-01-31'::DATE", "date", "12345-01-31"),
    ("'24:00'::TIME", "time", "24:00:00"),
    ("'10:00:01.5+00'::TIMETZ", "timetz", "10:00:01.5+00"),
    ("'infinity'::TIMESTAMP", "timestamp", "infinity"),
    ("'1969-12-31 23:59:59'::TIMESTAMP_S", "timestamp", "1969-12-31 23:59:59"),
    ("'1969-12-31 23:59:59.1'::TIMESTAMP_MS", "timestamp", "1969-12-31 23:59:59.1"),
    (
        "'1969-01-01 0:0:0.000001'::TIMESTAMP_NS",
        "timestamp",
        "1969-01-01 00:00:00.000001",
    ),
    (
        "INTERVAL '14 months 3 days 1.5 s'",
        "interval",
        "1 year 2 mons 3 days 00:00:01.5",
    ),
    (r"'\x00\xFF\x5C'::BLOB", "bytea", r"\x00ff5c"),
    ("[1.50, NULL]", "jsonb", "[1.50, null]"),
    ("MAP {1: ['a\"' || chr(10)], 2: []}", "jsonb", '{"1": ["a\\"\\n"], "2": []}'),
    (
        r"{a: {b: NULL::INT}, t: '2024-01-02 03:04'::TIMESTAMP, f: 'nan'::DOUBLE}",
        "jsonb",
        '{"a": {"b": null}, "f": "NaN", "t": "2024-01-02T03:04:00"}',
    ),
]


@pytest.mark.parametrize("extra", ["", ", '::1' AS ip"], ids=["typed", "as text"])
def test_values_at_the_edges(any_db, extra):
    cases = [case for case in EDGES if extra or case[1] != "timetz"]
    values = ", ".join(f"{case[0]} AS c{n}" for n, case in enumerate(cases))
    path = parquet_of(any_db, f"SELECT {values}{extra}")
    ddl = any_db.load("--create", "--dry-run", "t", path).stdout
    for n, (_, name, _) in enumerate(cases):
        assert f"c{n} {name}" in ddl.replace(", ", ",")
    any_db.sql(ddl.replace("ip text", "ip inet"))
    any_db.load("t", path)
    texts = ", ".join(f"c{n}::text" for n in range(len(cases)))
    assert any_db.sql(f"SELECT {texts} FROM t") == [tuple(case[2] for case in cases)]


def test_other_types_than_the_file_has(any_db):
    any_db.sql("CREATE TYPE mood AS ENUM ('ok')")
    for value, column, expected in [
        ("4.0::DOUBLE", "int", "4"),
        ("4.000::DECIMAL(9, 3)", "int", "4"),
        ("0.1::DOUBLE", "numeric", "0.1"),
        ("0.1::FLOAT", "float8", "0.10000000149011612"),
        ("7", "text", "7"),
        ("'ok'", "mood", "ok"),
        ("'{\"a\": 1}'", "jsonb", '{"a": 1}'),
        ("'2024-03-04'::DATE", "timestamp", "2024-03-04 00:00:00"),
        ("'2024-03-04'::TIMESTAMP", "date", "2024-03-04"),
        ("[[1, 2], [3, NULL]]", "int[]", "{{1,2},{3,NULL}}"),
        ("'abc'::BLOB", "text", "abc"),
    ]:
        any_db.sql(f"DROP TABLE IF EXISTS t; CREATE TABLE t (v {column})")
        any_db.load("t", parquet_of(any_db, f"SELECT {value} AS v"))
        assert any_db.value("SELECT v::text FROM t") == expected


NANOS = "'2024-01-01 00:00:00.000001001'::TIMESTAMP_NS"


def test_what_would_not_arrive_exactly_is_refused(any_db):
    for value, column, message in [
        (NANOS, "timestamp", "below a microsecond"),
        (NANOS, "timestamptz", "below a microsecond"),
        (f"[{NANOS}]", "timestamp[]", "below a microsecond"),
        ("32768", "smallint", "out of range"),
        ("18446744073709551615::UBIGINT", "bigint", "out of range"),
        ("1.5", "int", "invalid input syntax"),
        ("'2024-03-04 05:06'::TIMESTAMP", "date", "time of day"),
        ("'5000-01-01 (BC)'::DATE", "date", "out of range"),
        ("'a' || chr(0)", "text", "invalid byte sequence"),
        ("'abc'", "varchar(2)", "too long"),
    ]:
        any_db.sql(f"DROP TABLE IF EXISTS t; CREATE TABLE t (v {column})")
        query = (
            f"SELECT CASE WHEN n = 4999 THEN {value} END AS v FROM range(6000) r (n)"
        )
        error = failure(any_db, "t", parquet_of(any_db, query, ", ROW_GROUP_SIZE 2048"))
        assert (error["line"], error["column"]) == (5000, "v"), error
        assert message in error["message"]


def patched(path, old, new):
    """A file of a kind that DuckDB does not write, by a change to its schema."""
    assert old in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(old, new))
    return path


def test_what_the_library_would_change_is_refused(db):
    db.sql("CREATE TABLE t (s jsonb, v timestamptz)")
    path = parquet_of(db, f"SELECT {{a: [1], b: 2}} AS s, {NANOS} AS v")
    patched(path, b"\x8c\x12\x1c\x3c", b"\x8c\x11\x1c\x3c")  # adjusted to UTC
    assert_refused(db, 'column "v".*--as=v=microseconds', "t", path)
    db.load("--as=v=microseconds", "t", path)
    assert db.value("SELECT v = '2024-01-01 00:00:00.000001+00' FROM t")

    path = parquet_of(db, "SELECT 1::DECIMAL(38, 0) AS s, NULL AS v")
    patched(path, b"\x15\x4c", b"\x15\x4e")  # 39 digits
    assert_refused(db, 'column "s".*more than 38 digits', "t", path)
    assert db.load("--columns=-,v", "t", path).stdout == "COPY 1\n"


def test_row_groups_keep_their_order(any_db):
    any_db.sql("CREATE TABLE t (n serial, trip_id bigint, note text DEFAULT 'x')")
    query = 'SELECT n AS "Trip ID", 1 AS extra FROM range(50000) r (n)'
    path = parquet_of(any_db, query, ", ROW_GROUP_SIZE 4096", name="a[1]*.bin")
    assert_refused(any_db, '"extra" names no column', "t", path)
    result = any_db.load("-j4", "--ignore-extra-columns", "t", path, path)
    assert 'ignored: "extra"; left to their defaults: "n", "note"' in result.stderr
    assert any_db.sql("SELECT count(*), every((n - 1) % 50000 = trip_id) FROM t") == [
        (100000, True)
    ]


def test_options_on_values_rejects_and_merges(any_db):
    any_db.sql("CREATE TABLE t (id int2 PRIMARY KEY, at timestamp, source varchar(9))")
    path = parquet_of(any_db, "SELECT unnest([1, 99999]) AS id, 86400 AS at")
    kept = any_db.file("")
    args = ["--on-conflict=update", "--set=source=right(:file, 7)", "--as=at=epoch"]
    found = report(any_db, *args, "--max-errors=1", f"--reject-rows={kept}", "t", path)
    assert counts(found) == {"inserted": 1, "rejected": 1}
    assert any_db.rows() == ['(1,"1970-01-02 00:00:00",parquet)']
    assert json.loads(kept.read_text()) == {"id": 99999, "at": 86400}

    typed = parquet_of(any_db, "SELECT 1 AS id, NULL::TIMESTAMP AS at")
    any_db.load("--sync", "--set=source=6*7", "t", typed)
    assert any_db.rows() == ["(1,,42)"]


def test_files_that_cannot_be_read(db):
    db.sql("CREATE TABLE t (v text)")
    path = parquet_of(db, "SELECT md5(n::text) AS v FROM range(9000) r (n)")
    data = path.read_bytes()
    assert_refused(db, "Parquet from a pipe", "t", input=data)
    assert_refused(db, "compressed file", "t", db.file(gzip.compress(data)))
    for damaged in [data[:-9], data[:5] + b"\xff" * 99 + data[104:]]:
        assert_refused(db, "could not read Parquet", "t", db.file(damaged))
    with path.open("rb") as redirected:
        assert db.load("t", stdin=redirected, input=None).stdout == "COPY 9000\n"


def test_without_the_library(db):
    db.sql("CREATE TABLE t (v text)")
    env = {"PG_BULKFILL_LIBDUCKDB": "/nowhere/libduckdb.so"}
    assert_refused(db, "without libduckdb.*Install", "t", db.file("PAR1\x15"), env=env)


def test_a_bare_count_is_no_interval(db):
    db.sql("CREATE TABLE t (d interval)")
    assert_refused(db, "cannot tell the unit", "t", parquet_of(db, "SELECT 90 AS d"))


def test_json_in_a_string_comes_back_from_the_rejects(db):
    db.sql("CREATE TABLE t (i int CONSTRAINT c CHECK (i > 1), j jsonb)")
    path = parquet_of(db, """SELECT 1 AS i, '{"a": 1}' AS j""")
    rejects = path.with_name("rejects.jsonl")
    db.load("--max-errors=1", f"--reject-rows={rejects}", "t", path)
    db.sql("ALTER TABLE t DROP CONSTRAINT c")
    db.load("t", rejects)
    assert db.value("SELECT j FROM t") == {"a": 1}


def test_values_in_a_folder_name_are_pointed_out(db):
    db.sql("CREATE TABLE t (i int, year int)")
    path = parquet_of(db, "SELECT 1 AS i")
    (folder := path.with_name("year=2024")).mkdir()
    path = path.rename(folder / path.name)
    advice = "year=substring(:file from 'year=([^/]*)')"
    assert advice in db.load("t", path).stderr
    assert "folders" not in db.load("--truncate", "--set", advice, "t", path).stderr
    assert db.rows() == ["(1,2024)"]
