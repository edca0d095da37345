"""--max-errors has one rule, whatever the method and the server's language."""

import csv
import json
import os
from pathlib import Path

import pytest
from harness import assert_refused

METHODS = pytest.mark.parametrize("method", ["direct", "copy"])


def function(name, body):
    return f"""CREATE FUNCTION {name}(n int) RETURNS bool IMMUTABLE LANGUAGE plpgsql
        AS $$ BEGIN {body}; RETURN true; END $$;"""


FUNCTIONS = (
    function("raises", "IF n = 2 THEN RAISE 'no'; END IF")
    + function("raises_own", "IF n = 2 THEN RAISE SQLSTATE 'U0001'; END IF")
    + function("asserts", "ASSERT n <> 2")
    + function("lacks_function", "PERFORM no_such_function(n)")
    + function("has_bad_syntax", "EXECUTE 'SELEC'")
    + function("never_ends", "PERFORM never_ends(n)")
    + "".join(
        f"CREATE DOMAIN {name}_domain AS int CHECK ({name}(VALUE));"
        for name in ["raises", "lacks_function", "has_bad_syntax", "never_ends"]
    )
)

# A table's columns, a good value, and one that is the row's fault.
EXCUSED = [
    ("a int CHECK (raises(a))", "1", "2"),
    ("a int CHECK (raises_own(a))", "1", "2"),
    ("a int CHECK (asserts(a))", "1", "2"),
    ("a int CHECK (1 / a > 0), b serial", "1", "0"),
    ("a raises_domain", "1", "2"),
    ("a jsonb", "1", "[" * 100000 + "]" * 100000),
    ("a tsquery", "a", "a & & b"),
    ("a regclass", "pg_class", "nope.nope"),
    ("a text, EXCLUDE ((a::int) WITH =) WHERE (a > '5')", "1", "x"),
    ("a text); ALTER TABLE t ALTER a SET STORAGE plain; SELECT (1", "1", "x" * 9000),
]

# The same, where some row fails through no fault of its own, or clashes with a key.
NOT_EXCUSED = [
    ("a int CHECK (lacks_function(a))", "1", "no_such_function"),
    ("a lacks_function_domain", "1", "no_such_function"),
    ("a has_bad_syntax_domain", "1", "syntax error"),
    ("a never_ends_domain", "1", "stack depth"),
    ("a int, b bool DEFAULT raises(2 + 0 * random()::int)", "1", ": no"),
    ("a int, b varchar(2) DEFAULT random()", "1", "too long"),
    ("a int, b int2 DEFAULT 40000 + random()", "1", "out of range"),
    ("a int UNIQUE", "1\n1", "t_a_key"),
    ("a text UNIQUE", os.urandom(9000).hex(), "index row"),
]


@METHODS
def test_a_row_is_skipped_for_its_own_fault(db, method):
    db.sql(FUNCTIONS)
    rejects = db.file("")
    flags = ["-Ftext", "-ca", "--max-errors=all", "--reject-file", rejects]
    for columns, good, bad in EXCUSED:
        db.sql(f"DROP TABLE IF EXISTS t; CREATE TABLE t ({columns})")
        data = f"{good}\n" * 40 + f"{bad}\n" + f"{good}\n" * 40
        db.load(*flags, "--method", method, "t", input=data)
        assert db.sql("SELECT count(*) FROM t") == [(80,)], columns
        assert rejects.read_text().split(",")[1] == "41", columns


@METHODS
def test_no_row_is_skipped_for_a_fault_that_is_not_its_own(db, method):
    db.sql(FUNCTIONS)
    flags = ["-Ftext", "-ca", "--max-errors=all", "--method", method, "t"]
    for columns, data, pattern in NOT_EXCUSED:
        db.sql(f"DROP TABLE IF EXISTS t; CREATE TABLE t ({columns})")
        assert_refused(db, pattern, *flags, input=data + "\n")


def test_a_trigger_that_breaks_another_tables_constraint_is_not_excused(db):
    db.sql(
        """CREATE TABLE t (a int); CREATE TABLE log (n int NOT NULL);
        CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql
            AS 'BEGIN INSERT INTO log VALUES (NULL); RETURN NEW; END';
        CREATE TRIGGER f BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION f()"""
    )
    assert_refused(db, 'relation "log"', "--max-errors=all", "t", input="1\n")


@pytest.mark.parametrize("language", ["de", "fr", "ja", "ko"])
def test_the_servers_language_changes_nothing(new_server, language):
    server = new_server({"lc_messages": "C.UTF-8"})
    folder = Path(
        server.value("SELECT setting FROM pg_config WHERE name = 'LOCALEDIR'")
    )
    if not folder.exists() and folder.is_relative_to(server.dir / "root"):
        folder.symlink_to("/" / folder.relative_to(server.dir / "root"))
    server.environment = [f"LANGUAGE={language}"]
    server.restart()

    with server.create_database() as db:
        db.sql('CREATE TABLE t ("Spalte" int, "a b" int, b tsquery)')
        flags = ["--json", "--method=copy", "-Fcsv", "t"]
        error = json.loads(db.run(*flags, input="1,1,a\n2,NA,a\n").stdout)["error"]
        if "invalid input" in error["message"]:
            pytest.skip("this server has no translations")
        assert (error["line"], error["column"]) == (2, "a b")
        assert "--null='NA'" in error["hint"]

        rejects = db.file("")
        data = "1,1,a\nx,1,a\n3,1,a & & b\n4,1,a\n"
        db.load("--max-errors=2", "--reject-file", rejects, *flags, input=data)
        places = [row[1:3] for row in csv.reader(rejects.read_text().splitlines())]
        assert places == [["2", "Spalte"], ["3", "b"]] and len(db.rows()) == 2
