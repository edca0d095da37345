"""Without --format, no value is guessed: tabs, headers and odd spellings."""

import gzip
import os
import random
import re

import pytest
from harness import assert_refused, values

pytestmark = pytest.mark.one_version

METHODS = pytest.mark.parametrize("method", ["direct", "copy"])
PLAIN = "1\tplain\n" * 20000


def load(db, data, name, *flags):
    """Into an emptied table; a name of None is a pipe."""
    db.sql("TRUNCATE t")
    if name is None:
        return db.run(*flags, "t", input=data)
    return db.run(*flags, "t", db.file(data, name))


def notes(db):
    return [note for note, in db.sql("SELECT note FROM t WHERE id > 1 ORDER BY id")]


def warnings(result):
    return re.findall("warning: (.*)", result.stderr)


# A field on line 20001 that the formats store differently, and what CSV stores.
# Then what happens if a name or a header speaks for CSV, and if nothing does.
DIFFERENCES = [
    ("", None, "nothing", "warning"),
    ('"q"', "q", "nothing", "refusal"),
    (r"two\nlines", r"two\nlines", "warning", "refusal"),
    (r"\\xc0", r"\\xc0", "warning", "refusal"),
    (r"C:\Data\new", r"C:\Data\new", "nothing", "nothing"),
    (r"\N", None, "refusal", "refusal"),
]


@METHODS
@pytest.mark.parametrize("field, stored, with_custom, without", DIFFERENCES)
def test_tabs_with_no_sign_of_their_format(
    db, field, stored, with_custom, without, method
):
    db.sql("CREATE TABLE t (id int, note text)")
    data = PLAIN + f"2\t{field}\n" + PLAIN + f"3\t{field}\n"
    for name, text, outcome in [
        (None, data, without),
        ("a.txt", data, without),
        ("a.TSV.gz", gzip.compress(data.encode()), with_custom),
        ("a.csv", data, with_custom),
        (None, data.replace("1\tplain", "id\tnote", 1), with_custom),
    ]:
        result = load(db, text, name, "-j4", "--method", method)
        assert result.returncode == (outcome == "refusal"), result.stderr
        assert notes(db) == ([] if outcome == "refusal" else [stored] * 2)
        assert len(warnings(result)) == (outcome == "warning"), result.stderr
        if outcome != "nothing":
            assert re.search("line 20001.*--format", result.stderr, re.DOTALL)


def test_signs_settle_the_format_of_tabs(db):
    db.sql("CREATE TABLE t (id int, note text)")
    row = '2\t"a\\tb"\n'
    for data, name, flags, expected in [
        (row + "1\t\\N\n", "a.tsv", [], '"a\tb"'),
        (row + "\\.\n\n\n", None, [], '"a\tb"'),
        (row, "a.copy", [], '"a\tb"'),
        (row, "3412.dat", [], '"a\tb"'),
        ("2\ta\\\tb\\\nc\n1\t\\N\n", "mysql.txt", [], "a\tb\nc"),
        (row + "1\tC:\\Data\n", None, [], "a\\tb"),
        (row, "3412.dat", ['--quote="'], "a\\tb"),
        (row + "1\t\\N\n", None, ["--quote=none", "--null=\\N"], '"a\\tb"'),
    ]:
        result = load(db, data, name, *flags)
        assert notes(db) == [expected] and not warnings(result), result.stderr


@pytest.mark.parametrize("gap", ["", PLAIN], ids=["near", "far"])
def test_signs_of_both_formats_are_refused(db, gap):
    db.sql("CREATE TABLE t (id int, note text)")
    for first, second in [
        ("1\t\\N\n", "2\tUp\\Down\n"),
        ("1\t\\N\n", "2\tC:\\2024\n"),
        ("1\t\\N\n", "2\tends in \\.\n"),
        ("1\tUp\\Down\n", "2\t\\N\n"),
        ("1\tUp\\Down\n", "\\.\n"),
    ]:
        flags = ["--max-errors=all", "t", db.file(first + gap + second, "a.tsv")]
        assert_refused(db, "cannot tell whether", *flags)


def test_one_column_may_be_copy_text_too(db):
    db.sql("CREATE TABLE t (note text)")
    for data in [
        "two\\nlines\n",
        'a\n"q"\n',
        "a\n\\N\n",
        "a\n" * 50000 + "\\.\n",
        "a,b\n",
    ]:
        assert_refused(db, "--format=text", "t", input=data)
    for data in ['"a"\n"b"\n', '\n"a,b"\n']:
        assert "--format=text" in warnings(load(db, data, None))[0]
    db.load("t", input='"q"\\n\n\\.\n')
    assert db.sql("TABLE t") == [(None,), ("a,b",), ('"q"\n',)]


