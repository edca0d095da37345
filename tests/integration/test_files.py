"""Files as people bring them: detection, encodings, compression, bad rows."""

import csv
import gzip
import json
import os
import resource
import subprocess

import pytest
from harness import assert_refused, assert_same_as_copy
from harness.live import await_waiters

pytestmark = pytest.mark.one_version

TABLE = "CREATE TABLE t (id int, name text, kg numeric, due date DEFAULT '2000-01-01')"
ROWS = ['(1,"a, b",1.5,2024-12-25)', "(2,é,,2024-03-04)"]
METHODS = pytest.mark.parametrize("method", ["direct", "copy"])

SPELLINGS = {
    "plain": '1,"a, b",1.5,2024-12-25\n2,é,,2024-03-04',
    "excel": "\ufeffid;name;kg;due\r\n1;a,"
    " b;1.5;12/25/2024\r\n2;é;;03/04/2024\r\n;;;\r\n",
    "sep": "sep=|\n1|a, b|1.5|2024-12-25\n2|é||2024-03-04\n",
    "titles": 'Stock\n"May 3, 09:00",,\n\n DUE ,Kg,"name",ID\n2024-12-25,1.5,"a,'
    ' b",1\r\n\n2024-03-04,,é,2\r',
    "trailing": "1|a, b|1.5|2024-12-25|\n2|é||2024-03-04|\n",
    "copy text": "1\ta, b\t1.5\t2024-12-25\n2\t\\303\\251\t\\N\t2024-03-04\n",
    "old mac": 'id,name,kg,due\r1,"a, b",1.5,2024-12-25\r2,é,,2024-03-04\r',
    "utf-16": "id\tname\tkg\tdue\r\n1\ta,"
    " b\t1.5\t2024-12-25\r\n2\té\t\t2024-03-04".encode("utf-16"),
}


def test_spellings_of_one_table_give_the_same_rows(db):
    db.sql(TABLE)
    for name, data in SPELLINGS.items():
        result = db.load("--truncate", "t", db.file(data))
        assert db.rows() == ROWS, name
        assert ("is read as" in result.stderr) == (name != "plain"), name


# The input, the hint, and the options with which it then loads.
REFUSALS = [
    ("1;x;1,5;\n", "line 1.*--decimal-comma", ["--decimal-comma"]),
    ("1;x;1.250,5;\n", "--as=kg=amount --decimal-comma", None),
    ("1,x,1,03/04/2024\n", "line 1.*--datestyle", ["--datestyle=dmy"]),
    (
        "1,x,1,12/12/2024\n2,x,1,25.04.2024\n",
        "line 2.*--datestyle=DMY",
        ["--datestyle=DMY"],
    ),
    ("1,x,NA,\n", "--null='NA'", ["--null=NA", "--null="]),
    (b"1,caf\xe9,,\n", "line 1.*--encoding", ["--encoding=latin1"]),
    ("1,a;b;c;d,,\n", "--delimiter", ["--delimiter=,"]),
    ('1\t3" pipe\t\t\n2\t5" nail\t\t\n', "line 1.*--quote=none", ["--quote=none"]),
    ("1\tD:\\new\t\t\n", "--format", ["-Fcsv", "--delimiter=tab"]),
    (
        "id,nmae,kg\n1,x,2\n",
        '"name" was meant.*--ignore-extra',
        ["--ignore-extra-columns"],
    ),
    ("a,b,c,d\n1,x,,\n", "--header", ["--header"]),
    ("x,y\nid,name\n1,x\n", "line 2.*--skip", ["--skip=1"]),
    ("id,name,ID\n1,x,1\n", "twice", ["--header", "-cid,name,-"]),
]


def test_each_refusal_names_the_option_that_resolves_it(db):
    db.sql(TABLE)
    for data, pattern, flags in REFUSALS:
        path = db.file(data, "input.txt")
        assert_refused(db, pattern, "t", path)
        if flags:
            db.load(*flags, "t", path)


