"""Which method serves which table, and what each promises."""

import json

import pytest
from harness import assert_refused, assert_same_as_copy, wait_until

TABLE = "CREATE TABLE t (a int);"
TRIGGER = "CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN {}; END';"
MANY = "".join(f"{n}\n" for n in range(400000))

OBSTACLES = {
    "has trigger": TABLE
    + TRIGGER.format("NEW.a = -NEW.a; RETURN NEW")
    + "CREATE TRIGGER f BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION f()",
    "generated column": "CREATE TABLE t (a int, b int GENERATED ALWAYS"
    " AS (a * 2) STORED)",
    "publication": TABLE + "CREATE PUBLICATION p FOR TABLE t",
    "is a view": "CREATE TABLE base (a int); CREATE VIEW t AS TABLE base;"
    + TRIGGER.format("INSERT INTO base VALUES (NEW.a); RETURN NEW")
    + "CREATE TRIGGER f INSTEAD OF INSERT ON t FOR EACH ROW EXECUTE FUNCTION f()",
    "may read tables": TABLE
    + "CREATE FUNCTION n() RETURNS int8 LANGUAGE sql AS 'SELECT count(*) FROM t';"
    + "ALTER TABLE t ADD CHECK (n() < 9)",
    "Citus": TABLE
    + """SET allow_system_table_mods = on;
    CREATE TABLE pg_catalog.pg_dist_partition (logicalrelid regclass);
    INSERT INTO pg_dist_partition VALUES ('t')""",
    "TimescaleDB": TABLE
    + """CREATE SCHEMA _timescaledb_catalog;
    CREATE TABLE _timescaledb_catalog.hypertable (id int, schema_name name,
        table_name name);
    INSERT INTO _timescaledb_catalog.hypertable VALUES (1, 'public', 't')""",
}


@pytest.mark.parametrize("reason", OBSTACLES)
def test_copy_serves_what_needs_the_executor(db, reason):
    result = assert_same_as_copy(
        db, OBSTACLES[reason], "1\n2\n", method="copy", refused=False
    )
    assert reason in result.report["reason"] and reason in result.stderr
    assert_refused(
        db, f"cannot load directly.*{reason}", "--method=direct", "t", input="1\n"
    )


def test_a_foreign_partition_takes_the_copy_method(db):
    db.sql(
        f"""CREATE EXTENSION postgres_fdw; CREATE TABLE base (a int);
        CREATE SERVER here FOREIGN DATA WRAPPER postgres_fdw
            OPTIONS (host '{db.server.dir}', dbname '{db.name}');
        CREATE USER MAPPING FOR postgres SERVER here;
        CREATE TABLE t (a int) PARTITION BY LIST (a);
        CREATE FOREIGN TABLE f PARTITION OF t
            DEFAULT SERVER here OPTIONS (table_name 'base')"""
    )
    assert "foreign table" in db.load("t", input="1\n").stderr
    assert db.rows("base") == ["(1)"]


def test_what_does_not_fire_does_not_stand_in_the_way(db):
    schema = OBSTACLES["has trigger"] + "; ALTER TABLE t DISABLE TRIGGER f;"
    schema += "CREATE TRIGGER g AFTER UPDATE OR TRUNCATE ON t EXECUTE FUNCTION f();"
    schema += OBSTACLES["TimescaleDB"].replace(TABLE, "").replace("'t'", "'other'")
    assert_same_as_copy(db, schema, "1\n", method="direct", refused=False)


def test_a_statement_trigger_fires_once(db):
    db.sql(TABLE + "CREATE TABLE log (n int8);")
    db.sql(TRIGGER.format("INSERT INTO log SELECT count(*) FROM added; RETURN NULL"))
    db.sql(
        "CREATE TRIGGER f AFTER INSERT ON t REFERENCING NEW TABLE added EXECUTE"
        " FUNCTION f()"
    )
    db.load("-j4", "t", db.file(MANY + " 1\n"), db.file("2\n"))
    db.load("t", input="")
    assert db.rows("log") == ["(0)", "(400002)"]


def test_without_the_extension_or_the_right_to_it(db):
    db.sql(TABLE + "CREATE ROLE plain LOGIN; GRANT INSERT ON t TO plain")
    assert "may not use" in db.load("-Uplain", "t", input=MANY).stderr
    db.sql("DROP EXTENSION pg_bulkfill")
    assert "Run CREATE EXTENSION pg_bulkfill" in db.load("t", input="1\n").stderr
    assert db.value("SELECT count(*) FROM t") == 400001


def test_privileges_and_row_security_are_copys(db):
    db.sql("CREATE TABLE t (a int, b int); CREATE ROLE loader LOGIN")
    db.sql("GRANT USAGE ON SCHEMA bulkfill TO loader")
    db.sql("GRANT EXECUTE ON ALL FUNCTIONS IN SCHEMA bulkfill TO loader")
    db.sql("GRANT INSERT (a) ON t TO loader")
    for method in ["direct", "copy"]:
        flags = ["-Uloader", "--method", method, "t"]
        db.sql("ALTER TABLE t DISABLE ROW LEVEL SECURITY")
        db.load("-ca", *flags, input="1\n")
        assert_refused(db, "permission denied", *flags, input="1,2\n")
        assert_refused(
            db, "permission denied", "-ca", "--truncate", *flags, input="1\n"
        )
        db.sql("ALTER TABLE t ENABLE ROW LEVEL SECURITY")
        assert_refused(db, "row-level security", "-ca", *flags, input="1\n")


