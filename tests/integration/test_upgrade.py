"""Earlier releases, built from the repository's history, beside this one."""

import fcntl
import functools
import json
import os
import re
import subprocess

import pytest
from harness import Server, build

pytestmark = [pytest.mark.unsanitized, pytest.mark.one_version]

RELEASES = {"1.0.0": "7dfa1ee", "1.1.0": "de3dee1"}
THIS_RELEASE = "1.2.1"

SCHEMA = """
    CREATE TYPE mood AS ENUM ('sad', 'ok');
    CREATE TABLE t (id serial, k int, m mood[], at timestamptz, host inet, body text)
        PARTITION BY LIST (k);
    CREATE TABLE t1 PARTITION OF t FOR VALUES IN (1); CREATE TABLE t2 PARTITION OF t
        DEFAULT;
    CREATE INDEX ON t (id);
    CREATE TABLE checked (a int CHECK (a > 0));
    CREATE TABLE generated (a int, b int GENERATED ALWAYS AS (a) STORED)"""
COLUMNS = "k, m, at, host, body"
ROWS = "".join(
    f"{n % 3},{{ok}},2024-07-01 12:00,192.0.2.1,{os.urandom(n * 20).hex()}\n"
    for n in range(300)
)
FUNCTIONS = """SELECT pg_get_functiondef(oid), proacl::text FROM pg_proc
    WHERE pronamespace = 'bulkfill'::regnamespace ORDER BY proname"""