def test_max_errors_excuses_no_misreading(db):
    db.sql(TABLE)
    for data in [
        "1,x,,01/02/2024\n2,x,,25/04/2024\n",
        '1,3" x,,\n2,5" y,,\n',
        '1,"x,,\n2,y,,\n',
    ]:
        assert_refused(db, "hint", "--max-errors=all", "t", input=data)


def test_spaces_make_a_line_empty_but_are_data_in_a_field(db):
    db.sql("CREATE TABLE t (id int, name text)")
    result = db.load("t", input="id, name\n1, a\n \t \n2,b\n")
    assert db.rows() == ['(1," a")', "(2,b)"] and "warning" in result.stderr


def test_a_late_sign_of_copy_text_is_not_loaded_as_data(db):
    db.sql("CREATE TABLE t (id int, name text)")
    assert_refused(
        db, "line 50001.*--format=text", "t", input="1\tx\n" * 50000 + "2\t\\N\n"
    )


def test_blank_rows_go_only_at_the_end_and_only_with_several_columns(db):
    db.sql("CREATE TABLE t (a int, b int); CREATE TABLE one (a int)")
    blank = ",\r\n" * 100000
    db.load("t", db.file("1,2\r\n" + blank + "3,4\r\n" + blank))
    assert db.value("SELECT count(*) FROM t") == 100002
    db.load("one", input="a\n4\n\n7\r\n")
    assert db.rows("one") == ["()", "(4)", "(7)"]


ENCODINGS = {
    "SJIS": ("cp932", "表|ポｶﾀｶﾅ\\\\ソ"),
    "GBK": ("gbk", "乗|亅乗"),
    "GB18030": ("gb18030", "乗🐘|亅"),
    "BIG5": ("big5", "功|會許"),
    "UHC": ("cp949", "갂|똠"),
    "EUC_JP": ("euc_jp", "日本|語"),
    "WIN1252": ("cp1252", "€“Œ|ÿ"),
    "KOI8R": ("koi8_r", "да|нет"),
}


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_encodings_whose_bytes_look_like_syntax(db, encoding):
    codec, line = ENCODINGS[encoding]
    data = (line + "\n").encode(codec) * 40001
    flags = ["-j2", "-Ftext", "--delimiter=|", "--encoding", encoding]
    options = f"DELIMITER '|', ENCODING '{encoding}'"
    query = "SELECT a, b, count(*) FROM t GROUP BY a, b"
    schema = "CREATE TABLE t (a text, b varchar(9))"
    assert_same_as_copy(db, schema, data, flags, options, query=query, refused=False)
    bad, cause = (b"\x81\n", "--encoding") if encoding != "KOI8R" else (b"\0\n", "NUL")
    assert_refused(db, "line 40002.*" + cause, *flags, "t", input=data + b"x|" + bad)


def test_every_encoding_of_the_servers_is_taken(db):
    db.sql("CREATE TABLE t (a text)")
    names = "SELECT DISTINCT pg_encoding_to_char(conforencoding) FROM pg_conversion"
    for (name,) in db.sql(names + " WHERE contoencoding = pg_char_to_encoding('UTF8')"):
        data = b"\xb0\xe0" if name != "JOHAB" else b"\xd9\xb1"
        flags = ["-Fcsv", "--truncate", "--encoding", name]
        db.sql("TRUNCATE t")
        assert_same_as_copy(db, None, data, flags, f"FORMAT csv, ENCODING '{name}'")


@METHODS
@pytest.mark.parametrize(
    "encoding, word", [("LATIN1", "é"), ("EUC_JP", "日"), ("SQL_ASCII", "é")]
)
def test_databases_that_are_not_utf8(server, encoding, word, method):
    with server.create_database(f"ENCODING '{encoding}'") as db:
        schema = f'CREATE TABLE t ("{word}" char(4), b varchar(2), c jsonb)'
        data = f'{word},b,c\n{word},{word}  ,"""{word}"""\n{word}?,,1\n'
        flags = [f"--null={word}?", "--method", method]
        options = f"FORMAT csv, HEADER, NULL '{word}?'"
        env = {"PGCLIENTENCODING": "UTF8"}
        assert_same_as_copy(db, schema, data, flags, options, env=env, refused=False)


