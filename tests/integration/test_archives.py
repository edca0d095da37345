"""Compressed files, archives and folders, from files and from pipes."""

import gzip
import random
import tarfile
import zipfile

import pytest
from harness import assert_refused
from harness.jobs import counts, failure, folder_of, report
from harness.packing import ARCHIVERS, COMPRESSORS, tar_of, zip_of

pytestmark = pytest.mark.one_version

TABLE = "CREATE TABLE t (n serial, id int, name text)"
ARCHIVES = pytest.mark.parametrize("pack", ARCHIVERS.values(), ids=ARCHIVERS.keys())


def rows(first, count):
    return "id,name\n" + "".join(f"{n},row {n}\n" for n in range(first, first + count))


def ids(db):
    return [n for n, in db.sql("SELECT id FROM t ORDER BY n")]


def ways(db, data):
    """The arguments and options that give the bytes as a file, and as a pipe."""
    return [([db.file(data, "download")], {}), ([], {"input": data})]


def test_each_compressor_with_several_frames(db):
    db.sql(TABLE)
    text = rows(0, 20000).encode()
    for compress in COMPRESSORS.values():
        for args, options in ways(db, compress(text[:999]) + compress(text[999:])):
            db.load("--truncate", "t", *args, **options)
            assert ids(db) == list(range(20000))
        assert db.load("t", input=compress(b"")).stdout == "COPY 0\n"


@ARCHIVES
def test_members_come_in_the_order_of_their_names(any_db, pack):
    any_db.sql(TABLE)
    files = {
        "d/part-10.csv": "name;id\nlast;30001\n",
        "__MACOSX/d/._part-2.csv": "\0\5\26",
        "d/part-2.csv.gz": gzip.compress(rows(1, 30000).encode()),
        "d/_SUCCESS": "done",
        "d/.hidden/a.csv": "x",
        "./d/part-1 Zoë.jsonl": '{"id": 0}\n',
    }
    any_db.load("-j3", "t", any_db.file(pack(files), "download"))
    assert ids(any_db) == list(range(30002))


@ARCHIVES
def test_a_pipe_has_the_order_stored(db, pack):
    db.sql(TABLE)
    result = db.load("t", input=pack({"b": rows(0, 20000), "a": rows(20000, 1)}))
    assert ids(db) == list(range(20001))
    assert "order stored" in result.stderr
    result = db.load("t", input=pack({"a": rows(0, 1), "b": "", "c": rows(1, 1)}))
    assert result.stdout == "COPY 2\n" and "order stored" not in result.stderr


@ARCHIVES
def test_many_members_and_files_side_by_side(db, pack):
    db.sql("CREATE TABLE t (id int PRIMARY KEY, name text)")
    numbers = random.Random(1).sample(range(30), 30)
    data = pack({f"{n}.csv": rows(n * 5000, 5000) for n in numbers})
    before, after = db.file(rows(-9, 5)), db.file(rows(-4, 4))
    for args, options in ways(db, data):
        db.load("-j4", "--truncate", "t", before, *(args or ["-"]), after, **options)
        assert db.sql("SELECT count(*), max(id) FROM t") == [(150009, 149999)]


def test_an_order_that_would_take_too_long_is_given_up(db):
    db.sql(TABLE)
    data = tar_of({f"{n}.csv": rows(n, 1) for n in range(2000, 0, -1)})
    assert "order stored" in db.load("t", db.file(data)).stderr
    assert ids(db) == list(range(2000, 0, -1))


@pytest.mark.parametrize("kind", ["zip", "tar.gz"])
def test_errors_name_the_archive_the_member_and_the_line(any_db, kind):
    any_db.sql("CREATE TABLE t (id int PRIMARY KEY, name text)")
    data = ARCHIVERS[kind]({"a.csv": rows(0, 9), "in/b.csv": rows(9, 2) + "x,y\n"})
    for args, options in ways(any_db, data):
        error = failure(any_db, "t", *args, **options)
        archive = args[0] if args else "standard input"
        assert (error["file"], error["line"]) == (f"{archive}/in/b.csv", 4)

    path = any_db.file(ARCHIVERS[kind]({"a": rows(0, 9), "b": rows(8, 2)}))
    error = failure(any_db, "t", path)
    assert (error["file"], error["line"]) == (f"{path}/b", 2)


PARTS = {"a.csv": rows(0, 200), "b.csv": rows(200, 200)}
DAMAGEABLE = {
    **{name: pack(PARTS) for name, pack in ARCHIVERS.items()},
    "stored zip": zip_of(PARTS, zipfile.ZIP_STORED),
}


