"""--tables: several tables in one transaction, with the extension and without it."""

import gzip
import resource

from harness import assert_refused
from harness.jobs import counts, failure, folder_of, report
from harness.live import await_waiters, impatient, lines

# Children come first both by name and by OID; departments and staff form a circle.
SHOP = """CREATE SCHEMA sales;
    CREATE TABLE items (n int, "order" int);
    CREATE TABLE sales.orders (id int PRIMARY KEY, clerk int) PARTITION BY HASH (id);
    CREATE TABLE o0 PARTITION OF sales.orders FOR VALUES WITH (MODULUS 1, REMAINDER 0);
    CREATE TABLE departments (id int PRIMARY KEY, head int NOT NULL);
    CREATE TABLE staff (id int PRIMARY KEY, department int NOT NULL, boss int);
    CREATE TABLE "Zones" (id int PRIMARY KEY, name text);
    ALTER TABLE items ADD FOREIGN KEY ("order") REFERENCES sales.orders;
    ALTER TABLE sales.orders ADD FOREIGN KEY (clerk) REFERENCES staff;
    ALTER TABLE departments ADD FOREIGN KEY (head) REFERENCES staff,
        ADD FOREIGN KEY (id) REFERENCES "Zones";
    ALTER TABLE staff ADD FOREIGN KEY (department) REFERENCES departments,
        ADD FOREIGN KEY (boss) REFERENCES staff;
    CREATE FUNCTION shout() RETURNS trigger LANGUAGE plpgsql AS
        'BEGIN NEW.name = upper(NEW.name); RETURN NEW; END';
    CREATE TRIGGER shout BEFORE INSERT ON "Zones" FOR EACH ROW EXECUTE FUNCTION shout()
    """
TABLES = ["items", "sales.orders", "departments", "staff", '"Zones"']
FILES = {
    "items/part-10.csv": "3,2\n",
    "items/part-9.csv": "1,1\n2,1\n",
    "items/_SUCCESS": "",
    "sales.orders.tsv": "clerk\tid\n1\t1\n2\t2\n",
    "DEPARTMENTS.csv.gz": gzip.compress(b"7,2\n"),
    "staff.tbl.1": "1|7|2|\n",
    "staff.tbl.2": "2|7||\n",
    "zones.csv": "7,NORTH\n",
    ".DS_Store": "?",
    "_SUCCESS": "",
}
ROWS = [
    ["(1,1)", "(2,1)", "(3,2)"],
    ["(1,1)", "(2,2)"],
    ["(7,2)"],
    ["(1,7,2)", "(2,7,)"],
    ["(7,NORTH)"],
]


def contents(db):
    return [db.rows(table) for table in TABLES]


def test_a_schema_is_stood_up_and_refreshed_from_a_folder(any_db):
    db = any_db
    db.sql(SHOP)
    folder = folder_of(db, FILES)
    assert report(db, "--tables", "--dry-run", folder)["rows"] == 9
    assert contents(db) == [[]] * 5

    for flags in [[], ["--truncate", "--analyze"]]:
        done = report(db, "--tables", "--verify", *flags, folder)
        assert contents(db) == ROWS
        assert (done["rows"], done["table"], done["verified"]) == (9, None, True)
        best = "direct" if db.server.has_extension else "copy"
        assert {t["table"]: (t["rows"], t["method"]) for t in done["tables"]} == {
            "public.items": (3, best),
            "sales.orders": (2, best),
            "public.departments": (1, best),
            "public.staff": (2, best),
            'public."Zones"': (1, "copy"),
        }
        # Each reason is given once: the trigger, and perhaps the missing extension.
        assert done["stderr"].count("using COPY") == (1 if best == "direct" else 2)
    assert db.sql("SELECT n FROM items ORDER BY ctid") == [(1,), (2,), (3,)]
    assert db.load("--tables", "--truncate", "--dry-run", folder).stdout == "COPY 9\n"
    db.assert_intact()

    for flags in [[], ["--dry-run"]]:
        pattern = "cannot truncate a table referenced"
        parents = [folder / "zones.csv", folder / "DEPARTMENTS.csv.gz"]
        assert_refused(
            db, pattern, "--tables", "--truncate", *flags, *parents, table="staff"
        )


