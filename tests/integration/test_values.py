"""Each native encoder gives the server's very bytes, and takes nothing it refuses."""

import csv
import random

import pytest
from harness import assert_same_as_copy, values

TUPLES = """
    SELECT lp_len, t_hoff, t_bits, t_infomask & 7, t_infomask2, t_data::text
    FROM generate_series(0, pg_relation_size('t') / 8192 - 1) b,
         heap_page_items(get_raw_page('t', b::int))
    ORDER BY b, lp
"""

# COPY as a judge of single rows.
JUDGE = """
    CREATE FUNCTION copy_each(folder text, count int, format text) RETURNS void
    LANGUAGE plpgsql AS $$ BEGIN FOR i IN 0 .. count - 1 LOOP BEGIN
        EXECUTE format('COPY judged FROM %L (FORMAT %s)', folder || i, format);
    EXCEPTION WHEN others THEN END; END LOOP; END $$
"""


def schema(type_name):
    """No TOAST, whose pointers would differ; an odd offset, to show the padding."""
    return f"CREATE TABLE t (odd bool, v {type_name}) WITH (toast_tuple_target = 8160)"


def short_values(type_name, count):
    rng = random.Random(type_name)
    made = (values.NATIVE[type_name](rng) for _ in range(count))
    return [value for value in made if len(value) < 400]


def assert_same_bytes_in_both_forms(db, type_name, env=None):
    data = "".join(values.csv_line(["t", v]) for v in short_values(type_name, 1500))
    options = dict(query=TUPLES, method="direct", refused=False, env=env)
    assert_same_as_copy(db, schema(type_name), data, ["-j1", "-Fcsv"], **options)

    binary = db.file("")
    db.sql("COPY t TO %s (FORMAT binary); DROP TABLE t", [str(binary)])
    flags = ["-j1", "-Fbinary"]
    data = binary.read_bytes()
    assert_same_as_copy(db, schema(type_name), data, flags, "FORMAT binary", **options)
    db.sql("DROP TABLE t")


@pytest.mark.parametrize("part", range(4))
def test_tuples_are_copys_byte_for_byte(db, part):
    db.sql(values.TYPES_SQL)
    for type_name in list(values.NATIVE)[part::4]:
        assert_same_bytes_in_both_forms(db, type_name)


def test_local_times_follow_the_zone(db):
    for zone in [
        "America/New_York",
        "Europe/Dublin",
        "Australia/Lord_Howe",
        "Pacific/Apia",
        "Africa/Casablanca",
        "<+0330>-3:30",
    ]:
        db.sql("SET TimeZone = %s", [zone])
        assert_same_bytes_in_both_forms(db, "timestamptz", env={"PGTZ": zone})


def assert_native(db, type_name, spelt, settings=""):
    """The client alone gives these values COPY's bytes, under these settings."""
    env = {"PGOPTIONS": f"-c log_statement=all {settings}"}
    for setting in settings.split()[1::2]:
        db.sql("SELECT set_config(%s, %s, false)", setting.split("="))
    start = len(db.server.log())
    data = "".join(values.csv_line(["t", value]) for value in spelt)
    options = dict(query=TUPLES, method="direct", refused=False, env=env)
    assert_same_as_copy(db, schema(type_name), data, ["-j1", "-Fcsv"], **options)
    assert "bulkfill.convert" not in db.server.log()[start:], type_name
    db.sql("DROP TABLE t")


def test_common_spellings_need_no_server(new_server):
    rng = random.Random(1)

    def many(maker, *arguments):
        return [maker(rng, *arguments) for _ in range(3000)]

    with new_server({"timezone": "UTC"}).create_database() as db:
        db.sql(values.TYPES_SQL)
        for type_name, maker in {
            "inet": values.address(False),
            "cidr": values.address(True),
            "macaddr": values.macaddr,
            "time": values.spelt_time,
            "float4": values.long_float("f"),
            "float8": values.long_float("d"),
            "natural_number": values.NATIVE["natural_number"],
            "word": values.NATIVE["word"],
            "stamp": values.spelt_timestamp,
        }.items():
            assert_native(db, type_name, many(maker))
        for style in ["postgres", "sql_standard"]:
            setting = f"-c IntervalStyle={style}"
            assert_native(db, "interval", many(values.interval), setting)
        for order in ["MDY", "DMY"]:
            spelt = many(values.spelt_timestamp, order == "DMY")
            for type_name in ["date", "timestamp", "timestamptz"]:
                assert_native(db, type_name, spelt, f"-c DateStyle={order}")


