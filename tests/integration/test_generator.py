"""The generator's rows load with COPY, and don't depend on how they are split."""

import subprocess

import pytest
from harness import build

pytestmark = pytest.mark.one_version

DATA = build.TOP / "data"


def generate(*args):
    program = build.built("generator", "GENERATOR")
    return subprocess.check_output([program, *map(str, args)])


def copy(db, table, format, *args):
    path = db.file(generate(f"--format={format}", *args))
    db.sql(f"COPY {table} FROM %s (FORMAT {format})", [str(path)])


@pytest.mark.parametrize(
    "kind", ["lineitem", "events", "readings", "numbers", "text", "noise"]
)
def test_parts_make_the_whole_and_the_seed_matters(kind):
    whole = generate(kind, 100)
    assert generate(kind, 37) + generate(kind, 63, "--first=37") == whole
    assert generate(kind, 100, "--seed=2") != whole


def test_the_sample_is_the_start_of_the_series():
    assert generate("lineitem", 100) == (DATA / "lineitem.csv").read_bytes()


def test_lineitem_has_a_key_and_rows_of_the_stated_length(db):
    db.sql((DATA / "lineitem.sql").read_text())
    db.sql("ALTER TABLE lineitem ADD PRIMARY KEY (l_orderkey, l_linenumber)")
    copy(db, "lineitem", "csv", "lineitem", 5000)
    assert db.value("SELECT max(l_linenumber) FROM lineitem") == 7
    assert 125 < len(generate("lineitem", 5000, "--first=3000000")) / 5000 < 127


def test_formats_hold_the_same_values(db):
    db.sql((DATA / "events.sql").read_text() + "CREATE TABLE t (a text)")
    for format in ["csv", "text"]:
        copy(db, "events (happened_at, visitor, payload)", format, "events", 500)
    for format in ["csv", "text", "binary"]:
        copy(db, "t", format, "text", 500, "--width=180")
    events = "SELECT count(*) FROM events GROUP BY happened_at, visitor, payload"
    assert db.sql(events) == [(2,)] * 500
    assert db.sql("SELECT count(*), length(a) FROM t GROUP BY a") == [(3, 180)] * 500
