"""JSON Lines, by key and whole."""

import json

import pytest
from harness import assert_refused
from harness.jobs import counts, failure, report
from harness.typed import random_table

pytestmark = pytest.mark.one_version


def test_random_tables_come_back(any_db):
    for seed in range(12):
        columns, query = random_table(seed, arrays=True)
        any_db.sql(f"DROP TABLE IF EXISTS t, u; CREATE TABLE t ({columns})")
        any_db.sql(f"CREATE TABLE u AS {query}")
        writer = "row_to_json" if seed % 2 else "to_jsonb"
        lines = [line for line, in any_db.sql(f"SELECT {writer}(u)::text FROM u")]
        if seed % 3 == 0:  # as writers do that escape all but ASCII
            lines = [line.replace("é", r"\u00e9") for line in lines]
            lines = [line.replace("😀", r"\ud83d\uDE00") for line in lines]
        any_db.load("--verify", "t", input="\n".join(lines * 20))
        assert any_db.rows() == sorted(any_db.rows("u") * 20), seed


def test_values_are_those_of_populate_record(any_db):
    any_db.sql(
        """CREATE DOMAIN docs AS jsonb[];
        CREATE TABLE t (s text, doc jsonb, grid int[], list docs, n numeric)"""
    )
    lines = [
        r'{"s": {"a": [1, "b"]}, "doc": "x\ty", "grid": [[1, 2], [3, null]]}',
        r'{"s": true, "doc": null, "grid": "{7}", "list": [[1], "a\"", {"b": 2}]}',
        '{"s": 1.50, "doc": 1.50, "grid": [], "n": 12345678901234567890.123456789e2}',
        "{}",
    ]
    any_db.load("t", any_db.file("\n".join(lines), "a.ndjson"))
    by_server = (
        "SELECT jsonb_populate_record(NULL::t, l::jsonb)::text FROM unnest(%s) l"
    )
    del lines[1]  # there the server takes [1] for a further dimension
    assert {row for row, in any_db.sql(by_server, [lines])} < set(any_db.rows())
    assert any_db.sql(
        "SELECT s, doc, grid, list[1], list[2] FROM t WHERE s = 'true'"
    ) == [("true", None, [7], [1], 'a"')]


def test_keys_choose_columns(any_db):
    any_db.sql("CREATE TABLE t (id serial, trip_id int, say text DEFAULT 'none')")
    data = '\ufeff{"tripId": 4.0}\r\n\r\n {"say": null, "Trip\\u0020ID": "5"} \r\n'
    any_db.load("t", input=data + '{"id": 9, "say": ""}')
    assert any_db.rows() == ["(1,4,none)", "(2,5,)", '(9,,"")']
    result = any_db.load("--ignore-extra-columns", "t", input='{"x": [1], "id": 0}')
    assert 'ignored: "x"' in result.stderr and "(0,,none)" in any_db.rows()


def test_whole_lines(any_db):
    any_db.sql("CREATE TABLE t (doc json); CREATE TABLE u (id serial, doc jsonb)")
    lines = ['{"a":  "\\n", "a": 1}', "[1, 2]", '"x"', "null"]
    path = any_db.file("\n".join(lines), "a.txt")
    any_db.load("t", path)
    any_db.load("--columns=doc", "u", path)
    assert any_db.sql("SELECT doc::text FROM t") == [(line,) for line in lines]
    assert any_db.value("SELECT count(doc) FROM u") == 4


BAD_LINES = {
    '{"id": 1,}': "invalid JSON",
    '{"id": 01}': "invalid JSON",
    '{"id": 1} {"id": 2}': "invalid JSON",
    '{"id": 1, "say": "a': "invalid JSON",
    '{"say": "a\tb"}': "invalid JSON",
    r'{"say": "\x"}': "invalid JSON",
    '{"say": NaN}': "invalid JSON",
    "[1]": "not a JSON object",
    '{"id": 1, "ID": 2}': "two keys",
    '{"sya": 1}': 'key "sya" names no column',
    r'{"say": "\u0000"}': "Unicode escape",
    r'{"say": "\ud83d"}': "Unicode escape",
    '{"say": "\udcff"}': "invalid byte sequence",
    '{"id": 1.5}': "type integer",
    '{"say": %s}' % ("[" * 256 + "]" * 256): "nested more than 256",
    '{"say": %s' % ("[" * 500000): "nested more than 256",
}


def test_bad_lines_are_placed_and_can_be_skipped(any_db):
    any_db.sql("CREATE TABLE t (id int, say text)")
    good = '{"id": 1, "say": %s}\n\n' % ("[" * 255 + "]" * 255) * 500
    for line, message in BAD_LINES.items():
        data = f"{good}{line}\n{good}".encode(errors="surrogateescape")
        error = failure(any_db, "-j3", "t", any_db.file(data))
        assert error["line"] == 1001 and message in error["message"], error

    bad = "".join(f"{line}\n" for line in BAD_LINES).encode(errors="surrogateescape")
    kept = any_db.file("")
    args = ["--max-errors=all", f"--reject-rows={kept}", "t"]
    assert report(any_db, *args, input=good.encode() + bad)["rows"] == 500
    assert kept.read_bytes() == bad


