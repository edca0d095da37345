"""--create: no value is changed by the type chosen, and a failure leaves no table."""

import csv
import decimal
import io
import json
import random

import pytest
from harness.jobs import folder_of, report
from harness.packing import tar_of, zip_of

pytestmark = pytest.mark.one_version


def columns(db, table="t"):
    query = """SELECT attname, format_type(atttypid, atttypmod) FROM pg_attribute
        WHERE attrelid = %s::regclass AND attnum > 0 ORDER BY attnum"""
    return dict(db.sql(query, [table]))


def as_csv(rows):
    out = io.StringIO()
    csv.writer(out).writerows(rows)
    return out.getvalue()


def assert_fails(db, text, *args, status=1, **options):
    result = db.run("--create", *args, **options)
    assert result.returncode == status and text in result.stderr, result.stderr
    assert db.sql("SELECT 1 FROM pg_tables WHERE schemaname = 'public'") == []


STAMP, ZONED = "timestamp without time zone", "timestamp with time zone"
TYPES = [
    ("boolean", "True", "false"),
    ("bigint", "0", "-9223372036854775808"),
    ("numeric", "1", "9223372036854775808"),
    ("numeric", "1.50", "NaN"),
    ("numeric", "1e-05", "0.12345678901234567"),
    ("double precision", "1.5e+20", "-0.0"),
    ("date", "2024-02-29", ""),
    (STAMP, "2024-01-02T03:04", "2024-01-02 03:04:05.123456000"),
    (ZONED, "2024-01-02T03:04:05Z", "2024-01-02 03:04:05+05:30"),
    ("uuid", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11", ""),
    ("jsonb", '{"a": [1]}', "[]"),
    *[("text", "1", other) for other in ["02134", "+1", "1.", " 1", "12E3", "t"]],
    ("text", "", ""),
    ("text", "NaN", ""),
    ("text", "Y", "N"),
    ("text", "2024-01-02", "2023-02-29"),
    ("text", "2024-01-02", "01/13/2024"),
    ("text", "2024-01-02 03:04", "2024-01-02 03:04Z"),
    ("text", "2024-01-02 03:04", "2024-01-02 03:04:05.1234567"),
    ("text", "2024-01-02 03:04", "2024-01-02 23:59:60"),
    ("text", "[]", '{"a": 1, "\\u0061": 2}'),
    ("text", "[]", '["\\u0000"]'),
]


def test_types_from_csv(any_db):
    names = [f"c{n}" for n in range(len(TYPES))]
    _, first, last = zip(*TYPES)
    path = any_db.file(as_csv([names, *[first] * 5000, last]))
    found = report(any_db, "--create", "--verify", "-j3", "t", path)
    assert list(columns(any_db).values()) == [case[0] for case in TYPES]
    has_extension = any_db.sql("SELECT 1 FROM pg_extension WHERE extname ~ 'bulkfill'")
    assert (found["rows"], found["method"] == "direct") == (5001, bool(has_extension))


def random_value(rng, kind):
    digits = "".join(rng.choices("0123456789", k=rng.choice([1, 3, 15, 19, 25])))
    number = str(int(digits))
    moment = f"20{rng.randrange(10, 99)}-0{rng.randint(1, 9)}-1{rng.randrange(9)}"
    time = f"{moment} 1{rng.randrange(9)}:05:06"
    return [
        number[:9],
        "-1" + number,
        digits,
        f"{number}.{digits}",
        f"{number[0]}.{digits[:14]}e-{rng.choice([7, 99, 400])}",
        moment,
        f"{time}.{digits[:5]}1",
        f"{time}.{digits}",
        f"{time}{rng.choice('+-')}0{rng.randrange(9)}:30",
        "",
    ][kind]


@pytest.mark.parametrize("seed", range(4))
def test_no_value_of_a_random_file_is_changed(db, seed):
    rng = random.Random(seed)
    kinds = [rng.choices(range(10), k=rng.choice([1, 1, 2])) for _ in range(150)]
    rows = [
        [str(n), *(random_value(rng, rng.choice(each)) for each in kinds)]
        for n in range(rng.choice([2, 9]))
    ]
    db.load("--create", "--no-header", "--timezone=Asia/Tokyo", "t", input=as_csv(rows))
    types = columns(db)
    texts = ", ".join(f"coalesce({name}::text, '')" for name in types)
    assert len(set(types.values())) >= 6
    for row, stored in zip(rows, db.sql(f"SELECT {texts} FROM t ORDER BY column_1")):
        for written, text, name in zip(row, stored, types.values()):
            if written and name == ZONED:
                assert written[-6] in "+-"
                assert db.value("SELECT %s::timestamptz = %s", [written, text])
            elif written and name == STAMP:
                assert text == written.rstrip("0").rstrip(".")
            elif written != text:  # only the place of the point may differ
                assert name == "double precision" or "e" in written
                assert written.lstrip("-")[:2] not in [f"0{n}" for n in range(10)]
                assert decimal.Decimal(text) == decimal.Decimal(written)


def test_names(db):
    long = "é" * 40
    names = {
        "Trip ID": "trip_id",
        "tripId": "trip_id_2",
        "HTTPStatus (%)": "http_status",
        "": "column_4",
        "Order": "order",
        "xmin": "xmin_",
        "Größe, m²": "größe_m",
        '"); DROP\x1b': "drop",
        long: "é" * 31,
        long + "x": "é" * 30 + "_2",
    }
    db.load("--create", '"My T"', input=as_csv([names, range(len(names))]))
    assert list(columns(db, '"My T"')) == list(names.values())
    assert db.sql('TABLE "My T"') == [tuple(range(len(names)))]


def test_layouts(db):
    for n, (data, flags, expected) in enumerate(
        [
            ("a;b\n1,5;x\n", [], {"a": "1,5", "b": "x"}),
            ("a;b\n1,5;x\n", ["--decimal-comma"], {"a": 1.5, "b": "x"}),
            ("a\tb, c\n1\t\\N\n", [], {"a": 1, "b_c": None}),
            ("1|x|\n", ["--no-header"], {"column_1": 1, "column_2": "x"}),
            ("1,2,3\n", ["--no-header", '--columns="A",-,b'], {"A": 1, "b": 3}),
            ("a,b\n1,2\n", ["-Fcsv"], {"a": 1, "b": 2}),
            ("Sales\n\na,b\n1,2\n", ["--skip=2"], {"a": 1, "b": 2}),
            ('a,b\n"","1"\n', ["--force-null=*"], {"a": None, "b": 1}),
            ("a, b\n 1 , NA\n", ["--trim", "--null=NA"], {"a": 1, "b": None}),
            ("a\n$5\n", ["--as=a=amount", "--set=n=6*7"], {"a": 5, "n": 42}),
            ("a\n1.2.2024\n", ["--as=a=DD.MM.YYYY"], {"a": "2024-02-01"}),
        ]
    ):
        db.load("--create", *flags, f"t{n}", input=data)
        assert db.sql(f"SELECT to_jsonb(t) FROM t{n} t") == [(expected,)]


def test_from_json_lines_and_several_files(db):
    first = {"userId": 1, "user_id": "1", "at": "2024-01-02", "v": 1, "n": None}
    files = {
        "a.jsonl": (json.dumps(first) + "\n") * 9000 + '{"late": [1], "v": "1"}\n',
        "b.csv": "At,Ok\n2024-01-03,true\n",
    }
    db.load("--create", "-j3", "t", db.file(zip_of(files)))
    assert list(columns(db).items()) == [
        ("userId", "bigint"),
        ("user_id", "text"),
        ("at", "date"),
        ("v", "jsonb"),
        ("n", "text"),
        ("late", "jsonb"),
        ("ok", "boolean"),
    ]
    assert sorted(set(db.rows())) == [
        '(,,,"""1""",,[1],)',
        "(,,2024-01-03,,,,t)",
        "(1,1,2024-01-02,1,,,)",
    ]


def test_a_dry_run_prints_what_can_be_edited_and_run(any_db):
    path = any_db.file("Trip ID,Zip\n1,02134\n")
    ddl = any_db.load("--create", "--dry-run", "t", path).stdout
    assert ddl == "CREATE TABLE t (\n    trip_id bigint,\n    zip text\n);\n"
    assert report(any_db, "--create", "--dry-run", "t", path)["ddl"] == ddl
    any_db.sql(ddl.replace("bigint", "int PRIMARY KEY"))
    any_db.load("t", path)
    assert any_db.rows() == ["(1,02134)"]


def test_a_failure_leaves_no_table(any_db):
    assert_fails(any_db, "line 3", "t", input="a,b\n1,2\n3\n")
    assert_fails(any_db, "line 3", "--as=a=amount", "t", input="a\n1\nx\n")
    assert_fails(any_db, "--min-rows", "--min-rows=2", "t", input="a\n1\n")
    assert_fails(any_db, "exit status 3", "--program=seq 9; exit 3", "t")
    assert_fails(any_db, "without columns", "t", input="")
    assert_fails(any_db, "--skip=1", "t", input="Sales,,\na,b,c\n1,2,3\n")
    assert_fails(any_db, "delimiter", "--no-header", "t", input="1,5;2\n")
    assert_fails(any_db, "1600", "t", input="a," * 1600 + "a\n")
    assert_fails(any_db, "--truncate", "--truncate", "t", status=2)
    any_db.sql("CREATE TABLE t (a int)")
    assert "already exists" in any_db.run("--create", "t", input="a\n1\n").stderr
    assert any_db.rows() == []


@pytest.mark.parametrize(
    "head, row, misfit",
    [("n,s\n", "7,%s\n", "007,x\n"), ("", '{"n": 7, "s": "%s"}\n', '{"n": "007"}\n')],
    ids=["csv", "jsonl"],
)
def test_from_a_pipe_a_sample_decides(db, head, row, misfit):
    data = head + row % ("x" * 1000) * 18000
    assert_fails(db, "type bigint would not keep", "t", input=data + misfit)
    db.load("--create", "t", input=tar_of({"a": data, "b": data}))
    assert db.sql("SELECT count(*), sum(n) FROM t") == [(36000, 7 * 36000)]
    db.load("--create", "u", db.file(data + misfit))
    assert columns(db, "u")["n"] in ("text", "jsonb")


def test_several_tables(any_db):
    any_db.sql("CREATE SCHEMA sales")
    files = {
        "Order Items.csv": "n\n1\n",
        "sales.towns.jsonl": '{"name": "Oulu"}',
        "trips/part-1.csv": "km\n1\n",
        "trips/part-2.csv": "km\n2.5\n",
    }
    for path in [folder_of(any_db, files), any_db.file(zip_of(files))]:
        any_db.load("--create", "--tables", "--set=batch=1", path)
        tables = ["order_items", "sales.towns", "trips"]
        assert list(map(any_db.rows, tables)) == [
            ["(1,1)"],
            ["(Oulu,1)"],
            ["(1,1)", "(2.5,1)"],
        ]
        any_db.sql(f"DROP TABLE {', '.join(tables)}")


def test_signs_tell_columns_apart(db):
    files = {"1.csv": "a,price $,price €\n1,5,100\n", "2.csv": "A,Price €\n2,200\n"}
    db.load("--create", "t", folder_of(db, files))
    assert list(columns(db)) == ["a", "price", "price_2"]
    assert db.rows() == ["(1,5,100)", "(2,,200)"]


def test_a_first_row_of_data_is_questioned(db):
    parts = folder_of(db, {"0.csv": "id,v\n1,a\n", "1.csv": "2,b\n3,c\n"})
    assert_fails(db, "has none of the names", "t", parts)
    result = db.load("--create", "t", input="2024-01-01,5.5,foo\n2024-01-02,6,bar\n")
    assert "give --no-header" in result.stderr


def test_the_new_table_takes_its_input_again(db):
    line = '{"_id": 1, "id": 2, "@type": "a", "type": "b"}\n'
    folder = folder_of(db, {"Order Items.jsonl": line})
    db.load("--tables", "--create", folder)
    db.load("--tables", folder)
    assert list(columns(db, "order_items")) == ["_id", "id", "@type", "type"]
    assert db.rows("order_items") == ["(1,2,a,b)"] * 2
