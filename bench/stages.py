"""The rate of each stage that a load's workers pass through one at a time."""

import os
import statistics
import subprocess
import tempfile
import time
from dataclasses import replace
from typing import Callable

from compare import Comparison
from contenders import CORES, Contenders
from server import TOP, Server, measure
from workloads import WORKLOADS

TURNS = TOP / "build" / "turns"
RANGE_BYTES = 128 * 8192
RANGES = 1000
MEGABYTES = RANGES * RANGE_BYTES / 1e6

REAL_TABLES = ["checks", "generated", "keys", "uuid-key", "key", "words", "keys-append"]
LEADERS_FUNCTIONS = (
    "start,claim,defaults,check_rows,toast_ids,insert_rows,divide_indexes,finish"
)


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


def leader_seconds(comparison: Comparison) -> float:
    """Of a load with a worker for each core, in what only its leader can do."""
    server, contenders = comparison.server, comparison.contenders
    comparison.prepare([])
    server.sql("SELECT pg_stat_reset()")
    server.run_all([contenders.pg_bulkfill(CORES, contenders.files)])
    spent = f"""SELECT sum(total_time) / 1000 FROM pg_stat_user_functions
        WHERE funcname = ANY ('{{{LEADERS_FUNCTIONS}}}')
        HAVING bool_or(funcname = 'finish')"""
    while not (seconds := server.sql(spent)):  # it reports as it exits
        time.sleep(0.05)
    return float(seconds)


def project_real_tables(server: Server, size: float, runs: int) -> None:
    """They are unlogged, which leaves the WAL out."""
    server.use_settings({"track_functions": "all"})
    print("\n| Table | One worker, s | The leader alone, s |", end="")
    print(" Projected limit, workers |\n| --- | ---: | ---: | ---: |")
    for name in REAL_TABLES:
        workload = WORKLOADS[name].scaled(size)
        schema = workload.schema.replace("TABLE t (", "UNLOGGED TABLE t (")
        contenders = Contenders(server, replace(workload, schema=schema))
        comparison = Comparison(contenders)
        command = contenders.pg_bulkfill(1, contenders.files)
        alone = statistics.median(comparison.time([command]).wall for _ in range(runs))
        leader = statistics.median(leader_seconds(comparison) for _ in range(runs))
        print(f"| {workload.title} | {alone:.2f} | {leader:.3f} |", end="")
        print(f" {alone / leader:.0f} |")


def project(server: Server, size: float, runs: int) -> None:
    """Scaling ends where the workers together are as fast as a stage."""
    comparison = Comparison(Contenders(server, WORKLOADS["unlogged"].scaled(size)))
    rounds = [measure_round(comparison) for _ in range(runs)]
    rates = {name: statistics.median(r[name] for r in rounds) for name in rounds[0]}

    print("| Stage | MB of input a second | Projected limit, workers |")
    print("| --- | ---: | ---: |")
    for stage, rate in rates.items():
        print(f"| {stage} | {rate:.0f} | {rate / rates['One worker']:.1f} |")
    project_real_tables(server, size, runs)