def test_the_copy_method_hears_of_a_bad_row_before_the_input_ends(db):
    db.sql("CREATE TABLE t (a inet)")
    client = db.spawn("--method=copy", "t")
    with pytest.raises(BrokenPipeError):
        client.stdin.write(b"192.0.2.1\nbad\n")
        for _ in range(2000):
            client.stdin.write(b"192.0.2.1\n" * 100000)
    assert client.wait() == 1 and b"line 2," in client.stderr.read()


def test_parallel_copy_loads_on_several_connections(db):
    db.sql(TABLE)
    flags = ["--json", "-j3", "--method=parallel-copy", "--verify", "t"]
    report = json.loads(db.load(*flags, input=MANY * 3).stdout)
    assert (report["method"], report["rows"], report["jobs"]) == (
        "parallel-copy",
        1200000,
        3,
    )
    assert db.value("SELECT count(DISTINCT xmin::text) FROM t") > 1


def test_parallel_copy_does_not_hang_on_its_own_keys(db):
    db.sql("CREATE TABLE t (a int PRIMARY KEY, pad text)")
    files = [db.file(f"1,{'x' * 100000}\n") for _ in range(40)]
    pattern = "waiting for each other|duplicate key"
    assert_refused(db, pattern, "-j4", "--method=parallel-copy", "t", *files)


def test_a_failure_between_parallel_commits_is_exit_3(db):
    """The second transaction to commit fails, in a trigger that only COMMIT fires."""
    db.sql(TABLE + "CREATE SEQUENCE s;")
    db.sql(
        """CREATE FUNCTION second() RETURNS int LANGUAGE sql
            AS 'SELECT 1 / (2 - nextval(''s''))::int';
        CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
            IF NOT EXISTS (SELECT FROM pg_cursors WHERE name = 'held') THEN
                EXECUTE 'DECLARE held CURSOR WITH HOLD FOR SELECT second()'; END IF;
            RETURN NULL; END $$;
        CREATE TRIGGER f AFTER INSERT ON t EXECUTE FUNCTION f()"""
    )
    result = db.run("-j2", "--method=parallel-copy", "t", input=MANY)
    assert result.returncode == 3 and "1 of 2 workers had committed" in result.stderr


@pytest.mark.parametrize("method", ["direct", "copy"])
def test_verify_catches_a_wrong_row(db, method):
    """The time that "now" means differs between the two loads."""
    db.sql("CREATE TABLE t (a int, b timestamp); INSERT INTO t VALUES (1)")
    flags = ["--verify", "--max-errors=1", "--method", method, "t"]
    good = "2,2024-01-01\n" * 30000 + "bad,row\n"
    assert_refused(
        db, "verification failed.*30001 rows", *flags, input=good + "3,now\n"
    )
    assert "verified" in db.load(*flags, input=good).stderr


def test_verify_reads_dialects_that_copy_cannot(db):
    db.sql("CREATE TABLE t (id serial, kg numeric DEFAULT 9, note text)")
    flags = [
        "--verify",
        "--decimal-comma",
        "--null=-",
        "--null=",
        "-c",
        "-,kg,note",
        "--default=@",
    ]
    db.load(*flags, "t", input="x;1,5;-;\ny;@;b;\n")
    assert db.rows() == ["(1,1.5,)", "(2,9,b)"]


@pytest.mark.parametrize("method", ["direct", "copy"])
def test_a_dry_run_checks_everything_and_changes_nothing(db, method):
    db.sql(
        "CREATE TABLE t (id serial, a inet NOT NULL, n int CHECK (n > 0), body text)"
    )
    db.sql("INSERT INTO t (a) VALUES ('::1')")
    writer = db.connect(autocommit=False)
    writer.cursor().execute("LOCK t IN EXCLUSIVE MODE")
    flags = ["--dry-run", "--truncate", "--method", method, "-ca,n,body", "t"]
    good = "192.0.2.1,1,x\n" * 20000 + "::1,1," + "".join(map(str, range(9000))) + "\n"
    assert "plan: " in db.load(*flags, input=good).stderr
    for bad in ["192.0.2.256,1,", ",1,", "::1,0,"]:
        assert_refused(db, "line 20002", *flags, input=good + bad)
    assert db.sql("SELECT count(*), (SELECT last_value FROM t_id_seq) FROM t") == [
        (1, 1)
    ]


def test_analyze(db):
    db.sql(TABLE)
    db.load("--analyze", "t", input="1\n1\n2\n")
    wait_until(lambda: db.sql("SELECT 1 FROM pg_stats WHERE tablename = 't'"))
