"""Fixtures: shared servers, a fresh database per test, and private servers."""

import os

import pytest

pytest.register_assert_rewrite("harness")

from harness import Server  # noqa: E402
from harness.cluster import CLUSTERS, has_citus, make_servers  # noqa: E402

# libpq would let these send a connection to some other server.
for name in list(os.environ):
    if name.startswith("PG") and not name.startswith("PG_"):
        del os.environ[name]


@pytest.fixture(scope="session")
def server():
    """Shared by all tests, so not to be stopped or reconfigured."""
    shared = Server()
    try:
        yield shared.start()
    finally:
        shared.destroy()


@pytest.fixture(scope="session")
def bare_server():
    """The same, without the extension's files, as a managed server is."""
    shared = Server(extension=False)
    try:
        yield shared.start()
    finally:
        shared.destroy()


def _fresh_database(server):
    log_start = len(server.log())
    with server.create_database() as database:
        yield database
    log = server.log()[log_start:]
    assert "terminated by signal" not in log and "PANIC" not in log, log
    server.sql(f"DROP DATABASE {database.name} WITH (FORCE)")


@pytest.fixture
def db(server):
    """An empty database on the shared server, which must not crash."""
    yield from _fresh_database(server)


@pytest.fixture(params=["server", "bare_server"], ids=["direct", "copy"])
def any_db(request):
    """Runs the test with db, and again on a server without the extension."""
    yield from _fresh_database(request.getfixturevalue(request.param))


@pytest.fixture
def new_server():
    """Starts servers for this test alone; takes Server's arguments."""
    servers = []

    def start(*args, **options):
        servers.append(Server(*args, **options))
        return servers[-1].start()

    yield start
    for private in servers:
        private.destroy()


@pytest.fixture(scope="session")
def cluster_servers():
    """Gives the three shared servers for a kind of cluster, and starts them once."""
    made = {}

    def get(kind):
        if kind == "citus" and not has_citus():
            pytest.skip("the server does not have Citus")
        if kind not in made:
            made[kind] = make_servers(kind)
            for server in made[kind]:
                server.start()
        return made[kind]

    yield get
    for servers in made.values():
        for server in servers:
            server.destroy()


def _fresh_cluster(kind, servers):
    made = CLUSTERS[kind](servers)
    yield made
    made.close()
    assert made.prepared() == []
    for database in made.databases:
        database.server.sql(f"DROP DATABASE {database.name} WITH (FORCE)")


@pytest.fixture(params=CLUSTERS)
def cluster(request, cluster_servers):
    """Runs the test on postgres_fdw, and again on Citus.  It may restart a server."""
    yield from _fresh_cluster(request.param, cluster_servers(request.param))


@pytest.fixture
def fdw(cluster_servers):
    yield from _fresh_cluster("fdw", cluster_servers("fdw"))


@pytest.fixture
def citus(cluster_servers):
    yield from _fresh_cluster("citus", cluster_servers("citus"))
