"""What a scheduler needs: --min-rows, --program, --reject-rows and the reports."""

import gzip
import signal

import pytest
from harness import assert_refused, wait_until
from harness.jobs import failure, report

pytestmark = pytest.mark.one_version


def test_too_few_good_rows_fail_the_load(any_db):
    db = any_db
    db.sql("CREATE TABLE t (a int); INSERT INTO t VALUES (7)")
    flags = ["--truncate", "--max-errors=all", "t"]
    for more in [[], ["--dry-run"]]:
        error = failure(db, "--min-rows=3", *more, *flags, input="1\n2\nx\n")
        assert "2 good rows, fewer than --min-rows=3" in error["message"]
    assert "warning" not in db.load("--min-rows=2", *flags, input="1\n2\n").stderr
    for data in ["", "a\n", "a\nx\n"]:
        assert (
            "warning: --truncate has left" in db.load("-q", *flags, input=data).stderr
        )
    assert db.load("-q", "--min-rows=0", *flags).stderr == ""
    db.sql(
        """CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS
            'BEGIN RETURN NULL; END';
        CREATE TRIGGER b BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION f()"""
    )
    assert "triggers have kept" in db.load("--min-rows=1", *flags, input="1\n").stderr


def test_a_program_that_fails_fails_the_load(any_db):
    db = any_db
    db.sql("CREATE TABLE t (a int, b int); INSERT INTO t VALUES (7, 7)")
    rows = r"seq 200000 | sed 's/$/\t1/'"
    flags = ["-Ftext", "--truncate", "--max-errors=9", "t"]
    for command, cause in [
        ("exit 3", "exit status 3"),
        ("no-such-command", "exit status 127"),
        (f"{rows}; printf 1; exit 1", "exit status 1"),
        (f"{rows}; exec >&-; sleep 0.2; kill -9 $$", "signal 9"),
        (f"{rows} | gzip; false", "exit status 1"),
        (r"printf '1\t2\n\\.\n'; seq 300000; false", "exit status 1"),
    ]:
        error = failure(db, f"--program={command}", *flags)
        assert cause in error["message"] and error["sqlstate"] == "38000", command

    # A program whose output is no longer wanted does not hold the client up.
    error = failure(db, "--program=echo 1,1; yes x,1", "t")
    assert (error["file"], error["line"]) == ("program output", 2)
    db.load("--truncate", "--program=yes 1,2 | head -1; cat", "t", input="3,4\n")
    assert db.rows() == ["(1,2)", "(3,4)"]


def test_a_signal_ends_the_wait_for_a_program(db):
    db.sql("CREATE TABLE t (a int)")
    client = db.spawn("--program=seq 100000; exec sleep 600 >&-", "t")
    wait_until(lambda: db.sql("SELECT 1 FROM pg_stat_progress_copy"))
    client.send_signal(signal.SIGTERM)
    assert b"interrupted" in client.communicate(timeout=60)[1]
    assert db.rows() == []


@pytest.mark.parametrize("merging", [[], ["--on-orphan=skip"]])
def test_reject_rows_are_as_they_were_and_load_again(any_db, tmp_path, merging):
    db = any_db
    db.sql("CREATE TABLE p (n int PRIMARY KEY); CREATE TABLE t (s text, n int)")
    rejects = tmp_path / "rejects"
    for flags, encoding, head, good, bad in [
        ([], "utf-8", "n;s\r\n", "1;é\r\n", '2;"=a\r\n""b"""\r\n'),
        ([], "utf-8", "\ufeffs,n\n", "é,1\n", "-é,2\n"),
        (["--encoding=LATIN1"], "latin1", "s,n\n", '"é\né",1\n', '"ü\rü",2\n'),
        (["-Ftext", "--skip=2"], "utf-8", "\n\n", "\\N\t1\n", "a\\tb\t2\n"),
    ]:
        rule = "FOREIGN KEY (n) REFERENCES p" if merging else "CHECK (n = 1)"
        db.sql(
            f"""TRUNCATE t, p; INSERT INTO p VALUES (1);
            ALTER TABLE t ADD CONSTRAINT rule {rule}"""
        )
        data = (head + (good * 9000 + bad) * 3).encode(encoding)
        flags = [*flags, *merging, "--max-errors=3"]
        db.load(*flags, f"--reject-rows={rejects}", "t", db.file(gzip.compress(data)))
        assert rejects.read_bytes() == (head + bad * 3).encode(encoding)
        db.sql("ALTER TABLE t DROP CONSTRAINT rule")
        assert db.load(*flags, "t", rejects).stdout == "COPY 3\n"


def test_reject_rows_of_other_inputs(any_db, tmp_path):
    db = any_db
    db.sql("CREATE TABLE t (s text, n int CHECK (n = 1))")
    binary = db.file(b"")
    db.sql(f"COPY (VALUES ('a', 1), ('b', 2)) TO '{binary}' (FORMAT binary)")
    files = [
        binary,
        db.file(b"s,n\n\xff,1\nc,1\nd"),
        db.file("n,s\n2,é".encode("utf-16")),
    ]
    rejects = tmp_path / "rejects"
    flags = ["--max-errors=all", f"--reject-rows={rejects}", "t"]
    assert db.load(*flags, *files).stderr.count("written in another way") == 2
    assert (tmp_path / "rejects.2").read_bytes() == b"s,n\n\xff,1\nd\n"
    assert_refused(db, "also an input", *flags, rejects, status=2)
    assert_refused(
        db,
        "same file",
        f"--reject-file={tmp_path}/rejects.2",
        f"--reject-rows={tmp_path}/rejects.2",
        "t",
        status=2,
    )

    db.sql("ALTER TABLE t DROP CONSTRAINT t_n_check")
    db.load("--truncate", "t", rejects, tmp_path / "rejects.3")
    assert db.rows() == ["(b,2)", "(é,2)"]
    db.load(*flags, input="a,1\n")
    assert rejects.read_bytes() == b""


def test_one_dry_run_shows_all_that_is_wrong(any_db):
    db = any_db
    db.sql("CREATE TABLE t (a int NOT NULL, b int2 CHECK (b > 0), c varchar(2))")
    faults = {"x{},1,": 30, "1,y{},": 20, "1,9999{},": 12, ",{},": 11, "1,-{},": 3}
    faults.update({"1,1,abc{}": 2, "{}": 1})
    data = "a,b,c\n" + "".join(
        row.format(n + 1) + "\n" for row, count in faults.items() for n in range(count)
    )
    done = report(db, "--dry-run", "--max-errors=all", "t", input=data)
    causes = [
        (c["rows"], c["column"], c["sqlstate"], c["line"]) for c in done["causes"]
    ]
    assert causes == [
        (30, "a", "22P02", 2),
        (20, "b", "22P02", 32),
        (12, "b", "22003", 52),
        (11, "a", "23502", 64),
        (3, None, "23514", 75),
        (2, "c", "22001", 78),
        (1, "b", "22P04", 80),
    ]
    assert '30  column "a": invalid input syntax for type integer' in done["stderr"]


def test_json_says_what_kind_of_load_it_was(any_db):
    db = any_db
    db.sql('CREATE TABLE "T" (a int); INSERT INTO "T" VALUES (1)')
    for flags, expected in [
        ([], ["shared", False, False]),
        (["--verify", "--lock=exclusive"], ["exclusive", False, True]),
        (["--verify", "--dry-run", "--truncate"], ["exclusive", True, False]),
    ]:
        done = report(db, *flags, '"T"', input="2\n")
        assert [done[key] for key in ["lock", "dry_run", "verified"]] == expected
        assert done["table"] == 'public."T"' and "inserted" not in done
