"""--on-conflict, --sync and --on-orphan, with the extension and without it."""

import csv
import itertools
import re

from harness import assert_refused
from harness.jobs import counts, failure, report

UPDATE = "--on-conflict=update"
SKIP = "--on-conflict=skip"
KEYED = "CREATE TABLE t (id int PRIMARY KEY, v text);"
AUDITED = """CREATE TABLE audit (n serial, what text);
    CREATE FUNCTION audit() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
        INSERT INTO audit (what) VALUES (concat_ws(' ', TG_OP, OLD, NEW));
        RETURN NULL; END $$;
    CREATE TRIGGER r AFTER INSERT OR UPDATE OR DELETE ON t
        FOR EACH ROW EXECUTE FUNCTION audit();
    CREATE TRIGGER s AFTER INSERT OR UPDATE OR DELETE ON t EXECUTE FUNCTION audit();"""


def merged(db, data, *flags):
    """The counts of a merge into t, which a dry run must have foreseen."""
    before = db.rows()
    foreseen = report(db, "--dry-run", *flags, "t", db.file(data))
    assert db.rows() == before
    done = report(db, *flags, "t", db.file(data))
    assert counts(foreseen) == counts(done)
    assert done["method"] == ("direct" if db.server.has_extension else "copy")
    return counts(done)


def skipped_lines(stderr):
    return [int(line) for line in re.findall(r"skipped line (\d+)", stderr)]


def test_skip_keeps_the_tables_row_and_the_inputs_first(any_db):
    db = any_db
    db.sql(KEYED + "CREATE UNIQUE INDEX ON t (lower(v)); INSERT INTO t VALUES (1, 'a')")
    data = "1,b\n2,b\n2,c\n3,B\n3,c\n4,\n5,\n"
    done = report(db, SKIP, "t", input=data)
    assert db.rows() == ["(1,a)", "(2,b)", "(3,c)", "(4,)", "(5,)"]
    assert counts(done) == {"inserted": 4, "skipped": 3}
    assert skipped_lines(done["stderr"]) == [1, 3, 4]
    assert merged(db, data, SKIP) == {"skipped": 7}

    # With --key, a conflict on another key is an error again.
    error = failure(db, SKIP, "--key=id", "t", input="1,x\n9,A\n")
    assert (error["sqlstate"], error["line"]) == ("23505", 2)


def test_update_sets_the_inputs_columns_and_leaves_equal_rows(any_db):
    db = any_db
    db.sql(
        """CREATE TABLE t (gone int, id int PRIMARY KEY, n numeric, j json,
            name text NOT NULL DEFAULT 'new', twice numeric GENERATED ALWAYS AS (n * 2)
            STORED); ALTER TABLE t DROP gone;
        INSERT INTO t SELECT n, 1.0, '[]', 'old' FROM generate_series(1, 3) n"""
    )
    versions = "SELECT xmin::text, xmax::text, ctid FROM t WHERE id = 1"
    before = db.sql(versions)
    data = "id,n,j\n1,7,[]\n2,1.00,[]\n4,5,{}\n3,1.0,[ ]\n4,6,{}\n1,1.0,[]\n"
    assert merged(db, data, UPDATE, "--verify") == {
        "inserted": 1,
        "updated": 2,
        "unchanged": 1,
        "skipped": 2,
    }
    assert db.rows() == [
        "(1,1.0,[],old,2.0)",
        "(2,1.00,[],old,2.00)",
        '(3,1.0,"[ ]",old,2.0)',
        "(4,6,{},new,12)",
    ]
    assert db.sql(versions) == before
    assert db.load(UPDATE, "t", input=data).stdout == "COPY 0\n"

    # An update needs no value for a column that an insert would need.
    db.sql("ALTER TABLE t ALTER name DROP DEFAULT")
    assert merged(db, "id,n\n1,8\n", UPDATE) == {"updated": 1}
    error = failure(db, UPDATE, "t", input="id,n\n1,9\n5,9\n")
    assert (error["sqlstate"], error["line"], error["column"]) == ("23502", 3, "name")


