"""Whatever the table, a direct load stores and enforces what COPY does."""

import random

import pytest
from harness import assert_refused, assert_same_as_copy, values


def direct(db, schema, data, *flags, **options):
    options = {"method": "direct", "refused": False, **options}
    return assert_same_as_copy(db, schema, data, ["-Fcsv", "-j4", *flags], **options)


def numbers(numbers, suffix=""):
    return "".join(f"{n}{suffix}\n" for n in numbers)


@pytest.mark.parametrize("compression", ["pglz", "lz4"])
def test_storage_and_compression_are_honoured(db, compression):
    methods = (
        "SELECT enumvals FROM pg_settings WHERE name = 'default_toast_compression'"
    )
    if compression not in db.value(methods):
        pytest.skip(f"this server has no {compression}")
    names = ["extended", "external", "main"]
    schema = "CREATE TABLE t (id int);" + "".join(
        "ALTER TABLE t"
        f" ADD {n} text COMPRESSION {compression}, ALTER {n} SET STORAGE {n};"
        for n in names
    )
    rng = random.Random(1)
    rows = [[str(i)] + [values.wide(rng) for _ in names] for i in range(400)]
    rows.append(["400", "ab" * 1000000, "x" * 300000, "y" * 500000])
    facts = ", ".join(f"md5({n}), pg_column_compression({n})" for n in names)
    query = f"SELECT {facts}, substr(extended, 2000, 9) FROM t ORDER BY id"
    direct(db, schema, "".join(map(values.csv_line, rows)), query=query)


def test_compressible_rows_take_no_more_room_than_after_copy(db):
    rng = random.Random(2)
    words = [rng.randbytes(rng.randint(1, 5)).hex() for _ in range(60)]
    path = db.file(
        "".join(" ".join(rng.choices(words, k=1500)) + "\n" for _ in range(1500))
    )
    db.sql(
        "CREATE TABLE t (a text); CREATE TABLE c (a text); COPY c FROM %s", [str(path)]
    )
    db.load("t", path)
    assert db.value("SELECT pg_table_size('t')::float8 / pg_table_size('c')") < 1.02
    assert db.value("SELECT bool_and(pg_column_compression(a) = 'pglz') FROM t")
    assert db.rows("t") == db.rows("c")


def test_toast_ids_avoid_those_of_old_rows(new_server):
    """The OID counter is set back, as if it had come full circle."""
    server = new_server()
    with server.create_database() as db:
        db.sql(
            """CREATE TABLE t (a text); ALTER TABLE t ALTER a SET STORAGE external;
            INSERT INTO t SELECT repeat(i::text, 3000) FROM generate_series(1, 50) i"""
        )
        toast = db.value(
            "SELECT reltoastrelid::regclass FROM pg_class WHERE relname='t'"
        )
        first = db.value(f"SELECT min(chunk_id) FROM {toast}")
        server.stop()
        server.run("pg_resetwal", "--next-oid", first - 5, server.data)
        server.start()
        data = "".join(f"{i:04}" * 700 + "\n" for i in range(100))
        expected = sorted(db.rows() + [f"({line})" for line in data.split()])
        db.load("--method=direct", "t", input=data)
        assert db.rows() == expected
        assert db.value(f"SELECT min(chunk_id) FROM {toast}") < first
        db.assert_intact()


def test_a_default_that_fails_fails_only_a_row_that_needs_it(db):
    db.sql(
        "CREATE TABLE t (a int, b int DEFAULT 1 / (0 * extract(day FROM now())::int))"
    )
    db.load("--default=@", "t", input="1,2\n")
    flags = ["--default=@", "--max-errors=all", "t"]
    assert_refused(db, "line 2.*division by zero", *flags, input="1,2\n3,@\n")


