"""How time and memory go with the number of workers, and with the input's size."""

import collections
import os
import re
import shutil
import tempfile
import threading
import time
from dataclasses import replace
from pathlib import Path

from compare import Comparison, median, reach
from contenders import Contenders, write_bytes
from server import Command, Server, measure
from workloads import WORKLOADS, Workload

WAITS = """SELECT (SELECT count(*) FROM pg_locks WHERE locktype = 'extend'),
    (SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'extend')"""


def lineitem(size: float, rows: int) -> Workload:
    """For a server on its own machine, the client would limit its workers."""
    workload = WORKLOADS["unlogged"]
    workload = replace(workload, input=replace(workload.input, rows=rows))
    if os.getuid() == 0:
        workload = replace(workload, link="100gbit", flags=("--compress=off",))
    return workload.scaled(size)


def by_jobs(server: Server, size: float, runs: int) -> None:
    workload = lineitem(size, 6_000_000)
    print("| `-j` | As many COPYs, s | pg_bulkfill, s | Speed-up | Over TCP, s |")
    print("| ---: | ---: | ---: | ---: | ---: |")
    with reach(server, workload) as prefix:
        near = Contenders(server, workload)
        far = Contenders(server, workload, prefix)
        comparison = Comparison(near)
        for jobs in (1, 2, 4, 8, 16, 32):
            ways = [near.copies(jobs)]
            ways += [[each.pg_bulkfill(jobs, near.files)] for each in (near, far)]
            rounds = [[comparison.time(way) for way in ways] for _ in range(runs)]
            copy, ours, tcp = (median(list(each)).wall for each in zip(*rounds))
            print(
                f"| {jobs} | {copy:.2f} | {ours:.2f} | {copy / ours:.1f}x |"
                f" {tcp:.2f} |",
                flush=True,
            )


def watch_extension_lock(comparison: Comparison, commands: list[Command]) -> str:
    comparison.reset()
    server = comparison.server
    loads = threading.Thread(target=server.run_all, args=[commands])
    seen: collections.Counter[str] = collections.Counter()
    loads.start()
    while loads.is_alive():
        locks, waits = map(int, server.sql(WAITS).split("|"))
        seen.update(samples=1, locks=int(locks > 0), waits=int(waits > 0))
    return "{samples} | {locks} | {waits}".format_map(seen)


def watch_memory(server: Server, command: Command, peaks: list[float]) -> None:
    """In megabytes.  wait4's figure would include this process's own."""
    [client] = server.start_all([command])
    while client.poll() is None:
        status = Path(f"/proc/{client.pid}/status").read_text()
        peaks += [int(kb) / 1024 for kb in re.findall(r"VmHWM:\s*(\d+)", status)]
        time.sleep(0.02)
    if client.returncode != 0:
        raise RuntimeError(f"{command[0]} failed")


def load_repeatedly(comparison: Comparison, times: int) -> str:
    server, contenders = comparison.server, comparison.contenders
    command = contenders.pg_bulkfill(32, contenders.files * times)
    gigabytes = times * comparison.input_bytes / 1e9
    peaks: list[float] = []

    comparison.prepare([command])
    load = measure(lambda: watch_memory(server, command, peaks), 3 << 30)
    table_bytes = int(server.sql("SELECT pg_table_size('t')"))
    comparison.reset()
    with tempfile.TemporaryDirectory(dir=server.folder) as folder:
        commands = write_bytes(Path(folder), table_bytes, logged=False)
        ceiling = measure(lambda: server.run_all(commands), 3 << 30)
    return (
        f"{gigabytes:.1f} | {load.wall / gigabytes:.2f} ({load.cpu / gigabytes:.1f})"
        f" | {ceiling.wall / gigabytes:.2f} | {max(peaks):.0f}"
    )


def by_size(server: Server, size: float) -> None:
    workload = lineitem(size, 8_000_000)
    with reach(server, workload) as prefix:
        contenders = Contenders(server, workload, prefix)
        comparison = Comparison(contenders)
        free_bytes = shutil.disk_usage(server.folder).free
        room = int(free_bytes / (1.6 * comparison.input_bytes))

        print("| Input, GB | s per GB | Writing the bytes, s per GB | Memory, MB |")
        print("| ---: | ---: | ---: | ---: |")
        for times in (1, 4, 16, 32):
            print("|", load_repeatedly(comparison, min(times, room)), "|", flush=True)

        print("\n| Load | Samples | With an extension lock | With a wait for one |")
        print("| --- | ---: | ---: | ---: |")
        for name, commands in {
            "pg_bulkfill -j 32": [
                contenders.pg_bulkfill(32, contenders.files * min(4, room))
            ],
            "32 COPYs": contenders.copies(32),
        }.items():
            print(f"| {name} | {watch_extension_lock(comparison, commands)} |")
