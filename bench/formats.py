"""Lineitem from Parquet, JSON Lines and a zip file, and into a table that is made."""

import shutil
import sys
import zipfile
from pathlib import Path

from compare import Result
from contenders import CORES
from jobs import Contender, input_folder, race
from server import CLIENT, Command, Server, read_into_cache
from workloads import LINEITEM, ROWS

ZIP_MEMBERS = 8


def write_rows(server: Server, size: float) -> Path:
    """The rows as CSV, in a new folder."""
    [path] = ROWS.scaled(size).write(input_folder(server), 1)
    return path


def make_table(server: Server, csv: Path | None = None) -> None:
    server.sql(f"DROP TABLE IF EXISTS t; CREATE TABLE t ({LINEITEM})")
    if csv:
        server.run_all([[CLIENT, "-q", "t", csv]])


def against(
    server: Server, title: str, path: Path, baseline: str, command: Command, runs: int
) -> Result:
    """Race the baseline's command against pg_bulkfill, on one file."""

    def prepare() -> None:
        make_table(server)
        read_into_cache(path)

    contenders = {
        baseline: Contender(prepare, command),
        "pg_bulkfill": Contender(prepare, [CLIENT, "-q", "t", path]),
    }
    return race(server, title, contenders, ["t"], runs)


def parquet(server: Server, size: float, runs: int) -> Result:
    if not shutil.which("duckdb"):
        sys.exit("the baseline for Parquet needs DuckDB's program, duckdb")
    csv = write_rows(server, size)
    path = csv.with_name("lineitem.parquet")
    write = f"""CREATE TABLE t ({LINEITEM}); COPY t FROM '{csv}' (HEADER false);
        COPY t TO '{path}'"""
    server.run_all([["duckdb", "-c", write]])
    export = f"duckdb -c \"COPY (FROM '{path}') TO '/dev/stdout' (HEADER false)\""
    pipe = f"{export} | \"$@\" -c '\\copy t FROM pstdin (FORMAT csv)'"
    command: Command = ["sh", "-c", pipe, "sh", *server.psql]
    title = "lineitem from Parquet"
    return against(server, title, path, "DuckDB into \\copy", command, runs)


def jsonl(server: Server, size: float, runs: int) -> Result:
    csv = write_rows(server, size)
    path = csv.with_name("lineitem.jsonl")
    whole = "(FORMAT csv, QUOTE E'\\x01', DELIMITER E'\\x02')"
    make_table(server, csv)
    server.sql(f"\\copy (SELECT row_to_json(t) FROM t) TO '{path}' {whole}")
    path.chmod(0o644)
    by_hand = f"""SET temp_buffers = '4GB'; CREATE TEMP TABLE s (doc jsonb);
        COPY s FROM '{path}' {whole};
        INSERT INTO t SELECT r.* FROM s, jsonb_populate_record(NULL::t, doc) r"""
    command = [*server.psql, f"-c{by_hand}"]
    title = "lineitem from JSON Lines"
    return against(server, title, path, "COPY into jsonb", command, runs)


def zipped(server: Server, size: float, runs: int) -> Result:
    folder = input_folder(server)
    path = folder / "lineitem.zip"
    parts = ROWS.scaled(size).write(folder, ZIP_MEMBERS)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for part in parts:
            archive.write(part, part.name)
    path.chmod(0o644)
    shares = (" ".join(part.name for part in parts[n::CORES]) for n in range(CORES))
    copies = (f"COPY t FROM PROGRAM 'unzip -p {path} {s}' (FORMAT csv)" for s in shares)
    command: Command = [
        "sh",
        "-c",
        "".join(f'"$@" -c "{c}" & ' for c in copies) + "wait",
    ]
    title = f"lineitem from a zip file of {ZIP_MEMBERS} parts"
    command = [*command, "sh", *server.psql]
    return against(server, title, path, "unzip into COPYs", command, runs)


def create(server: Server, size: float, runs: int) -> Result:
    """The baseline is our own load into the table that --create would make."""
    csv = write_rows(server, size)
    flags: Command = [CLIENT, "-q", "--no-header"]
    server.sql("DROP TABLE IF EXISTS t")
    server.run_all([[*flags, "--create", "t", csv]])

    def prepare(sql: str) -> None:
        server.sql(sql)
        read_into_cache(csv)

    anew = "CREATE TABLE u (LIKE t); DROP TABLE t; ALTER TABLE u RENAME TO t"
    contenders = {
        "pg_bulkfill without --create": Contender(
            lambda: prepare(anew), [*flags, "t", csv]
        ),
        "pg_bulkfill": Contender(
            lambda: prepare("DROP TABLE t"), [*flags, "--create", "t", csv]
        ),
    }
    return race(server, "lineitem with --create", contenders, ["t"], runs)


FORMATS = {"parquet": parquet, "jsonl": jsonl, "zip": zipped, "create": create}
