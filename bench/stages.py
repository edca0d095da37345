"""The rate of each stage that a load's workers pass through one at a time."""

import os
import statistics
import subprocess
import tempfile
from dataclasses import replace
from typing import Callable

from compare import Comparison
from contenders import Contenders
from server import TOP, Server, measure
from workloads import WORKLOADS

TURNS = TOP / "build" / "turns"
RANGE_BYTES = 128 * 8192
RANGES = 1000
MEGABYTES = RANGES * RANGE_BYTES / 1e6


def seconds_for(work: Callable[[], object]) -> float:
    return measure(work, 2 * RANGES * RANGE_BYTES).wall


def range_rate(step: Callable[[int], object]) -> float:
    """Of a step that takes each range's offset."""

    def work() -> None:
        for number in range(RANGES):
            step(number * RANGE_BYTES)

    return MEGABYTES / seconds_for(work)


def file_rates(server: Server) -> dict[str, float]:
    """The system calls that the extension makes for each range."""
    pages = os.urandom(RANGE_BYTES)
    with tempfile.TemporaryFile(dir=server.folder) as file:
        fd = file.fileno()
        return {
            "Reserving blocks": range_rate(
                lambda at: os.posix_fallocate(fd, at, RANGE_BYTES)
            ),
            "Writing to one file": range_rate(lambda at: os.pwrite(fd, pages, at)),
        }


def wal_rate(server: Server, fsync: str) -> float:
    """Of records as long as ours, which hold 32 pages each."""
    server.use_settings({"fsync": fsync})
    server.sql("CHECKPOINT")
    emit = f"""SELECT count(pg_logical_emit_message(true, '', record))
        FROM repeat('x', {RANGE_BYTES // 4}) record, generate_series(1, {4 * RANGES})"""
    rate = MEGABYTES / seconds_for(lambda: server.sql(emit))
    server.use_settings({})
    return rate


def input_rates(comparison: Comparison) -> dict[str, float]:
    contenders = comparison.contenders
    with open(contenders.files[0]) as rows:
        cutting = float(subprocess.check_output([TURNS], stdin=rows))
    packed = replace(contenders.workload.input, compressed=True)
    unpack = ["zstd", "-qt", str(packed.write(contenders.folder, 1)[0])]
    unpacking = seconds_for(lambda: subprocess.check_call(unpack))
    return {
        "Cutting one file into chunks": cutting,
        "Unpacking one .zst file": comparison.input_bytes / 1e6 / unpacking,
    }


def measure_round(comparison: Comparison) -> dict[str, float]:
    """In megabytes of input a second."""
    server, contenders = comparison.server, comparison.contenders
    alone = comparison.time([contenders.pg_bulkfill(1, contenders.files)])
    growth = int(server.sql("SELECT pg_table_size('t')")) / comparison.input_bytes
    page_rates = {
        **file_rates(server),
        "Inserting WAL, with fsync off": wal_rate(server, "off"),
        "Inserting and flushing WAL": wal_rate(server, "on"),
    }
    return {
        "One worker": comparison.input_bytes / 1e6 / alone.wall,
        **input_rates(comparison),
        **{stage: rate / growth for stage, rate in page_rates.items()},
    }


def project(server: Server, size: float, runs: int) -> None:
    """Scaling ends where the workers together are as fast as a stage."""
    comparison = Comparison(Contenders(server, WORKLOADS["unlogged"].scaled(size)))
    rounds = [measure_round(comparison) for _ in range(runs)]
    rates = {name: statistics.median(r[name] for r in rounds) for name in rounds[0]}

    print("| Stage | MB of input a second | Projected limit, workers |")
    print("| --- | ---: | ---: |")
    for stage, rate in rates.items():
        print(f"| {stage} | {rate:.0f} | {rate / rates['One worker']:.1f} |")
