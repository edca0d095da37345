"""How time and memory go with the number of workers, and with the input's size."""

import collections
import os
import re
import shutil
import subprocess
import threading
import time
from dataclasses import replace
from pathlib import Path
from typing import Callable

from compare import Comparison, median
from contenders import Contenders
from server import Command, Server, measure
from workloads import WORKLOADS, Workload

RANGE_BYTES = 128 * 8192

WAITS = """SELECT (SELECT count(*) FROM pg_locks WHERE locktype = 'extend'),
    (SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'extend')"""


def lineitem(size: float, rows: int) -> Workload:
    workload = WORKLOADS["unlogged"]
    return replace(workload, input=replace(workload.input, rows=rows).scaled(size))


def by_jobs(server: Server, size: float, runs: int) -> None:
    contenders = Contenders(server, lineitem(size, 6_000_000))
    comparison = Comparison(contenders)
    print(
        "| Workers | COPYs, s | pg_bulkfill, s | Speed-up |\n| ---: | ---: |"
        " ---: | ---: |"
    )
    for jobs in (1, 2, 4, 8, 16, 32):
        ways = [
            contenders.copies(jobs),
            [contenders.pg_bulkfill(jobs, contenders.files)],
        ]
        rounds = [[comparison.time(way) for way in ways] for _ in range(runs)]
        copy, ours = (median(list(each)).wall for each in zip(*rounds))
        print(f"| {jobs} | {copy:.2f} | {ours:.2f} | {copy / ours:.1f}x |", flush=True)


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


def await_peak_memory(process: subprocess.Popen[bytes]) -> float:
    """In megabytes.  wait4's figure would include this process's own."""
    peak = 0
    while process.poll() is None:
        status = Path(f"/proc/{process.pid}/status").read_text()
        peak = max([peak, *map(int, re.findall(r"VmHWM:\s*(\d+)", status))])
        time.sleep(0.02)
    return peak / 1024


def by_size(server: Server, size: float) -> None:
    contenders = Contenders(server, lineitem(size, 8_000_000))
    comparison = Comparison(contenders)
    gigabytes = comparison.input_bytes / 1e9
    room = int(shutil.disk_usage(server.folder).free / (1.6 * comparison.input_bytes))

    print(
        "| Input, GB | Workers | Seconds per GB | Peak memory, MB |\n| ---: |"
        " ---: | ---: | ---: |"
    )
    for times, jobs in [(1, 4), (10, 4), (1, 32), (4, 32), (32, 32)]:
        times = min(times, room)
        comparison.reset()
        os.sync()
        start = time.perf_counter()
        [client] = server.start_all(
            [contenders.pg_bulkfill(jobs, contenders.files * times)]
        )
        megabytes = await_peak_memory(client)
        seconds = (time.perf_counter() - start) / (times * gigabytes)
        if client.returncode != 0:
            raise RuntimeError("pg_bulkfill failed")
        print(
            f"| {times * gigabytes:.1f} | {jobs} | {seconds:.2f} |"
            f" {megabytes:.0f} |",
            flush=True,
        )

    print(
        "\n| | Samples | With an extension lock | With a wait for it |\n| --- |"
        " ---: | ---: | ---: |"
    )
    ours = [contenders.pg_bulkfill(32, contenders.files * min(4, room))]
    print("| pg_bulkfill -j 32 |", watch_extension_lock(comparison, ours), "|")
    print("| 32 COPYs |", watch_extension_lock(comparison, contenders.copies(32)), "|")


def megabytes_per_second(step: Callable[[int], object], count: int = 1000) -> float:
    """Of a step that deals with one range."""

    def work() -> None:
        for number in range(count):
            step(number * RANGE_BYTES)

    return count * RANGE_BYTES / 1e6 / measure(work, 2 * count * RANGE_BYTES).wall


def by_stage(server: Server) -> None:
    """The stages that one table's workers pass through one at a time."""
    fd = os.open(server.folder / "stages", os.O_RDWR | os.O_CREAT)
    pages = os.urandom(RANGE_BYTES)
    rates = {
        "Block reservation": megabytes_per_second(
            lambda at: os.posix_fallocate(fd, at, RANGE_BYTES)
        ),
        "Writes to one file": megabytes_per_second(lambda at: os.pwrite(fd, pages, at)),
    }
    os.close(fd)
    os.unlink(server.folder / "stages")

    # Records as long as ours, of 32 pages each.
    emit = "SELECT pg_logical_emit_message(true, '', repeat('x', 262144)::bytea)"
    emit = f"SELECT count(*) FROM ({emit} FROM generate_series(1, 4000)) s"
    seconds = measure(
        lambda: server.run_all([[*server.psql, "-c", emit]]), 2 << 30
    ).wall
    rates["WAL, inserted and flushed"] = 4000 * 262144 / 1e6 / seconds

    print("| Stage | MB/s |\n| --- | ---: |")
    for stage, rate in rates.items():
        print(f"| {stage} | {rate:.0f} |")
