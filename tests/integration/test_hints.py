"""Following a hint to the letter gives the right rows, or there is no hint."""

import json
import re
import shlex

import pytest
from harness import assert_refused

pytestmark = pytest.mark.one_version

METHODS = pytest.mark.parametrize("method", ["direct", "copy"])

# A run of options, each perhaps with a value that is quoted for the shell.
OPTION = r"--[a-z-]+(?:=(?:'[^']*'|[\w,=-]*[\w-])+)?"
OPTIONS = re.compile(rf"{OPTION}(?: {OPTION})*")


def choices(hint):
    return [shlex.split(run) for run in OPTIONS.findall(hint)]


def case(columns, data, *results, flags=(), name="input.csv"):
    """Each result is the rows that one of the hint's choices gives, in its order."""
    return columns, data, list(flags), name, results


TWO = "id int, note text"
THREE = "id int, n int, note text"
TEXTS = "street text, town text, country text"
DATES = "id int, due date"

FOLLOWED = {
    "unknown key": case(
        'id int, "The Doc" jsonb',
        '{"id": 1, "x": 2}\n',
        ["(1,)"],
        ['(,"{""x"": 2, ""id"": 1}")'],
    ),
    "amount": case("id int, fare numeric", '1,"($1,234.50)"\n', ["(1,-1234.50)"]),
    "European amount": case("id int, n numeric", '1,"1.234,5 €"\n', ["(1,1234.5)"]),
    "whole number, with --format": case(TWO, "4.0,x\n", ["(4,x)"], flags=["-Fcsv"]),
    "Unix time": case(DATES, "1,1700000000\n", ["(1,2023-11-14)"]),
    "Unix time in milliseconds": case(DATES, "1,1700000000123\n", ["(1,2023-11-14)"]),
    "the same, taken for seconds": case(
        DATES, "1,1700000000123\n", ["(1,2023-11-14)"], flags=["--as=due=epoch"]
    ),
    "date and time in digits": case(DATES, "1,20240506070809\n", ["(1,2024-05-06)"]),
    "space before a quote": case(TWO, '1, "a"\n', ["(1,a)"]),
    "space before an address": case("id int, ip inet", "1, ::1\n", ["(1,::1)"]),
    "stray quote among quoted fields": case(TWO, '"1","3" x"\n2,b\n', ["(2,b)"]),
    "signs of COPY text within quotes": case(
        TWO, '1,"a\t\\N\nb"\n', ['(1,"a\t\\\\N\nb")']
    ),
    "the same, and a short row": case(
        THREE, '1,2,"a\t\\N\nb"\n', ['(1,2,"a\t\\\\N\nb")']
    ),
    "doubled backslashes in JSON": case(
        "doc json",
        r'{"a":"\\n"}',
        [r'("{""a"":""\\n""}")'],
        [r'("{""a"":""\\\\n""}")'],
    ),
    "JSON that only COPY text makes valid": case(
        "doc json", r'{"a":"\\""}', [r'("{""a"":""\\""""}")']
    ),
    "JSON for one text column": case("line text", '{"a":1}', ["()"], ['("{""a"":1}")']),
    "empty string of JSON": case("doc json", 'doc\n""\n', ["()"], ['("""""")']),
    "short row": case(TWO, "1,a\n2\n", ["(1,a)", "(2,)"]),
    "null word": case(THREE, "1,NA,\n", ["(1,,)"]),
    "null word in a boolean": case("id int, won bool", "1,N/A\n", ["(1,)"]),
    "null word that is too long": case("id int, c char(2)", "1,NULL\n", ["(1,)"]),
    "quoted null word": case(THREE, '"1","NULL",\n', ["(1,,)"]),
    "quoted null word, with --null": case(
        THREE, '"1","NULL",x\n', ["(1,,x)"], flags=["--null=NULL"]
    ),
    "second quoted null": case(
        THREE, '"","",x\n', ["(,,x)"], flags=["--force-null=id"]
    ),
    "empty beside --null": case(THREE, "NA,,x\n", ["(,,x)"], flags=["--null=NA"]),
    "zero date": case(DATES, "1\t\\N\n2\t0000-00-00\n", ["(1,)", "(2,)"]),
    "\\N with commas": case(
        TWO, '1,\\N\n2,""\n', ["(1,)", '(2,"")'], ['(1,"\\\\N")', '(2,"")']
    ),
    "\\N beside --null": case(
        TWO, "1\t\\N\n2\tNA\n", ["(1,)", "(2,)"], flags=["--null=NA"]
    ),
    "late \\N": case(
        TWO,
        "note\tid\n" + "x\t1\n" * 30000 + "\\N\t2\na\\tb\t3\n",
        ["(1,x)", "(2,)", '(3,"a\tb")'],
        ["(1,x)", "(2,)", '(3,"a\\\\tb")'],
    ),
    "\\N beside raw backslashes": case(
        TWO, "id\tnote\n1\t\\N\n2\tA\\B\n", ["(1,)", '(2,"A\\\\B")'], ["(1,)", "(2,AB)"]
    ),
    "backslashes": case(
        TWO, "1\ta\\\\b\n", ['(1,"a\\\\b")'], ['(1,"a\\\\\\\\b")'], name="a.txt"
    ),
    "quotes": case(TWO, '1\t"a"\n', ['(1,"""a""")'], ["(1,a)"], name="a.txt"),
    "stray quote": case(TWO, '1,3" x\n2,5" y\n', ['(1,"3"" x")', '(2,"5"" y")']),
    "stray quote below a title": case(
        TWO, 'Parts\nnote\tid\n3"\t1\n', ['(1,"3""")'], ['(1,"3""")']
    ),
    "unclosed quote": case(TWO, '1,"x\n2,y\n', ['(1,"""x")', "(2,y)"]),
    "escaped quote": case(TWO, '1,"a \\"b\\" c"\n', ['(1,"a ""b"" c")']),
    "escaped quote at the end": case(TWO, '1,"5\\""\n', ['(1,"5""")']),
    "commas in one column": case("note text", "a,b\n", ['("a,b")'], name="a.txt"),
    "header": case(TWO, "number,remark\n1,x\n", ["(1,x)"]),
    "header, with --format": case(TWO, "id,note\n1,x\n", ["(1,x)"], flags=["-Fcsv"]),
    "reordered header, with --format": case(
        THREE, "n,id,note\n2,1,x\n", ["(1,2,x)"], flags=["-Fcsv"]
    ),
    "misspelt header": case(
        TEXTS, "town,street,contry\nb,a,c\n", ["(a,b,c)"], ["(a,b,)"]
    ),
    "misspelt header, with --header": case(
        TEXTS, "town,street,land\nb,a,c\n", ["(a,b,c)"], ["(a,b,)"], flags=["--header"]
    ),
    "header that needs quotes": case(
        '"A b" text, c text, d text', "c,A b,x\n2,1,3\n", ["(1,2,3)"]
    ),
    "extra field": case(TWO, "note,x,id\na,b,1\n", ["(1,a)"]),
    "header against --columns": case(
        "a int, b int", "a,b\n1,2\n", None, None, ["(2,1)"], flags=["-cb,a"]
    ),
    "rows above a header": case(
        "a text, b text", "x\ny,z\na,b\n1,2\n", ["(1,2)"], flags=["--skip=1"]
    ),
    "repeated header": case("a text, b text", "a,b\na,b\n", ["(a,b)"]),
    "title": case(THREE, "Stock\n\n1,2,x\n3,4,y\n", ["(1,2,x)", "(3,4,y)"]),
    "delimiter": case(TWO, "1;x\n", ["(1,x)"], flags=["-Fcsv"]),
    "trailing delimiter": case(TWO, "1,x,\n", ["(1,x)"], flags=["-Fcsv"]),
    "decimal comma": case("id int, kg numeric", "id;kg\n1;-1,5\n", ["(1,-1.5)"]),
    "day first": case(DATES, "1,25/04/2024\n", ["(1,2024-04-25)"]),
    "wrong --datestyle": case(
        DATES, "1,04/25/2024\n", ["(1,2024-04-25)"], flags=["--datestyle=DMY"]
    ),
    "order never shown": case(DATES, "1,03/04/2024\n", ["(1,2024-04-03)"]),
    "Windows text": case(TWO, "1,“é”\n".encode("cp1252"), ["(1,“é”)"]),
    "UTF-16LE": case(TWO, "1,é\n".encode("utf-16-le"), ["(1,é)"]),
    "UTF-16BE": case(TWO, "1,é\n".encode("utf-16-be"), ["(1,é)"]),
    "long row": case(
        TWO, f"1,{'x' * 3000}\n", [f"(1,{'x' * 3000})"], flags=["--max-row-size=1kB"]
    ),
}