def test_other_signs_of_copy_text_get_a_warning(db):
    db.sql("CREATE TABLE t (id int, note text)")
    (warning,) = warnings(load(db, "2|a\\\\b\n", "a.txt"))
    assert warning.endswith("--format=text --delimiter='|'")
    parts = [db.file('2\t"q"\n', "a.tsv"), db.file("3\t\\N\n", "b.tsv")]
    assert re.search("a.tsv.*b.tsv.*--format=text", warnings(db.load("t", *parts))[0])
    assert not warnings(load(db, '"2"\tquoted numbers are CSV\n', None))


def test_a_file_without_a_header_may_be_the_rest_of_one_with(db):
    db.sql("CREATE TABLE t (name text, id text)")
    parts = [db.file("id,name\n1,a\n"), db.file(""), db.file("2,b\n", "b.csv")]
    assert_refused(db, "b.csv.*--columns=id,name", "t", *parts)
    db.load("--columns=id,name", "t", *parts)
    assert db.rows() == ["(a,1)", "(b,2)"]


def test_a_loose_fit_does_not_outweigh_the_obvious(db):
    db.sql("CREATE TABLE t (amount text, amount_pct text)")
    db.load("--header", "t", input="amount,amount %\n11,5\n")
    assert db.rows() == ["(11,5)"]
    assert "--no-header" in warnings(db.load("t", input="#amount\n#other\n"))[0]


def test_what_is_dropped_at_the_end_is_mentioned(db):
    db.sql("CREATE TABLE t (id int, note text)")
    for data, pattern in [
        ("1,a\n,\n,\n", "line 2: rows of delimiters.*--format=csv"),
        ("1\t\\N\n\\.\n2\tb\n", "line 3: .*end marker"),
    ]:
        assert re.search(pattern, warnings(load(db, data, None))[0])
    assert not warnings(load(db, "1,a\n,\n2,b\n\n\n", None))


LONG = "How often do you travel by train or by bus in an ordinary working week?"
NAMES = [
    ("trip_id", "Trip ID"),
    ("trip_id", "tripId"),
    ("trip_id", "#trip-id"),
    ('"Größe (cm)"', "GRÖßE\u00a0CM"),
    (f'"{LONG}"', LONG),
    (LONG.lower().replace(" ", "_")[:-1], LONG),
    ('"' + "é" * 40 + '"', "É" * 40),
]


@METHODS
def test_a_header_may_be_spelt_for_people(db, method):
    for column, name in NAMES:
        db.sql(f"DROP TABLE IF EXISTS t; CREATE TABLE t (max_temp text, {column} text)")
        for flags in [[], ["--header"], ["--ignore-extra-columns"]]:
            load(db, f"{name},Max Temp\na,b\n", None, "--method", method, *flags)
            assert db.rows() == ["(b,a)"], name


def test_the_best_fit_wins_and_a_tie_is_refused(db):
    db.sql('CREATE TABLE t (first_name text, firstname text, "#" text, "%" text)')
    db.load("t", input="FIRSTNAME,%,#,first_name\nb,d,c,a\n")
    db.load("--ignore-extra-columns", "t", input="#,FIRSTNAME,firstname\nc,x,b\n")
    assert db.rows() == ["(,b,c,)", "(a,b,c,d)"]
    for flags in [[], ["--header"], ["--ignore-extra-columns"]]:
        assert_refused(db, "fits both", *flags, "t", input="First Name,#\na,b\n")
        assert_refused(db, "twice", *flags, "t", input="#,%,#\na,b,c\n")


def test_ignored_fields_and_defaulted_columns_are_named(db):
    db.sql("CREATE TABLE t (id int, zip text, town text)")
    data = "id,town,post code,x\n1,a,b,c\n"
    for flags in [[], ["-Fcsv", "--header"]]:
        (line,) = warnings(load(db, data, None, "-q", "--ignore-extra-columns", *flags))
        assert 'ignored: "post code", "x"; left to their defaults: "zip"' in line
    assert 'defaults: "zip"' in db.load("t", input="id,town\n1,a\n").stderr


@METHODS
def test_a_row_that_repeats_the_header_is_refused(db, method):
    db.sql("CREATE TABLE t (code text, name text)")
    rows = "code,code\n" * 30000
    flags = ["--method", method, "t"]
    for header in ["code,name\n", '\ufeff"code","name"\r\n']:
        data = (header + rows) * 2
        assert_refused(db, "line 30002: row repeats the header", *flags, input=data)
        assert db.load("--max-errors=1", *flags, input=data).stdout == "COPY 60000\n"
    data = "code,name\nA,Ash\nname,code\nBirch,B\n"
    assert_refused(db, "line 3.*another order", "--max-errors=all", *flags, input=data)


def test_a_delimiter_that_gives_no_rows_does_not_fit(db):
    db.sql("CREATE TABLE t (place text, n int)")
    data = '"Town, county",Count\n' + "Cork,1\n" * 12000
    assert db.load("--header", "t", input=data).stdout == "COPY 12000\n"


