"""Servers that are not behind a local socket: TCP, TLS, a slow link, a pooler."""

import json
import os
import pty
import shutil
import socket
import subprocess

import pytest
from harness import assert_refused, build, wait_until
from harness.scenario import Scenario, State, check_after

pytestmark = pytest.mark.one_version


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@pytest.fixture
def tls_db(new_server):
    server = new_server({"listen_addresses": "127.0.0.1", "port": free_port()})
    key, certificate = server.data / "server.key", server.data / "server.crt"
    server.run(
        "openssl",
        "req",
        "-x509",
        "-newkey",
        "rsa:2048",
        "-nodes",
        "-subj",
        "/CN=test",
        "-keyout",
        key,
        "-out",
        certificate,
    )
    key.chmod(0o600)
    if server.sql("SHOW ssl_library") == [("",)]:
        pytest.skip("this server is built without TLS")
    (server.data / "pg_hba.conf").write_text(
        "local all all trust\nhostssl all all 127.0.0.1/32 scram-sha-256\n"
    )
    server.sql("ALTER ROLE postgres PASSWORD 'open sesame'")
    server.restart({"ssl": "on"})
    with server.create_database() as db:
        yield db


def test_tls_with_a_password_and_compressed_ranges(tls_db):
    db = tls_db
    scenarios = Scenario.all_kinds(db)
    uri = f"postgresql://127.0.0.1:{db.server.port}/{db.name}?sslmode=require"
    assert "password" in scenarios[0].run("-w", "-d", uri).stderr
    for scenario in scenarios:
        assert (
            scenario.load("--compress", "-d", uri, env={"PGPASSWORD": "open sesame"})[
                "jobs"
            ]
            == 2
        )
    check_after(db, scenarios, State.AFTER)


def test_the_password_is_asked_for_once(tls_db):
    db = tls_db
    db.sql("CREATE TABLE t (a int)")
    ours, theirs = pty.openpty()

    def take_terminal():
        os.setsid()
        os.close(os.open(os.ttyname(theirs), os.O_RDWR))

    path = db.file("1\n" * 3000000)
    client = db.spawn(
        "--json", "-j3", "-h127.0.0.1", "t", path, preexec_fn=take_terminal
    )
    assert b"Password" in os.read(ours, 100)
    os.write(ours, b"open sesame\n")
    assert json.loads(client.communicate(timeout=120)[0])["jobs"] == 3
    os.close(ours)
    os.close(theirs)


def test_a_local_server_gets_no_more_workers_than_cpus_can_use(db):
    db.sql("CREATE TABLE t (a int)")
    one_cpu = [min(os.sched_getaffinity(0))]
    options = dict(preexec_fn=lambda: os.sched_setaffinity(0, one_cpu))
    result = db.load("-j9", "t", input="1\n" * 300000, **options)
    assert "used 4 of 9 workers: this machine has no more CPUs" in result.stderr


def test_a_slow_link_between_network_namespaces(new_server):
    link = build.TOP / "scripts" / "slow-link"
    made = subprocess.run([link, "create", "100mbit"], capture_output=True, text=True)
    if made.returncode != 0:
        pytest.skip(f"cannot make a network namespace: {made.stderr}")
    name, address = made.stdout.split()
    try:
        server = new_server({"listen_addresses": address, "port": free_port()})
        with open(server.data / "pg_hba.conf", "a") as rules:
            rules.write("host all all samenet trust\n")
        server.restart()
        with server.create_database() as db:
            db.sql("CREATE TABLE t (a int)")
            command = ["ip", "netns", "exec", name, build.client(), "--json", "t"]
            jobs = min(os.cpu_count() + 4, 50)
            command += ["-h", address, f"-j{jobs}"]
            report = subprocess.check_output(
                command, input=b"1\n" * 300000, env=db.environment()
            )
            assert json.loads(report)["jobs"] == jobs
            assert db.value("SELECT sum(a) FROM t") == 300000
            with open(f"/sys/class/net/{name}/statistics/rx_bytes") as received:
                assert (
                    int(received.read()) < db.value("SELECT pg_relation_size('t')") / 3
                )
    finally:
        subprocess.run([link, "remove", name], check=True)


def test_behind_a_transaction_pooler_with_one_backend(db):
    pgbouncer = shutil.which("pgbouncer", path=os.environ["PATH"] + ":/usr/sbin")
    if not pgbouncer:
        pytest.skip("pgbouncer is not installed")
    folder = db.file('"postgres" ""\n', "users").parent
    settings = db.file(
        f"""[databases]\n* = host={db.server.dir} port={db.server.port}
        [pgbouncer]\nunix_socket_dir = {folder}\nlisten_port = 5432\nauth_type = trust
        auth_file = {folder}/users\npool_mode = transaction\ndefault_pool_size = 1
        pidfile = {folder}/pid\nlogfile = {folder}/log\n""".replace(
            "        ", ""
        )
    )
    db.server.run(pgbouncer, "--daemon", settings)
    try:
        wait_until((folder / ".s.PGSQL.5432").exists)
        scenarios = [Scenario(db, append) for append in (False, True)]
        for scenario in scenarios:
            scenario.load("-h", folder)
        check_after(db, scenarios, State.AFTER, stop=False)

        db.sql("CREATE TABLE t (a date)")
        flags = ["-h", folder, "--datestyle=DMY", "t"]
        db.load("--method=parallel-copy", *flags, input="03/04/2024\n" * 100000)
        assert db.sql("SELECT DISTINCT a::text FROM t") == [("2024-04-03",)]
        assert_refused(db, "line 1", *flags, input="x\n")
    finally:
        os.kill(int((folder / "pid").read_text()), 15)
