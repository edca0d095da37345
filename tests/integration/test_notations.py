"""Values as people write them: --as, --set, --trim, --fill-missing, --single-line."""

import csv
import datetime
import io
import random

import pytest
from harness import assert_refused
from harness.jobs import counts, failure, report
from harness.packing import tar_of


def convert(db, column, form, values, *flags):
    """What each value becomes, as text; None if its row is rejected."""
    db.sql(f"DROP TABLE IF EXISTS t; CREATE TABLE t (n int, v {column})")
    data = io.StringIO()
    csv.writer(data).writerows(enumerate(values))
    args = [f"--as=v={form}", "--max-errors=all", "--delimiter=,", *flags, "t"]
    db.load(*args, input=data.getvalue())
    db.sql("SET timezone = 'UTC'")
    stored = dict(db.sql("SELECT n, v::text FROM t"))
    return [stored.get(n) for n in range(len(values))]


def assert_converts(db, column, form, cases, *flags):
    assert dict(zip(cases, convert(db, column, form, cases, *flags))) == cases


@pytest.mark.one_version
def test_amounts(any_db):
    good = {
        "$1,234.50": "1234.50",
        "($7.25)": "-7.25",
        "$ (1,000)": "-1000",
        "-€5": "-5",
        "£-5": "-5",
        "−3": "-3",
        "12.00-": "-12.00",
        "1\u202f234\u202f567 ₽": "1234567",
        "1'000.5": "1000.5",
        "₹12,34,567": "1234567",
        "+.5": "0.5",
    }
    bad = "1,5 1,23 1234,567 0,123 ,123 1,234,56 1,2345 1,234'567 (5 -(5) --5 $$5 $ 5."
    bad = dict.fromkeys([*bad.split(), "1e3", "1.234,5", "5 6", "5%", "1,23,456,789"])
    assert_converts(any_db, "numeric", "amount", good | bad)
    european = {"1.234,50 €": "1234.50", "1,5": "1.5", "1.000": "1000", "1.5": None}
    assert_converts(any_db, "numeric", "amount", european, "--decimal-comma")
    whole = {"1,051": "1051", "$1,051.00": "1051", "1.50": None, "1.000": None}
    assert_converts(any_db, "int", "amount", whole, "-Fcsv")


@pytest.mark.one_version
def test_unix_times(any_db):
    seconds = {
        "1700000000": "2023-11-14 22:13:20+00",
        "-0.25": "1969-12-31 23:59:59.75+00",
        "951782400.000001": "2000-02-29 00:00:00.000001+00",
        "1700000000123": None,
        "1e9": None,
    }
    assert_converts(any_db, "timestamptz", "epoch", seconds, "--timezone=Asia/Tokyo")
    millis = {"1700000000123": "2023-11-14 22:13:20.123", "x": None}
    assert_converts(any_db, "timestamp", "epoch-ms", millis, "--timezone=Asia/Tokyo")


PATTERNS = {
    "DD-MON-YYYY HH12.MI.SS AM": "%d-%b-%Y %I.%M.%S %p",
    "MM/DD/YYYY HH:MI PM": "%-m/%-d/%Y %-I:%M %p",
    "YYYYMMDDHH24MISS": "%Y%m%d%H%M%S",
    'YYYY-MM-DD"T"HH24:MI:SS.US"Z"': "%Y-%m-%dT%H:%M:%S.%fZ",
    "Month DD, YYYY ss.ms": "%B %d, %Y %S.%j",
    "ddmonyyyy:hh24": "%d%b%Y:%H",
    "Dy DD.MM.YY": "%a %d.%m.%y",  # only the server reads this one
}
ORACLE = """CREATE FUNCTION read(v text, pattern text) RETURNS text LANGUAGE plpgsql
    SET timezone = 'UTC' AS 'BEGIN RETURN to_timestamp(v, pattern)::timestamp;
    EXCEPTION WHEN data_exception THEN RETURN NULL; END'"""


def test_patterns_are_those_of_to_timestamp(db):
    db.sql(ORACLE)
    rng = random.Random(1)
    for pattern, style in PATTERNS.items():
        values = []
        for n in range(400):
            moment = datetime.datetime(1000, 1, 1) + datetime.timedelta(
                microseconds=rng.randrange(2 * 10**17)
            )
            text = moment.strftime(style)
            place = rng.randrange(len(text) - 1)
            spoilt = text[:place] + rng.choice(["", *"0139 -"]) + text[place + 1 :]
            values.append(text if n % 2 else spoilt.strip())
        found = convert(db, "timestamp", pattern, values, "--timezone=Europe/Berlin")
        query = "SELECT read(v, %s) FROM unnest(%s) v"
        for n, (expected,) in enumerate(db.sql(query, [pattern, values])):
            if found[n] == expected:
                continue
            # The server takes a short year, and ignores what follows the pattern's end.
            assert n % 2 == 0 and found[n] is None, (pattern, values[n])
            assert expected < "01" or db.value(query, [pattern, [values[n][:-1]]])


def test_patterns_and_zones(any_db):
    zone = "--timezone=Europe/Berlin"
    local = {
        "31.03.2024 12": "2024-03-31 10:00:00+00",
        "31.03.2024 12 x": None,
        " ": None,
    }
    assert_converts(any_db, "timestamptz", "DD.MM.YYYY HH24", local, zone)
    skipped = {"31.03.24 02:30": "2024-03-31 02:30:00"}
    assert_converts(any_db, "timestamp", "DD.MM.YY HH24:MI", skipped, zone)
    offset = {"2024 +05": "2023-12-31 19:00:00+00"}
    assert_converts(any_db, "timestamptz", "YYYY TZH", offset, zone)
    assert_converts(any_db, "date", "YYYY BC", {"44 BC": "0044-01-01 BC"})
    assert_converts(any_db, "time", "HH24MI", {"0930": "09:30:00"})

    data = "1,0930\n" * 30000 + "2,9999\n" * 9000
    error = failure(any_db, "--as=v=HH24MI", "t", input=data)
    assert (error["line"], error["column"]) == (30001, "v")


