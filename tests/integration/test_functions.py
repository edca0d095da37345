"""The SQL functions, called wrongly: always an error, never a crash or a write."""

import struct

import psycopg2
import pytest

BEGIN = """SELECT token FROM bulkfill.begin(%s, %s, 8, false, %s, '{1}', '{}',
    false, true, 'auto', false, %s)"""


def page(
    value=7, natts=1, hoff=24, lower=28, upper=8160, offset=8160, length=28, state=1
):
    header = struct.pack("<12x4H4x", lower, upper, 8192, 8192 | 4)
    pointer = struct.pack("<I", offset | state << 15 | length << 17)
    row = struct.pack("<18xHHBxi4x", natts, 0, hoff, value)
    return (header + pointer).ljust(8160, b"\0") + row


class Session:
    def __init__(self, db, **options):
        self.cursor = db.connect(**options).cursor()

    def __call__(self, query, *params):
        self.cursor.execute(query, params or None)
        return self.cursor.fetchone()[0] if self.cursor.description else None

    def begin(self, table="t", protocol=1, block_size=8192, dry_run=False):
        self("BEGIN")
        return self(BEGIN, protocol, block_size, table, dry_run)

    def write(self, token, pages, target=0, compressed=False):
        query = "SELECT bulkfill.write_range(%s, %s, %s, %s)"
        self(query, token, target, bytes(4) + pages, compressed)


def fails(pattern):
    return pytest.raises(psycopg2.Error, match=pattern)


@pytest.fixture
def leader(db):
    db.sql("CREATE TABLE t (a int); INSERT INTO t VALUES (1)")
    yield Session(db)
    db.assert_intact()


def test_the_right_order_loads(db, leader):
    Session(db).write(leader.begin(), page() * 2)
    leader("SELECT bulkfill.finish(2, 2)")
    leader("COMMIT")
    assert db.rows() == ["(1)", "(7)", "(7)"]


def test_malformed_ranges_write_nothing(db, leader):
    token = leader.begin()
    writer = Session(db)
    spoilt = [
        dict(natts=2),
        dict(hoff=32),
        dict(lower=24),
        dict(lower=30),
        dict(lower=9000),
    ]
    spoilt += [
        dict(upper=8000),
        dict(offset=8168),
        dict(length=8),
        dict(length=99),
        dict(state=2),
    ]
    for pages in [
        b"",
        page()[1:],
        page() * 129,
        bytes(8192),
        *(page() + page(**s) for s in spoilt),
    ]:
        with fails("malformed"):
            writer.write(token, pages)
    with fails("malformed"):
        writer.write(token, page(), compressed=True)
    for target in (-1, 1):
        with fails("no target"):
            writer.write(token, page(), target)
    assert db.value("SELECT pg_relation_size('t')") == 8192


@pytest.mark.parametrize(
    "end",
    [
        "SELECT bulkfill.abort()",
        "SELECT bulkfill.finish(0, 0)",
        "ROLLBACK",
        "CLOSE ALL",
    ],
)
def test_a_token_dies_with_its_load(db, leader, end):
    token = bytes(leader.begin())
    writer = Session(db)
    for forged in [b"", token[:-1], token[:-1] + bytes([token[-1] ^ 1]), bytes(32)]:
        with fails("token"):
            writer.write(forged, page())
    leader(end)
    with fails("token"):
        writer.write(token, page())
    assert db.value("SELECT pg_relation_size('t')") == 8192


@pytest.mark.parametrize(
    "statements, pattern",
    [
        ("COMMIT", "unfinished"),
        ("PREPARE TRANSACTION 'p'", "unfinished"),
        ("SELECT bulkfill.abort(); COMMIT", "unfinished"),
        ("SELECT bulkfill.abort(); SELECT bulkfill.finish(1, 1)", "no open load"),
        ("SELECT bulkfill.finish(1, 1); SELECT bulkfill.finish(1, 1)", "no open load"),
        ("SELECT bulkfill.finish(1, 2)", "did not store"),
        ("SELECT bulkfill.finish(0, 1)", "did not store"),
        ("SAVEPOINT s; SELECT bulkfill.finish(1, 1)", "subtransaction"),
        ("INSERT INTO t VALUES (2)", "being loaded"),
        ("TRUNCATE t; SELECT bulkfill.finish(1, 1)", "other changes"),
        (BEGIN % (1, 8192, "'t'", "false"), "already begun"),
        ("SELECT bulkfill.toast_ids(0, 1)", "no TOAST target"),
        ("SELECT bulkfill.defaults('\\x01000000', true)", "without the default"),
        ("SELECT bulkfill.check_rows('\\x0100000000', true)", "malformed tuple"),
        ("SELECT bulkfill.convert(2281, -1, false, '', true)", "not a type"),
    ],
)
def test_the_wrong_order_commits_nothing(db, leader, statements, pattern):
    Session(db).write(leader.begin(), page())
    with fails(pattern):
        leader(statements)
    leader("COMMIT")
    assert db.rows() == ["(1)"]


