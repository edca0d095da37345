"""What the COPY method does for a server that cannot have the extension."""

import random
import re

import pytest
from harness.faults import await_quiet
from harness.jobs import failure, report
from harness.live import OpenLoad, impatient, lines

ROWS = "".join(f"{n},{n % 5},{n},x{n}\n" for n in range(20000))
KEYS = """
    CREATE TABLE r (id int PRIMARY KEY); INSERT INTO r SELECT generate_series(0, 4);
    CREATE TABLE t (id int, r int CONSTRAINT "to r" REFERENCES r ON DELETE CASCADE,
        up int, "a b" text NOT NULL,
        PRIMARY KEY (id) INCLUDE (r) WITH (fillfactor = 70),
        FOREIGN KEY (up) REFERENCES t DEFERRABLE INITIALLY DEFERRED,
        UNIQUE NULLS NOT DISTINCT (up) WITH (fillfactor = 60) DEFERRABLE,
        EXCLUDE USING btree (id WITH =) WITH (fillfactor = 50) WHERE (r > 1));
    CREATE UNIQUE INDEX named ON t ("a b" COLLATE "C" DESC) TABLESPACE elsewhere;
    CREATE INDEX computed ON t (lower("a b")) WHERE r > 0;
    ALTER INDEX computed ALTER 1 SET STATISTICS 7;
    ALTER TABLE t CLUSTER ON t_pkey, REPLICA IDENTITY USING INDEX named;
    COMMENT ON INDEX named IS 'it''s'; COMMENT ON CONSTRAINT t_pkey ON t IS 'the key';
    COMMENT ON CONSTRAINT "to r" ON t IS 'a reference'"""
PARTITIONS = """
    CREATE TABLE t (id int PRIMARY KEY, r int, up int, v text) PARTITION BY HASH (id);
    CREATE TABLE t0 PARTITION OF t FOR VALUES WITH (MODULUS 2, REMAINDER 0);
    CREATE TABLE t1 PARTITION OF t FOR VALUES WITH (MODULUS 2, REMAINDER 1)
        PARTITION BY LIST (id);
    CREATE TABLE t2 PARTITION OF t1 DEFAULT;
    CREATE INDEX odd ON t0 (v) TABLESPACE elsewhere; CREATE INDEX ON t (v);
    CREATE INDEX alone ON t2 (up); COMMENT ON INDEX odd IS 'named by hand'"""
STAYING = """
    CREATE TABLE r (id int PRIMARY KEY); INSERT INTO r SELECT generate_series(0, 4);
    CREATE TABLE t (id int PRIMARY KEY, r int, up int UNIQUE, v text);
    ALTER TABLE t ADD FOREIGN KEY (r) REFERENCES r NOT VALID;
    CREATE VIEW grouped AS SELECT id, v FROM t GROUP BY id;
    CREATE TABLE below (up int REFERENCES t (up));
    CREATE INDEX tied ON t (v); ALTER INDEX tied DEPENDS ON EXTENSION amcheck;
    CREATE INDEX ON t (r)"""


@pytest.fixture
def bare(bare_server):
    with bare_server.create_database() as database:
        if not database.sql("SELECT 1 FROM pg_tablespace WHERE spcname = 'elsewhere'"):
            database.sql("SET allow_in_place_tablespaces = on")
            database.sql("CREATE TABLESPACE elsewhere LOCATION ''")
        yield database


def dump(db):
    return re.sub(r"\\(un)?restrict .*", "", db.server.run("pg_dump", "-s", db.name))


def count_set_aside(db, *flags):
    found = report(db, "-v", "-Fcsv", "--lock=exclusive", *flags, "t", db.file(ROWS))
    assert found["rows"] == 20000
    return sum(map(int, re.findall(r"set aside (\d+)", found["stderr"])))


@pytest.mark.parametrize(
    "schema, count",
    [(KEYS, 7), (PARTITIONS, 3), (STAYING, 1)],
    ids=["keys", "partitions", "staying"],
)
def test_what_is_set_aside_comes_back_the_same(bare, schema, count):
    bare.sql(schema)
    before = dump(bare)
    assert count_set_aside(bare, "--verify") == count
    assert dump(bare) == before and len(bare.rows()) == 20000
    bare.assert_intact()


def test_only_an_empty_table_and_only_when_asked(bare):
    bare.sql(KEYS)
    assert "with --lock=exclusive" in report(bare, "-v", "t", bare.file(ROWS))["stderr"]
    assert count_set_aside(bare, "--truncate") == 7
    assert count_set_aside(bare, "--truncate", "--max-errors=1") == 5
    bare.sql("TRUNCATE t; INSERT INTO t VALUES (-1, 0, -1, '')")
    assert count_set_aside(bare) == 0


