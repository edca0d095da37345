"""A scratch server to measure on, and the clock that measures."""

import os
import re
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, Sequence

TOP = Path(__file__).resolve().parents[1]
SCRIPT = TOP / "scripts" / "scratch-server"
CLIENT = TOP / "build" / "pg_bulkfill"
GENERATOR = TOP / "build" / "generate"

# No checkpoint and no autovacuum may fall into one contender's time.
SETTINGS = {"max_wal_size": "16GB", "checkpoint_timeout": "1h", "autovacuum": "off"}

Command = Sequence[str | Path]


@dataclass
class Timing:
    wall: float
    cpu: float
    stall: float = 0  # the worst latency of a writer beside the load


def busy_seconds() -> float:
    """Of the whole machine, so that servers and the kernel count too."""
    ticks = [int(n) for n in Path("/proc/stat").read_text().split()[1:8]]
    return (sum(ticks) - ticks[3] - ticks[4]) / os.sysconf("SC_CLK_TCK")


def read_into_cache(path: Path) -> None:
    """Some machines drop a file from memory while the other contenders run."""
    with open(path, "rb", buffering=0) as file:
        while file.read(1 << 16):
            pass


def warm_up(memory_bytes: int) -> None:
    """On a virtual machine, the first use of a page of memory can double a run."""
    os.sync()
    bytearray(b"x") * memory_bytes


def measure(work: Callable[[], object], warm_bytes: int | None) -> Timing:
    if warm_bytes is not None:
        warm_up(warm_bytes)
    cpu, start = busy_seconds(), time.perf_counter()
    work()
    return Timing(time.perf_counter() - start, busy_seconds() - cpu)


class Server:
    def __init__(self) -> None:
        options = [f"{name}={value}" for name, value in SETTINGS.items()]
        command = [str(SCRIPT), "start"] + [w for o in options for w in ("-c", o)]
        found = re.search("PGHOST='(.*?)'", subprocess.check_output(command, text=True))
        assert found
        self.folder = Path(found[1])
        self.psql: list[str | Path] = [
            self.folder / "bin/psql",
            "-XAtq",
            "-vON_ERROR_STOP=1",
        ]
        self.settings: dict[str, str] = {}
        self.environment = {
            k: v for k, v in os.environ.items() if not re.match("PG[^_]", k)
        }
        self.environment.update(PGHOST=str(self.folder), PGUSER="postgres")

    def stop(self) -> None:
        subprocess.run([SCRIPT, "stop", self.folder], check=True)

    def use_settings(self, settings: dict[str, str]) -> None:
        if settings == self.settings:
            return
        self.sql("ALTER SYSTEM RESET ALL")
        for name, value in settings.items():
            self.sql(f"ALTER SYSTEM SET {name} = '{value}'")
        restart: Command = ["pg_ctl", "-s", "-l", self.folder / "log", "restart"]
        subprocess.run([SCRIPT, "run", self.folder, *restart], check=True)
        self.settings = settings

    def sql(self, query: str) -> str:
        command = [*self.psql, "-c", "SET client_min_messages = error", "-c", query]
        return subprocess.check_output(command, env=self.environment, text=True).strip()

    def start_all(self, commands: Sequence[Command]) -> list[subprocess.Popen[bytes]]:
        return [
            subprocess.Popen(command, env=self.environment, stdout=subprocess.DEVNULL)
            for command in commands
        ]

    def run_all(self, commands: Sequence[Command]) -> None:
        """Side by side."""
        if any([process.wait() for process in self.start_all(commands)]):
            raise RuntimeError(f"{commands[0][0]} failed")
