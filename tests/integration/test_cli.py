"""The command line: usage, output, progress, and the documents that describe it."""

import fcntl
import json
import os
import pty
import re
import struct
import subprocess
import termios

import pytest
from harness import assert_refused, build

pytestmark = pytest.mark.one_version

USAGE_ERRORS = [
    [],
    ["--no-such-option", "t"],
    ["-j0", "t"],
    ["-Fxml", "t"],
    ["--delimiter=ab", "t"],
    ["-Fcsv", "--delimiter=,", "--quote=,", "t"],
    ["-Ftext", "--quote='", "t"],
    ["-Fbinary", "--header", "t"],
    ["-Ftext", "--force-null=a", "t"],
    ["--encoding=klingon", "t"],
    ["--timezone=Nowhere/Land", "t"],
    ["--max-errors=-1", "t"],
    ["--max-row-size=2GB", "t"],
    ["--lock-timeout=soon", "t"],
    ["--method=parallel-copy", "--truncate", "t"],
    ["--method=copy", "--wal=off", "t"],
    ["--columns=a,a", "t"],
    ['--columns="a', "t"],
    ["t", "-", "-"],
    ["--on-conflict=merge", "t"],
    ["--key=a", "t"],
    ["--sync", "--truncate", "t"],
    ["--sync", "--on-conflict=skip", "t"],
    ["--sync", "--wal=off", "t"],
    ["--on-orphan=skip", "--method=parallel-copy", "t"],
    ["--min-rows=-1", "t"],
    ["--program=true", "t", "-"],
    ["--tables"],
    ["--tables", "--program=true", "t.csv"],
    ["--tables", "t=-", "t=-"],
]


def test_wrong_usage_is_exit_2(db):
    db.sql("CREATE TABLE t (a int)")
    for arguments in USAGE_ERRORS:
        assert_refused(db, "pg_bulkfill: ", *arguments, status=2, input="1\n")


def test_new_options_leave_old_abbreviations_working(db, tmp_path):
    db.sql("CREATE TABLE t (a int)")
    flags = ["--lock=5", "--prog", f"--reject={tmp_path}/list", "--max-errors=1"]
    assert "1 row" in db.load(*flags, "t", input="1\nx\n").stderr
    assert (tmp_path / "list").read_text().endswith('"x"\n')


def test_mistakes_get_the_near_name(db):
    db.sql('CREATE SCHEMA s; CREATE TABLE s."Orders" ("Total" int); CREATE TABLE t ()')
    assert_refused(db, 'Perhaps you meant s."Orders"', "ordres")
    assert_refused(db, 'Perhaps you meant "Total"', "-ctotl", 's."Orders"')
    assert_refused(db, "No such file", "-h", db.server.dir / "none", "t")


def test_output(db):
    db.sql("CREATE TABLE t (a int)")
    result = db.load("t", input="1\n2\n")
    assert result.stdout == "COPY 2\n"
    assert re.fullmatch(
        r".*loaded 2 rows in .* s, .* MB/s .*direct.*WAL: page-images.*\n",
        result.stderr,
    )
    assert db.load("-q", "t", input="1\n").stderr == ""
    assert "limited by" in db.load("-v", "t", input="1\n").stderr
    assert "100%, 1 rows" in db.load("-P", "t", db.file("1\n")).stderr

    report = json.loads(db.load("--json", "--max-errors=1", "t", input="1\nx\n").stdout)
    assert report.pop("seconds") > 0
    assert [cause["line"] for cause in report.pop("causes")] == [2]
    assert report == dict(
        table="public.t",
        lock="shared",
        dry_run=False,
        verified=False,
        rows=1,
        rejected=1,
        bytes=4,
        jobs=1,
        method="direct",
        reason=None,
        wal="rows",
        frozen=False,
    )


@pytest.mark.parametrize("width", [20, 100])
def test_the_bar_fits_the_terminal(db, width):
    db.sql(
        "CREATE TABLE t (a int); CREATE FUNCTION f() RETURNS trigger LANGUAGE"
        " plpgsql AS 'BEGIN PERFORM pg_advisory_lock(1); RETURN NEW; END'"
    )
    db.sql("CREATE TRIGGER f BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION f()")
    db.sql("SELECT pg_advisory_lock(1)")
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, width, 0, 0))
    client = db.spawn("t", db.file("1\n"), stderr=theirs, env={"TERM": "xterm"})
    shown = b""
    while not (bars := re.findall(rb"\r([^\r\n]*%[^\r\n]*)\x1b\[K", shown)):
        shown += os.read(ours, 1000)
    db.sql("SELECT pg_advisory_unlock(1)")
    assert client.wait() == 0
    assert len(bars[0]) < width and (b"[" in bars[0]) == (width == 100)
    os.close(ours)
    os.close(theirs)


def long_options(text):
    return set(re.findall(r"--([a-z][a-z-]+)", text.replace("\\-", "-")))


def test_help_manual_and_completions_know_every_option(db):
    source = (build.TOP / "src/loader/cli/optiontable.c").read_text()
    options = set(re.findall(r'{"([a-z-]+)",\s+\w+_argument', source))
    assert long_options(db.load("-?").stdout) == options
    for name in ["pg_bulkfill.1", "completion/_pg_bulkfill"]:
        assert long_options((build.TOP / name).read_text()) == options, name

    def complete(*words):
        script = (
            'source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1));'
            ' _pg_bulkfill "$1"; echo "${COMPREPLY[*]}"'
        )
        command = [
            "bash",
            "-c",
            script,
            build.TOP / "completion/pg_bulkfill.bash",
            build.client(),
            *words,
        ]
        return subprocess.run(
            command, capture_output=True, text=True, check=True
        ).stdout

    assert long_options(complete("--")) == options
    assert complete("--method", "=", "d") == "direct\n"


def test_all_parts_have_one_version(db):
    version = db.value("SELECT bulkfill.version()")
    assert db.load("--version").stdout == f"pg_bulkfill {version}\n"
    assert json.loads((build.TOP / "META.json").read_text())["version"] == version
    assert f'"pg_bulkfill {version}"' in (build.TOP / "pg_bulkfill.1").read_text()


@pytest.mark.parametrize("method", ["direct", "copy"])
def test_a_closed_stream_is_not_taken_for_the_servers_socket(db, method):
    db.sql("CREATE TABLE t (a int, b text)")
    flags = ["--max-errors=1", "--truncate", "--method", method, "t"]
    path = db.file("1;x\nbad;y\n")
    for closed in [(2,), (1,), (0, 1, 2)]:
        db.load(*flags, path, preexec_fn=lambda: [os.close(fd) for fd in closed])
        assert db.rows() == ["(1,x)"]
    assert_refused(db, "could not read", *flags, preexec_fn=lambda: os.close(0))


def test_json_describes_a_failure(db):
    db.sql("CREATE TABLE t (a int)")
    error = json.loads(db.run("--json", "t", input='1\n"x\n"\n').stdout)["error"]
    assert error.pop("message").endswith('integer: "x\n"')
    place = {"file": "standard input", "line": 2, "column": "a"}
    assert error == {"sqlstate": "22P02", "detail": None, "hint": None, **place}
    error = json.loads(db.run("--json", "missing").stdout)["error"]
    assert [error[key] for key in place] == [None] * 3
    assert error["sqlstate"] == "42P01"
    for mistake in ["-j0", "--no-such-option", "--key=a"]:
        assert json.loads(db.run(mistake, "--json", "t").stdout)["error"]["hint"]