SPELLINGS = {
    "bool": ["t", "true", "f"],
    "int2": ["1", "+1", "2"],
    "int8": ["1", "01", "-1"],
    "numeric": ["1", "1.0", "1.00", "NaN"],
    "numeric(5, 1)": ["1", "1.04", "1.05", "NaN", "0", "-0.0"],
    "float8": ["0", "-0", "NaN"],
    "time": ["0:00", "00:00:00", "24:00"],
    "timestamptz": ["2024-01-01 01:00+01", "2024-01-01 00:00Z", "infinity"],
    "interval": ["1 day", "24 hours"],
    "bytea": ["a", "\\x61", "\\x6100"],
    "bpchar": ["a", "a "],
    "varchar(9)": ["a", "a ", '""'],
    "text COLLATE caseless": ["a", "A"],
}


def test_a_row_is_updated_just_if_its_bytes_differ(db):
    icu = db.sql("SELECT FROM pg_collation WHERE collprovider = 'i' LIMIT 1")
    db.sql(
        "CREATE COLLATION caseless "
        + (
            "(provider = icu, locale = 'und-u-ks-level2', deterministic = false)"
            if icu
            else 'FROM "C"'
        )
    )
    for type, values in SPELLINGS.items():
        pairs = list(itertools.product(["", *values], repeat=2))
        old, new = (
            db.file("".join(f"{n},{pair[side]}\n" for n, pair in enumerate(pairs)))
            for side in range(2)
        )
        db.sql(
            f"""DROP TABLE IF EXISTS t, u;
            CREATE TABLE t (id int PRIMARY KEY, v {type}); CREATE TABLE u (LIKE t);
            COPY t FROM '{old}' (FORMAT csv); COPY u FROM '{new}' (FORMAT csv)"""
        )
        differing = set(db.rows("u")) - set(db.rows())
        assert report(db, UPDATE, "-Fcsv", "t", new)["updated"] == len(differing), type
        assert db.rows() == db.rows("u"), type


def test_identity_generated_and_marked_columns(any_db):
    db = any_db
    db.sql(
        """CREATE TABLE t (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, mail text,
            folded text GENERATED ALWAYS AS (lower(mail)) STORED UNIQUE,
            n int DEFAULT 7); INSERT INTO t (mail, n) VALUES ('a', 1)"""
    )
    by_mail = [UPDATE, "--key=folded"]
    merged(db, "mail,n\nC,D\nA,D\nB,3\n", *by_mail, "--default=D")
    assert db.rows() == ["(1,A,a,7)", "(2,C,c,7)", "(3,B,b,3)"]
    merged(db, "1,a,2\n9,z,2\n", *by_mail)
    merged(db, "9,y,4\n", UPDATE)
    assert db.rows() == ["(1,a,a,2)", "(2,C,c,7)", "(3,B,b,3)", "(9,y,y,4)"]
    error = failure(db, *by_mail, "t", input="1,a,2\n8,b,2\n")
    assert (error["sqlstate"], error["line"], error["column"]) == ("428C9", 2, "id")


def test_keys_compare_as_their_indexes_do(any_db):
    db = any_db
    db.sql(
        """CREATE SCHEMA far; CREATE EXTENSION citext SCHEMA far;
        CREATE TYPE mood AS ENUM ('up', 'down'); CREATE DOMAIN kept AS mood;
        CREATE TYPE pair AS (a int, b int);
        CREATE TABLE t (s far.citext, "t" kept, "a b" varchar(3), p pair, l int[],
            v int, UNIQUE NULLS NOT DISTINCT (l, p), PRIMARY KEY (s, t, "a b"));
        INSERT INTO t VALUES ('x', 'up', 'q', (1, NULL), NULL, 0)"""
    )
    assert merged(db, 'X,up,q,"(1,)",,0\n', "-Fcsv", UPDATE) == {"updated": 1}
    data = 'y,up,q,"(1,)",,1\nz,up,q,"(1,)",{},2\nv,up,q,,,3\nw,up,q,,,4\n'
    assert merged(db, data, "-Fcsv", "--sync", "--key=p,l") == {
        "inserted": 2,
        "updated": 1,
        "skipped": 1,
    }
    assert db.sql("SELECT s::text, v FROM t ORDER BY v") == [
        ("y", 1),
        ("z", 2),
        ("w", 4),
    ]


