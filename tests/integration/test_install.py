"""make install, make uninstall and make deb, all within a temporary folder."""

import os
import shutil
import subprocess

import pytest
from harness import build

pytestmark = [pytest.mark.unsanitized, pytest.mark.one_version]


def make(*arguments):
    result = build.run_make(*arguments)
    assert result.returncode == 0, result.stderr


def files_under(folder):
    return sorted(path.name for path in folder.rglob("*") if path.is_file())


def test_install_and_uninstall_honour_destdir(db, tmp_path):
    make("install", f"DESTDIR={tmp_path}")
    names = files_under(tmp_path)
    assert {
        "pg_bulkfill",
        "pg_bulkfill.1",
        "pg_bulkfill.so",
        "pg_bulkfill.control",
    } < set(names)

    [client] = tmp_path.glob("**/bin/pg_bulkfill")
    db.sql("CREATE TABLE t (a int)")
    subprocess.run([client, "-q", "t"], input=b"1\n", env=db.environment(), check=True)
    assert db.rows() == ["(1)"]

    # What is installed can be made to do no faults.
    [library] = tmp_path.rglob("pg_bulkfill.so")
    assert b"bulkfill.fault" not in library.read_bytes()

    make("uninstall", f"DESTDIR={tmp_path}")
    assert files_under(tmp_path) == []


def test_debian_packages(tmp_path):
    bindir = subprocess.check_output([build.PG_CONFIG, "--bindir"], text=True)
    if not shutil.which("dpkg-shlibdeps") or not bindir.startswith(
        "/usr/lib/postgresql"
    ):
        pytest.skip("needs dpkg-dev, and Debian's server")
    make("deb", f"DEBDIR={tmp_path}")
    client, extension = sorted(tmp_path.glob("*.deb"))
    assert b"libpq5" in subprocess.check_output(["dpkg-deb", "-f", client, "Depends"])
    for package in (client, extension):
        subprocess.run(["dpkg-deb", "-x", package, tmp_path / "root"], check=True)
    assert os.access(tmp_path / "root/usr/bin/pg_bulkfill", os.X_OK)
    assert "pg_bulkfill.so" in files_under(tmp_path / "root/usr/lib/postgresql")
