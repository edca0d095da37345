"""Beyond one server, and without the extension."""

import contextlib
import os
import statistics
import sys
import time
from functools import partial
from pathlib import Path
from typing import Iterator

from compare import SKILLED, Result
from contenders import CORES
from jobs import Contender, input_folder, race
from server import CLIENT, Command, Server, read_into_cache
from workloads import CHECKED, CUSTOMERS, LINEITEM, ORDERS_KEYS, SOME_ORDERS, Input

NODES = 2
PROJECTED_NODES = 16
PROJECTED_CLIENT_CORES = 16
BASELINE = "\\copy to the coordinator"

# Before version 16, postgres_fdw sends each row of a COPY by itself.
FOREIGN_ROWS = Input("lineitem", 1_000_000)
CITUS_ROWS = Input("lineitem", 6_000_000)


def cpu_seconds(server: Server) -> float:
    """Of all the server's processes, those that have ended too."""
    pid = (server.folder / "data" / "postmaster.pid").read_text().split()[0]
    children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    ticks = 0
    for each in [pid, *children]:
        with contextlib.suppress(OSError):
            fields = Path(f"/proc/{each}/stat").read_text().rpartition(")")[2].split()
            ticks += sum(map(int, fields[11:15]))
    return ticks / os.sysconf("SC_CLK_TCK")


class Meter:
    """One contender's CPU seconds: the coordinator's, the nodes' and the client's."""

    def __init__(self, servers: list[Server]) -> None:
        self.servers = servers
        self.runs: list[list[float]] = []

    def read(self) -> list[float]:
        time.sleep(0.3)  # for the backends to end
        first, *nodes = map(cpu_seconds, self.servers)
        return [first, sum(nodes), sum(os.times()[2:4])]  # the clients are our children

    def start(self) -> None:
        self.runs.append(self.read())

    def stop(self) -> None:
        self.runs[-1] = [b - a for a, b in zip(self.runs[-1], self.read())]

    def medians(self) -> list[float]:
        return [statistics.median(each) for each in zip(*self.runs)]


def print_projection(meters: dict[str, Meter]) -> None:
    """No load is quicker than its busiest machine.  psql has only one thread."""
    print(
        "| CPU seconds | Coordinator | Nodes | Client "
        f"| Projected for {PROJECTED_NODES} nodes, s |\n"
        "| --- | ---: | ---: | ---: | ---: |"
    )
    for name, meter in meters.items():
        coordinator, nodes, client = meter.medians()
        threads = 1 if name == BASELINE else PROJECTED_CLIENT_CORES
        least = max(coordinator, nodes / PROJECTED_NODES / CORES, client / threads)
        print(
            f"| {name} | {coordinator:.2f} | {nodes:.2f} | {client:.2f} | {least:.2f} |"
        )
    print()


@contextlib.contextmanager
def cluster(settings: dict[str, str]) -> Iterator[list[Server]]:
    """New servers, of which the first is to be the coordinator."""
    with contextlib.ExitStack() as stack:
        servers = []
        for _ in range(1 + NODES):
            servers.append(Server())
            stack.callback(servers[-1].stop)
            servers[-1].use_settings({"max_prepared_transactions": "99", **settings})
        yield servers


def race_to_shards(servers: list[Server], title: str, rows: Input, runs: int) -> Result:
    coordinator = servers[0]
    [path] = rows.write(input_folder(coordinator), 1)

    def prepare(meter: Meter) -> None:
        coordinator.sql("TRUNCATE t")
        for server in servers:
            server.sql("CHECKPOINT")
        read_into_cache(path)
        meter.start()

    commands: dict[str, Command] = {
        BASELINE: [*coordinator.psql, f"-c\\copy t FROM '{path}' (FORMAT csv)"],
        "pg_bulkfill": [CLIENT, "-q", "-Fcsv", "--method=direct", "t", path],
    }
    meters = {name: Meter(servers) for name in commands}
    contenders = {
        name: Contender(partial(prepare, meters[name]), command, meters[name].stop)
        for name, command in commands.items()
    }
    result = race(coordinator, title, contenders, ["t"], runs)
    print_projection(meters)
    return result


def foreign(_: Server, size: float, runs: int) -> Result:
    with cluster({}) as servers:
        servers[0].sql(
            f"""CREATE EXTENSION postgres_fdw;
            CREATE TABLE t ({LINEITEM}) PARTITION BY HASH (l_orderkey)"""
        )
        for n, node in enumerate(servers[1:]):
            node.sql(f"CREATE TABLE t{n} ({LINEITEM})")
            servers[0].sql(
                f"""CREATE SERVER s{n} FOREIGN DATA WRAPPER postgres_fdw OPTIONS (
                    host '{node.folder}', batch_size '1000', fetch_size '10000');
                CREATE USER MAPPING FOR PUBLIC SERVER s{n};
                CREATE FOREIGN TABLE t{n} PARTITION OF t
                    FOR VALUES WITH (MODULUS {NODES}, REMAINDER {n}) SERVER s{n}"""
            )
        title = "lineitem into two servers, by postgres_fdw"
        return race_to_shards(servers, title, FOREIGN_ROWS.scaled(size), runs)


def has_citus(server: Server) -> bool:
    query = "SELECT 1 FROM pg_available_extensions WHERE name = 'citus'"
    return server.sql(query) == "1"


def citus(server: Server, size: float, runs: int) -> Result:
    if not has_citus(server):
        sys.exit("the server does not have Citus")
    with cluster({"shared_preload_libraries": "citus"}) as servers:
        for each in servers:
            each.sql("CREATE EXTENSION citus")
        servers[0].sql(f"SELECT citus_set_coordinator_host('{servers[0].folder}')")
        for node in servers[1:]:
            servers[0].sql(f"SELECT citus_add_node('{node.folder}', 5432)")
        servers[0].sql(f"CREATE TABLE t ({LINEITEM})")
        servers[0].sql("SELECT create_distributed_table('t', 'l_orderkey')")
        title = "lineitem into two workers of Citus"
        return race_to_shards(servers, title, CITUS_ROWS.scaled(size), runs)


def managed(server: Server, size: float, runs: int) -> Result:
    """Without the extension.  A skilled user would add the keys after the rows."""
    [path] = SOME_ORDERS.scaled(size).write(input_folder(server), 1)
    copy = f"-c\\copy t FROM '{path}' (FORMAT csv)"

    def prepare(keys: str) -> None:
        server.sql(
            f"DROP TABLE IF EXISTS t; {CUSTOMERS} CREATE TABLE t ({CHECKED}); {keys}"
        )
        read_into_cache(path)

    keyed = partial(prepare, ORDERS_KEYS)
    contenders = {
        "one COPY": Contender(keyed, [*server.psql, copy]),
        "one COPY, and then the keys": Contender(
            partial(prepare, ""), [*server.psql, copy, f"-c{SKILLED}; {ORDERS_KEYS}"]
        ),
        "pg_bulkfill": Contender(
            keyed, [CLIENT, "-q", "-Fcsv", "--lock=exclusive", "t", path]
        ),
    }
    server.sql("DROP EXTENSION pg_bulkfill")
    title = "orders with all its keys, without the extension"
    result = race(server, title, contenders, ["t"], runs)
    server.sql("CREATE EXTENSION pg_bulkfill")
    return result


BEYOND = {"shards": foreign, "citus": citus, "managed": managed}
