"""Sharded tables on three servers, by postgres_fdw or by Citus."""

import functools
import json
import os
import subprocess
from pathlib import Path

from . import build
from .database import wait_until
from .server import Server

NSHARDS = 6
SETTINGS = {"max_prepared_transactions": 20}
CITUS_SETTINGS = {"shared_preload_libraries": "citus", "wal_level": "replica"}
BUSY = """SELECT count(*) FROM pg_stat_activity
    WHERE application_name ~ '^pg_bulkfill' AND application_name !~ 'probe'"""


@functools.cache
def has_citus():
    shared = subprocess.check_output([build.PG_CONFIG, "--sharedir"], text=True)
    return Path(shared.strip(), "extension", "citus.control").exists()


def make_servers(kind, settings=None):
    own = CITUS_SETTINGS if kind == "citus" else {}
    servers = [Server({**SETTINGS, **own, **(settings or {})}) for _ in range(3)]
    for server in servers if own else []:
        server.configure({"citus.local_hostname": server.dir})
    return servers


class Cluster:
    """New databases on the servers, of which `db` is the coordinator's."""

    def __init__(self, servers):
        self.servers = servers
        self.db = servers[0].create_database()
        self.nodes = [server.create_database() for server in servers[1:]]

    @property
    def databases(self):
        return [self.db, *self.nodes]

    def close(self):
        for database in self.databases:
            database.close()

    def prepared(self):
        query = "SELECT gid FROM pg_prepared_xacts WHERE gid LIKE 'pg_bulkfill%'"
        return [gid for server in self.servers for gid, in server.sql(query)]

    def contents(self, table="t"):
        """Each shard's rows, as the node that holds it has them."""
        return [node.rows(name) for node, name in self.shards(table)]

    def assert_intact(self):
        for node in self.databases:
            node.assert_intact()


class ForeignCluster(Cluster):
    """The third node is another database of the coordinator's own server."""

    kind = "fdw"

    def __init__(self, servers):
        super().__init__(servers)
        self.nodes.append(servers[0].create_database())
        self.db.sql("CREATE EXTENSION postgres_fdw")
        for n, node in enumerate(self.nodes):
            self.db.sql(
                f"""CREATE SERVER s{n} FOREIGN DATA WRAPPER postgres_fdw
                OPTIONS (host '{node.server.dir}', port '5432', dbname '{node.name}');
                CREATE USER MAPPING FOR PUBLIC SERVER s{n}"""
            )

    def define(self, sql):
        for database in self.databases:
            database.sql(sql)

    def create(self, table, columns, constraints="", key="k"):
        """The constraints, which start with a comma, are the shards' alone."""
        self.db.sql(f"CREATE TABLE {table} ({columns}) PARTITION BY HASH ({key})")
        for n, (node, name) in enumerate(self.shards(table)):
            node.sql(f"CREATE TABLE {name} ({columns}{constraints})")
            self.db.sql(
                f"""CREATE FOREIGN TABLE {name} PARTITION OF {table}
                FOR VALUES WITH (MODULUS {NSHARDS}, REMAINDER {n}) SERVER s{n % 3}"""
            )

    def shards(self, table):
        return [(self.nodes[n % 3], f"{table}_{n}") for n in range(NSHARDS)]


class CitusCluster(Cluster):
    kind = "citus"

    def __init__(self, servers):
        super().__init__(servers)
        for database in self.databases:
            database.sql("CREATE EXTENSION citus")
        for node in self.nodes:
            node.sql(
                f"ALTER DATABASE {node.name} SET citus.override_table_visibility=0"
            )
            node.close()
        address = [str(servers[0].dir)]
        self.db.sql("SELECT citus_set_coordinator_host(%s, 5432)", address)
        for server in servers[1:]:
            self.db.sql("SELECT citus_add_node(%s, 5432)", [str(server.dir)])

    def define(self, sql):
        self.db.sql(sql)

    def create(self, table, columns, constraints="", key="k"):
        """Without a key, it is a reference table."""
        self.db.sql(f"CREATE TABLE {table} ({columns}{constraints})")
        self.db.sql(
            f"SELECT create_distributed_table('{table}', '{key}', "
            f"shard_count => {NSHARDS}, colocate_with => 'none')"
            if key
            else f"SELECT create_reference_table('{table}')"
        )

    def shards(self, table):
        nodes = {str(node.server.dir): node for node in self.databases}
        query = """SELECT nodename, shard_name(logicalrelid, shardid)
            FROM pg_dist_shard JOIN pg_dist_shard_placement USING (shardid)
            WHERE logicalrelid = %s::regclass ORDER BY shardminvalue::int, nodename"""
        return [(nodes[host], name) for host, name in self.db.sql(query, [table])]


CLUSTERS = {"fdw": ForeignCluster, "citus": CitusCluster}


def pause_at(db, step, *args):
    """Start a load, and return its client once that stops at this step of its
    commit.  Returns None if the load has ended without so many steps."""
    library = db.server.dir / "pause.so"
    if not library.exists():
        source = Path(__file__).with_name("pause.c")
        flags = ["-shared", "-fPIC", "-D_GNU_SOURCE"]
        subprocess.run(["cc", *flags, "-o", library, source], check=True)
    client = db.spawn(*args, env={"LD_PRELOAD": str(library), "PAUSE_AT": str(step)})
    state = os.waitid(os.P_PID, client.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
    if state.si_code == os.CLD_STOPPED:
        return client
    assert client.wait() == 0, client.stderr.read()
    return None


def count(db):
    return db.value("SELECT count(*) FROM t")


def kill(client, servers):
    client.kill()
    client.wait()
    wait_until(lambda: not any(server.value(BUSY) for server in servers))


def recover(db, table="t"):
    return json.loads(db.load("--recover", "--json", table).stdout)
