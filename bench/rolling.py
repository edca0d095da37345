"""The size of a table that is loaded, pruned and vacuumed in turn."""

from contenders import Contenders
from server import Server
from workloads import LINEITEM, Input, Workload, table

ROUNDS = 30
ROUNDS_KEPT = 3
ROWS_A_ROUND = [1000, 200_000]


def final_bytes(server: Server, workload: Workload, name: str) -> int:
    """Each round's rows get its number from a default."""
    contenders = Contenders(server, workload)
    server.sql(f"DROP TABLE IF EXISTS t; {workload.schema}")
    for number in range(ROUNDS):
        server.sql(f"ALTER TABLE t ALTER round SET DEFAULT {number}")
        server.run_all(contenders.commands(name))
        server.sql(f"DELETE FROM t WHERE round <= {number - ROUNDS_KEPT}")
        server.sql("VACUUM t")
    return int(server.sql("SELECT pg_table_size('t')"))


def compare_sizes(server: Server, size: float) -> None:
    server.use_settings({})
    server.sql(f"DROP TABLE IF EXISTS t; {table(LINEITEM)}")
    columns = server.sql(
        "SELECT string_agg(attname, ',' ORDER BY attnum) FROM pg_attribute"
        " WHERE attrelid = 't'::regclass AND attnum > 0"
    )
    print("| Rows a round | COPY per core, MB | pg_bulkfill, MB | Ratio |")
    print("| ---: | ---: | ---: | ---: |")
    for rows in ROWS_A_ROUND:
        workload = Workload(
            "", Input("lineitem", rows), table(LINEITEM + ", round int"), columns
        ).scaled(size)
        theirs = final_bytes(server, workload, workload.baseline)
        ours = final_bytes(server, workload, "pg_bulkfill")
        print(
            f"| {workload.input.rows:,} | {theirs / 1e6:.2f} |"
            f" {ours / 1e6:.2f} | {ours / theirs:.2f}x |"
        )
    print()