def test_begin_checks_its_caller(db, leader):
    with fails("do not match"):
        leader.begin(protocol=99)
    leader("ROLLBACK")
    assert leader.begin(block_size=4096) is None
    leader("ROLLBACK")
    with fails("system table"):
        leader.begin("pg_class")
    for start, pattern in [
        ("BEGIN; SAVEPOINT s", "subtransaction"),
        ("BEGIN READ ONLY", "read-only"),
    ]:
        leader("ROLLBACK;" + start)
        with fails(pattern):
            leader(BEGIN, 1, 8192, "t", False)
    leader("ROLLBACK")
    for call in ["describe()", "finish(0, 0)", "abort()", "toast_ids(0, 1)"]:
        with fails("no open load"):
            leader(f"SELECT bulkfill.{call}")


def test_only_the_leaders_role_may_write(db, leader):
    db.sql("CREATE ROLE stranger LOGIN; GRANT USAGE ON SCHEMA bulkfill TO stranger")
    token = leader.begin()
    stranger = Session(db, user="stranger")
    with fails("permission denied"):
        stranger.write(token, page())
    db.sql("GRANT EXECUTE ON ALL FUNCTIONS IN SCHEMA bulkfill TO stranger")
    with fails("token"):
        stranger.write(token, page())


def section(tag, *words):
    return struct.pack(f"={2 + len(words)}i", tag, 4 * len(words), *words)


REQUEST = section(1, 1, 1, 0) + section(2, 0, 1, 0, 0, 0)


def start(leader, table="t", request=REQUEST):
    """Returns the token, with which the description's first section starts."""
    query = "SELECT description FROM bulkfill.start(%s, %s)"
    description = bytes(leader(query, table, request))
    tag, _, length = struct.unpack_from("=3i", description)
    assert tag == 101
    return description[12 : 12 + length]


def test_the_handshake_finds_the_newest_common_protocol(leader):
    query = "SELECT protocol FROM bulkfill.handshake(%s, %s)"
    assert [leader(query, *span) for span in [(1, 1), (1, 2), (2, 99)]] == [1, 2, 2]
    with fails("do not match"):
        leader(query, 98, 99)


def test_a_request_may_grow_but_not_shrink(db, leader):
    query = "SELECT reason FROM bulkfill.assess('t', %s)"
    for request, pattern in [
        (REQUEST + section(999), "unknown tag"),
        (REQUEST[:-1], "insufficient data"),
        (section(2, 0), "insufficient data"),
        (section(1, 1, -1, 0), "must be positive"),
    ]:
        with fails(pattern):
            leader(query, request)

    leader("BEGIN")
    grown = section(1000, 7) + section(2, 0, 1, 0, 0, 0, 7) + section(1, 1, 1, 0, 7)
    Session(db).write(start(leader, request=grown), page())
    leader("SELECT bulkfill.finish(1, 1); COMMIT")
    assert db.rows() == ["(1)", "(7)"]


@pytest.mark.parametrize("end", ["COMMIT", "ROLLBACK", "unfinished"])
def test_one_transaction_may_hold_several_loads(db, leader, end):
    db.sql("CREATE UNLOGGED TABLE u (a int)")
    leader("BEGIN")
    first = start(leader, "u")
    Session(db).write(first, page(5))
    leader("SELECT bulkfill.finish(1, 1)")
    Session(db).write(start(leader), page(6))
    with fails("token"):
        Session(db).write(first, page())

    if end == "unfinished":
        with fails(end):
            leader("COMMIT")
    else:
        leader(f"SELECT bulkfill.finish(1, 1); {end}")
    rows = (["(1)", "(6)"], ["(5)"]) if end == "COMMIT" else (["(1)"], [])
    assert (db.rows(), db.rows("u")) == rows


def sharing(locking=0, expected_kb=-1):
    return REQUEST + section(1001, locking, expected_kb, 1, 0, 0)


def row(leaf=0, natts=1):
    return struct.pack("=ii18xHHBxi", leaf, 28, natts, 0, 24, 7)


