"""With --format, input is read exactly as COPY reads it, by either method."""

import random

import pytest
from harness import assert_refused, assert_same_as_copy

TWO_TEXTS = "CREATE TABLE t (a text, b text)"
METHODS = pytest.mark.parametrize("method", ["direct", "copy"])

DIALECTS = {
    "csv": (["-Fcsv"], "FORMAT csv"),
    "escape": (["-Fcsv", "--escape=\\"], "FORMAT csv, ESCAPE '\\'"),
    "forced": (
        ["-Fcsv", "--null=N", "--force-null=a,b", "--force-not-null=b", "--header"],
        "FORMAT csv, NULL 'N', FORCE_NULL (a, b), FORCE_NOT_NULL (b), HEADER",
    ),
    "text": (["-Ftext", "--delimiter=,"], "DELIMITER ','"),
    "text header": (
        ["-Ftext", "--delimiter=,", "--null=", "--header"],
        "DELIMITER ',', NULL '', HEADER",
    ),
}
PIECES = [
    "x",
    "x",
    "N",
    "",
    " ",
    "é",
    '""',
    '"a,\n\r"',
    '"N"',
    "\\\\",
    "\\N",
    "\\x41",
    "\\101",
]
HAZARDS = ['"', "\\", ",", "\r", "\n", "\\\n", "\\351", '\\"', "\\,"]


def noise(rng, is_csv):
    pieces = [p for p in PIECES if is_csv or "\n" not in p]

    def field():
        count = rng.choice([1, 1, 2, 3])
        return "".join(
            rng.choice(HAZARDS if rng.random() < 0.06 else pieces) for _ in range(count)
        )

    end = rng.choice(["\n", "\n", "\r\n", "\r"])
    lines = [f"{field()},{field()}" for _ in range(rng.randint(1, 4))]
    if not is_csv and rng.random() < 0.3:
        lines.insert(rng.randint(1, len(lines)), rng.choice(["\\.", "x,y\\.", "\\.x"]))
    return end.join(lines) + rng.choice([end, end, ""])


@pytest.mark.parametrize("dialect", DIALECTS)
def test_noise_is_read_or_refused_as_by_copy(db, dialect):
    rng = random.Random(dialect)
    flags, options = DIALECTS[dialect]
    loaded = 0
    for trial in range(70):
        data = noise(rng, "text" not in dialect)
        print(repr(data))
        method = ["--method", "copy" if trial % 4 == 0 else "direct"]
        loaded += (
            assert_same_as_copy(db, TWO_TEXTS, data, flags + method, options).returncode
            == 0
        )
        db.sql("DROP TABLE t")
    assert 20 < loaded < 70


@METHODS
def test_quoted_newlines_across_chunks(db, method):
    rows = (
        f'{i},"' + f"{i},looks like a row\n" * (i % 37) + '"\n' for i in range(9000)
    )
    flags = ["-Fcsv", "-j4", "--method", method]
    assert_same_as_copy(db, TWO_TEXTS, "".join(rows), flags, refused=False)


@METHODS
def test_backslash_period_is_data_in_csv(db, method):
    flags = ["-Fcsv", "--verify", "--method", method]
    schema = "CREATE TABLE t (a text)"
    assert_same_as_copy(db, schema, "a\n\\.\nb\n", flags, reference='a\n"\\."\nb\n')


@METHODS
def test_default_marker_on_every_version(db, method):
    db.sql(
        "CREATE TABLE t (id serial, qty int DEFAULT 12, unit text DEFAULT 'kg', n int)"
    )
    flags = ["-Fcsv", "--default=@", "--method", method, "t"]
    db.load(*flags, input='@,@,@,1\n50,,"@",2\n@,5,@@,3\n')
    assert db.rows() == ["(1,12,kg,1)", "(2,5,@@,3)", "(50,,@,2)"]
    assert_refused(db, 'line 1, column "n".*default marker', *flags, input="1,1,x,@\n")


@pytest.mark.parametrize("method", ["direct", "copy", "parallel-copy"])
@pytest.mark.parametrize("later", ["1,x,many", "1,x"])
def test_the_first_bad_row_is_the_one_reported(db, method, later):
    db.sql("CREATE TABLE t (id int, note text, qty int)")
    data = (
        "id,note,qty\n"
        + '1,"two\nlines",7\n' * 90000
        + "2,x,12kg\n"
        + f"{later}\n" * 200000
    )
    pattern = r'input.csv", line 180002, column "qty": .*"12kg"'
    assert_refused(db, pattern, "-j4", "--method", method, "t", db.file(data))


@METHODS
def test_binary_errors_name_the_row(db, method):
    db.sql("CREATE TABLE t (n int)")
    rows = b"\0\1\0\0\0\4\0\0\0\7" * 50000
    start = b"PGCOPY\n\xff\r\n" + bytes(9) + rows
    flags = ["--method", method, "t"]
    assert_refused(db, 'row 50001, column "n"', *flags, input=start + b"\0\1\0\0\0\2ab")
    assert_refused(
        db, "row 50001: unexpected EOF", *flags, input=start + b"\0\1\0\0\0\4a"
    )
    assert "warning" in db.load(*flags, input=start).stderr
    assert db.value("SELECT sum(n) FROM t") == 350000


def test_header_match_and_an_open_quote_in_a_header(db):
    options = "FORMAT csv, HEADER match"
    for data in ['"a",b\n1,2\n', "b,a\n1,2\n", "a\n1,2\n", "A,b\n", ""]:
        assert_same_as_copy(db, TWO_TEXTS, data, ["-Fcsv", "--header=match"], options)
        db.sql("DROP TABLE t")
    flags = ["-Fcsv", "--header"]
    result = assert_same_as_copy(
        db, TWO_TEXTS, 'a,"b\n1,2\n', flags, "FORMAT csv, HEADER"
    )
    assert "never closes" in result.stderr


@METHODS
def test_tables_of_no_columns_and_of_the_most(db, method):
    flags = ["-Fcsv", "--method", method]
    assert_same_as_copy(db, "CREATE TABLE t ()", "\n" * 700, flags, refused=False)
    db.sql("DROP TABLE t")
    columns = ", ".join(f"c{i} int2" for i in range(1600))
    data = ",".join(str(i) * (i % 3 > 0) for i in range(1600)) + "\n"
    assert_same_as_copy(
        db, f"CREATE TABLE t ({columns})", data * 3, flags, refused=False
    )
