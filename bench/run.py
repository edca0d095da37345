"""Time pg_bulkfill beside stock PostgreSQL, and print tables in Markdown."""

import argparse
import os
import shutil
import signal
import sys
from pathlib import Path
from typing import Iterator

import chart
import rolling
import scale
import stages
from beyond import BEYOND
from compare import CEILING, Result, compare
from contenders import CORES
from formats import FORMATS
from jobs import WHOLE_JOBS
from server import Server
from workloads import WORKLOADS

JOBS = WHOLE_JOBS | FORMATS | BEYOND
EXPERIMENTS = ["jobs", "rolling", "scale", "stages"]


def seconds(result: Result, name: str) -> str:
    timing = result.medians[name]
    if timing.wall < 0.2:  # the kernel counts CPU time too coarsely
        return f"{timing.wall:.3f}"
    return f"{timing.wall:.2f} ({timing.cpu:.1f})"


def print_tables(results: dict[str, Result]) -> None:
    print(
        "| Name | Workload | Baseline | Baseline, s | pg_bulkfill, s |"
        " Speed-up | Ceiling |"
    )
    print("| --- | --- | --- | ---: | ---: | ---: | ---: |")
    for name, result in results.items():
        ceiling = f"{result.speedup(CEILING):.0f}x" if CEILING in result.medians else ""
        times = f"{seconds(result, result.baseline)} | {seconds(result, 'pg_bulkfill')}"
        print(
            f"| `{name}` | {result.title} | {result.baseline} | {times}"
            f" | {result.speedup():.1f}x | {ceiling} |"
        )
    print(
        "\n| Workload | Loader | Seconds | pg_bulkfill's speed-up |\n| --- |"
        " --- | ---: | ---: |"
    )
    for result in results.values():
        for name in result.medians:
            if name not in ("pg_bulkfill", result.baseline, CEILING):
                ratio = result.speedup() / result.speedup(name)
                print(
                    f"| {result.title} | {name} | {seconds(result, name)} |"
                    f" {ratio:.1f}x |"
                )


def print_stalls(results: dict[str, Result]) -> None:
    print("\n| Workload | Loader | The writer's worst latency, ms |")
    print("| --- | --- | ---: |")
    for result in results.values():
        for name, timing in result.medians.items():
            print(f"| {result.title} | {name} | {timing.stall * 1000:.0f} |")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    names = [*WORKLOADS, *JOBS, *EXPERIMENTS]
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(names))
    parser.add_argument("--size", type=float, default=1, help="times the usual rows")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument(
        "--quick", action="store_true", help="leave out single COPYs and pgloader"
    )
    parser.add_argument(
        "--chart", type=Path, help="draw the speed-ups in this SVG file"
    )
    arguments = parser.parse_args()
    for name in set(arguments.names) - set(names):
        parser.error(f'no workload is named "{name}"; choose from {", ".join(names)}')
    if not arguments.names:
        arguments.names = [
            n for n, w in WORKLOADS.items() if not w.link or os.getuid() == 0
        ]
        arguments.names += [n for n in JOBS if n not in ("parquet", "citus")]
        arguments.names += ["parquet"] if shutil.which("duckdb") else []
        arguments.names.append("rolling")
    return arguments


def run(server: Server, arguments: argparse.Namespace) -> Iterator[tuple[str, Result]]:
    last_input = None
    for name in arguments.names:
        print(name, file=sys.stderr)
        if name == "jobs":
            scale.by_jobs(server, arguments.size, arguments.runs)
        elif name == "rolling":
            rolling.compare_sizes(server, arguments.size)
        elif name == "scale":
            scale.by_size(server, arguments.size)
        elif name == "stages":
            stages.project(server, arguments.size, arguments.runs)
        elif name in JOBS:
            server.use_settings({})
            yield name, JOBS[name](server, arguments.size, arguments.runs)
            last_input = None
        else:
            workload = WORKLOADS[name].scaled(arguments.size)
            if workload.input != last_input:
                shutil.rmtree(server.folder / "input", ignore_errors=True)
            last_input = workload.input
            yield name, compare(server, workload, arguments.runs, not arguments.quick)


def main() -> None:
    arguments = parse_arguments()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    server = Server()
    results: dict[str, Result] = {}
    try:
        machine = (
            f"PostgreSQL {server.sql('SHOW server_version').split()[0]}, {CORES} cores"
        )
        print(machine + "; wall seconds, and the machine's CPU seconds in brackets\n")
        results.update(run(server, arguments))
    except KeyboardInterrupt:
        print("interrupted; these workloads were finished:\n")
    finally:
        server.stop()
        if results:
            print_tables(results)
        if live := {n: r for n, r in results.items() if r.medians["pg_bulkfill"].stall}:
            print_stalls(live)

    charted = [result for result in results.values() if "per core" in result.baseline]
    if arguments.chart and charted:
        title = f"Speed-up over one COPY per core ({machine})"
        arguments.chart.write_text(chart.draw(charted, title))


if __name__ == "__main__":
    main()