@METHODS
def test_whole_numbers_may_end_in_a_zero_or_two(db, method):
    db.sql("CREATE TABLE t (a int2, b int8, c text)")
    flags = ["--verify", "--method", method, "t"]
    db.load(*flags, input='4.0,"-120.00",4.0\n,10,\n')
    db.load("--decimal-comma", *flags, input="7,0;0,00;x\n")
    assert db.rows() == ["(,10,)", "(4,-120,4.0)", "(7,0,x)"]
    for bad in ["1.000", "4.50", "4.", ".0", "-.00", "1.0.0", "4.10", "1e1.0"]:
        assert_refused(db, "line 1", *flags, input=f"{bad},1,\n")
    assert_refused(db, "line 1", "-Fcsv", *flags, input="4.0,1,\n")


@METHODS
def test_dates_that_the_server_would_guess_at(db, method):
    db.sql("CREATE TABLE t (id int, at timestamp)")
    flags = ["--datestyle=MDY", "--method", method]
    for bad in ["1712340615", "2024010112", " 1712340615123 "]:
        assert_refused(db, "line 1.*bare number", *flags, "t", input=f"1,{bad}\n")

    whole = ["20240102", "20240102T030405", "1/2/2024 10:00", "Jan 2 10:00 2024"]
    short = ["7/16/64", "16-JUL-64 10:00", "Jul 16 64", "640716"]
    for date in whole + short:
        result = load(db, "1,2024-01-02\n" + f"2,{date}\n" * 30000, None, *flags)
        found = [re.search("line 2: .*century", line) for line in warnings(result)]
        assert result.returncode == 0 and len(found) == (date in short) and all(found)


MAKERS = {**values.NATIVE, **values.OTHERS}
TEXTS = [
    "",
    "a,b",
    "a;b",
    "a|b",
    '"q"',
    '"open',
    "C:\\new",
    "\\N",
    "\\.",
    "a\tb",
    "x\ny",
]
ROUND_TRIPS = int(os.environ.get("BULKFILL_TABLES", 150)) // 3


def fill_randomly(db, rng):
    """Makes "original", and an empty t like it."""
    types = rng.choices(
        ["text"] * 20 + ["int4"] * 9 + list(MAKERS), k=rng.randint(1, 4)
    )
    columns = ", ".join(f"col_{i} {name}" for i, name in enumerate(types))
    db.sql(f"DROP TABLE IF EXISTS original, t; CREATE TABLE original ({columns})")
    db.sql("CREATE TABLE t (LIKE original)")
    null_rate = rng.choice([0, 0, 0.4])
    texts = ["plain", *rng.sample(TEXTS, rng.randint(0, 2))]

    def value(name):
        if rng.random() < null_rate:
            return None
        return rng.choice(texts) if name == "text" else MAKERS[name](rng)

    for _ in range(rng.choice([1, 3, 12])):
        path = db.file(values.text_line([value(name) for name in types]))
        db.sql(
            f"""DO $$ BEGIN COPY original FROM '{path}';
            EXCEPTION WHEN data_exception THEN END $$"""
        )


def reads_as_csv(db, path, header):
    """Are t's rows those that COPY gives for the file, as tab-separated CSV?"""
    db.sql("CREATE TABLE again (LIKE t)")
    options = f"FORMAT csv, DELIMITER E'\\t', HEADER {header}"
    db.sql(f"COPY again FROM %s ({options})", [str(path)])
    same = db.rows("again") == db.rows()
    db.sql("DROP TABLE again")
    return same


@pytest.mark.parametrize("part", range(3))
def test_random_dumps_come_back_or_name_the_format(db, part):
    """The one exception is documented: a header, or the name, may speak for CSV."""
    db.sql(values.TYPES_SQL)
    nexact = 0
    for seed in range(part * ROUND_TRIPS, (part + 1) * ROUND_TRIPS):
        rng = random.Random(seed)
        fill_randomly(db, rng)
        for format in ["text", "csv"]:
            header = rng.random() < 0.5
            name = rng.choice([None, None, "a.txt", "a.tsv", "a.csv", "a.out"])
            if format == "text" and rng.random() < 0.2:
                name = rng.choice(["a.copy", "3412.dat"])
            path = db.file("")
            options = f"FORMAT {format}, HEADER {header}"
            db.sql(f"COPY original TO %s ({options})", [str(path)])

            result = load(db, path.read_bytes(), name)
            story = f"{seed} {name}: {path.read_bytes()[:500]}\n{result.stderr}"
            if result.returncode == 0 and db.rows() == db.rows("original"):
                nexact += 1
            elif "--format" not in result.stderr:
                assert format == "text" and result.returncode == 0, story
                assert header or name in ("a.tsv", "a.csv"), story
                assert reads_as_csv(db, path, header), story
    assert nexact > 1.4 * ROUND_TRIPS