# No option would load these rightly.
UNHINTED = {
    "null word in a NOT NULL column": case(
        "id int NOT NULL", "NA\n", flags=["--no-header"]
    ),
    "bad value in the first row": case("id int, seen date, u uuid", "1,2024-03-20,x\n"),
    "long first row": case(TWO, "1,2,z\n3,x\n5,y\n"),
    "stray quote, with --single-line": case(
        TWO, '"1","3" x"y"\n', flags=["--single-line"]
    ),
    "impossible date": case(DATES, "1,2024-13-45\n"),
    "dates in both orders": case(DATES, "1,25/12/2024\n2,12/25/2024\n"),
    "dates in both orders, with --datestyle": case(
        DATES, "1,25/12/2024\n2,12/25/2024\n", flags=["--datestyle=DMY"]
    ),
    "fraction in an integer": case(THREE, "1;1,5;x\n"),
    "unit after a number": case(THREE, "1,12 kg,x\n"),
    "period beside --decimal-comma": case(
        "id int, kg numeric", "1;1.5\n", flags=["--decimal-comma"]
    ),
    "mixed encodings": case(TWO, "1,é\n2,ü\n3,".encode() + b"\xe9\n"),
    "bad byte after a byte-order mark": case(TWO, b"\xef\xbb\xbf1,\xe9\n"),
    "NUL": case(TWO, b"1,a\0b\n"),
    "referenced table": case(
        "id int PRIMARY KEY); CREATE TABLE child (id int REFERENCES t",
        "1\n",
        flags=["--truncate"],
    ),
}