def test_a_table_without_a_fitting_key_is_refused(any_db):
    db = any_db
    db.sql("CREATE TABLE t (id serial, sku text); CREATE VIEW v AS TABLE t")
    data = "sku\nA\n"
    for flags in [[UPDATE], [SKIP], ["--sync"], [SKIP, "--key=sku"]]:
        assert_refused(db, "has no .* key", *flags, "t", input=data)
    assert_refused(db, "not a table", SKIP, "v", input=data)
    db.sql("ALTER TABLE t ADD PRIMARY KEY (id)")
    assert "may be added again" in db.load(SKIP, "t", input=data).stderr
    db.sql("ALTER TABLE t ADD UNIQUE (sku) DEFERRABLE")
    assert_refused(db, "which is deferrable", SKIP, "--dry-run", "t", input=data)
    assert_refused(db, 'lacks column "id".*--key=sku', UPDATE, "t", input=data)
    assert merged(db, "sku\nA\nB\n", UPDATE, "--key=sku") == {
        "inserted": 1,
        "unchanged": 1,
    }


def test_triggers_see_ordinary_changes(any_db):
    db = any_db
    db.sql(KEYED + "INSERT INTO t VALUES (1, 'a'), (2, 'b'), (3, 'c');" + AUDITED)
    merged(db, "1,a\n2,B\n4,d\n", "--sync")
    assert db.rows("(SELECT what FROM audit)") == [
        '("DELETE (3,c)")',
        '("INSERT (4,d)")',
        '("UPDATE (2,b) (2,B)")',
        "(DELETE)",
        "(INSERT)",
        "(UPDATE)",
    ]

    # As in INSERT ... ON CONFLICT, this one mends a row before it meets the key.
    db.sql(
        """ALTER TABLE t ADD CHECK (id > 0);
        CREATE FUNCTION mend() RETURNS trigger LANGUAGE plpgsql AS
            'BEGIN NEW.id = abs(NEW.id); NEW.v = upper(NEW.v); RETURN NEW; END';
        CREATE TRIGGER b BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION mend()"""
    )
    done = report(db, UPDATE, "t", input="-1,x\n2,b\n-5,e\n")
    assert counts(done) == {"inserted": 1, "updated": 1, "unchanged": 1}
    assert db.rows() == ["(1,X)", "(2,B)", "(4,d)", "(5,E)"]


def test_an_update_may_take_a_value_that_an_earlier_line_gives_up(any_db):
    db = any_db
    db.sql(
        """CREATE TABLE t (id int PRIMARY KEY, rank int UNIQUE);
        INSERT INTO t SELECT n, n FROM generate_series(1, 300) n; ANALYZE t"""
    )
    data = "".join(f"{n},{n + 1}\n" for n in range(300, 0, -1))
    assert merged(db, data, UPDATE) == {"updated": 300}
    error = failure(db, UPDATE, "t", input="1,500\n2,4\n")
    assert (error["sqlstate"], error["line"]) == ("23505", 2)


def test_faults_that_only_the_target_shows_are_skipped(any_db, tmp_path):
    db = any_db
    db.sql(
        """CREATE TABLE t (id int PRIMARY KEY, v int, most int DEFAULT 50,
            CHECK (v <= most), CHECK (v <> 13)) PARTITION BY RANGE (id);
        CREATE TABLE t1 PARTITION OF t FOR VALUES FROM (0) TO (900);
        CREATE TABLE t2 PARTITION OF t FOR VALUES FROM (910) TO (2000);
        INSERT INTO t SELECT n, 0 FROM generate_series(1, 1000, 3) n WHERE n < 900"""
    )
    rows = [f"{n},{n % 53}" for n in range(1200)] + ["4,51", "4,x"]
    bad = [r for n, r in enumerate(rows[:1200]) if n % 53 in (13, 51, 52)]
    bad = {*bad, *rows[900:910], *rows[1200:]}
    path = db.file("id,v\n" + "\n".join(rows))

    error = failure(db, UPDATE, "t", path)
    assert (error["line"], error["detail"]) == (15, None)
    assert error["message"].startswith('new row for relation "t" violates check')
    error = failure(db, UPDATE, f"--max-errors={len(bad) - 1}", "t", path)
    assert "one bad row more" in error["detail"]

    outputs = [f"--reject-rows={tmp_path}/rows", f"--reject-file={tmp_path}/list"]
    done = report(db, UPDATE, f"--max-errors={len(bad)}", *outputs, "t", path)
    assert done["rejected"] == len(bad) and done["skipped"] == 0
    assert db.rows("(SELECT id, v FROM t)") == sorted(
        f"({row})" if row not in bad else f"({n},0)"
        for n, row in enumerate(rows[:1200])
        if row not in bad or (n % 3 == 1 and n < 900)
    )
    header, *written = (tmp_path / "rows").read_text().splitlines()
    assert header == "id,v" and sorted(written) == sorted(bad)
    listed = list(csv.reader((tmp_path / "list").open()))
    assert len(listed) == len(bad)
    assert all(rows[int(line) - 2] == text for _, line, _, _, text in listed)


