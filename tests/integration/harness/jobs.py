"""Merges and loads of several tables: their inputs, reports and leftovers."""

import json

COUNTS = ["inserted", "updated", "unchanged", "skipped", "deleted", "rejected"]


def folder_of(db, files):
    """A new folder with these files, by their relative paths."""
    folder = db.file("", ".keep").parent
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data.encode() if isinstance(data, str) else data)
    return folder


def assert_no_staging(db):
    assert db.sql("SELECT relname FROM pg_class WHERE relpersistence = 't'") == []


def report(db, *args, **options):
    """db.load with --json; the report has standard error under "stderr"."""
    result = db.load("--json", *args, **options)
    assert_no_staging(db)
    return {**json.loads(result.stdout), "stderr": result.stderr}


def counts(report):
    """Those of a merge's counts that are not zero."""
    assert report["rows"] == report["inserted"] + report["updated"]
    return {key: report[key] for key in COUNTS if report[key]}


def failure(db, *args, tables=("t",), **options):
    """The error of --json, from a load that must fail and change no table."""
    before = [db.rows(table) for table in tables]
    result = db.run("--json", *args, **options)
    assert result.returncode == 1, result.stderr
    assert [db.rows(table) for table in tables] == before
    assert_no_staging(db)
    return json.loads(result.stdout)["error"]