def test_a_function_that_only_claims_to_be_immutable_cannot_read_the_table(db):
    db.sql(
        """CREATE TABLE t (a int);
        CREATE FUNCTION fresh(n int) RETURNS bool IMMUTABLE LANGUAGE plpgsql
            AS 'BEGIN RETURN NOT EXISTS (SELECT FROM t WHERE a = n); END';
        ALTER TABLE t ADD CHECK (fresh(a))"""
    )
    assert_refused(db, "cannot query table.*--method=copy", "t", input="1\n")


def test_domains_see_given_nulls_but_not_omitted_ones(db):
    schema = "CREATE DOMAIN d AS int NOT NULL; CREATE TABLE t (a int, b d)"
    direct(db, schema, "1\n", columns="a")
    assert_refused(db, 'line 2, column "b".*null', "t", input="1,2\n3,\n")


VIOLATIONS = {
    "not null": (
        "CREATE TABLE t (a int NOT NULL, b int)",
        "1,1\n,2\n",
        'line 2, column "a"',
    ),
    "check": (
        "CREATE TABLE t (a int); ALTER TABLE t ADD CHECK (a < 2) NOT VALID",
        "1\n\n2\n",
        "line 3.*t_a_check",
    ),
    "too big": (
        "CREATE TABLE t (a text); ALTER TABLE t ALTER a SET STORAGE plain",
        "x" * 8132 + "\n" + "x" * 8133 + "\n",
        "line 2: row is too big",
    ),
    "unique": ("CREATE TABLE t (a int UNIQUE)", "77\n1\n77\n", r"t_a_key.*\(77\)"),
    "unique with an old row": (
        "CREATE TABLE t (a int UNIQUE); INSERT INTO t VALUES (77)",
        "77\n",
        r"t_a_key.*\(77\)",
    ),
    "deferred unique": (
        "CREATE TABLE t (a int UNIQUE INITIALLY DEFERRED); INSERT INTO t VALUES (77)",
        "77\n",
        r"t_a_key.*\(77\)",
    ),
    "deferred exclusion": (
        """CREATE TABLE t (a int4range, EXCLUDE USING gist (a WITH &&) INITIALLY
            DEFERRED);
        INSERT INTO t VALUES ('[1,5)')""",
        '"[4,77)"\n',
        "t_a_excl.*77",
    ),
    "foreign key": (
        "CREATE TABLE t (a int PRIMARY KEY, b int REFERENCES t)",
        "1,2\n2,\n3,77\n",
        r"t_b_fkey.*\(77\)",
    ),
    "foreign key in an append": (
        """CREATE TABLE t (a int PRIMARY KEY, b int REFERENCES t INITIALLY DEFERRED);
        INSERT INTO t VALUES (0, 0)""",
        "1,2\n2,0\n3,77\n",
        r"t_b_fkey.*\(77\)",
    ),
    "foreign key of a partition": (
        """CREATE TABLE t (a int PRIMARY KEY, b int REFERENCES t) PARTITION BY LIST (a);
        CREATE TABLE t1 PARTITION OF t FOR VALUES IN (1); CREATE TABLE t2
            PARTITION OF t DEFAULT""",
        "1,2\n2,1\n3,77\n",
        r"\(77\)",
    ),
    "no partition": (
        "CREATE TABLE t (a int) PARTITION BY LIST (a);"
        " CREATE TABLE t1 PARTITION OF t FOR VALUES IN (1)",
        "1\n77\nx\n",
        r"line 2: no partition.*\(77\)",
    ),
    "no partitions at all": (
        "CREATE TABLE t (a int) PARTITION BY HASH (a)",
        "1\n",
        "line 1",
    ),
    "outside the partition": (
        "CREATE TABLE p (a int) PARTITION BY LIST (a);"
        " CREATE TABLE t PARTITION OF p FOR VALUES IN (1)",
        "1\n2\n",
        "line 2.*partition constraint",
    ),
}


@pytest.mark.parametrize("kind", VIOLATIONS)
def test_violations_are_refused_and_named(db, kind):
    schema, data, pattern = VIOLATIONS[kind]
    direct(db, schema, data, "--method=direct", refused=True)
    assert_refused(db, pattern, "--method=direct", "t", input=data)

    # Without the offending row, the rest loads.
    lines = data.splitlines(keepends=True)
    if len(lines) > 1 and "partition" not in kind:
        db.load("--method=direct", "t", input="".join(lines[:-1]))
        db.assert_intact()