def test_a_failing_default_or_trigger_is_not_the_rows_fault(any_db):
    db = any_db
    db.sql(KEYED + "ALTER TABLE t ADD n int DEFAULT 1 / (random() * 0)::int")
    flags = [SKIP, "--max-errors=all", "t"]
    assert failure(db, *flags, input="id\n1\n")["sqlstate"] == "22012"
    db.sql(
        """ALTER TABLE t DROP n; CREATE TABLE other (a int NOT NULL);
        CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
            ASSERT NEW.id <> 2; INSERT INTO other VALUES (nullif(NEW.id, 3));
            RETURN NEW; END $$;
        CREATE TRIGGER b BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION f()"""
    )
    assert failure(db, *flags, input="id\n1\n2\n3\n")["line"] == 4
    assert counts(report(db, *flags, input="id\n1\n2\n4\n"))["rejected"] == 1
    assert db.rows("other") == ["(1)", "(4)"]


def test_sync_reloads_a_table_that_others_refer_to(any_db):
    db = any_db
    db.sql(
        """CREATE TABLE t (id int PRIMARY KEY, code text UNIQUE,
            boss int REFERENCES t ON DELETE CASCADE);
        CREATE TABLE child () INHERITS (t); INSERT INTO child VALUES (8, 'h', NULL);
        INSERT INTO t VALUES (1, 'a', NULL), (2, 'b', 3), (3, 'c', 1);
        CREATE TABLE fact (id int REFERENCES t); INSERT INTO fact VALUES (1), (2)"""
    )
    assert merged(db, "1,a,\n2,b,4\n4,c,1\n", "--sync") == {
        "inserted": 1,
        "updated": 1,
        "unchanged": 1,
        "deleted": 1,
    }
    assert db.rows() == ["(1,a,)", "(2,b,4)", "(4,c,1)", "(8,h,)"]
    assert failure(db, "--sync", "t", input="2,b,\n")["sqlstate"] == "23503"
    assert "--min-rows=1" in failure(db, "--sync", "t")["message"]
    db.sql("DROP TABLE fact")
    assert merged(db, "", "--sync", "--min-rows=0") == {"deleted": 3}


def test_sync_never_deletes_the_row_of_a_skipped_line(any_db):
    db = any_db
    db.sql(
        """CREATE TABLE p (id int PRIMARY KEY); INSERT INTO p VALUES (1);
        CREATE TABLE t (id int PRIMARY KEY, p int REFERENCES p, most int DEFAULT 1,
            v int CHECK (v <= most));
        INSERT INTO t SELECT n, 1, 1, 0 FROM generate_series(1, 5) n"""
    )
    flags = ["--sync", "--max-errors=all", "--on-orphan=skip", "-cid,p,v", "t"]
    before = db.rows()
    for unreadable in ["x,1,0", ",1,0", "2,1", b"2,1,\xff".decode("latin1")]:
        done = report(db, *flags, input=f"1,1,0\n{unreadable}\n".encode("latin1"))
        assert counts(done) == {"unchanged": 1, "rejected": 1}
        assert "warning: --sync deletes no rows" in done["stderr"]
    done = report(db, *flags, input="1,1,0\n 02,1,x\n3,9,0\n4,1,2\n")
    assert counts(done) == {"unchanged": 1, "rejected": 3, "deleted": 1}
    assert db.rows() == before[:4]
    assert "0 good rows" in failure(db, *flags, input="1,9,0\n2,1,x\n")["message"]