@pytest.mark.parametrize(
    "type_name, setting, value",
    [
        ("interval", "IntervalStyle=sql_standard", "-1 day 02:00:00"),
        ("date", "DateStyle=YMD", "01/02/03"),
        ("date", "DateStyle=YMD", "12 Jan 2024"),
        ("timestamptz", "TimeZone=PM-3", "2024-01-19 05:00 PM"),
        ("timestamptz", "TimeZone=UTC-3", "2024-01-19 05:00 UTC"),
    ],
)
def test_spellings_that_a_setting_gives_another_meaning(db, type_name, setting, value):
    db.sql("SELECT set_config(%s, %s, false)", setting.split("="))
    env = {"PGOPTIONS": f"-c {setting}"}
    assert_same_as_copy(db, schema(type_name), f"t,{value}\n", query=TUPLES, env=env)


def test_pgvectors_vectors(new_server):
    with new_server().create_database() as db:
        if not db.sql("SELECT 1 FROM pg_available_extensions WHERE name = 'vector'"):
            pytest.skip("this server has no pgvector")
        db.sql("CREATE EXTENSION vector;" + JUDGE)
        rng = random.Random(1)

        def vector(count):
            floats = [values.long_float("f")(rng) for _ in range(count - 1)]
            return "[" + rng.choice([",", ", "]).join([*floats, "-0"]) + "]"

        assert_native(db, "vector", [vector(rng.randint(1, 40)) for _ in range(500)])
        assert_native(db, "vector(3)", [vector(3) for _ in range(500)])
        spoilt = [values.spoil(rng, vector(rng.choice([2, 3, 3]))) for _ in range(300)]
        spoilt += ["[]", "[1,2,NaN]", "[1,2,1e39]", "[1,2,1e-46]", "[1,2,3,]"]
        lines = [values.csv_line([value]).encode() for value in spoilt]
        assert_same_verdicts(db, "vector(3)", lines, "csv")
        for count, refused in [(16000, False), (16001, True)]:
            data = values.csv_line([vector(count)])
            assert_same_as_copy(db, "CREATE TABLE t (v vector)", data, refused=refused)
            db.sql("DROP TABLE t")


def assert_same_verdicts(db, type_name, inputs, format):
    """Each input is a file of one row; pg_bulkfill skips those that COPY refuses."""
    folder = db.file("").parent
    for number, data in enumerate(inputs):
        (folder / str(number)).write_bytes(data)
    db.sql(f"CREATE TABLE t (v {type_name}); CREATE TABLE judged (LIKE t)")
    db.sql("SELECT copy_each(%s, %s, %s)", [f"{folder}/", len(inputs), format])
    paths = [folder / str(number) for number in range(len(inputs))]
    db.load("-qj1", "-F", format, "--max-errors=all", "t", *paths)
    assert db.rows("t") == db.rows("judged"), type_name
    db.sql("DROP TABLE t, judged")


@pytest.mark.parametrize("part", range(4))
def test_near_misses_get_the_servers_verdict(db, part):
    db.sql(values.TYPES_SQL + JUDGE)
    for type_name in list(values.NATIVE)[part::4]:
        rng = random.Random(type_name)
        spoilt = [values.spoil(rng, value) for value in short_values(type_name, 250)]
        lines = [values.csv_line([value]).encode() for value in spoilt]
        assert_same_verdicts(db, type_name, lines, "csv")


