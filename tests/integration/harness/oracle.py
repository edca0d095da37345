"""Comparing a load with server-side COPY, which defines the right result."""

import json
import re

import psycopg2

ROW_BY_ROW = """
    CREATE FUNCTION pg_temp.pass() RETURNS trigger
        LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';
    CREATE TRIGGER pass BEFORE INSERT ON {}
        FOR EACH ROW EXECUTE FUNCTION pg_temp.pass()"""
ROOT_RULE = """WITH given (name) AS (SELECT %s::name)
    SELECT conrelid::regclass::text, conname::text FROM pg_constraint, given
    WHERE conname = name AND coninhcount = 0
    UNION ALL SELECT NULL, coalesce(pg_partition_root(oid), oid)::regclass::text
    FROM pg_class, given WHERE relname = name LIMIT 1"""


def _copy_outcome(db, schema, statement, path, snapshot):
    """The snapshot after COPY, or its error.  Leaves no trace, in sequences either."""
    db.sql("BEGIN")
    try:
        if schema:
            db.sql(schema)
        try:
            db.sql(statement, [str(path)])
            db.sql("SET CONSTRAINTS ALL IMMEDIATE")
        except psycopg2.DatabaseError as error:
            return error
        return snapshot()
    finally:
        db.sql("ROLLBACK")


def _rewinding(db):
    """SQL that puts the sequences back where they are now."""
    return db.value(
        """SELECT coalesce(string_agg(format('SELECT setval(%L, %s, %L);', sequencename,
        coalesce(last_value, start_value), last_value IS NOT NULL), ''), '')
        FROM pg_sequences"""
    )


def _further_faults(db, table, statement, path, rewind):
    """COPY's SQLSTATEs, as each rule that it stops at is dropped in turn."""
    sqlstates = []

    def attempt():
        db.sql(f"SAVEPOINT s; {rewind}")
        try:
            return db.sql(statement, [str(path)])
        except psycopg2.DatabaseError as error:
            sqlstates.append(error.pgcode)
            return error
        finally:
            db.sql("ROLLBACK TO s")

    db.sql("BEGIN")
    try:
        # COPY keeps rows back, and so finds one too big only after later faults.
        db.sql(f"SAVEPOINT t; {ROW_BY_ROW.format(table)}")
        attempt()
        db.sql("ROLLBACK TO t")

        error = attempt()
        while error is not None and (rule := error.diag.constraint_name):
            # A partition's index or constraint is dropped through its parent's.
            [(owner, name)] = db.sql(ROOT_RULE, [rule])
            db.sql(
                f"ALTER TABLE {owner} DROP CONSTRAINT {name}"
                if owner
                else f"DROP INDEX {name}"
            )
            error = attempt()
    finally:
        db.sql("ROLLBACK")
    return sqlstates


def _is_same_damage(ours, theirs, statement):
    """After a wrong length, COPY refuses that field, and we the next one's length."""
    return (
        "binary" in statement
        and ours["sqlstate"] in ("22P04", "54000")
        and f"line {ours['line']}, column" in theirs.diag.context
    )


def assert_same_as_copy(
    db,
    schema,
    data,
    flags=("--format=csv",),
    copy_options="FORMAT csv",
    *,
    table="t",
    columns=None,
    reference=None,
    name="input.csv",
    stdin=False,
    query=None,
    method=None,
    refused=None,
    several_faults=False,
    env=None,
):
    """pg_bulkfill and COPY give the same rows, or the same SQLSTATE and no change.

    schema     SQL that creates the table; it runs twice, once rolled back
    data       the input, as text or bytes; COPY reads `reference` instead, if given
    columns    a column list for COPY and for --columns
    query      what to compare, instead of all the table's rows
    method     the method that --json must report
    refused    True or False, if the test knows which COPY will do
    several_faults  the input may have them; we need not meet the same one first

    Returns pg_bulkfill's CompletedProcess; on success its `report` is --json's.
    """

    def snapshot():
        return db.sql(query) if query else db.rows(table)

    path = db.file(data, name)
    target = f"{table} ({columns})" if columns else table
    options = f"({copy_options})" if copy_options else ""
    statement = "COPY {} FROM %s {}".format(
        target.replace("%", "%%"), options.replace("%", "%%")
    )
    source = path if reference is None else db.file(reference)
    expected = _copy_outcome(db, schema, statement, source, snapshot)
    copy_refused = isinstance(expected, Exception)
    assert refused in (None, copy_refused), f"COPY gave {expected}"

    if schema:
        db.sql(schema)
    before = snapshot()
    rewind = _rewinding(db) if several_faults else None
    args = ["--json", *flags, *(["--columns", columns] if columns else []), table]
    if stdin:
        result = db.run(*args, input=data, env=env)
    else:
        result = db.run(*args, path, env=env)

    if copy_refused:
        assert result.returncode == 1, f"COPY refused: {expected}{result.stderr}"
        error = json.loads(result.stdout)["error"]
        sqlstate = error["sqlstate"]
        assert snapshot() == before
        assert sqlstate == expected.pgcode or (
            several_faults
            and (
                _is_same_damage(error, expected, statement)
                or sqlstate in _further_faults(db, table, statement, source, rewind)
            )
        ), f"COPY: {expected}{result.stderr}"
    else:
        assert result.returncode == 0, result.stderr
        assert snapshot() == expected
        result.report = json.loads(result.stdout)
        assert method in (None, result.report["method"]), result.stderr
    db.assert_intact()
    return result


def assert_refused(db, pattern, *args, table="t", status=1, **options):
    """db.run(*args) fails, with a message that matches, and the table is unchanged."""
    before = db.rows(table)
    result = db.run(*args, **options)
    assert result.returncode == status, result.stderr
    assert re.search(pattern, result.stderr, re.DOTALL), result.stderr
    assert db.rows(table) == before
    return result