@functools.cache
def release(version):
    """Its folder, with a client and an extension for the server under test."""
    commit = RELEASES[version]
    git = ["git", "-C", build.TOP]
    if subprocess.run([*git, "cat-file", "-e", commit]).returncode != 0:
        pytest.skip("needs the repository's history")
    folder = build.TOP / "build" / f"release-{commit}"
    folder.mkdir(parents=True, exist_ok=True)
    with open(folder.with_suffix(".lock"), "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "Makefile").exists():
            archive = subprocess.check_output([*git, "archive", commit])
            subprocess.run(["tar", "-xC", folder], input=archive, check=True)
        wanted = ["all", "print-CLIENT", "print-EXTENSION_DIR"]
        made = build.run_make("CFLAGS=-O0", "WERROR=", *wanted, top=folder)
    assert made.returncode == 0, made.stderr
    client, extension = (folder / line for line in made.stdout.splitlines()[-2:])
    return folder, client, extension


def install(server, top, extension):
    """As make install does: new sessions get this library, and its scripts."""
    script = top / "scripts" / "scratch-server"
    subprocess.run([script, "update", server.dir, "--extension", extension], check=True)


def in_new_session(db, statement):
    """A session keeps the library that it first loaded."""
    with db.connect().cursor() as session:
        session.execute(statement)


@pytest.fixture(params=RELEASES)
def version(request):
    return request.param


@pytest.fixture
def old_db(version):
    """A database on a server that has only that release's extension."""
    top, _, extension = release(version)
    server = Server({"timezone": "Europe/Lisbon"}, extension=False)
    try:
        install(server, top, extension)
        with server.start().create_database() as db:
            db.sql("CREATE EXTENSION pg_bulkfill;" + SCHEMA)
            db.sql("CREATE ROLE loader LOGIN; GRANT USAGE ON SCHEMA bulkfill TO loader")
            db.sql("GRANT EXECUTE ON ALL FUNCTIONS IN SCHEMA bulkfill TO loader")
            db.sql("GRANT ALL ON t, checked, generated, t_id_seq TO loader")
            yield db
    finally:
        server.destroy()


def assert_loads(db, client, *flags):
    """Loads as COPY would, by the right methods.  Returns the first one's notices."""

    def run(*arguments, input):
        command = [client, "--json", *flags, *arguments]
        options = dict(env=db.environment(), capture_output=True, text=True)
        result = subprocess.run(command, input=input, **options)
        assert result.returncode == 0, result.stderr
        return json.loads(result.stdout), result.stderr

    query = f"SELECT tableoid, {COLUMNS} FROM t ORDER BY id"
    db.sql("TRUNCATE t, checked")
    db.sql(f"COPY t ({COLUMNS}) FROM %s (FORMAT csv)", [str(db.file(ROWS))])
    expected = db.sql(query)

    direct = ["--method=direct", "-j2", "-c", COLUMNS, "t"]
    report, notices = run("--truncate", *direct, input=ROWS)
    assert report["frozen"] and not run(*direct, input=ROWS)[0]["frozen"]
    run("--dry-run", *direct, input=ROWS)
    assert db.sql(query) == expected * 2
    db.assert_intact()

    report, _ = run("--method=direct", "--max-errors=2", "checked", input="1\n0\nx\n")
    assert report["rejected"] == 2 and db.rows("checked") == ["(1)"]

    # Generated columns take the COPY method until all is of version 1.2.
    reason = run("generated", input="1\n")[0]["reason"]
    is_current = client == build.client() and "extension" not in notices
    assert reason is None if is_current else "generated column" in reason
    assert set(db.rows("generated")) == {"(1,1)"}
    return notices


def test_both_clients_load_directly_at_each_step_of_an_upgrade(old_db, version):
    db, old, new = old_db, release(version)[1], build.client()

    for library in [version, THIS_RELEASE]:
        with db.connect().cursor() as fresh_session:
            fresh_session.execute("SELECT bulkfill.version()")
            assert fresh_session.fetchone() == (library,)
        assert_loads(db, old)
        assert "ALTER EXTENSION pg_bulkfill UPDATE" in assert_loads(db, new)
        shared = db.load("--json", "--lock=shared", "checked", input="1\n")
        assert "version 1.2" in json.loads(shared.stdout)["reason"]
        install(db.server, build.TOP, build.extension())

    in_new_session(db, "ALTER EXTENSION pg_bulkfill UPDATE")
    assert_loads(db, old)
    assert_loads(db, old, "-Uloader")
    assert "extension" not in assert_loads(db, new)

    # A role's grants cover only the functions that there were.
    assert "GRANT EXECUTE" in assert_loads(db, new, "-Uloader")
    db.sql("GRANT EXECUTE ON ALL FUNCTIONS IN SCHEMA bulkfill TO loader")
    assert "extension" not in assert_loads(db, new, "-Uloader")


def test_an_updated_extension_equals_a_new_one(old_db):
    db = old_db
    db.sql("REVOKE ALL ON ALL FUNCTIONS IN SCHEMA bulkfill FROM loader")
    install(db.server, build.TOP, build.extension())
    in_new_session(db, "ALTER EXTENSION pg_bulkfill UPDATE")
    updated = db.sql(FUNCTIONS)
    in_new_session(db, "DROP EXTENSION pg_bulkfill; CREATE EXTENSION pg_bulkfill")
    assert db.sql(FUNCTIONS) == updated
    assert {acl for _, acl in updated} == {"{postgres=X/postgres}"}


def test_abbreviations_keep_their_meaning(version):
    def answer(client, option):
        return subprocess.run([client, option], capture_output=True, text=True)

    def names(client):
        return re.findall(r"^  ... --([a-z-]+)", answer(client, "--help").stdout, re.M)

    old, new = release(version)[1], build.client()
    old_names, new_names = names(old), names(new)
    contested = {
        name[:end]: name
        for name in old_names
        for end in range(1, len(name))
        if sum(other.startswith(name[:end]) for other in old_names) == 1
        and sum(other.startswith(name[:end]) for other in new_names) > 1
        and name[:end] not in new_names
    }
    assert "wa" in contested
    for short, name in contested.items():
        meant = answer(new, f"--{name}=?").stderr.replace(f"'--{name}'", f"'--{short}'")
        assert answer(new, f"--{short}=?").stderr == meant
