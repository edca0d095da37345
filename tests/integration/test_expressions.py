"""Defaults and constraints give what they give COPY, whatever they call."""

import pytest
from harness import assert_same_as_copy

METHODS = pytest.mark.parametrize("method", ["auto", "copy"])
MANY = f"1,{'padding that makes several batches ' * 10}\n" * 3000


def function(signature, volatility, body):
    return f"""CREATE FUNCTION {signature} {volatility} LANGUAGE plpgsql
        AS $$ BEGIN RETURN {body}; END $$;"""


RANDOM = "md5(random()::text)"
COUNT = function("f() RETURNS int8", "STABLE", "(SELECT count(*) FROM t)")

# What a default needs, the default, and the method that then serves.
DEFAULTS = {
    "a volatile default argument": (
        function("f(n int8 DEFAULT nextval('q')) RETURNS text", "IMMUTABLE", "n"),
        "f()",
        "direct",
    ),
    "a generator labelled STABLE": (
        function("f() RETURNS text", "STABLE", RANDOM),
        "f()",
        "copy",
    ),
    "a generator labelled IMMUTABLE": (
        function("f(timestamptz) RETURNS text", "IMMUTABLE", RANDOM),
        "f(now())",
        "direct",
    ),
    "one that planning evaluates once": (
        function("f() RETURNS text", "IMMUTABLE", RANDOM),
        "f() || nextval('q') * 0",
        "direct",
    ),
    "one that planning replaces": (
        "CREATE FUNCTION f() RETURNS int8 LANGUAGE sql AS 'SELECT nextval(''q'')';",
        "f()",
        "direct",
    ),
    "a count of the table": (COUNT, "f()", "copy"),
    "the statement's time": ("", "statement_timestamp()", "direct"),
    "the statement's time, for each row": (
        "",
        "statement_timestamp()::text || nextval('q') * 0",
        "copy",
    ),
}


@METHODS
@pytest.mark.parametrize("kind", DEFAULTS)
def test_a_default_varies_as_it_does_for_copy(db, kind, method):
    """The last value is one that only the server reads, so it cannot go in binary."""
    setup, default, serving = DEFAULTS[kind]
    schema = f"""CREATE TABLE t (a int, pad text, id text); CREATE SEQUENCE q; {setup}
        ALTER TABLE t ALTER id SET DEFAULT {default}"""
    assert_same_as_copy(
        db,
        schema,
        MANY + " 2,x\n",
        ["-Fcsv", "--method", method],
        columns="a, pad",
        query="SELECT count(*), count(DISTINCT id) FROM t",
        method=serving if method == "auto" else method,
        refused=False,
    )


CHECKS = {
    "currval": "ALTER TABLE t ADD CHECK (id = currval('t_id_seq'))",
    "the statement's time": """ALTER TABLE t ADD at timestamptz
        DEFAULT statement_timestamp() CHECK (at = statement_timestamp())""",
    "a default argument that reads the table": COUNT
    + function("g(n int8 DEFAULT f()) RETURNS bool", "IMMUTABLE", "n = 0")
    + "ALTER TABLE t ADD CHECK (g())",
    "a domain that calls currval": """CREATE SEQUENCE q;
        CREATE DOMAIN d AS int8 CHECK (VALUE = currval('q'));
        ALTER TABLE t ADD n d DEFAULT nextval('q')""",
}


@pytest.mark.parametrize("kind", CHECKS)
def test_a_check_that_can_tell_batches_from_rows_takes_one_copy(db, kind):
    assert_same_as_copy(
        db,
        "CREATE TABLE t (id serial, a int, pad text);" + CHECKS[kind],
        MANY + " 2,x\n",
        columns="a, pad",
        query="SELECT count(*), sum(id) FROM t",
        method="copy",
        refused=False,
    )


def test_a_default_that_cannot_be_planned_hinders_no_load_that_gives_the_column(db):
    db.sql("CREATE TABLE t (a int, b varchar(2) DEFAULT 'abc')")
    db.load("t", db.file("a,b\n1,x\n"), db.file("b,a\ny,2\n"))
    assert db.rows() == ["(1,x)", "(2,y)"]


# A setting, a type, and a value whose meaning depends on the setting.
SETTINGS = [
    ("array_nulls", "off", "text[]", '"{NULL,b}"'),
    ("array_nulls", "off", "int[]", '"{NULL,1}"'),
    ("timezone_abbreviations", "Nonzero", "timestamptz", "2024-05-06 07:08:09Z"),
    ("timezone_abbreviations", "Nonzero", "timestamptz", "2024-05-06T07:08:09"),
    ("DateStyle", "German", "date", "2024-05-06"),
    ("TimeZone", "Asia/Kathmandu", "timestamptz", "2024-05-06 07:08:09"),
]


@METHODS
def test_encoders_heed_what_input_functions_read(db, method):
    (folder,) = db.server.dir.glob("root/**/timezonesets")
    (folder / "Nonzero").write_text("Z 3600\nT -25200\n")
    (folder / "Nonzero").chmod(0o644)
    for name, setting, type_name, value in SETTINGS:
        db.sql(f"RESET ALL; SET {name} = '{setting}'; DROP TABLE IF EXISTS t")
        assert_same_as_copy(
            db,
            f"CREATE TABLE t (a {type_name})",
            f"{value}\n" * 30000,
            ["-Fcsv", "--method", method],
            query="SELECT DISTINCT to_json(a)::text FROM t",
            env={"PGOPTIONS": f"-c {name}={setting}"},
        )