def zstd(data):
    return subprocess.run(
        ["zstd", "-1"], input=data, capture_output=True, check=True
    ).stdout


@pytest.mark.parametrize("compress", [gzip.compress, zstd])
def test_compressed_input_is_whole_or_refused(db, compress):
    db.sql("CREATE TABLE t (n int8)")
    data = "".join(f"{n * n}\n" for n in range(100000)).encode()
    frames = b"".join(
        compress(data[at : at + 300007]) for at in range(0, len(data), 300007)
    )
    flipped = frames[:-20] + bytes([frames[-20] ^ 4]) + frames[-19:]
    for bad in [frames[:-1], frames[:-30000], frames + b"1\n", flipped]:
        assert_refused(db, "input.csv", "t", db.file(bad))
    db.load("-j3", "t", "-", db.file(frames), db.file(frames), input=frames)
    assert db.value("SELECT sum(n) FROM t") == 3 * sum(n * n for n in range(100000))


@METHODS
def test_many_files_are_one_load_each_with_its_header(db, method):
    db.sql("CREATE TABLE t (n serial, a int, b int DEFAULT -1)")
    layouts = ["a,b\n{0},{0}\n", "b;a\r\n{0};{0}", "a\n{0}\n"]
    files = [db.file(layouts[i % 3].format(i)) for i in range(60)]
    flags = ["-j4", "--method", method, "t"]
    assert_refused(db, 'bad.csv", line 2', *flags, *files, db.file("a\nx\n", "bad.csv"))
    assert_refused(db, "could not open", *flags, *files, "missing.csv")
    db.load(*flags, *files, db.file(""))
    expected = [(i, -1 if i % 3 == 2 else i) for i in range(60)]
    assert db.sql("SELECT a, b FROM t ORDER BY n") == expected


@METHODS
def test_rejected_rows_can_be_mended_and_loaded_again(db, method):
    db.sql("CREATE TABLE t (id int CHECK (id <> 13), name text NOT NULL, host inet)")
    bad = [b'x,"two\nlines",', b"1,,", b"1,a,256", b"1,a", b"13,a,", b"1,\xff,"]
    good = b"1,fine,::1\n" * 20000
    path = db.file(b"".join(good + row + b"\n" for row in bad))
    rejects = path.with_name("rejects.csv")
    flags = [
        "--json",
        "-j4",
        "-Fcsv",
        "--method",
        method,
        "--reject-file",
        rejects,
        "t",
        path,
    ]

    assert_refused(db, "line 120007.*one bad row more", "--max-errors=5", *flags)
    report = json.loads(db.load("--max-errors=6", *flags).stdout)
    assert (report["rows"], report["rejected"]) == (120000, 6)
    with open(rejects, newline="", encoding="latin1") as lines:
        rows = list(csv.reader(lines))
    assert [int(row[1]) for row in rows] == [20001, 40003, 60004, 80005, 100006, 120007]
    assert [row[2] for row in rows] == ["id", "name", "host", "host", "", ""]
    assert [row[4].encode("latin1") for row in rows] == bad
    assert_refused(db, "also an input", "--reject-file", path, "t", path, status=2)


@METHODS
def test_input_in_messages_is_short_and_harmless(db, method):
    db.sql("CREATE TABLE t (n int)")
    data = "\x1b[2J\x07" + "x" * 100000
    result = assert_refused(db, r"\\x1b", "--method", method, "t", input=data)
    assert len(result.stderr) < 900 and "\x1b" not in result.stderr