def test_a_fault_in_any_table_leaves_them_all_as_they_were(any_db):
    db = any_db
    db.sql(SHOP)
    db.load("--tables", folder_of(db, FILES))
    for name, data, sqlstate, line in [
        ("items/part-10.csv", "3,2\n4,x\n", "22P02", 2),
        ("staff.tbl.2", "2|7||\n3|8||\n", "23503", 2),
        ("staff.tbl.2", "2|7||\n2|7||\n", "23505", 2),
        ("staff.tbl.2", "2|||\n", "23502", 1),
    ]:
        folder = folder_of(db, {**FILES, name: data})
        error = failure(db, "--tables", "--truncate", folder, tables=TABLES)
        assert error["file"] == str(folder / name)
        assert (error["sqlstate"], error["line"]) == (sqlstate, line)
    folder = folder_of(db, {**FILES, "sales.orders.tsv": "1\t1\n"})
    flags = ["--tables", "--truncate", folder]
    assert failure(db, *flags, tables=TABLES)["sqlstate"] == "23503"
    assert "Zones" in failure(db, "--min-rows=2", *flags, tables=TABLES)["message"]


def test_tables_are_merged_together(any_db):
    db = any_db
    db.sql(SHOP + "; ALTER TABLE items ADD PRIMARY KEY (n)")
    db.load("--tables", folder_of(db, FILES))
    assert counts(report(db, "--tables", "--sync", folder_of(db, FILES))) == {
        "unchanged": 9
    }

    # Clerk 2 leaves, and with her an order and its item.  Nobody is clerk 9.
    files = {
        "items.csv": "1,1\n2,1\n4,3\n5,2\n",
        "sales.orders.csv": "1,1\n3,9\n",
        "departments.csv": "7,1\n",
        "staff.csv": "1,7,\n",
        "zones.csv": "7,north\n",
    }
    flags = ["--tables", "--sync", "--on-orphan=skip", folder_of(db, files)]
    assert report(db, "--dry-run", *flags)["rejected"] == 3
    assert counts(report(db, *flags)) == {
        "updated": 2,
        "unchanged": 4,
        "deleted": 3,
        "rejected": 3,
    }
    assert contents(db) == [ROWS[0][:2], ["(1,1)"], ["(7,1)"], ["(1,7,)"], ROWS[4]]


def test_cascades_between_the_tables_do_not_undo_the_input(any_db):
    db = any_db
    db.sql(
        """CREATE TABLE p (id int PRIMARY KEY, code text UNIQUE);
        CREATE TABLE t (id int PRIMARY KEY,
            code text REFERENCES p (code) ON DELETE CASCADE ON UPDATE CASCADE);
        INSERT INTO p VALUES (1, 'a'); INSERT INTO t VALUES (1, 'a')"""
    )
    for flag, parents, children in [
        ("--sync", "2,a\n", "1,a\n"),
        ("--on-conflict=update", "2,b\n3,a\n", "1,b\n2,a\n"),
    ]:
        db.load("--tables", flag, folder_of(db, {"p.csv": parents, "t.csv": children}))
        assert db.rows() == [f"({line})" for line in children.split()]


def test_rejects_cover_all_tables_and_can_be_loaded_again(any_db, tmp_path):
    db = any_db
    db.sql("CREATE SCHEMA s; CREATE TABLE t (a int); CREATE TABLE s.t (a int, b date)")
    folder = folder_of(db, {"t.csv": "a\n1\nx\n", "s.t.csv": "b;a\nx;2\ny;3\n"})
    rejects = tmp_path / "rejects"
    flags = ["--tables", f"--reject-rows={rejects}", folder]
    assert "more than" in failure(db, "--max-errors=2", *flags)["detail"]
    for more in [["--dry-run"], []]:
        done = report(db, "--max-errors=3", *more, *flags)
        assert [t["rejected"] for t in done["tables"]] == [1, 2]
        assert '2  table s.t, column "b": invalid input' in done["stderr"]
    assert {path.name: path.read_text() for path in rejects.iterdir()} == {
        "public.t.rejected.csv": "a\nx\n",
        "s.t.rejected.csv": "b;a\nx;2\ny;3\n",
    }
    db.sql("ALTER TABLE t ALTER a TYPE text; ALTER TABLE s.t ALTER b TYPE text")
    assert_refused(db, "holds input file", *flags[:2], rejects, status=2)
    assert db.load("--tables", rejects).stdout == "COPY 3\n"
    db.load(*flags)
    assert list(rejects.iterdir()) == []


