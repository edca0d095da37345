"""One database of a scratch server: queries, the client, and integrity checks."""

import os
import re
import subprocess
import tempfile
import time
from pathlib import Path

import psycopg2

from . import build

# Turns a hang into a failure; no test should come near it.
PATIENCE_SECONDS = 120

USER_HEAPS = """
    SELECT c.oid FROM pg_class c
    WHERE c.relkind = 'r' AND c.oid >= 16384 AND c.relpersistence <> 't'
      AND c.relam = (SELECT oid FROM pg_am WHERE amname = 'heap')
      AND (c.relpersistence = 'p' OR NOT pg_is_in_recovery())
"""
BTREES = """
    SELECT i.indexrelid FROM pg_index i JOIN pg_class c ON c.oid = i.indexrelid
    WHERE i.indrelid = %s AND i.indisvalid
      AND c.relam = (SELECT oid FROM pg_am WHERE amname = 'btree')
"""


def wait_until(condition):
    """Poll until the condition gives something true, and return that."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (result := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.01)
    return result


def _as_bytes(data):
    return data.encode() if isinstance(data, str) else data


class Database:
    def __init__(self, server, name):
        self.server = server
        self.name = name
        self._session = None
        self._postmaster = None
        self._connections = []
        self._clients = []

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.close()

    def close(self):
        """End the clients and sessions that this object started."""
        for client in self._clients:
            client.kill()
            client.wait()
        for connection in self._connections:
            connection.close()
        self._clients, self._connections = [], []

    def on(self, server):
        """The same database on a standby or a restored backup."""
        return Database(server, self.name)

    def connect(self, autocommit=True, **parameters):
        """A further session, as a psycopg2 connection."""
        server = self.server
        ours = dict(host=server.dir, port=server.port, user="postgres")
        ours.update(dbname=self.name, client_encoding="UTF8")
        connection = psycopg2.connect(**{**ours, **parameters})
        connection.autocommit = autocommit
        self._connections.append(connection)
        return connection

    def sql(self, query, params=None):
        """Rows, if any.  Calls share one session, which a restart renews."""
        postmaster = (self.server.data / "postmaster.pid").read_text().split()[0]
        if postmaster != self._postmaster or self._session.closed:
            self._session = self.connect()
            self._postmaster = postmaster
        with self._session.cursor() as cursor:
            cursor.execute(query, params)
            return cursor.fetchall() if cursor.description else None

    def value(self, query, params=None):
        return self.sql(query, params)[0][0]

    def rows(self, table="t"):
        """Every row as text, sorted."""
        query = f"SELECT ROW(r.*)::text FROM {table} r"
        return sorted(row for row, in self.sql(query))

    def file(self, data, name="input.csv"):
        """Write text or bytes to a new file that the server can read too."""
        folder = Path(tempfile.mkdtemp(dir=self.server.dir, prefix="files"))
        folder.chmod(0o777)  # for COPY TO; the server's folder is private
        path = folder / name
        path.write_bytes(_as_bytes(data))
        path.chmod(0o666)
        return path

    def environment(self, extra=None):
        """Variables that lead a client here and nowhere else."""
        env = {k: v for k, v in os.environ.items() if not re.match("PG[^_]", k)}
        env.update(PGHOST=str(self.server.dir), PGPORT=str(self.server.port))
        env.update(PGUSER="postgres", PGDATABASE=self.name, LC_ALL="C.UTF-8")
        return {**env, **(extra or {})}

    def spawn(self, *args, env=None, **options):
        """Start pg_bulkfill, with pipes of bytes; returns the Popen."""
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        client = subprocess.Popen(
            [build.client(), *map(str, args)],
            env=self.environment(env),
            **{**pipes, **options},
        )
        self._clients.append(client)
        return client

    def run(self, *args, input=b"", env=None, **options):
        """Run pg_bulkfill to its end; returns a CompletedProcess, with text."""
        client = self.spawn(*args, env=env, **options)
        output = client.communicate(_as_bytes(input), timeout=PATIENCE_SECONDS)
        out, err = ((text or b"").decode(errors="replace") for text in output)
        assert client.returncode in range(4) and "Sanitizer" not in err, err
        return subprocess.CompletedProcess(client.args, client.returncode, out, err)

    def load(self, *args, **options):
        """run(), which must succeed."""
        result = self.run(*args, **options)
        assert result.returncode == 0, result.stderr
        return result

    def assert_intact(self):
        """amcheck and pg_visibility find nothing in any table, TOAST table or btree."""
        for (table,) in self.sql(USER_HEAPS):
            toast = self.value(f"SELECT reltoastrelid FROM pg_class WHERE oid={table}")
            for heap in filter(None, [table, toast]):
                self._assert_heap_intact(heap)

    def _assert_heap_intact(self, heap):
        for check in [
            "verify_heapam(%s, check_toast => true)",
            "pg_check_visible(%s)",
            "pg_check_frozen(%s)",
        ]:
            assert self.sql(f"SELECT * FROM public.{check}", [heap]) == []
        # A standby cannot take the lock that the thorough check needs.
        check_index = "bt_index_parent_check(%s, true, true)"
        if self.value("SELECT pg_is_in_recovery()"):
            check_index = "bt_index_check(%s, true)"
        for index in self.sql(BTREES, [heap]):
            self.sql(f"SELECT public.{check_index}", index)