def test_one_document_is_named_as_the_cause(db):
    db.sql("CREATE TABLE t (id int)")
    for document in [[{"id": 1}], {"id": 1}]:
        data = json.dumps(document, indent=2)
        assert_refused(db, "not JSON Lines.*jq -c", "--max-errors=9", "t", input=data)
    assert_refused(db, "a JSON array", "t", input='[{"id": 1}]')
    latin1 = db.file('[{"id": "é"}]'.encode("latin1"))
    assert_refused(db, "a JSON array", "--max-errors=9", "t", latin1)


def test_json_in_other_formats_is_not_taken_for_it(db):
    db.sql("CREATE TABLE t (doc jsonb); CREATE TABLE u (a int[], b int)")
    db.load("t", db.file('{"a": "\\\\""}\n\\.\n'))
    db.load("u", input="{1}\t2\n")
    assert (db.value("TABLE t"), db.rows("u")) == ({"a": '"'}, ["({1},2)"])


def test_sql_arrays_and_ranges_are_not_taken_for_it(db):
    for type, value in [
        ("text[]", '{"a b","c d"}'),
        ("text[]", '{"a: b"}'),
        ("tsrange", '["2024-01-01 00:00:00","2024-01-02 00:00:00")'),
        ("tsrange", '["2024-01-01 00:00:00","2024-01-02 00:00:00"]'),
    ]:
        db.sql(f"DROP TABLE IF EXISTS t; CREATE TABLE t (a {type})")
        result = assert_refused(db, "--format=text", "t", input=f"{value}\n")
        assert "JSON" not in result.stderr
        db.load("--format=text", "t", input=f"{value}\n")
        assert db.value("SELECT a::text FROM t") == value


def test_json_in_one_field_of_several_is_not_taken_for_it(db):
    db.sql("CREATE TABLE t (a text, b text)")
    for line in ['\t{"a": 1}\n', r'{"a": "\\""}' + "\tx\n"]:
        assert "JSON" not in assert_refused(db, "--format=text", "t", input=line).stderr


def test_copy_text_of_json_is_not_misread(any_db):
    any_db.sql("CREATE TABLE t (doc json); CREATE TABLE u (line text)")
    plain, doubled = '{"a": 1}\n', r'{"a": "x\\ny"}' + "\n"
    late = plain * 20000 + doubled
    either = "line 20001.*--format=text.*--format=jsonl"
    assert_refused(any_db, either, "--max-errors=all", "t", input=late)
    for line in [r'{"a": "\\""}', r'["\\""]', r'{"a":\n1}', plain + r"\N"]:
        assert_refused(any_db, "invalid JSON.*--format=text", "t", input=line)
    assert_refused(any_db, "--format=text", "u", input=plain, table="u")
    for string, remedy in [('""', "--force-null"), ('"NULL"', "--null=.NULL")]:
        data = f"doc\n{string}\n"
        assert_refused(any_db, f"{remedy}.*--format=text --header", "t", input=data)

    any_db.load("--format=text", "t", input=doubled)
    any_db.load("--format=jsonl", "t", input=doubled)
    any_db.load("t", any_db.file(doubled, "a.jsonl"))
    any_db.load("t", input=doubled + r'{"a": "\""}')
    any_db.load("t", input=r'{"a": "\\\n"}')
    stored = sorted(value for value, in any_db.sql("SELECT doc->>'a' FROM t"))
    assert stored == ['"', "\\\n", "x\ny", *[r"x\ny"] * 3]


def test_a_merge_leaves_alone_what_the_input_lacks(any_db):
    any_db.sql(
        """CREATE TABLE t (id serial PRIMARY KEY, mail text UNIQUE, n int, note text);
        INSERT INTO t (mail, n, note) VALUES ('a', 1, 'kept')"""
    )
    args = ["--on-conflict=update", "--key=mail", "t"]
    data = '{"mail": "a", "n": 2}\n{"mail": "b"}\n'
    assert counts(report(any_db, *args, input=data)) == {"inserted": 1, "updated": 1}
    assert any_db.rows() == ["(1,a,2,kept)", "(2,b,,)"]
    late = data * 3000 + '{"mail": "a", "note": "new"}'
    assert_refused(any_db, "line 6001.*--columns", *args, input=late)
    any_db.load("--columns=mail,n,note", *args, input=late)
    assert any_db.rows() == ["(1,a,,new)", "(2,b,,)"]


def test_it_is_utf8_in_any_database(db):
    db.sql(f"CREATE DATABASE {db.name}_1 ENCODING LATIN1 LOCALE 'C' TEMPLATE template0")
    with type(db)(db.server, f"{db.name}_1") as latin:
        latin.sql('CREATE TABLE t ("é" text)')
        latin.load("t", input='{"\\u00e9": "é\\u00e8"}')
        assert latin.rows() == ["(éè)"]
        assert_refused(latin, "line 1.*no equivalent", "t", input='{"é": "\\u20ac"}')


def test_options_for_csv_are_not_dropped_in_silence(db):
    db.sql("CREATE TABLE t (b numeric)")
    line = '{"b": "1.234"}\n'
    assert "do nothing here" in db.load("--null=NA", "t", input=line).stderr
    result = db.run("--as=b=amount", "--decimal-comma", "t", input=line)
    assert result.returncode == 2 and db.rows() == ["(1.234)"]


def test_whole_lines_are_pointed_out(db):
    db.sql("CREATE TABLE t (id serial, doc jsonb); CREATE TABLE u (doc jsonb)")
    assert "give --columns=doc" in db.run("t", input='{"a": 1}\n').stderr
    assert "stored whole" in db.load("u", input='{"doc": {"a": 1}}\n').stderr