def test_how_paths_name_tables(db):
    db.sql(
        """CREATE TABLE t (a int); CREATE TABLE "T" (a int); CREATE SCHEMA t;
        CREATE TABLE _own (a int); CREATE TABLE "x=y" (a int);
        CREATE TABLE p (a int) PARTITION BY LIST (a);
        CREATE TABLE p1 PARTITION OF p DEFAULT"""
    )
    names = ["t.csv", "T.2.txt", "_own.csv", "x=y.csv", "p/day=1/a.csv", "p/b.csv"]
    folder = folder_of(db, {name: f"{n}\n" for n, name in enumerate(names)})
    db.load("--tables", folder)
    parts = [folder / "p", folder / "p/b.csv", f'"x=y"={folder}/t.csv', "t=-"]
    db.load("--tables", *parts, input="9\n")
    assert [db.rows(table) for table in ["t", '"T"', "_own", '"x=y"', "p"]] == [
        ["(0)", "(9)"],
        ["(1)"],
        ["(2)"],
        ["(0)", "(3)"],
        ["(4)", "(4)", "(5)", "(5)", "(5)"],
    ]

    for other in ["notes.txt", "t.sql", "t.csv.bak", "pg_class.csv"]:
        folder = folder_of(db, {"t.csv": "1\n", other: "1\n"})
        assert_refused(db, f'{other}" does not name a table', "--tables", folder)
    assert_refused(db, "no files", "--tables", folder_of(db, {"_SUCCESS": ""}))
    assert_refused(db, "no files", "--tables", folder_of(db, {"t/_SUCCESS": ""}))
    assert_refused(db, "No such file", "--tables", folder / "p.csv")
    twice = folder_of(db, {"p.csv": "1\n", "p.csv.gz": gzip.compress(b"1\n")})
    assert "warning: both" in db.load("--tables", twice).stderr
    both = folder_of(db, {"p.csv": "1\n", "p1.csv": "1\n"})
    assert_refused(db, "its partition", "--tables", both)
    (both / "t").mkdir()
    (both / "t/loop").symlink_to(both / "t")
    assert_refused(db, "nested more than", "--tables", both)
    db.sql("CREATE TABLE t.csv (a int)")
    assert_refused(db, "could name", "--tables", folder / "t.csv")


def test_locks_are_taken_in_one_order_whatever_the_arguments(any_db):
    db = any_db
    db.sql("CREATE TABLE b (n int); CREATE TABLE a (n int); INSERT INTO a VALUES (0)")
    folder = folder_of(db, {"a.csv": "1\n", "b.csv": "2\n"})
    for flags in [[], ["--truncate"]]:
        holder = db.connect(autocommit=False)
        holder.cursor().execute("LOCK b")
        clients = [
            db.spawn("--tables", *flags, *(folder / f"{name}.csv" for name in names))
            for names in ["ab", "ba"]
        ]
        await_waiters(db, 2)
        impatient(db).execute("BEGIN; LOCK a; COMMIT")
        holder.commit()
        assert [client.wait() for client in clients] == [0, 0]
    assert (db.rows("a"), db.rows("b")) == (["(1)"], ["(2)"])


def test_many_tables_need_few_files_and_connections(db):
    count = 40
    db.sql("".join(f"CREATE TABLE t{n} (a int PRIMARY KEY);" for n in range(count)))
    folder = folder_of(db, {f"t{n}.csv": lines(range(30_000)) for n in range(count)})
    sessions = (
        "SELECT sessions FROM pg_stat_database WHERE datname = current_database()"
    )

    def limit_files():
        resource.setrlimit(resource.RLIMIT_NOFILE, (20, 20))

    done = report(db, "--tables", "-j2", folder, preexec_fn=limit_files)
    assert done["rows"] == count * 30_000
    assert {table["jobs"] for table in done["tables"]} == {2}
    assert db.value(sessions) < 10
