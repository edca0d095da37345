"""--wal-compression shrinks the page images that can be shrunk."""

import random
import re

import pytest
from harness.faults import fault
from harness.live import lines

WORDS = lines(range(40000), ",the same few words again and again")


def load(db, data, *flags):
    """Returns the counts of the compressed page images, and of the others."""
    start = db.value("SELECT pg_current_wal_insert_lsn()")
    db.load("-Fcsv", "--method=direct", *flags, "t", db.file(data))
    end = db.value("SELECT pg_current_wal_flush_lsn()")
    images = db.value(
        """SELECT string_agg(block_ref, '') FROM pg_get_wal_records_info(%s, %s)
        WHERE record_type = 'FPI'""",
        [start, end],
    )
    compressed = len(re.findall("compression saved", images))
    return compressed, images.count("blkref") - compressed


@pytest.mark.parametrize("flag", ["--truncate", "--lock=shared"])
def test_pages_are_compressed_for_as_long_as_they_shrink(new_server, flag):
    server = new_server({"wal_compression": "pglz", "wal_keep_size": "1GB"})
    with server.create_database() as db:
        methods = "SELECT enumvals FROM pg_settings WHERE name = 'wal_compression'"
        if "lz4" not in db.value(methods):
            pytest.skip("this server has no lz4")
        db.sql("CREATE EXTENSION pg_walinspect; CREATE TABLE t (a int, b bytea)")
        rng = random.Random(1)
        noise = "".join(f"1,\\x{rng.randbytes(1950).hex()}\n" for _ in range(2000))

        assert load(db, WORDS, flag, "--wal-compression=off")[0] == 0
        compressed, plain = load(db, noise, flag, "--wal-compression=lz4")
        assert 0 < compressed < plain / 10
        for flags in ([], ["--wal-compression=lz4"]):
            compressed, plain = load(db, WORDS, flag, *flags)
            assert compressed > 300 and plain == 0

        rows = db.rows()
        server.restart(mode="immediate")
        assert db.rows() == rows


@pytest.mark.parametrize(
    "slow, flags, suggested",
    [(True, [], True), (True, ["--wal-compression=zstd"], False), (False, [], False)],
)
def test_verbose_suggests_it_when_the_wal_is_slow(db, slow, flags, suggested):
    methods = "SELECT enumvals FROM pg_settings WHERE name = 'wal_compression'"
    if flags and "zstd" not in db.value(methods):
        pytest.skip("this server has no zstd")
    db.sql("CREATE TABLE t (a int)")
    env = fault("imaging:dawdle" if slow else "written:dawdle")
    result = db.load("-vj1", *flags, "t", db.file(lines(range(900000))), env=env)
    assert ("--wal-compression=lz4" in result.stderr) == suggested
