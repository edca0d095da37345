"""An application that inserts rows during a load, and the longest that it waits."""

import signal
import tempfile
import time
from pathlib import Path

from server import Server

RATE = 200  # transactions a second

# A negative key tells the application's rows from the load's.
OWN_ROWS = "l_orderkey < 0"
SCRIPT = """INSERT INTO t VALUES (-1, 1, 1, 1, 1, 1, 0, 0, 'N', 'O', '2024-01-01',
    '2024-01-01', '2024-01-01', 'NONE', 'AIR', 'a row from the application');"""


class Writer:
    """One pgbench session on a table of lineitem, for the length of a with block."""

    def __init__(self, server: Server):
        self.server = server
        self.worst_seconds = 0.0

    def __enter__(self) -> "Writer":
        self.folder = tempfile.TemporaryDirectory(dir=self.server.folder)
        folder = Path(self.folder.name)
        (folder / "script").write_text(SCRIPT)
        command = [str(self.server.folder / "bin/pgbench"), "-n", f"-R{RATE}", "-T9999"]
        command += [f"-f{folder}/script", "-l", f"--log-prefix={folder}/log"]
        [self.process] = self.server.start_all([command])
        running = "SELECT 1 FROM pg_stat_activity WHERE query ^@ 'INSERT'"
        while self.process.poll() is None and not self.server.sql(running):
            time.sleep(0.01)
        return self

    def __exit__(self, *exception: object) -> None:
        """The alarm is pgbench's own signal that its time is up."""
        self.process.send_signal(signal.SIGALRM)
        with self.folder:
            if self.process.wait() != 0:
                raise RuntimeError("pgbench failed")
            [log] = Path(self.folder.name).glob("log*")
            records = [line.split() for line in log.read_text().splitlines()]

        # Each record's time includes its lag, the wait behind earlier transactions.
        self.worst_seconds = max(int(r[2]) - int(r[-1]) for r in records) / 1e6
