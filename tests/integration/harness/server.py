"""A scratch server's life: creation, settings, crashes, backups and standbys."""

import atexit
import functools
import itertools
import re
import subprocess
from pathlib import Path

from . import build
from .database import Database, wait_until

SCRIPT = build.TOP / "scripts" / "scratch-server"

# Tests of durability turn fsync back on.
DEFAULT_SETTINGS = {
    "fsync": "off",
    "autovacuum": "off",
    "shared_buffers": "32MB",
    "timezone": "UTC",
    "datestyle": "ISO, MDY",
}
CHECKERS = ["amcheck", "pageinspect", "pg_visibility"]


def _script(*args):
    result = subprocess.run([SCRIPT, *map(str, args)], capture_output=True, text=True)
    assert result.returncode == 0, f"{args}: {result.stdout}{result.stderr}"
    return result.stdout


def _create(*options):
    made = _script("create", "--pg-config", build.PG_CONFIG, *options)
    return Path(re.search("PGHOST='(.*?)'", made)[1])


@functools.cache
def _pristine_data(*initdb):
    """A data folder for servers to copy, which is much quicker than initdb."""
    options = [word for argument in initdb for word in ("--initdb", argument)]
    folder = _create("--no-extension", *options)
    atexit.register(_script, "stop", folder)
    return folder / "data"


class Server:
    """Has checksums on.  Made stopped; destroy() also removes servers made from it."""

    def __init__(self, settings=None, *, extension=True, initdb=()):
        """initdb holds further arguments for initdb, or is None for no data folder."""
        options = (
            ["--extension", build.extension()] if extension else ["--no-extension"]
        )
        self.dir = _create("--no-initdb", *options)
        self.data = self.dir / "data"
        self.port = 5432
        self.has_extension = extension
        self.environment = []  # further NAME=VALUE for the postmaster
        self._copies = []
        self._has_template = False
        self._numbers = itertools.count()
        if initdb is not None:
            self.run("cp", "-Rp", _pristine_data(*initdb), self.data)
            self.configure({"unix_socket_directories": self.dir})
            self.configure({**DEFAULT_SETTINGS, **(settings or {})})

    def destroy(self):
        for copy in self._copies:
            copy.destroy()
        if self.dir.exists():
            _script("stop", self.dir)

    def run(self, *command):
        """Run one of the server's programs as its user, with PGDATA and PGHOST set."""
        return _script("run", self.dir, "env", f"PGPORT={self.port}", *command)

    def configure(self, settings):
        """Add settings, which take effect at the next start or reload."""
        with open(self.data / "postgresql.conf", "a") as conf:
            for name, value in settings.items():
                conf.write("{} = '{}'\n".format(name, str(value).replace("'", "''")))
        self.port = int(settings.get("port", self.port))

    def start(self):
        try:
            self.run(*self.environment, "pg_ctl", "--log", self.dir / "log", "start")
        except AssertionError as error:
            raise AssertionError(f"{error}\n{self.log()[-4000:]}") from None
        return self

    def stop(self, mode="fast"):
        """Mode "immediate" is a crash: the next start runs recovery."""
        self.run("pg_ctl", "--mode", mode, "stop")

    def restart(self, settings=None, mode="fast"):
        self.stop(mode)
        self.configure(settings or {})
        self.start()

    def log(self):
        path = self.dir / "log"
        return path.read_text(errors="replace") if path.exists() else ""

    def sql(self, query, params=None):
        """Run a query in database "postgres", in a session of its own."""
        with Database(self, "postgres") as db:
            return db.sql(query, params)

    def value(self, query, params=None):
        return self.sql(query, params)[0][0]

    @property
    def version(self):
        """The major version."""
        return int((self.data / "PG_VERSION").read_text())

    def create_database(self, options=""):
        """A new database with the extensions.  Options are CREATE DATABASE's."""
        name = f"test{next(self._numbers)}"
        if options:
            self.sql(f"CREATE DATABASE {name} TEMPLATE template0 {options}")
            self._create_extensions(name)
        else:
            if not self._has_template:
                self._create_extensions("template1")
                self._has_template = True
            self.sql(f"CREATE DATABASE {name} STRATEGY file_copy")
        return Database(self, name)

    def _create_extensions(self, dbname):
        with Database(self, dbname) as db:
            for name in CHECKERS + ["pg_bulkfill"] * self.has_extension:
                db.sql(f"CREATE EXTENSION IF NOT EXISTS {name}")

    def backup(self, *options, settings=None):
        """A stopped server made by pg_basebackup, which gets the options."""
        copy = Server(extension=self.has_extension, initdb=None)
        self._copies.append(copy)
        self.run("pg_basebackup", "-D", copy.data, "-N", "-c", "fast", *options)
        copy.configure(
            {"unix_socket_directories": copy.dir, "port": self.port, **(settings or {})}
        )
        return copy

    def standby(self, settings=None):
        """A running, streaming standby."""
        return self.backup("--write-recovery-conf", settings=settings).start()

    def catch_up(self, primary):
        """Wait until this standby has replayed all that the primary has done."""
        # A commit flushes the WAL before it, that of aborted transactions too.
        primary.sql("SELECT pg_logical_emit_message(true, 'test', '')")
        lsn = primary.value("SELECT pg_current_wal_flush_lsn()")
        wait_until(lambda: self.value("SELECT pg_last_wal_replay_lsn() >= %s", [lsn]))

    def promote(self):
        self.run("pg_ctl", "promote")