def test_orphans(any_db, tmp_path):
    db = any_db
    db.sql(
        """CREATE TABLE p (a int, b text, PRIMARY KEY (a, b)) PARTITION BY HASH (a);
        CREATE TABLE p0 PARTITION OF p FOR VALUES WITH (MODULUS 2, REMAINDER 0);
        CREATE TABLE p1 PARTITION OF p FOR VALUES WITH (MODULUS 2, REMAINDER 1);
        INSERT INTO p VALUES (1, 'x'), (3, 'x');
        CREATE TABLE t (id int PRIMARY KEY, up bigint REFERENCES t INITIALLY DEFERRED,
            a int2, b varchar, FOREIGN KEY (a, b) REFERENCES p MATCH FULL)"""
    )
    data = "1,7,1,x\n2,,2,x\n3,2,,\n4,3,,\n5,,1,\n7,1,3,x\n7,,9,x\n"
    error = failure(db, SKIP, "t", input=data)
    assert (error["line"], error["sqlstate"]) == (2, "23503")
    assert "--on-orphan=skip" in error["hint"]
    error = failure(db, UPDATE, "t", input="1,,,\n2,9,,\n")
    assert (error["line"], error["column"]) == (2, "up")

    done = report(db, "--on-orphan=skip", "t", input=data)
    assert skipped_lines(done["stderr"]) == [2, 3, 4, 5, 7]
    assert db.rows() == ["(1,7,1,x)", "(7,1,3,x)"]
    flags = ["--on-orphan=skip", UPDATE, f"--reject-rows={tmp_path}/rows"]
    assert merged(db, data, *flags) == {"unchanged": 2, "rejected": 5}
    assert (tmp_path / "rows").read_text().splitlines() == [
        data.splitlines()[n - 1] for n in [2, 3, 4, 5, 7]
    ]


def test_a_cascade_does_not_undo_the_input(any_db):
    db = any_db
    db.sql(
        """CREATE TABLE t (id int PRIMARY KEY, code text UNIQUE,
            boss text REFERENCES t (code) ON DELETE CASCADE ON UPDATE CASCADE);
        INSERT INTO t VALUES (1, 'a', NULL), (2, 'b', 'a'), (3, 'c', 'b')"""
    )
    error = failure(db, "--sync", "t", input="2,b,a\n3,c,b\n")
    assert (error["sqlstate"], error["line"]) == ("23503", 1)
    for flag, data in [
        ("--sync", "2,b,a\n3,c,b\n4,a,\n"),
        (UPDATE, "4,z,\n2,b,z\n3,c,a\n5,a,\n6,d,a\n"),
    ]:
        done = report(db, flag, "t", input=data)
        assert db.rows() == sorted(f"({line})" for line in data.split())
        assert sum(counts(done).values()) - done["deleted"] == len(data.split())


def test_sync_deletes_no_row_whose_key_a_trigger_would_have_mended(any_db):
    db = any_db
    db.sql(
        """CREATE TABLE t (k text PRIMARY KEY, v int);
        INSERT INTO t VALUES ('a', 5), ('b', 5), ('c', 5);
        CREATE FUNCTION mend() RETURNS trigger LANGUAGE plpgsql AS
            'BEGIN NEW.k = lower(NEW.k); RETURN NEW; END';
        CREATE TRIGGER b BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION mend()"""
    )
    flags = ["--sync", "--max-errors=1", "t"]
    assert "changes the keys" in failure(db, *flags, input="A,5\nb,5\n")["detail"]
    assert "deletes no rows" in report(db, *flags, input="a,5\nB,x\n")["stderr"]
    assert report(db, *flags, input="a,5\nb,x\nd,1\n")["deleted"] == 1
    assert db.rows() == ["(a,5)", "(b,5)", "(d,1)"]