@pytest.mark.unsanitized
@pytest.mark.parametrize("rows_before", [0, 1])
def test_an_unclosed_quote_in_a_huge_file_takes_no_memory(db, rows_before):
    db.sql("CREATE TABLE t (a int, b text)")
    path = db.file("1,x\n" * rows_before + '2,"open\n' + "3,y\n" * 5000000)
    os.truncate(path, 10 << 30)

    def limit_memory():
        resource.setrlimit(resource.RLIMIT_DATA, (256 << 20, 256 << 20))

    pattern = f"line {rows_before + 1}: row is longer.*quote.*--max-row-size"
    assert_refused(db, pattern, "-j2", "t", path, preexec_fn=limit_memory)


def test_the_row_size_limit_is_adjustable(db):
    db.sql("CREATE TABLE t (a text)")
    data = "a\nb\n" + "x" * 3000000 + "\n"
    assert_refused(db, "line 3: row is longer", "--max-row-size=1MB", "t", input=data)
    db.load("--max-row-size=4MB", "t", input=data)


@pytest.mark.parametrize("change", ["shrink", "grow", "rewrite"])
@pytest.mark.parametrize("compress", [bytes, gzip.compress])
def test_a_file_that_changes_is_not_loaded(db, change, compress):
    db.sql("CREATE TABLE t (n int)")
    data = compress(b"1\n" * 500000)
    path = db.file(data)
    os.utime(path, (0, 0))
    blocker = db.connect(autocommit=False)
    blocker.cursor().execute("LOCK t")
    client = db.spawn("t", path)
    await_waiters(db)
    path.write_bytes({"shrink": data[:100], "grow": data * 2, "rewrite": data}[change])
    blocker.rollback()
    assert client.wait() == 1 and b"changed while" in client.stderr.read()
    assert db.rows() == []


def test_a_read_error_is_not_an_end_of_file(db):
    db.sql("CREATE TABLE t (n int)")
    assert_refused(db, "could not read", "t", db.file("1\n"), "/proc/self/mem")


def test_zeros_may_follow_gzip_but_nothing_else(db):
    db.sql("CREATE TABLE t (n int)")
    padded = gzip.compress(b"1\n2\n") + bytes(200000)
    assert_refused(db, "padding", "t", db.file(padded + gzip.compress(b"3\n")))
    db.load("t", db.file(padded))
    assert db.rows() == ["(1)", "(2)"]


@pytest.mark.parametrize("compress", [gzip.compress, zstd])
def test_a_compressed_pipe_may_pause_within_a_frame(db, compress):
    db.sql("CREATE TABLE t (n int8)")
    data = compress("".join(f"{n * n}\n" for n in range(100000)).encode())
    client = db.spawn("-Fcsv", "t")
    client.stdin.write(data[: len(data) // 2])
    client.stdin.flush()
    with pytest.raises(subprocess.TimeoutExpired):
        client.wait(2.5)  # many of the reader's polls
    assert client.communicate(data[len(data) // 2 :])[0] == b"COPY 100000\n"


def test_notices_are_harmless_on_a_terminal(db):
    db.sql('CREATE TABLE "t\x1b" (a int, b text)')
    path = db.file("a; b; \x1b\n1; 2; 3\n", "\x1b[2J.csv")
    result = db.load("-v", "--ignore-extra-columns", '"t\x1b"', path)
    for notice in ["is read as", "a space follows", "plan: "]:
        assert notice in result.stderr
    assert "\x1b" not in result.stderr


@METHODS
def test_the_reject_file_holds_no_formula(db, method):
    db.sql('CREATE TABLE t ("=a" int, b int)')
    defused = ["=1+1,2", "@SUM(A1),2", "-1+cmd,2", "+x,2", " =1,2", "\t=1,2", "-,2"]
    kept = ["-5,x", "+1.5e-3,x", "-5", "x=1,2"]
    rejects = db.file("")
    flags = ["-Fcsv", "--max-errors=all", "--reject-file", rejects, "--method", method]
    db.load(*flags, "t", input="\n".join(defused + kept) + "\n")
    rows = list(csv.reader(rejects.read_text().splitlines()))
    assert [row[4] for row in rows] == ["'" + row for row in defused] + kept
    assert rows[0][2] == "'=a"