def insert(rows, compressed=False):
    return f"SELECT bulkfill.insert_rows('\\x{rows.hex()}', {compressed});"


def test_rows_and_pages_count_together(db, leader):
    leader("BEGIN")
    Session(db).write(start(leader, request=sharing()), page())
    leader(insert(row() * 2) + "SELECT bulkfill.finish(1, 3); COMMIT")
    assert db.rows() == ["(1)", "(7)", "(7)", "(7)"]


@pytest.mark.parametrize(
    "request_, statements, pattern",
    [
        (sharing(), insert(row(leaf=1)), "no leaf"),
        (sharing(), insert(row(leaf=-1)), "no target"),
        (sharing(), insert(row(natts=2)), "malformed"),
        (sharing(), insert(row()[:-1]), "malformed|insufficient"),
        (sharing(), insert(row(), compressed=True), "malformed"),
        (sharing(), insert(row()) + "SELECT bulkfill.finish(0, 2)", "did not store"),
        (sharing(), "SAVEPOINT s;" + insert(row()), "subtransaction"),
        (sharing(), "CREATE TABLE u ();" + insert(row()), "other changes"),
        (sharing(), "SELECT bulkfill.claim(1)", "no target"),
        (sharing(locking=2), insert(row()), "only pages"),
        (REQUEST, insert(row()), "only pages"),
    ],
    ids=range(11),
)
def test_misplaced_rows_commit_nothing(db, leader, request_, statements, pattern):
    leader("BEGIN")
    start(leader, request=request_)
    with fails(pattern):
        leader(statements)
    leader("COMMIT")
    assert db.rows() == ["(1)"]


def test_pages_need_a_claim_and_a_load_that_takes_them(db, leader):
    leader("BEGIN")
    token = start(leader, request=sharing(expected_kb=1))
    with fails("takes no pages"):
        Session(db).write(token, page())
    leader("ROLLBACK")

    db.sql("CREATE TABLE p (a int) PARTITION BY LIST (a)")
    db.sql("ALTER TABLE p ATTACH PARTITION t DEFAULT")
    leader("BEGIN")
    token = start(leader, "p", sharing())
    with fails("not claimed"):
        Session(db).write(token, page())
    leader("SELECT bulkfill.claim(0)")
    Session(db).write(token, page())
    leader("SELECT bulkfill.finish(1, 1); COMMIT")
    assert db.rows() == ["(1)", "(7)"]


def work(nworkers=1):
    return sharing() + section(1002, nworkers, 1, 0)


@pytest.fixture
def builder(db):
    """A leader, the token of its load into an empty table, and a writer."""
    db.sql("CREATE TABLE t (a int); CREATE INDEX ON t (a)")
    leader, writer = Session(db), Session(db)
    leader("BEGIN")
    token = start(leader, request=work())
    writer.write(token, page())
    yield leader, token, writer
    db.assert_intact()


STEPS = ["flush_keys", "divide_indexes", "pack_indexes"]


def take_steps(builder, steps):
    leader, token, writer = builder
    for step in steps:
        if step == "divide_indexes":
            leader("SELECT bulkfill.divide_indexes()")
        else:
            writer(f"SELECT bulkfill.{step}(%s)", token)


@pytest.mark.parametrize("steps", [STEPS, STEPS[:2], STEPS[1:], STEPS[:1], []], ids=str)
def test_an_index_is_whole_whichever_steps_are_left_out(db, builder, steps):
    take_steps(builder, steps)
    builder[0]("SELECT bulkfill.finish(1, 1); COMMIT")
    db.sql("SET enable_seqscan = off")
    assert db.sql("SELECT a FROM t WHERE a = 7") == [(7,)]


def test_steps_in_the_wrong_order_commit_nothing(db, builder):
    leader, token, writer = builder
    with fails("no indexes that are ready"):
        take_steps(builder, ["pack_indexes"])
    with fails("do not draw the default"):
        writer("SELECT bulkfill.draw_defaults(%s, '\\x01000000', true)", token)
    take_steps(builder, STEPS)
    leader("SAVEPOINT s")
    with fails("cannot divide"):
        take_steps(builder, ["divide_indexes"])
    leader("ROLLBACK TO s; RELEASE s")
    writer.write(token, page())
    with fails("does not have the rows"):
        leader("SELECT bulkfill.finish(2, 2)")
    leader("COMMIT")
    assert db.rows() == []
    with fails("open load"):
        take_steps(builder, ["pack_indexes"])