def first_try(db, method, columns, data, flags, name):
    db.sql(f"DROP TABLE IF EXISTS t, child; CREATE TABLE t ({columns})")
    arguments = ["--method", method, *flags, "t", db.file(data, name)]
    result = assert_refused(db, "error", "--json", *arguments)
    return arguments, json.loads(result.stdout)["error"]["hint"], result.stderr


@METHODS
def test_each_choice_in_a_hint_gives_its_rows(db, method):
    for kind, (*given, results) in FOLLOWED.items():
        print(kind)
        arguments, hint, shown = first_try(db, method, *given)
        assert hint and hint in shown and len(choices(hint)) >= len(results), shown
        for options, rows in zip(choices(hint), results):
            if rows is not None:
                db.load("--truncate", *arguments, *options)
                assert sorted(set(db.rows())) == rows, hint


@METHODS
def test_there_is_no_hint_where_no_option_would_do(db, method):
    for kind, (*given, _) in UNHINTED.items():
        print(kind)
        assert first_try(db, method, *given)[1] is None


def test_no_hint_repeats_the_encoding_that_failed(db):
    for flags in [[], ["--encoding=WIN1252"]]:
        hint = first_try(db, "direct", TWO, b"1,\x81\n", flags, "a.csv")[1]
        assert choices(hint) == [["--encoding"]]


@METHODS
def test_each_warning_about_the_format_can_be_followed(db, method):
    db.sql(f"CREATE TABLE t ({TWO})")
    for data, name, rows in [
        ("1\t\n", "a.txt", ['(1,"")']),
        ("note\tid\na\\\\b\t1\n", "a.tsv", ['(1,"a\\\\b")']),
        ("id;note\n1;x\n;\n", "a.csv", ["(,)", "(1,x)"]),
    ]:
        arguments = ["--truncate", "--method", method, "t", db.file(data, name)]
        (warning,) = re.findall("warning: (.*)", db.load(*arguments).stderr)
        db.load(*arguments, *choices(warning)[0])
        assert db.rows() == rows


def test_the_warning_about_a_new_tables_header_can_be_followed(db):
    path = db.file("2024-01-01,5.5\n2024-01-02,6\n")
    (warning,) = re.findall("warning: (.*)", db.load("--create", "u", path).stderr)
    db.load("--create", *choices(warning)[0], "t", path)
    assert db.rows() == ["(2024-01-01,5.5)", "(2024-01-02,6)"]


def test_hints_about_the_wal_keep_the_old_rows(db):
    db.sql("CREATE TABLE t (a int); INSERT INTO t VALUES (1)")
    db.sql("CREATE VIEW v AS TABLE t; CREATE MATERIALIZED VIEW m AS TABLE t")
    result = assert_refused(db, "Leave out --wal=off", "--wal=off", "t", input="2\n")
    assert "--truncate" not in result.stderr
    assert_refused(db, "Leave out --wal=off, and use", "--wal=off", "m", input="2\n")


def test_a_key_to_a_later_row_can_be_deferred_as_hinted(db):
    db.sql("CREATE TABLE t (id int PRIMARY KEY, up int REFERENCES t)")
    data = "0,60000\n" + "".join(f"{n},\n" for n in range(1, 60001))
    flags = ["--method=copy", "--max-errors=1", "t"]
    assert_refused(db, "DEFERRABLE INITIALLY DEFERRED", *flags, input=data)
    db.sql("ALTER TABLE t ALTER CONSTRAINT t_up_fkey DEFERRABLE INITIALLY DEFERRED")
    assert db.load(*flags, input=data).stdout == "COPY 60001\n"


@METHODS
def test_a_sequence_that_is_left_behind_is_mentioned(db, method):
    db.sql("CREATE TABLE t (id serial PRIMARY KEY, note text)")
    flags = ["--method", method, "t"]
    assert "--advance-sequences" in db.load(*flags, input="1,a\n").stderr
    db.load("--advance-sequences", "t", "/dev/null")
    assert db.value("INSERT INTO t DEFAULT VALUES RETURNING id") == 2
    for data in ["note\nb\n", "-5,c\n"]:
        assert "sequence" not in db.load(*flags, input=data).stderr
