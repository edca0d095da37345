"""Which method serves which table, and what each promises."""

import json

import pytest
from harness import assert_refused, assert_same_as_copy, wait_until
from harness.live import await_waiters

TABLE = "CREATE TABLE t (a int);"
TRIGGER = "CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN {}; END';"
MANY = "".join(f"{n}\n" for n in range(400000))

OBSTACLES = {
    "has trigger": TABLE
    + TRIGGER.format("NEW.a = -NEW.a; RETURN NEW")
    + "CREATE TRIGGER f BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION f()",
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
    assert "prepared transaction" in db.load("t", input="1\n").stderr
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


LISTS = """CREATE TABLE t (a int, b text {}) PARTITION BY LIST ({});
    CREATE TABLE t1 PARTITION OF t (CHECK (a <> 7)) FOR VALUES IN ('1', '7');"""

# A schema, flags, an input that would load, and one that would not.
DRY_RUNS = {
    "no partition": (LISTS.format("", "a"), ["t"], "1,x\n", "2,x\n"),
    "a partition's CHECK": (LISTS.format("", "a"), ["t"], "1,x\n", "7,x\n"),
    "outside the partition": (LISTS.format("", "a"), ["t1"], "1,x\n", "2,x\n"),
    "a key from a default": (LISTS.format("DEFAULT 1", "b"), ["t"], "a\n1\n", "b\n2\n"),
    "a key from a sequence": (
        "CREATE SEQUENCE q;" + LISTS.format("DEFAULT nextval('q')", "b"),
        ["t"],
        "a\n1\n",
        "b\n2\n",
    ),
    "an omitted NOT NULL": (
        "CREATE TABLE t (a int, b text NOT NULL)",
        ["t"],
        "b\nx\n",
        "a\n1\n",
    ),
}


@pytest.mark.parametrize("method", ["direct", "copy"])
@pytest.mark.parametrize("kind", DRY_RUNS)
def test_a_dry_run_foretells_the_load(db, kind, method):
    schema, flags, good, bad = DRY_RUNS[kind]
    db.sql(schema)
    for dry in [["--dry-run"], []]:
        assert_refused(db, "line", *dry, "--method", method, *flags, input=bad)
        db.load(*dry, "--method", method, *flags, input=good)


@pytest.mark.parametrize("method", ["auto", "copy"])
def test_a_dry_run_fails_where_the_load_could_not_start(db, method):
    role = f"dry_{db.name}"
    db.sql(
        f"""CREATE TABLE t (a int PRIMARY KEY, b int REFERENCES t);
        CREATE TABLE parent (a int PRIMARY KEY);
        CREATE TABLE c (a int REFERENCES parent);
        CREATE VIEW v AS TABLE t; CREATE ROLE {role} LOGIN;
        CREATE TABLE secured (a int); ALTER TABLE secured ENABLE ROW LEVEL SECURITY;
        CREATE TABLE numbered (a int, id serial);
        GRANT INSERT (a) ON t, secured, numbered TO {role}"""
    )
    flags = ["--json", "--method", method, "-Fcsv"]
    for given in [
        ["--truncate", "parent"],
        ["v"],
        ["-U", role, "t"],
        ["-U", role, "-ca", "--truncate", "t"],
        ["-U", role, "secured"],
        ["-U", role, "-ca", "numbered", db.file("1\n")],
    ]:
        dry, real = (db.run(*flags, *more, *given) for more in [["--dry-run"], []])
        codes = {json.loads(run.stdout)["error"]["sqlstate"] for run in (dry, real)}
        assert len(codes) == 1, given
    db.load("--dry-run", "--truncate", *flags, "t")
    db.load("--dry-run", "-U", role, "-ca", *flags, "t")


def test_verify_and_a_dry_run_draw_from_no_sequence_of_a_domain(db):
    db.sql("CREATE SEQUENCE q; CREATE DOMAIN d AS int DEFAULT nextval('q')")
    db.sql("CREATE TABLE t (a int, id d)")
    for flag in ["--dry-run", "--verify"]:
        db.load(flag, "--method=copy", "-ca", "t", input="7\n")
    assert db.sql("SELECT id, last_value FROM t, q") == [(1, 1)]


def test_verify_beside_rows_whose_xmin_seems_to_be_in_the_future(new_server):
    """pg_resetwal stands in for three billion transactions."""
    server = new_server()
    with server.create_database() as db:
        db.sql("CREATE TABLE t (a int); INSERT INTO t VALUES (1)")
        server.sql("ALTER DATABASE template0 ALLOW_CONNECTIONS true")
        for xid in [1 << 30, 2 << 30, 3 << 30]:
            server.run("vacuumdb", "--all", "--freeze")
            server.stop()
            server.run("pg_resetwal", "--next-transaction-id", xid, server.data)
            status = server.data / "pg_xact" / f"{xid >> 20:04X}"
            server.run("truncate", "--size=256K", status)
            server.start()
        assert db.value("SELECT age(xmin) FROM t") < 0
        flags = ["--verify", "--method=copy", "--max-errors=1", "t"]
        assert "verified" in db.load(*flags, input="2\nx\n3\n").stderr


def test_a_hypertables_chunks_hold_its_rows(db):
    """As with TimescaleDB, a row that is inserted ends up in a child."""
    db.sql(OBSTACLES["TimescaleDB"])
    db.sql(
        """CREATE TABLE chunk () INHERITS (t); INSERT INTO chunk VALUES (1);
        CREATE TABLE _timescaledb_catalog.chunk (id int, relid regclass);
        INSERT INTO _timescaledb_catalog.chunk VALUES (1, 'chunk');
        CREATE TABLE plain (a int);"""
        + TRIGGER.format("INSERT INTO chunk VALUES (NEW.a); RETURN NULL")
        + "CREATE TRIGGER f BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION f()"
    )
    db.load("--truncate", "--verify", "t", input="2\n")
    assert db.rows() == ["(2)"]
    assert "TimescaleDB" in db.load("chunk", input="3\n").stderr
    db.load("--method=direct", "plain", input="4\n")


def test_a_table_that_needs_copy_is_never_locked_against_writers(db):
    db.sql(OBSTACLES["has trigger"])
    writer = db.connect(autocommit=False)
    writer.cursor().execute("INSERT INTO t VALUES (1)")
    assert "using COPY" in db.load("--lock-timeout=5", "t", input="2\n").stderr


def test_copy_takes_over_if_a_trigger_comes_while_the_lock_is_awaited(db):
    db.sql(TABLE + TRIGGER.format("NEW.a = -NEW.a; RETURN NEW"))
    other = db.connect(autocommit=False)
    other.cursor().execute(
        "CREATE TRIGGER f BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION f()"
    )
    client = db.spawn("t", db.file("1\n"))
    await_waiters(db)
    other.commit()
    assert b"using COPY" in client.communicate()[1] and db.rows() == ["(-1)"]


def test_copy_takes_over_without_the_direct_methods_lock(db):
    db.sql(OBSTACLES["has trigger"])
    other = db.connect(autocommit=False)
    other.cursor().execute("LOCK t")
    client = db.spawn("-Fcsv", "-j1", "t")
    client.stdin.write(b"1\n" * 20000)
    client.stdin.flush()
    await_waiters(db)
    other.commit()
    assert any(b"using COPY" in line for line in client.stderr)
    db.sql("SET lock_timeout = '5s'; INSERT INTO t VALUES (2)")
    assert client.communicate()[0] == b"COPY 20000\n"


def test_a_trigger_that_is_being_disabled_is_waited_for(db):
    db.sql(OBSTACLES["has trigger"])
    other = db.connect(autocommit=False)
    other.cursor().execute("ALTER TABLE t DISABLE TRIGGER ALL")
    client = db.spawn("--method=direct", "t", db.file("1\n"))
    await_waiters(db)
    other.commit()
    assert client.communicate()[0] == b"COPY 1\n"
