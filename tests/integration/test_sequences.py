"""Sequences give a load the values that they would give COPY."""

import re
import threading

import pytest
from harness import assert_same_as_copy, wait_until

ROWS = "".join(f"{n},{'x' * 80}\n" for n in range(20000))
STATE = "SELECT last_value::text FROM pg_sequences"


def assert_same_draws(db, schema, refused=False):
    query = f"SELECT t::text FROM t UNION ALL {STATE} ORDER BY 1"
    options = dict(columns="n, pad", method="direct", refused=refused)
    options.update(query=None if refused else query)
    return assert_same_as_copy(db, schema, ROWS, ["-Fcsv", "-j4"], **options)


def test_sequences_are_drawn_in_file_order_and_in_copys_order(db):
    schema = """
        CREATE SEQUENCE s;
        CREATE TABLE t (a int DEFAULT nextval('s'), n int,
                        b text DEFAULT 'x' || nextval('s'), pad text,
                        c int8 GENERATED ALWAYS AS IDENTITY (INCREMENT -3))"""
    assert_same_draws(db, schema)


@pytest.mark.parametrize(
    "column, options",
    [
        ("int8", ""),
        ("int4", "INCREMENT -7"),
        ("int2", "START 12768"),
        ("int2", "INCREMENT -1 START -12769"),
        ("int8", "INCREMENT 3 MINVALUE -50 MAXVALUE 4000 CYCLE"),
        ("int8", "INCREMENT -3 MINVALUE -4000 MAXVALUE 50 CYCLE"),
        ("int8", f"INCREMENT {2**58} MINVALUE {-(2**63)} CYCLE"),
        ("int8", "CACHE 1000"),
        ("int8", "CACHE 7 MAXVALUE 10 CYCLE"),
        ("numeric", ""),
    ],
)
def test_a_series_is_what_nextval_would_give(db, column, options):
    schema = f"""CREATE SEQUENCE s {options};
        CREATE TABLE t (id {column} DEFAULT nextval('s'), n int, pad text)"""
    assert_same_draws(db, schema)


@pytest.mark.parametrize(
    "column, options, problem",
    [
        ("int2", "START 20000", "line 12769.*smallint out of range"),
        ("int8", "MAXVALUE 15000", "reached maximum value"),
    ],
)
def test_a_series_ends_where_nextval_fails(db, column, options, problem):
    schema = f"""CREATE SEQUENCE s {options};
        CREATE TABLE t (id {column} DEFAULT nextval('s'), n int, pad text)"""
    result = assert_same_draws(db, schema, refused=True)
    assert re.search(problem, result.stderr, re.DOTALL), result.stderr


def test_an_identity_whose_sequence_has_outgrown_it(db):
    schema = f"""CREATE TABLE t (id int GENERATED ALWAYS AS IDENTITY, n int, pad text);
        ALTER SEQUENCE t_id_seq AS int8 RESTART {2**31 - 5000}"""
    assert_same_draws(db, schema)


def test_a_series_needs_no_right_to_set_its_sequence(db):
    role = f"{db.name}_loader"
    db.sql(
        f"""CREATE TABLE t (id serial, n int, pad text);
        CREATE ROLE {role} LOGIN; GRANT INSERT ON t TO {role};
        GRANT USAGE ON SCHEMA bulkfill TO {role};
        GRANT EXECUTE ON ALL FUNCTIONS IN SCHEMA bulkfill TO {role}"""
    )
    command = ["-U", role, "--method=direct", "-c", "n,pad", "t", db.file(ROWS)]
    assert "permission denied for sequence" in db.run(*command).stderr

    db.sql(f"GRANT USAGE ON t_id_seq TO {role}")
    db.load(*command)
    assert db.value("SELECT count(*) FROM t WHERE id = n + 1") == 20000

    # Unlike nextval, setval leaves nothing logged in advance.
    assert db.value("SELECT log_cnt FROM t_id_seq") == 0


@pytest.mark.parametrize("one_transaction", [False, True])
def test_other_sessions_draw_meanwhile(db, one_transaction):
    db.sql("CREATE TABLE t (id serial, n int, pad text)")
    cursor = db.connect(autocommit=not one_transaction).cursor()
    loaded = threading.Event()
    drawn = []

    def draw():
        while not loaded.is_set():
            cursor.execute("SELECT nextval('t_id_seq')")
            drawn.extend(cursor.fetchone())

    rival = threading.Thread(target=draw)
    rival.start()
    try:
        db.load("-c", "n,pad", "t", db.file(ROWS * 10))
    finally:
        loaded.set()
        rival.join()
    ours = [value for value, in db.sql("SELECT id FROM t")]
    assert drawn and sorted(ours + drawn) == list(range(1, 200001 + len(drawn)))


def test_a_crash_during_or_after_a_series_repeats_no_value(new_server):
    server = new_server()
    with server.create_database() as db:
        db.sql("CREATE TABLE t (id serial PRIMARY KEY, n int, pad text)")
        command = ["-Fcsv", "-c", "n,pad", "t"]
        db.load(*command, input=ROWS)
        server.restart(mode="immediate")
        assert db.value("SELECT nextval('t_id_seq')") == 20001

        client = db.spawn(*command)
        client.stdin.write(ROWS.encode())
        client.stdin.flush()
        wait_until(lambda: db.value("SELECT last_value FROM t_id_seq") > 30000)
        server.restart(mode="immediate")
        client.communicate(timeout=120)
        assert client.returncode == 1
        assert db.value("SELECT count(*) FROM t") == 20000

        db.load(*command, input=ROWS)
        assert db.value("SELECT count(DISTINCT id) FROM t") == 40000
        db.assert_intact()


@pytest.mark.parametrize("method", ["direct", "copy", "parallel-copy"])
def test_advance_sequences(db, method):
    db.sql(
        "CREATE TABLE t (a serial, b int GENERATED ALWAYS AS IDENTITY (INCREMENT -1))"
    )
    flags = ["--advance-sequences", "--method", method, "t"]
    db.load(*flags, input="500,-70\n" + "7,-3\n" * 100000)
    db.load(*flags, input="1,-1\n")
    assert db.sql("INSERT INTO t DEFAULT VALUES RETURNING *") == [(501, -71)]


def test_a_cached_sequence_may_be_set_during_the_load(db):
    db.sql("CREATE SEQUENCE s CACHE 1000000")
    db.sql("CREATE TABLE t (id int8 DEFAULT nextval('s'), n int, pad text)")
    client = db.spawn("-Fcsv", "-cn,pad", "--method=direct", "t")
    client.stdin.write(ROWS.encode())
    client.stdin.flush()
    wait_until(lambda: db.value("SELECT is_called FROM s"))
    db.sql("SELECT setval('s', 5000000, false)")
    assert client.communicate(ROWS.encode())[0] == b"COPY 40000\n"
    assert db.sql("SELECT count(DISTINCT id), max(id) FROM t") == [(40000, 40000)]
