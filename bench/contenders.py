"""The ways to load a workload, each as commands that run side by side."""

import os
from pathlib import Path

from server import CLIENT, Command, Server
from workloads import Workload

CORES = len(os.sched_getaffinity(0))


class Contenders:
    def __init__(self, server: Server, workload: Workload, prefix: Command = ()):
        """The prefix goes before each client's command."""
        self.server = server
        self.workload = workload
        self.prefix = prefix
        self.folder = server.folder / "input"
        self.folder.mkdir(exist_ok=True)
        self.files = workload.input.write(self.folder, workload.input.files)

    def commands(self, name: str) -> list[Command]:
        if name == "pg_bulkfill":
            return [self.pg_bulkfill(CORES, self.files)]
        if name == "pgloader":
            return [self.pgloader()]
        if name == "binary server COPY":
            return [self.binary_copy()]
        return self.copies(CORES if "per core" in name else 1, client="\\copy" in name)

    def pg_bulkfill(self, jobs: int, files: list[Path]) -> Command:
        workload = self.workload
        flags = ["-q", f"-j{jobs}", f"-F{workload.input.format}", *workload.flags]
        flags += [f"-c{workload.columns}"] * (workload.columns != "*")
        return [*self.prefix, CLIENT, *flags, "t", *files]

    def copy_statement(self, path: Path, client: bool) -> str:
        workload = self.workload
        columns = f"({workload.columns})" if workload.columns != "*" else ""
        source = (
            f"PROGRAM 'zstd -dc {path}'" if workload.input.compressed else f"'{path}'"
        )
        verb = "\\copy" if client else "COPY"
        return f"{verb} t {columns} FROM {source} (FORMAT {workload.input.format})"

    def copies(self, count: int, client: bool = False) -> list[Command]:
        """Each session loads its share of the files in one transaction."""
        files = self.workload.input.write(self.folder, max(count, len(self.files)))
        return [
            [*self.prefix, *self.server.psql, *["-1"] * (len(files) > count)]
            + [f"-c{self.copy_statement(path, client)}" for path in files[n::count]]
            for n in range(count)
        ]

    def binary_copy(self) -> Command:
        """Of the rows that the contender before has left in the table."""
        path = self.folder / "rows.bin"
        if not path.exists():
            self.server.sql(f"\\copy t TO '{path}' (FORMAT binary)")
            path.chmod(0o644)
        return [*self.server.psql, f"-cCOPY t FROM '{path}' (FORMAT binary)"]

    def pgloader(self) -> Command:
        folder = self.server.folder / "pgloader"
        folder.mkdir(exist_ok=True)
        script = folder / "script.load"
        script.write_text(
            f"""LOAD CSV FROM '{self.files[0]}'
            INTO postgresql://postgres@unix:{self.server.folder}:5432/postgres
            TARGET TABLE t WITH fields terminated by ',', keep unquoted blanks,
            fields optionally enclosed by '"', fields escaped by double-quote;"""
        )
        return ["pgloader", "--quiet", "--root-dir", folder, script]


def write_bytes(folder: Path, size: int, logged: bool) -> list[Command]:
    """The ceiling: the table's bytes, and for its WAL as many again, synced."""
    flags = ["if=/dev/zero", "bs=1M", f"count={size // CORES >> 20}", "status=none"]
    commands: list[Command] = [
        ["dd", *flags, f"of={folder}/heap{n}"] for n in range(CORES)
    ]
    if logged:
        commands += [
            ["dd", *flags, f"of={folder}/wal{n}", "conv=fsync"] for n in range(CORES)
        ]
    return commands