def test_orphans_in_chains_and_of_rows_that_lose(any_db):
    db = any_db
    db.sql(
        """CREATE TABLE t (id int PRIMARY KEY, code int UNIQUE,
            boss int REFERENCES t (code)); INSERT INTO t VALUES (0, 0, NULL)"""
    )
    orphans = ["--on-orphan=skip", "t"]
    done = report(db, SKIP, *orphans, input="0,1,\n2,2,1\n3,3,2\n4,4,0\n")
    assert counts(done) == {"inserted": 1, "skipped": 1, "rejected": 2}

    # The chain's upper half hangs from a missing row; its lower from a sound one.
    chain = "".join(f"{n},{n},{n + 1}\n" for n in range(10, 20_000))
    done = report(db, UPDATE, *orphans, input="10000,10000,0\n" + chain)
    assert counts(done) == {"inserted": 9991, "rejected": 10_000}


def test_a_missing_partition_costs_no_error_a_row(any_db):
    db = any_db
    db.sql(
        """CREATE TABLE t (id int PRIMARY KEY) PARTITION BY RANGE (id);
        CREATE TABLE t1 PARTITION OF t FOR VALUES FROM (0) TO (100)"""
    )
    start = len(db.server.log())
    data = "".join(f"{n}\n" for n in range(3000))
    assert failure(db, "--dry-run", SKIP, "t", input=data)["line"] == 101
    assert merged(db, data, SKIP, "--max-errors=all") == {
        "inserted": 100,
        "rejected": 2900,
    }
    assert report(db, UPDATE, "--max-errors=all", "t1", input=data)["rejected"] == 2900
    assert db.server.log()[start:].count("ERROR") < 5


def test_privileges_and_row_security_are_those_of_the_sql(any_db):
    db = any_db
    role = f"role_{db.name}"
    db.sql(
        f"""CREATE ROLE {role} LOGIN; CREATE TABLE p (id int PRIMARY KEY);
        INSERT INTO p VALUES (1); ALTER TABLE p ENABLE ROW LEVEL SECURITY;
        CREATE TABLE t (id int PRIMARY KEY, p int REFERENCES p);
        GRANT INSERT ON t TO {role}; GRANT SELECT ON p TO {role}"""
    )
    user = ["-U", role, "t"]
    db.load(SKIP, *user, input="1,1\n")
    for dry in [[], ["--dry-run"]]:
        assert_refused(db, "permission denied", UPDATE, *dry, *user, input="1,\n")
    assert_refused(db, "row-level", "--on-orphan=skip", *user, input="2,1\n")


def test_files_formats_and_wide_rows(any_db, tmp_path):
    db = any_db
    db.sql("CREATE TABLE t (id int PRIMARY KEY, v text CHECK (v <> 'bad'), r regclass)")
    wide = db.value(
        "SELECT string_agg(md5(n::text), '') FROM generate_series(1, 400) n"
    )
    binary = db.file(b"", "rows.bin")
    db.sql(
        """COPY (VALUES (1, 'b', NULL::regclass), (1, %s, 't'), (2, 'bad', NULL))
        TO %s (FORMAT binary)""",
        [wide, str(binary)],
    )
    many = "".join(f"t,{n},{wide * (n % 500 == 0)}.\n" for n in range(40_000))
    files = [db.file(""), db.file("r,id,v\n" + many), binary]
    flags = [UPDATE, "-j4", "--max-errors=1", f"--reject-file={tmp_path}/list"]
    done = report(db, *flags, "t", *files)
    assert counts(done) == {"inserted": 40_000, "skipped": 2, "rejected": 1}
    assert db.sql("SELECT v, r::text FROM t WHERE id = 1") == [(wide, "t")]
    assert db.value("SELECT count(*) FROM t WHERE v = %s", [wide + "."]) == 80
    listed = [(row[0], row[1]) for row in csv.reader((tmp_path / "list").open())]
    assert listed == [(str(binary), "3"), (str(files[1]), "3"), (str(binary), "1")]
    db.assert_intact()

    files = [db.file("id,v\n1,a\n"), db.file("id\n2\n")]
    assert_refused(db, 'different columns.*lacks column "v"', UPDATE, "t", *files)
    assert merged(db, "1,a,\n1,b,\n", SKIP, "--truncate") == {
        "inserted": 1,
        "skipped": 1,
    }
    assert db.rows() == ["(1,a,)"]