@pytest.mark.parametrize("kind", [*DAMAGEABLE, "xz", "bzip2", "lz4"])
def test_whatever_is_cut_short_fails(db, kind):
    db.sql(TABLE)
    data = DAMAGEABLE.get(kind) or COMPRESSORS[kind](rows(0, 400).encode())
    if kind == "tar":  # at each block, up to its closing zeros
        cuts = range(512, len(data.rstrip(b"\0")) + 512, 512)
    else:
        cuts = {*range(20, len(data), len(data) // 6), len(data) - 1, len(data) - 4}
        cuts |= {data.rfind(mark) for mark in (b"PK\3\4", b"PK\1\2", b"PK\5\6")}
    for cut in set(cuts) - {-1, 0}:
        for args, options in ways(db, data[:cut]):
            error = failure(db, "t", *args, **options)
            assert "cut short" in f"{error['message']} {error['detail']}" or (
                "truncated" in error["message"]
            ), (cut, error)


@pytest.mark.parametrize("kind", [*DAMAGEABLE, *COMPRESSORS])
def test_damage_fails_or_is_harmless(db, kind):
    db.sql(TABLE)
    data = DAMAGEABLE.get(kind) or b"".join(
        map(COMPRESSORS[kind], [rows(0, 200).encode(), rows(200, 200)[8:].encode()])
    )
    second = data.rfind(data[:3])  # the start of the last frame, or member
    places = [second, second + 1, *random.Random(kind).sample(range(30, len(data)), 6)]
    if kind == "tar":  # only its headers have checksums
        places = [data.index(b"b.csv") + n for n in (0, 130)]
    for place in places:
        damaged = data[:place] + bytes([data[place] ^ 4]) + data[place + 1 :]
        for args, options in ways(db, damaged):
            if db.run("--truncate", "t", *args, **options).returncode == 0:
                found = db.sql("SELECT id, name FROM t ORDER BY id")
                assert found == [(n, f"row {n}") for n in range(400)], place


def test_a_checksum_after_an_end_marker_counts(db):
    db.sql("CREATE TABLE t (id int)")
    data = zip_of({"a": "1\n\\.\n" + "\n" * 300000}, zipfile.ZIP_STORED)
    damaged = data.replace(b"1\n\\.", b"2\n\\.")
    assert_refused(db, "CRC", "-Ftext", "t", db.file(damaged))


def test_what_cannot_be_loaded_is_named(db):
    db.sql(TABLE)
    link = tarfile.TarInfo("b.csv")
    link.type, link.linkname = tarfile.LNKTYPE, "a.csv"
    for data, message in [
        (tar_of({"a.csv": rows(0, 1)}, link), '"b.csv" is a link'),
        (zip_of({"a.zip": zip_of(PARTS)}), "a.zip.*archive within an archive"),
        (zip_of({"_SUCCESS": ""}), "no files to load"),
        (zip_of({"[Content_Types].xml": "<"}), "spreadsheet.*Save it as CSV"),
    ]:
        for args, options in ways(db, data):
            assert_refused(db, message, "t", *args, **options)
    twice = db.file(tar_of({"a.csv": rows(0, 1), "./a.csv": rows(1, 1)}))
    assert_refused(db, 'two files named "a.csv"', "t", twice)


def test_text_that_starts_as_an_archive_does(db):
    db.sql("CREATE TABLE t (code text)")
    for code in ["PK001", "BZh91", "PAR1"]:
        db.load("--truncate", "t", db.file(f"{code}\n"))
        assert db.rows() == [f"({code})"]


def test_a_folder(db):
    db.sql(TABLE)
    files = {
        "2.csv": rows(0, 1),
        "10/a.zip": zip_of({"x": rows(1, 1)}),
        "_SUCCESS": "x",
    }
    db.load("t", folder_of(db, files))
    assert ids(db) == [0, 1]
    assert_refused(db, "has no files", "t", folder_of(db, {}))


@ARCHIVES
def test_tables_in_an_archive(db, pack):
    db.sql("CREATE TABLE t (id int PRIMARY KEY); CREATE TABLE u (id int REFERENCES t)")
    files = {"dump/u/1.csv": "1\n", "dump/t.jsonl": '{"id": 1}', "dump/u/2.csv": "1\n"}
    db.load("--tables", db.file(pack(files)))
    db.load("--tables", db.file(pack({"data.csv": "2\n"}), "t.tar.gz"))
    assert (db.rows("t"), db.rows("u")) == (["(1)", "(2)"], ["(1)", "(1)"])
    stray = db.file(pack({"t.csv": "3\n", "README": "x"}))
    assert_refused(db, 'README" does not name a table', "--tables", stray)


def test_a_merge_from_an_archive_in_a_pipe(db):
    db.sql("CREATE TABLE t (id int PRIMARY KEY, name text); CREATE TABLE u (LIKE t)")
    db.sql("ALTER TABLE u ADD PRIMARY KEY (id), ADD FOREIGN KEY (id) REFERENCES t")
    data = tar_of({"a": "", "b": rows(1, 2), "c": "id,name\n2,new\n"})
    args = ["--on-conflict=update", "--tables", "t=-"]
    assert counts(report(db, *args, input=data)) == {"inserted": 2, "skipped": 1}
    assert db.rows() == ['(1,"row 1")', "(2,new)"]
    orphan = db.file(rows(2, 2))
    error = failure(db, *args, f"u={orphan}", input=data)
    assert (error["file"], error["line"]) == (str(orphan), 3)


def test_a_reject_file_spares_the_archive(db):
    db.sql(TABLE)
    path = db.file(zip_of(PARTS))
    args = ["--max-errors=1", f"--reject-file={path}", "t", path]
    assert_refused(db, "also an input file", *args, status=2)


def test_joined_zip_files_are_refused(db):
    db.sql("CREATE TABLE t (i int)")
    parts = zip_of({"a.csv": "1\n"}), zip_of({"b.csv": "2\n"})
    joined = b"".join(parts)
    for result in db.run("t", input=joined), db.run("t", db.file(joined, "t.zip")):
        assert result.returncode == 1 and "were joined" in result.stderr
    assert db.rows() == []
    db.load("t", *map(db.file, parts))
    assert db.rows() == ["(1)", "(2)"]
