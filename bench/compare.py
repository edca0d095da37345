"""Time one workload's contenders in turn, and check that they load the same rows."""

import contextlib
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Iterator

from contenders import Contenders, write_bytes
from server import TOP, Command, Server, Timing, measure, read_into_cache, warm_up
from workloads import Workload
from writer import OWN_ROWS, Writer

CEILING = "writing the bytes"

# What a skilled user sets before adding keys.
SKILLED = "SET maintenance_work_mem = '1GB'"


@dataclass
class Result:
    title: str
    baseline: str
    medians: dict[str, Timing]

    def speedup(self, name: str = "pg_bulkfill") -> float:
        return self.medians[self.baseline].wall / self.medians[name].wall


@contextlib.contextmanager
def reach(server: Server, workload: Workload) -> Iterator[Command]:
    """Set the server up for the workload; gives the prefix for its clients."""
    if workload.link is None:
        server.use_settings(workload.settings)
        yield []
        return
    script = TOP / "scripts" / "slow-link"
    made = subprocess.check_output([script, "create", workload.link], text=True)
    name, address = made.split()
    try:
        with open(server.folder / "data" / "pg_hba.conf", "a") as rules:
            rules.write(f"host all all {address}/30 trust\n")
        server.use_settings({"listen_addresses": address})
        yield ["ip", "netns", "exec", name, "env", f"PGHOST={address}"]
        server.use_settings({})
    finally:
        subprocess.run([script, "remove", name], check=True)


class Comparison:
    def __init__(self, contenders: Contenders):
        self.contenders = contenders
        self.server = contenders.server
        self.workload = workload = contenders.workload
        self.input_bytes = sum(path.stat().st_size for path in contenders.files)
        self.table_bytes = 0
        self.digests: dict[str, str] = {}

        # Many old rows are loaded once, and the new ones deleted after each run.  But
        # that would leave room for them in indexes whose keys are in no order.
        old = workload.old_rows
        many = old is not None and old.rows > workload.input.rows
        self.keeps_table = many and not workload.keys
        self.make_table()

    def make_table(self, with_keys: bool = True) -> None:
        self.server.sql(f"DROP TABLE IF EXISTS t; {self.workload.schema}")
        if self.workload.old_rows:
            [path] = self.workload.old_rows.write(self.contenders.folder, 1)
            self.server.sql(self.contenders.copy_statement(path, client=False))
            self.server.sql("VACUUM t")
        if with_keys and self.workload.keys:
            self.server.sql(self.workload.keys)
        self.horizon = self.server.sql("SELECT pg_current_xact_id()::xid")

    def reset(self, with_keys: bool = True) -> None:
        if self.keeps_table:
            self.server.sql(f"DELETE FROM t WHERE {self.new_rows()}")
            self.server.sql("VACUUM (INDEX_CLEANUP on) t")
        else:
            self.make_table(with_keys)
        self.server.sql("CHECKPOINT")

    def new_rows(self) -> str:
        return f"age(xmin) < age('{self.horizon}'::xid)" if self.keeps_table else "true"

    def check_rows(self, name: str) -> None:
        columns = self.workload.columns.replace("*", "t.*")
        self.digests[name] = self.server.sql(
            f"SELECT count(*), sum(hash_record_extended(ROW({columns}), 0))"
            f" FROM t WHERE {self.new_rows()}"
        )
        if len(set(self.digests.values())) > 1:
            sys.exit(f"the contenders loaded different rows: {self.digests}")
        tables = "SELECT oid FROM pg_class WHERE relname ~ '^t[0-9]*$'"
        size = f"SELECT sum(pg_total_relation_size(oid)) FROM ({tables}) s"
        self.table_bytes = int(self.server.sql(size))

    def prepare(self, commands: list[Command], with_keys: bool = True) -> None:
        self.reset(with_keys)
        words = " ".join(str(word) for command in commands for word in command)
        names = set(re.findall(r"/input/([\w.-]+)", words))
        for name in names or [path.name for path in self.contenders.files]:
            read_into_cache(self.contenders.folder / name)

    def time(self, commands: list[Command], adds_keys: bool = False) -> Timing:
        def work() -> None:
            self.server.run_all(commands)
            if adds_keys:
                self.server.sql(f"{SKILLED}; {self.workload.keys}")

        self.prepare(commands, not adds_keys)
        warm_up(min(3 * self.input_bytes, 3 << 30))
        if not self.workload.has_writer:
            return measure(work, None)
        with Writer(self.server) as writer:
            timing = measure(work, None)
        self.server.sql(f"DELETE FROM t WHERE {OWN_ROWS}")
        return replace(timing, stall=writer.worst_seconds)

    def time_contender(self, name: str) -> Timing:
        if name == CEILING:
            logged = "UNLOGGED" not in self.workload.schema
            with tempfile.TemporaryDirectory(dir=self.server.folder) as folder:
                return self.time(write_bytes(Path(folder), self.table_bytes, logged))
        workload = self.workload
        adds_keys = name != "pg_bulkfill" and workload.old_rows is None
        commands = self.contenders.commands(name)
        timing = self.time(commands, adds_keys and workload.keys != "")
        if name not in self.digests:
            self.check_rows(name)
        return timing


def median(timings: list[Timing]) -> Timing:
    return Timing(
        statistics.median(t.wall for t in timings),
        statistics.median(t.cpu for t in timings),
        statistics.median(t.stall for t in timings),
    )


def compare(server: Server, workload: Workload, runs: int, everyone: bool) -> Result:
    names = [workload.baseline, "pg_bulkfill"]
    names += [name for name in workload.others if everyone or name == CEILING]
    if "pgloader" in names and not shutil.which("pgloader"):
        names.remove("pgloader")
    timings: dict[str, list[Timing]] = {name: [] for name in names}

    with reach(server, workload) as prefix:
        comparison = Comparison(Contenders(server, workload, prefix))
        for run in range(runs * workload.repeats):
            # It is so much slower that once will do.
            for name in (n for n in names if n != "pgloader" or run == 0):
                timings[name].append(comparison.time_contender(name))
    for name, each in timings.items():
        print(f"  {name}:", *(f"{t.wall:.3f}" for t in each), file=sys.stderr)
        if workload.has_writer:
            print("    stalls:", *(f"{t.stall:.3f}" for t in each), file=sys.stderr)
    return Result(
        workload.title, workload.baseline, {n: median(t) for n, t in timings.items()}
    )
