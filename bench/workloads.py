"""What is loaded, and into which table.  Every table is named t."""

import subprocess
from dataclasses import dataclass, field, replace
from pathlib import Path

from server import GENERATOR, TOP


@dataclass(frozen=True)
class Input:
    kind: str
    rows: int
    files: int = 1
    format: str = "csv"
    width: int = 100
    first: int = 0
    compressed: bool = False

    def scaled(self, size: float) -> "Input":
        if self.files == 1:
            return replace(
                self, rows=max(1, int(self.rows * size)), first=int(self.first * size)
            )
        files = max(1, int(self.files * size))
        return replace(self, rows=self.rows // self.files * files, files=files)

    def write(self, folder: Path, files: int) -> list[Path]:
        """The same rows, however many files they are spread over."""
        name = (
            f"{self.kind}-{self.format}-{self.first}-{self.rows}-{self.width}-{files}"
        )
        paths = [folder / f"{name}-{n}{'.zst' * self.compressed}" for n in range(files)]
        for n, path in enumerate(paths):
            first, end = self.rows * n // files, self.rows * (n + 1) // files
            command = f"'{GENERATOR}' --format={self.format} --width={self.width}"
            command += f" --first={self.first + first} {self.kind} {end - first}"
            command += " | zstd -q" * self.compressed
            if not path.exists():
                subprocess.run(f"{command} >'{path}'", shell=True, check=True)
                path.chmod(0o644)
        return paths


@dataclass(frozen=True)
class Workload:
    title: str
    input: Input
    schema: str
    columns: str = "*"
    keys: str = ""  # SQL; the baseline runs it after its load, if the table is empty
    old_rows: Input | None = None
    settings: dict[str, str] = field(default_factory=dict)
    flags: tuple[str, ...] = ()
    link: str | None = None  # the rate of a link between client and server
    baseline: str = "COPY per core"
    others: tuple[str, ...] = ("writing the bytes",)
    has_writer: bool = False  # pgbench inserts rows meanwhile
    repeats: int = 1  # times the usual number of runs

    def scaled(self, size: float) -> "Workload":
        old_rows = self.old_rows and self.old_rows.scaled(size)
        return replace(self, input=self.input.scaled(size), old_rows=old_rows)


def table(
    columns: str, unlogged: bool = False, hashed: str = "", count: int = 0
) -> str:
    kind = "UNLOGGED TABLE" if unlogged else "TABLE"
    if not hashed:
        return f"CREATE {kind} t ({columns});"
    return f"CREATE TABLE t ({columns}) PARTITION BY HASH ({hashed});" + "".join(
        f"CREATE {kind} t{n} PARTITION OF t"
        f" FOR VALUES WITH (MODULUS {count}, REMAINDER {n});"
        for n in range(count)
    )


def columns_of(name: str) -> str:
    return (
        (TOP / "data" / f"{name}.sql").read_text().partition("(")[2].rpartition(")")[0]
    )


LINEITEM = columns_of("lineitem")
KEYED = LINEITEM + ", PRIMARY KEY (l_orderkey, l_linenumber)"
ROWS = Input("lineitem", 6_000_000)
ORDERS = columns_of("orders")
ORDERS_COLUMNS = "id, customer, status, total, placed_at, reference, note"
SOME_ORDERS = Input("orders", 3_000_000)
CHECKED = (
    ORDERS
    + ", CHECK (total >= 0), CHECK (status IN ('new', 'paid', 'shipped', 'cancelled'))"
)
CUSTOMERS = """CREATE TABLE IF NOT EXISTS customers (id int PRIMARY KEY, name text);
    TRUNCATE customers;
    INSERT INTO customers SELECT n, md5(n::text) FROM generate_series(1, 100000) n;
    ANALYZE customers;"""
ORDERS_KEYS = """ALTER TABLE t ADD PRIMARY KEY (id);
    ALTER TABLE t ADD UNIQUE (reference);
    CREATE INDEX ON t (customer); CREATE INDEX ON t (placed_at);
    ALTER TABLE t ADD FOREIGN KEY (customer) REFERENCES customers;"""
STOCK = ("writing the bytes", "server COPY", "psql \\copy")

WORKLOADS = {
    "unlogged": Workload(
        "lineitem, unlogged", ROWS, table(LINEITEM, True), others=STOCK
    ),
    "logged": Workload(
        "lineitem, logged", ROWS, table(LINEITEM), others=(*STOCK, "pgloader")
    ),
    "minimal": Workload(
        "lineitem, wal_level=minimal",
        ROWS,
        table(LINEITEM),
        settings={"wal_level": "minimal", "max_wal_senders": "0"},
    ),
    "append": Workload(
        "lineitem, appended", ROWS, table(LINEITEM), old_rows=Input("lineitem", 100_000)
    ),
    "live": Workload(
        "lineitem, appended beside a writer",
        ROWS,
        table(LINEITEM),
        old_rows=Input("lineitem", 100_000),
        has_writer=True,
        others=(),
    ),
    "exclusive": Workload(
        "lineitem, appended with --lock=exclusive",
        ROWS,
        table(LINEITEM),
        old_rows=Input("lineitem", 100_000),
        flags=("--lock=exclusive",),
    ),
    "logical": Workload(
        "four narrow columns, wal_level=logical",
        Input("readings", 6_000_000),
        table("id bigint, sensor int, at timestamptz, value numeric"),
        settings={"wal_level": "logical"},
    ),
    "logical-bigint": Workload(
        "one bigint column, wal_level=logical",
        Input("numbers", 10_000_000),
        table("data bigint"),
        settings={"wal_level": "logical"},
    ),
    "logical-lineitem": Workload(
        "lineitem, wal_level=logical",
        ROWS,
        table(LINEITEM),
        settings={"wal_level": "logical"},
    ),
    "partitions": Workload(
        "lineitem, 64 hash partitions",
        ROWS,
        table(LINEITEM, hashed="l_orderkey", count=64),
    ),
    "key": Workload("lineitem, primary key", ROWS, table(KEYED)),
    "orders": Workload("orders, bare", SOME_ORDERS, table(ORDERS)),
    "checks": Workload("orders, two CHECKs", SOME_ORDERS, table(CHECKED)),
    "generated": Workload(
        "orders, a stored generated column",
        SOME_ORDERS,
        table(ORDERS + ", gross numeric GENERATED ALWAYS AS (total * 1.2) STORED"),
        columns=ORDERS_COLUMNS,
    ),
    "keys": Workload(
        "orders, CHECKs, four indexes and a foreign key",
        SOME_ORDERS,
        CUSTOMERS + table(CHECKED),
        keys=ORDERS_KEYS,
    ),
    "keys-append": Workload(
        "400,000 of those onto 2 million",
        Input("orders", 400_000, first=2_000_000),
        CUSTOMERS + table(CHECKED),
        keys=ORDERS_KEYS,
        old_rows=Input("orders", 2_000_000),
        others=(),
    ),
    "uuid-key": Workload(
        "orders, a key that defaults to gen_random_uuid()",
        SOME_ORDERS,
        table(ORDERS + ", key uuid NOT NULL DEFAULT gen_random_uuid()"),
        columns=ORDERS_COLUMNS,
        keys="ALTER TABLE t ADD PRIMARY KEY (key);",
    ),
    "flows": Workload(
        "network flows: inet, macaddr, interval",
        Input("flows", 3_000_000),
        table(columns_of("flows")),
    ),
    "trips": Workload(
        "trips: American dates, floats of 15 digits",
        Input("trips", 3_000_000),
        table(columns_of("trips")),
    ),
    "words": Workload(
        "5 kB of words a row",
        Input("text", 100_000, 1, "text", 5000),
        table("data text"),
    ),
    "lz4": Workload(
        "lineitem, --wal-compression=lz4",
        ROWS,
        table(LINEITEM),
        flags=("--wal-compression=lz4",),
        others=(),
    ),
    "events": Workload(
        "events: identity key, timestamptz, uuid, jsonb",
        Input("events", 2_000_000),
        table(columns_of("events")),
        columns="happened_at, visitor, payload",
    ),
    "binary-short": Workload(
        "1,000 binary files of short numbers",
        Input("numbers", 10_000_000, 1000, "binary"),
        table("data text"),
    ),
    "binary-180": Workload(
        "400 binary files of 180-byte rows",
        Input("text", 4_000_000, 400, "binary", 180),
        table("data text"),
    ),
    "text-1kb": Workload(
        "1 kB text rows", Input("text", 1_000_000, 1, "text", 1000), table("data text")
    ),
    "files": Workload(
        "1,024 text files of 1 MB, unlogged",
        Input("lineitem", 1024 * 8000, 1024, "text"),
        table(LINEITEM, True),
    ),
    **{
        f"wide-{count}-{kind}": Workload(
            f"10 kB random rows, {count} partitions, {kind}",
            Input("noise", 60_000, width=10_000),
            table("id bigint, data text", kind == "unlogged", "id", count),
        )
        for count in (16, 64)
        for kind in ("logged", "unlogged")
    },
    "zstd": Workload(
        "lineitem from .zst, unlogged",
        replace(ROWS, compressed=True),
        table(LINEITEM, True),
    ),
    "link": Workload(
        "lineitem over 1 Gbit/s, unlogged",
        ROWS,
        table(LINEITEM, True),
        link="1gbit",
        baseline="\\copy per core",
        others=(),
    ),
    "copy-method": Workload(
        "lineitem, --method=copy",
        ROWS,
        table(LINEITEM),
        flags=("--method=copy",),
        baseline="psql \\copy",
        others=("binary server COPY",),
    ),
    "few": Workload(
        "10,000 rows onto 6 million indexed",
        Input("lineitem", 10_000, first=6_000_000),
        table(KEYED),
        old_rows=ROWS,
        baseline="server COPY",
        others=(),
        repeats=3,
    ),
    "small": Workload(
        "100 rows",
        Input("lineitem", 100),
        table(LINEITEM),
        baseline="psql \\copy",
        others=(),
        repeats=7,
    ),
}