def test_the_keys_still_hold(bare):
    bare.sql(KEYS)
    before = dump(bare)
    flags = ["--lock=exclusive", "-Fcsv", "t"]
    error = failure(bare, *flags, bare.file(ROWS + "-1,0,-1,x7\n"))
    assert (error["sqlstate"], error["line"]) == ("23505", 20001)
    assert failure(bare, *flags, input=ROWS + "-1,9,-1,y\n")["sqlstate"] == "23503"
    assert dump(bare) == before


def test_a_killed_load_leaves_the_keys_in_place(bare):
    bare.sql(KEYS)
    before = dump(bare)
    running = OpenLoad(bare, ROWS, "--lock=exclusive", "t")
    running.client.kill()
    assert b"set aside 7" in running.client.stderr.read()
    await_quiet(bare)
    assert dump(bare) == before and bare.rows() == []


def test_a_referenced_table_that_is_in_use_keeps_its_key(bare):
    bare.sql(KEYS)
    bare.connect(autocommit=False).cursor().execute("SELECT FROM r")
    running = OpenLoad(bare, ROWS, "--lock=exclusive", "t")
    impatient(bare).execute("SELECT FROM r")
    assert "set aside 6" in running.commit()


def test_sure_faults_cost_no_error_and_read_as_copys(bare):
    columns = "i int NOT NULL, n numeric(4, 1), d date, v varchar(3), j jsonb, a bool"
    good = ["1", "2.5", "2024-01-02", "abc", "{}", "yes"]
    odd = [
        "",
        " 7 ",
        "x",
        "1e2",
        "9999999999",
        "2024-02-30",
        "Jan 2 2024",
        "abc  ",
        "{x}",
        "é'\\",
    ]
    rng = random.Random(1)
    rows = [list(good) for _ in range(1500)]
    for row in rows:
        row[rng.randrange(len(row))] = rng.choice(odd)
    path = bare.file("".join(",".join(row) + "\n" for row in rows))

    def load(*flags):
        start = len(bare.server.log())
        rejects = bare.file("")
        bare.sql(f"DROP TABLE IF EXISTS t; CREATE TABLE t ({columns})")
        bare.sql("GRANT INSERT (i, n, d, v, j, a) ON t TO PUBLIC")
        bare.load(
            "-Fcsv", "--max-errors=all", f"--reject-file={rejects}", *flags, "t", path
        )
        return (
            bare.rows(),
            rejects.read_text(),
            bare.server.log()[start:].count("ERROR:"),
        )

    # A role that cannot lock the table leaves every row to COPY.
    bare.sql(f"CREATE ROLE {bare.name} LOGIN")
    rows, rejects, nerrors = load("-U", bare.name)
    assert nerrors > 500 and load() == (rows, rejects, 0)


def test_a_value_that_is_refused_with_no_data_exception_is_skipped_too(bare):
    bare.sql("CREATE TABLE t (a int[])")
    data = "{1}\n" + "{" * 7 + "1" + "}" * 7 + "\n{x}\n"
    assert report(bare, "-Ftext", "--max-errors=2", "t", input=data)["rejected"] == 2


def test_a_trigger_may_still_mend_a_null(bare):
    bare.sql(
        """CREATE TABLE t (i int NOT NULL, v int);
        CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql
            AS 'BEGIN NEW.i := 0; RETURN NEW; END';
        CREATE TRIGGER f BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION f()"""
    )
    found = report(bare, "-Fcsv", "--max-errors=1", "t", input=",1\n,x\n")
    assert found["rejected"] == 1 and bare.rows() == ["(0,1)"]


def test_one_line_has_every_obstacle(any_db):
    any_db.sql(
        """CREATE TABLE t (i int) PARTITION BY LIST (i);
        CREATE TABLE t1 PARTITION OF t DEFAULT;
        CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';
        CREATE TRIGGER one BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION f();
        CREATE TRIGGER two AFTER INSERT ON t1 FOR EACH ROW EXECUTE FUNCTION f()"""
    )
    [line] = re.findall("using COPY.*", any_db.load("t", input=lines([1])).stderr)
    assert [line.count(f'trigger "{name}"') for name in ["one", "two"]] == [1, 1]
    assert ("does not have" in line) != any_db.server.has_extension
    assert "CREATE EXTENSION" not in line


def test_a_key_to_rows_that_the_owner_cannot_see_stays(bare):
    bare.sql(
        f"""CREATE ROLE {bare.name} LOGIN; GRANT ALL ON SCHEMA public TO PUBLIC;
        SET ROLE {bare.name};
        CREATE TABLE r (id int PRIMARY KEY); INSERT INTO r SELECT generate_series(0, 4);
        CREATE TABLE t (id int PRIMARY KEY, r int REFERENCES r, up int, v text);
        ALTER TABLE r ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY; RESET ROLE"""
    )
    assert count_set_aside(bare, "-U", bare.name) == 1
