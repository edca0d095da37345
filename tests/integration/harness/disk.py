"""A disk that loses, in a power cut, whatever the server has not synced."""

import os
import shutil
import signal
import subprocess
from pathlib import Path

from .database import wait_until

SETTINGS = {"fsync": "on", "wal_sync_method": "fdatasync", "checkpoint_timeout": "1h"}

# Each sync copies a whole file.
INITDB = ["--wal-segsize=1"]


def _state(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    except OSError:
        return ["Z", "0"]


class Disk:
    """Takes over a running server that was made with INITDB."""

    def __init__(self, server):
        self.server = server
        self.folder = server.dir / "disk"
        self.folder.mkdir()
        self.folder.chmod(0o777)
        library = server.dir / "disk.so"
        source = Path(__file__).with_suffix(".c")
        flags = ["-shared", "-fPIC", "-D_GNU_SOURCE", "-D_FILE_OFFSET_BITS=64"]
        subprocess.run(["cc", *flags, "-o", library, source], check=True)
        library.chmod(0o755)

        server.stop()
        server.configure(SETTINGS)
        for path in self._files():
            os.link(path, f"{self._kept(path)}.pin")
            shutil.copyfile(path, self._kept(path))
        server.environment = [f"LD_PRELOAD={library}", f"DISK_FOLDER={self.folder}"]
        server.start()

    def _files(self):
        return [path for path in self.server.data.rglob("*") if path.is_file()]

    def _kept(self, path):
        return self.folder / str(path.stat().st_ino)

    def set_wal_full(self, full):
        flag = self.folder / "full"
        flag.touch() if full else flag.unlink()

    def cut_power(self):
        """And start the server again."""
        lock_file = self.server.data / "postmaster.pid"
        postmaster = lock_file.read_text().split()[0]
        os.kill(int(postmaster), signal.SIGSTOP)
        wait_until(lambda: _state(postmaster)[0] == "T")
        pids = [
            p for p in os.listdir("/proc") if p.isdigit() and _state(p)[1] == postmaster
        ]
        for pid in [*pids, postmaster]:
            os.kill(int(pid), signal.SIGKILL)
        wait_until(lambda: all(_state(pid)[0] == "Z" for pid in [*pids, postmaster]))

        lock_file.unlink()
        for lock in self.server.dir.glob(".s.PGSQL.*"):
            lock.unlink()
        self.forget_unsynced()
        self.server.start()

    def forget_unsynced(self):
        """The server must be down."""
        for path in self._files():
            kept = self._kept(path)
            path.write_bytes(kept.read_bytes() if kept.exists() else b"")