@pytest.mark.one_version
def test_options_that_do_not_fit(db):
    db.sql("CREATE TABLE t (n int, at timestamp, g int GENERATED ALWAYS AS (n) STORED)")
    for flags, message, status in [
        (["--as=n"], "equals sign", 2),
        (["--as=n=amout"], "neither amount", 2),
        (["--as=at=amount"], "no number", 2),
        (["--as=n=epoch"], "no date", 2),
        (["--as=at=YYYY TZH"], "time zone", 2),
        (["--as=m=amount"], '"m" of table .* does not exist', 1),
        (["--set=g=1"], "generated", 1),
        (["--set=n=1; DROP TABLE t"], "one whole expression", 2),
        (["--set=n=generate_series(1, 2)"], "one value", 2),
        (["--set=n=1", "--columns=n"], "both in", 2),
        (["--set=n=1/0"], "division by zero", 1),
        (["--set=n='x'", "--max-errors=all"], "integer.*--set", 1),
    ]:
        assert_refused(db, message, *flags, "t", status=status, input="2024-01-01\n")


def test_set(any_db):
    any_db.sql("CREATE TABLE t (file text, n int, batch int, c char(3), nil int)")
    any_db.sql("CREATE SEQUENCE s")
    flags = [
        "--set=file=regexp_replace(:file, '.*/', '') || ':file' -- :file",
        "--set=batch=nextval('s') + (SELECT count(*) FROM t)",
        "--set=c='é'",
        "--set=nil=NULL",
    ]
    files = [any_db.file("1\n2\n", "it's"), any_db.file("n\n3\n", "$1")]
    result = any_db.load("--truncate", "--verify", *flags, "t", *files)
    assert any_db.rows() == [
        '($1:file,3,2,"é  ",)',
        '(it\'s:file,1,1,"é  ",)',
        '(it\'s:file,2,1,"é  ",)',
    ]
    assert 'converted by --as or --set: "file", "batch"' in result.stderr

    args = ["--truncate", "--columns=n", flags[0], "t"]
    any_db.load(*args, input=tar_of({"a": "1", "b": "2"}))
    assert any_db.rows() == ["(a:file,1,,,)", "(b:file,2,,,)"]
    assert_refused(any_db, "too long", "--set=c='abcd'", *args, input="1")


def test_set_with_binary_input_and_a_merge(any_db):
    any_db.sql("CREATE TABLE t (n int PRIMARY KEY, day date); INSERT INTO t VALUES (1)")
    path = any_db.file("")
    any_db.sql("COPY (VALUES (1), (2)) TO %s (FORMAT binary)", [str(path)])
    found = report(any_db, "--sync", "--set=day=date '2024-01-01' + 1", "t", path)
    assert counts(found) == {"inserted": 1, "updated": 1}
    assert any_db.rows() == ["(1,2024-01-02)", "(2,2024-01-02)"]


@pytest.mark.one_version
def test_trim_and_fill_missing(any_db):
    any_db.sql("CREATE TABLE t (id int, name text, note text DEFAULT 'd')")
    for flags, data, expected in [
        (
            ["--trim"],
            ' id , "name" \n1, " a, b " \n2,\t\n',
            ['(1," a, b ",d)', "(2,,d)"],
        ),
        (["--trim", "-Ftext"], "1\t a\\  \t \\N\n", ['(1,"a ",)']),
        (["--trim", "--trailing-delimiter"], "1 | a | b | \n", ["(1,a,b)"]),
        (["--fill-missing"], '1\n2;"b"\n3;c;x\n', ["(1,,)", "(2,b,)", "(3,c,x)"]),
    ]:
        any_db.load("--truncate", "--verify", *flags, "t", input=data)
        assert any_db.rows() == expected
    assert_refused(any_db, "extra data", "--fill-missing", "t", input="1,a,b,c\n")


@pytest.mark.one_version
def test_single_line(any_db):
    any_db.sql("CREATE TABLE t (id int, name text)")
    rng = random.Random(1)
    names = rng.choices(['"a, ""b"""', "é", '"open', '5" disk', '"a"b'], k=30000)
    lines = [f"{n},{name}\r\n" for n, name in enumerate(['"open', *names])]
    is_good = [line.endswith(('""\r\n', "é\r\n")) for line in lines]
    kept = any_db.file("")
    args = ["--single-line", "--max-errors=all", f"--reject-rows={kept}", "-j3", "t"]
    any_db.load(*args, any_db.file("".join(lines)))
    assert any_db.value("SELECT array_agg(id ORDER BY id) FROM t") == [
        n for n, good in enumerate(is_good) if good
    ]
    bad = "".join(line for line, good in zip(lines, is_good) if not good)
    assert kept.read_bytes().decode() == bad


def test_no_part_of_a_date_is_made_up(db):
    values = {"01/02/2024": "2024-02-01", "01/02/24": None, "01/02": None}
    assert_converts(db, "date", "DD/MM/YYYY", values)


def test_set_says_where_quotes_are_missing(db):
    db.sql("CREATE TABLE t (i int, s text)")
    for expression in "hello", "2024-01-05":
        result = db.run(f"--set=s={expression}", "t", input="1\n")
        assert result.returncode != 0 and "single quotes" in result.stderr