def test_spoilt_binary_values_get_the_servers_verdict(db):
    db.sql(values.TYPES_SQL + JUDGE)
    for type_name in (name for name in values.NATIVE if "[" not in name):
        rng = random.Random(type_name)
        send = db.value(
            "SELECT typsend FROM pg_type WHERE oid = %s::regtype", [type_name]
        )
        query = f"SELECT {send}(v::{type_name}) FROM unnest(%s) v"
        inputs = []
        for (sent,) in db.sql(query, [short_values(type_name, 60)]):
            field = bytearray(sent)
            at = rng.randint(0, len(field))
            field[at : at + rng.choice([1, 1, 1, 0])] = rng.randbytes(
                rng.random() < 0.9
            )
            row = b"\0\1" + len(field).to_bytes(4, "big") + field
            inputs.append(b"PGCOPY\n\xff\r\n" + bytes(9) + row + b"\xff\xff")
        assert_same_verdicts(db, type_name, inputs, "binary")


def test_the_copy_methods_binary_gives_the_same_values(db):
    """Values that are all native, so that no batch falls back to text."""
    types = "bool int2 int4 int8 float4 float8 numeric(15,2) numeric text char(12)"
    types += " date time(1) timestamp(0) timestamptz uuid bytea json jsonb"
    types += " inet cidr macaddr interval"
    columns = ", ".join(f"c{i} {name}" for i, name in enumerate(types.split()))
    rng = random.Random(1)
    rows = []
    for i in range(3000):
        number = f"{rng.randint(-(10**9), 10**9) / 10 ** rng.randrange(12):.{i % 9}f}"
        instant = f"{1000 + i}-02-28 23:59:59.{i}"
        row = [
            "tf"[i % 2],
            *[str(rng.randint(-32768, 32767) << n) for n in (0, 16, 48)],
        ]
        row += [number] * 4 + [values.text(200)(rng), values.text(12)(rng)]
        row += [instant[:10], instant[11:], instant, instant + "+02", "ab" * 16]
        row += ["\\x%04x" % i, *['{"b": [1.50], "a": "é"}'] * 2]
        row += [values.address(False)(rng), values.address(True)(rng)]
        row += [values.macaddr(rng), values.interval(rng)]
        rows.append([None if rng.random() < 0.05 else value for value in row])

    db.sql(f"ALTER DATABASE {db.name} SET log_statement = 'mod'")
    start = len(db.server.log())
    data = "".join(map(values.csv_line, rows))
    flags = ["-Fcsv", "--method=copy"]
    assert_same_as_copy(db, f"CREATE TABLE t ({columns})", data, flags, refused=False)
    statements = [
        line for line in db.server.log()[start:].split("\n") if "STDIN" in line
    ]
    assert len(statements) == 1 and "binary" in statements[0]


def test_the_copy_method_goes_on_in_text_for_an_odd_value(db):
    data = "1,2024-01-01\n" * 30000 + "2,19990108\n" + "3,2024-01-02\n" * 30000
    schema = "CREATE TABLE t (a int, b date)"
    assert_same_as_copy(db, schema, data, ["-Fcsv", "--method=copy"], refused=False)


def test_now_is_one_instant_for_all_workers(db):
    db.sql("CREATE TABLE t (a timestamptz, b timestamptz DEFAULT now(), c text)")
    db.load("-j4", "-c", "a,c", "t", db.file(("now," + "x" * 200 + "\n") * 20000))
    assert db.sql("SELECT count(DISTINCT a), bool_and(a = b) FROM t") == [(1, True)]


def test_postgis_geometry(db):
    if not db.sql("SELECT 1 FROM pg_available_extensions WHERE name = 'postgis'"):
        pytest.skip("this server has no PostGIS")
    db.sql("CREATE EXTENSION postgis")
    ring = ",".join(f"{i} {i * i % 1009}" for i in range(2000))
    shapes = ["SRID=4326;POINT(1 2)", "POINT(3 4)", f"LINESTRING({ring})"]
    path = db.file("")
    with open(path, "w", newline="") as out:
        csv.writer(out).writerows([shape] for shape in shapes)
    schema = (
        "CREATE TABLE t (g geometry(Geometry, 4326)); CREATE INDEX ON t USING gist (g)"
    )
    assert_same_as_copy(db, schema, path.read_bytes(), method="direct", refused=False)