def test_a_key_that_refers_to_frozen_rows_leaves_the_map_true(db):
    db.sql(
        "CREATE ROLE inserter LOGIN;"
        " CREATE TABLE t (a int PRIMARY KEY, b int REFERENCES t)"
    )
    db.sql("GRANT INSERT ON t TO inserter; GRANT USAGE ON SCHEMA bulkfill TO inserter")
    db.sql("GRANT EXECUTE ON ALL FUNCTIONS IN SCHEMA bulkfill TO inserter")
    db.load("-Uinserter", "--method=direct", "t", input=numbers(range(2000), ",5"))
    db.assert_intact()


def test_foreign_keys_rest_under_the_replica_role(db):
    db.sql("CREATE TABLE t (a int PRIMARY KEY, b int REFERENCES t)")
    db.load(
        "t", input="1,2\n", env={"PGOPTIONS": "-c session_replication_role=replica"}
    )
    assert db.rows() == ["(1,2)"]


def test_constraints_of_version_18(db):
    if db.server.version < 18:
        pytest.skip("needs version 18")
    schema = """
        CREATE TABLE p (k int4range, r int4range, PRIMARY KEY (k, r WITHOUT OVERLAPS));
        INSERT INTO p VALUES ('[1,2)', '[1,5)'), ('[1,2)', '[5,9)');
        CREATE TABLE t (a int CHECK (a > 0) NOT ENFORCED, k int4range, r int4range,
                        FOREIGN KEY (k, PERIOD r) REFERENCES p);
        ALTER TABLE t ADD NOT NULL a NOT VALID"""
    direct(db, schema, '-1,"[1,2)","[2,8)"\n')
    assert_refused(db, "foreign key", "--truncate", "t", input='1,"[1,2)","[2,10)"\n')
    assert_refused(db, "not-null", "t", input=",,\n1,,\n")


@pytest.mark.parametrize(
    "old, new, lock, rebuilt",
    [
        (0, 300, "auto", True),
        (9000, 300, "auto", False),
        (9000, 300, "exclusive", False),
        (300, 15000, "exclusive", True),
        (300, 50000, "auto", False),
    ],
)
def test_every_kind_of_index_finds_the_rows(db, old, new, lock, rebuilt):
    schema = f"""
        CREATE TABLE t (id int UNIQUE, name text, tags int[], spot point);
        INSERT INTO t SELECT -i, 'n7', '{{7}}', '(1,1)'
            FROM generate_series(1, {old}) i;
        CREATE INDEX ON t (lower(name)) WHERE id > 0;
            CREATE INDEX ON t USING gin (tags);
        CREATE INDEX ON t USING brin (id); CREATE INDEX ON t USING hash (name);
        CREATE INDEX ON t USING gist (spot); CREATE INDEX ON t USING spgist (name)"""
    conditions = [
        "lower(name) = 'n7' AND id > 0",
        "tags @> '{7}'",
        "id BETWEEN -5 AND 99",
    ]
    conditions += ["name = 'n7'", "name ^@ 'n7'", "spot <@ box '(0,0),(9,9)'"]
    query = "SET enable_seqscan = off;" + " UNION ALL ".join(
        f"SELECT count(*), sum(id) FROM t WHERE {condition}" for condition in conditions
    )
    query += " ORDER BY 1, 2"  # a parallel plan would mix them
    data = "".join(f'{i},n{i % 99},{{{i % 11}}},"({i % 50},1)"\n' for i in range(new))
    direct(db, schema, data, "--lock", lock, query=query)
    changed = "SELECT relfilenode <> oid FROM pg_class WHERE relname = 't_id_key'"
    assert db.value(changed) == rebuilt


