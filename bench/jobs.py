"""Whole jobs: an upsert, and a schema from a folder."""

import shutil
import sys
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Callable

from compare import SKILLED, Result, median
from contenders import CORES
from scale import watch_memory
from server import CLIENT, TOP, Command, Server, Timing, measure, read_into_cache
from workloads import LINEITEM, ORDERS, ORDERS_COLUMNS, Input

UPSERT_ROWS = 1_000_000
LINEITEM_ROWS = 6_000_000

# What each table of data/warehouse.sql holds, beside the generator's lineitem.
WORDS = "repeat(md5(n::text), 3)"
WAREHOUSE = {
    "region": f"SELECT n, 'region ' || n, {WORDS} FROM generate_series(0, 4) n",
    "nation": f"SELECT n, 'nation ' || n, n % 5, {WORDS} FROM generate_series(0, 24) n",
    "supplier": f"""SELECT n, 'Supplier#' || n, n % 25, n % 9973 * 1.01, {WORDS}
        FROM generate_series(1, 10000) n""",
    "part": """SELECT n, md5(n::text), 'Brand#' || n % 25, n % 50, 900 + n % 1000 * 1.1
        FROM generate_series(1, 200000) n""",
    "partsupp": f"""SELECT n / 4 + 1, (n / 4 + n % 4 * 2500) % 10000 + 1, n % 9999,
        n % 997 * 1.01, {WORDS} FROM generate_series(0, 799999) n""",
    "customer": f"""SELECT n, 'Customer#' || n, n % 25, n % 9973 * 1.01, {WORDS}
        FROM generate_series(1, 150000) n""",
    "orders": """SELECT l_orderkey, abs(hashint8(l_orderkey) % 150000) + 1,
        max(l_linestatus), sum(l_extendedprice), min(l_shipdate), max(l_comment)
        FROM lineitem GROUP BY 1 ORDER BY 1""",
}


@dataclass
class Contender:
    prepare: Callable[[], None]
    command: Command
    after: Callable[[], None] | None = None


def race(
    server: Server,
    title: str,
    contenders: dict[str, Contender],
    tables: list[str],
    runs: int,
) -> Result:
    """The first contender is the baseline.  All must leave the same rows."""
    timings: dict[str, list[Timing]] = {name: [] for name in contenders}
    digests = set()
    peaks: dict[str, list[float]] = {name: [0] for name in contenders}
    digest = "SELECT count(*), sum(hash_record_extended(t, 0)) FROM {} t"
    for run in range(runs):
        for name, contender in contenders.items():
            contender.prepare()
            server.sql("CHECKPOINT")
            work = partial(watch_memory, server, contender.command, peaks[name])
            timings[name].append(measure(work, 2 << 30))
            if contender.after:
                contender.after()
            if run == 0:
                digests.add(server.sql(";".join(map(digest.format, tables))))
    if len(digests) > 1:
        sys.exit(f"the contenders left different rows: {digests}")
    for name, each in timings.items():
        print(f"  {name}:", *(f"{t.wall:.3f}" for t in each), file=sys.stderr)
    print(f"pg_bulkfill's memory for {title}: {max(peaks['pg_bulkfill']):.0f} MB\n")
    medians = {name: median(each) for name, each in timings.items()}
    return Result(title, next(iter(contenders)), medians)


def input_folder(server: Server) -> Path:
    folder = server.folder / "input"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    return folder


def upsert(server: Server, size: float, runs: int) -> Result:
    """Of the feed, half is as the table has it, a quarter changed and a quarter new."""
    folder = input_folder(server)
    [feed] = Input("orders", UPSERT_ROWS).scaled(size).write(folder, 1)
    server.sql(
        f"""DROP TABLE IF EXISTS t, feed; CREATE TABLE feed ({ORDERS});
        COPY feed FROM '{feed}' (FORMAT csv)"""
    )

    def prepare() -> None:
        server.sql(
            f"""DROP TABLE IF EXISTS t; CREATE TABLE t ({ORDERS});
            INSERT INTO t SELECT id, customer, status, total + (id % 4 = 1)::int,
                placed_at, reference, note FROM feed WHERE id % 4 <> 0;
            ALTER TABLE t ADD PRIMARY KEY (id)"""
        )
        server.sql("VACUUM ANALYZE t")
        read_into_cache(feed)

    names = ORDERS_COLUMNS.split(", ")[1:]
    old, new = (", ".join(f"{row}.{n}" for n in names) for row in ("t", "excluded"))
    by_hand = [
        "SET temp_buffers = '1GB'",
        "CREATE TEMP TABLE s (LIKE t) ON COMMIT DROP",
        f"\\copy s FROM '{feed}' (FORMAT csv)",
        f"""INSERT INTO t TABLE s ON CONFLICT (id) DO UPDATE
        SET ({", ".join(names)}) = ({new}) WHERE ({old}) IS DISTINCT FROM ({new})""",
    ]
    contenders = {
        "\\copy and ON CONFLICT": Contender(
            prepare, [*server.psql, "-1", *(f"-c{sql}" for sql in by_hand)]
        ),
        "pg_bulkfill": Contender(
            prepare, [CLIENT, "-q", "-Fcsv", "--on-conflict=update", "t", feed]
        ),
    }
    result = race(server, "an upsert, half changed or new", contenders, ["t"], runs)
    server.sql("DROP TABLE feed")
    return result


def schema(server: Server, size: float, runs: int) -> Result:
    """pg_restore makes the tables and keys itself, from a dump of the same rows."""
    folder = input_folder(server)
    files, dump = folder / "files", folder / "dump"
    files.mkdir()
    [lineitem] = Input("lineitem", LINEITEM_ROWS).scaled(size).write(folder, 1)
    lineitem = lineitem.rename(files / "lineitem.csv")
    tables, _, keys = (TOP / "data" / "warehouse.sql").read_text().partition("ALTER")
    create = f"CREATE TABLE lineitem ({LINEITEM}); {tables}"
    names = ["lineitem", *WAREHOUSE]
    drop = f"DROP TABLE IF EXISTS t, customers, {', '.join(names)};"

    server.sql(f"{drop} {create} COPY lineitem FROM '{lineitem}' (FORMAT csv)")
    for name, query in WAREHOUSE.items():
        server.sql(f"INSERT INTO {name} {query}")
        server.sql(f"\\copy {name} TO '{files}/{name}.csv' (FORMAT csv)")
    server.sql(f"{SKILLED}; ALTER {keys}")
    programs = server.folder / "bin"
    chosen = [f"--table={name}" for name in names]
    server.run_all([[programs / "pg_dump", "-Fd", "-Z0", *chosen, "-f", dump]])

    def preparing(sql: str, inputs: Path) -> Callable[[], None]:
        def prepare() -> None:
            server.sql(sql)
            for path in inputs.iterdir():
                read_into_cache(path)

        return prepare

    memory = "PGOPTIONS=-c maintenance_work_mem=1GB"
    contenders = {
        "pg_restore -j": Contender(
            preparing(drop, dump),
            ["env", memory, programs / "pg_restore", f"-j{CORES}", "-dpostgres", dump],
        ),
        "pg_bulkfill": Contender(
            preparing(f"{drop} {create} ALTER {keys}", files),
            [CLIENT, "-q", "-Fcsv", "--tables", files],
        ),
    }
    title = "eight tables with their keys, from a folder"
    result = race(server, title, contenders, names, runs)
    server.sql(drop)
    return result


WHOLE_JOBS = {"upsert": upsert, "schema": schema}