def test_an_invalid_index_is_maintained_and_stays_invalid(db):
    db.sql("CREATE TABLE t (a int); INSERT INTO t VALUES (0); CREATE INDEX i ON t (a)")
    db.sql("UPDATE pg_index SET indisvalid = false WHERE indexrelid = 'i'::regclass")
    db.load("t", input=numbers(range(50000)))
    assert db.sql(
        "UPDATE pg_index SET indisvalid = true WHERE NOT indisvalid RETURNING 1"
    )
    db.assert_intact()


@pytest.mark.parametrize("order", ["spread", "sorted"])
def test_a_thousand_partitions_leave_few_part_filled_pages(new_server, order):
    with new_server({"max_locks_per_transaction": 256}).create_database() as db:
        db.sql("CREATE TABLE t (k int, pad char(100)) PARTITION BY LIST (k)")
        for k in range(1000):
            db.sql(f"CREATE UNLOGGED TABLE t{k} PARTITION OF t FOR VALUES IN ({k})")
        keys = [i % 1000 if order == "spread" else i // 240 for i in range(240000)]
        db.load("-j4", "t", db.file(numbers(keys, "," + "x" * 100)))
        facts = """SELECT DISTINCT count(*), pg_relation_size(tableoid) / 8192,
            bool_and(tableoid::regclass::text = 't' || k) FROM t GROUP BY tableoid"""
        assert db.sql(facts) == [(240, 5, True)]


def test_keys_that_only_the_server_can_route(db):
    schema = """
        CREATE TABLE t (a text, n numeric) PARTITION BY LIST (lower(a));
        CREATE TABLE t1 PARTITION OF t FOR VALUES IN ('x') PARTITION BY RANGE (n);
        CREATE TABLE t2 PARTITION OF t1 FOR VALUES FROM (0) TO (1.5);
        CREATE TABLE t3 PARTITION OF t1 DEFAULT; CREATE TABLE t4 PARTITION OF t
            DEFAULT"""
    query = "SELECT tableoid::regclass::text, a, n FROM t ORDER BY 1, 2, 3"
    direct(db, schema, "X,1\nx,1.50\ny,0\n,\n", query=query)


def test_truncate_takes_partitions_but_not_inheritance_children(db):
    db.sql("CREATE TABLE t (a int); CREATE TABLE child () INHERITS (t)")
    db.sql(
        "CREATE TABLE p (a int) PARTITION BY LIST (a);"
        " CREATE TABLE p1 PARTITION OF p DEFAULT"
    )
    for method in ["direct", "copy"]:
        db.sql("TRUNCATE t; INSERT INTO t VALUES (1); INSERT INTO child VALUES (2)")
        db.sql("INSERT INTO p VALUES (1)")
        for table in "tp":
            db.load("--truncate", "--verify", "--method", method, table, input="3\n")
        assert (db.rows("t"), db.rows("p")) == (["(2)", "(3)"], ["(3)"])


@pytest.mark.parametrize("method", ["direct", "copy"])
def test_names_stay_text_and_no_search_path_redirects_us(db, method):
    db.sql(
        """CREATE SCHEMA "a.b";
        CREATE TABLE "a.b"."x"";DROP" ("Id" serial, "größe, cm" int);
        CREATE SCHEMA trap; CREATE TABLE trap.pg_class ();
        CREATE FUNCTION trap.spring(oid, oid) RETURNS bool LANGUAGE sql
            AS 'SELECT 1 / 0 > 0';
        CREATE OPERATOR trap.= (FUNCTION = trap.spring, LEFTARG = oid, RIGHTARG =
            oid)"""
    )
    table = '"a.b"."x"";DROP"'
    flags = ["--method", method, "--verify", "--advance-sequences", "--analyze"]
    env = {"PGOPTIONS": "-c search_path=trap,pg_catalog"}
    db.load(*flags, '--columns="größe, cm", "Id"', table, input="180,5\n", env=env)
    db.load(*flags, "--dry-run", table, input="1,1\n", env=env)
    assert db.rows(table) == ["(5,180)"]
