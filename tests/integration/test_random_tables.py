"""Random tables and random rows, good and bad, against server-side COPY."""

import os
import random

import psycopg2
import pytest
from harness import assert_same_as_copy, values
from harness.faults import fault

TABLES = int(os.environ.get("BULKFILL_TABLES", 120))
PARTS = 4

MAKERS = {**values.NATIVE, **values.OTHERS, "text ": values.wide, "bytea ": values.wide}
PACKABLE = ("text", "varchar", "char(", "bytea", "json", "numeric")
KEY_TYPES = (
    "bool int2 int4 int8 text date timestamptz uuid bytea numeric(6) mood".split()
)


# These have no B-tree operator class, or values that may be too long for one.
UNORDERED = ("json", "jsonb", "point", "text ", "bytea ")
TEXTUAL = ("text", "varchar", "char(", "bpchar")

# Each is an expression on the columns k and n, which every table has.
GENERATED = [
    "int8 GENERATED ALWAYS AS (n * 3)",
    "bool GENERATED ALWAYS AS (k IS NULL)",
    "text GENERATED ALWAYS AS (repeat('ab', n * 9 * (n % 40 / 39)))",
    "numeric(4, 1) GENERATED ALWAYS AS (1000.0 / nullif(n, 7))",
]
CHECKS = ["n < 250", "n > 0", "k IS NOT NULL OR n <> 150", "now() > to_timestamp(n)"]


def literal(value):
    return "'" + value.replace("'", "''") + "'"


class RandomTable:
    def __init__(self, db, rng):
        self.db = db
        self.rng = rng
        names = list(MAKERS) + ["text ", "bytea "] * 4
        self.types = {f"c{i}": rng.choice(names) for i in range(rng.randint(1, 12))}
        self.types["k"] = rng.choice(KEY_TYPES)
        self.null_rate = rng.choice([0, 0.1, 0.6])
        self.keys = self.sorted_keys()
        self.known_keys = False
        self.statements = []
        self.define("t", partitioned=rng.random() < 0.4)
        self.add_generated_columns()
        self.add_foreign_key()
        self.given = [name for name in self.types if rng.random() < 0.85] or ["k"]
        rng.shuffle(self.given)

    def value(self, name):
        return MAKERS[self.types[name]](self.rng)

    def sorted_keys(self):
        made = [self.value("k") for _ in range(6)]
        query = f"SELECT DISTINCT v::{self.types['k']} k FROM unnest(%s) v ORDER BY 1"
        return [k for k, in self.db.sql(f"SELECT k::text FROM ({query}) s", [made])]

    def column_definition(self, name, is_root):
        definition = f"{name} {self.types[name]}"
        if is_root and self.rng.random() < 0.3:
            definition += f" DEFAULT {literal(self.value(name))}"
        return definition

    def create(self, table, is_root, suffix=""):
        """With the columns in any order, and dropped ones among them."""
        rng = self.rng
        columns = [self.column_definition(name, is_root) for name in self.types]
        columns.append("n serial" if is_root else "n int NOT NULL")
        dropped = [f"gone{i}" for i in range(rng.choice([0, 0, 1, 3]))]
        columns += [
            f"{name} {rng.choice(['int8', 'text', 'bool'])}" for name in dropped
        ]
        rng.shuffle(columns)
        unlogged = "UNLOGGED" if not suffix and rng.random() < 0.3 else ""
        options = suffix or rng.choice(["", "", "WITH (fillfactor = 30)"])
        self.statements.append(
            f"CREATE {unlogged} TABLE {table} ({', '.join(columns)}) {options}"
        )
        self.statements += [f"ALTER TABLE {table} DROP {name}" for name in dropped]
        for name, type_name in self.types.items():
            if type_name.startswith(PACKABLE) and rng.random() < 0.3:
                storage = rng.choice(["plain", "main", "external", "extended"])
                self.statements.append(
                    f"ALTER TABLE ONLY {table} ALTER {name} SET STORAGE {storage}"
                )

    def bounds(self, strategy):
        keys = list(map(literal, self.keys))
        if strategy == "HASH":
            pairs = self.rng.choice(
                [[(3, 0), (3, 1), (3, 2)], [(2, 0), (4, 1), (4, 3)]]
            )
            return [f"FOR VALUES WITH (MODULUS {m}, REMAINDER {r})" for m, r in pairs]
        if strategy == "LIST":
            groups = [keys[::2], keys[1::2] + ["NULL"]]
            bounds = [f"FOR VALUES IN ({', '.join(group)})" for group in groups]
        else:
            edges = ["MINVALUE", *keys[::2]]
            bounds = [
                f"FOR VALUES FROM ({a}) TO ({b})" for a, b in zip(edges, edges[1:])
            ]
        return bounds + ["DEFAULT"] * (self.rng.random() < 0.9)

    def define(self, table, partitioned):
        rng = self.rng
        if not partitioned:
            self.create(table, table == "t")
        else:
            strategy = rng.choice(["HASH", "LIST", "RANGE"])
            key = rng.choice(["k", "k", "(CASE WHEN n > 0 THEN k END)"])
            key += ", n" * (strategy == "HASH" and rng.random() < 0.5)
            self.create(table, table == "t", f"PARTITION BY {strategy} ({key})")
            for number, bound in enumerate(self.bounds(strategy)):
                child = f"{table}_{number}"
                self.define(child, table == "t" and rng.random() < 0.2)
                self.statements.append(
                    f"ALTER TABLE {table} ATTACH PARTITION {child} {bound}"
                )
        for chance, statement in [
            (0.5, self.index(may_be_unique=not partitioned)),
            (0.3, self.index(may_be_unique=not partitioned)),
            (0.1, self.index(may_be_unique=False)),
            (0.2, f"ALTER TABLE {{}} ADD CHECK ({rng.choice(CHECKS)})"),
            (0.05, "ALTER TABLE {} ALTER c0 SET NOT NULL"),
        ]:
            if rng.random() < chance and (table == "t" or not partitioned):
                self.statements.append(statement.format(table))

    def index(self, may_be_unique):
        rng = self.rng
        names = ["n"] + [n for n, kind in self.types.items() if kind not in UNORDERED]
        chosen = rng.choices(names, k=rng.randint(1, 3))
        unique = may_be_unique and rng.random() < 0.3
        chosen += ["n"] * (unique and rng.random() < 0.8)
        keys = []
        for name in chosen:
            kind = self.types.get(name, "int")
            collates = kind.startswith(TEXTUAL) and "[" not in kind
            keys.append(
                name
                + ' COLLATE "POSIX"' * (collates and rng.random() < 0.3)
                + rng.choice(["", "", " DESC", " NULLS FIRST", " DESC NULLS LAST"])
            )
        keys += ["(n % 5)"] * (rng.random() < 0.05)
        return (
            f"CREATE {'UNIQUE' * unique} INDEX ON {{}} ({', '.join(keys)})"
            + f" INCLUDE ({rng.choice(names)})" * (rng.random() < 0.2)
            + " NULLS NOT DISTINCT" * (unique and rng.random() < 0.3)
            + rng.choice(["", " WITH (fillfactor = 10)", " WITH (fillfactor = 100)"])
            + " WHERE n > 9" * (rng.random() < 0.05)
        )

    def add_generated_columns(self):
        rng = self.rng
        kinds = ["STORED", "STORED"] + ["VIRTUAL"] * (self.db.server.version >= 18)
        for number in range(rng.choice([0, 0, 0, 1, 2])):
            kind = rng.choice(kinds)
            definition = rng.choice(GENERATED if kind == "STORED" else GENERATED[:1])
            rule = rng.choice(
                ["", "", "", "NOT NULL", f"CHECK (g{number} IS NOT NULL)"]
            )
            self.statements.append(
                f"ALTER TABLE t ADD g{number} {definition} {kind} {rule}"
            )
            if kind == "STORED" and rng.random() < 0.4:
                self.statements.append(f"CREATE INDEX ON t (g{number})")

    def add_foreign_key(self):
        """On the serial number, on the key that is often known, or on both."""
        rng = self.rng
        if rng.random() < 0.7:
            return
        columns = rng.choice(["n", "n", "k", "k, n"])
        self.known_keys = "k" in columns
        keys = f"unnest(ARRAY[{', '.join(map(literal, self.keys))}]) k"
        self.statements += [
            f"""CREATE TABLE p AS SELECT DISTINCT {columns} FROM
            (SELECT k::{self.types['k']} FROM {keys}) s,
            generate_series(1::int8, {rng.choice([250, 2000, 2000])}) n""",
            f"ALTER TABLE p ADD PRIMARY KEY ({columns})",
            f"""ALTER TABLE t ADD FOREIGN KEY ({columns}) REFERENCES p
            {rng.choice(['', '', 'MATCH FULL', 'INITIALLY DEFERRED'])}""",
        ]
        self.statements += [f"CREATE INDEX ON t ({columns})"] * (rng.random() < 0.5)

    def row(self):
        rng = self.rng
        row = [
            None if rng.random() < self.null_rate else self.value(n) for n in self.given
        ]
        if "k" in self.given and rng.random() < (0.998 if self.known_keys else 0.5):
            row[self.given.index("k")] = rng.choice(self.keys)
        return row

    def rows(self):
        rng = self.rng
        rows = [self.row() for _ in range(rng.choice([0, 1, 20, 100, 300, 300]))]
        if rows and rng.random() < 0.25:
            row = rng.choice(rows)
            at = rng.randrange(len(row))
            row[at] = values.spoil(rng, row[at] or "")
            row += [None] * (rng.random() < 0.1)
        return rows

    def to_binary(self, text):
        """Through a table without constraints; None if a value is bad."""
        columns = ", ".join(f"{name} {self.types[name]}" for name in self.given)
        path = self.db.file(text)
        try:
            self.db.sql(f"BEGIN; CREATE TABLE plain ({columns})")
            self.db.sql(
                "COPY plain FROM %s; COPY plain TO %s (FORMAT binary)", [str(path)] * 2
            )
        except psycopg2.DatabaseError:
            return None
        finally:
            self.db.sql("ROLLBACK")
        data = bytearray(path.read_bytes())
        if self.rng.random() < 0.2:
            data[self.rng.randrange(len(data))] = self.rng.randrange(256)
        return bytes(data)


def churn(db, table):
    """The indexes take further inserts, deletes and VACUUM."""
    columns = ", ".join([*table.types, "n"])
    db.sql("CREATE TEMPORARY TABLE kept AS SELECT * FROM t WHERE n % 3 > 0")
    db.sql("DELETE FROM t WHERE n % 3 > 0")
    for vacuums in (table.rng.random() < 0.5, True):
        if vacuums:
            db.sql("VACUUM (INDEX_CLEANUP on) t")
        db.sql(
            f"""WITH moved AS (
                DELETE FROM kept WHERE n % 2 = 0 OR {vacuums} RETURNING *)
            INSERT INTO t ({columns}) SELECT {columns} FROM moved"""
        )
    db.sql("DROP TABLE kept")
    db.assert_intact()


def check_one(db, seed):
    """Returns whether it loaded."""
    rng = random.Random(seed)
    table = RandomTable(db, rng)
    rows = table.rows()
    format = rng.choice(["csv", "text", "binary"])
    data = "".join(map(values.csv_line if format == "csv" else values.text_line, rows))
    if format == "binary":
        binary = table.to_binary(data)
        format, data = ("text", data) if binary is None else (format, binary)

    # Half of the loads append, to a row that is there or to a dead one.
    if rng.random() < 0.5:
        table.statements.append(
            "DO $$ BEGIN INSERT INTO t DEFAULT VALUES; SET CONSTRAINTS ALL IMMEDIATE;"
            " EXCEPTION WHEN others THEN END $$"
        )
    method = rng.choice(["direct"] * 5 + ["copy"])
    flags = ["-F", format, "--method", method, "-j", rng.choice("14")]
    flags += ["--verify"] * (rng.random() < 0.1) + ["--compress"] * (rng.random() < 0.1)
    result = assert_same_as_copy(
        db,
        ";\n".join(table.statements),
        data,
        flags,
        f"FORMAT {format}",
        columns=", ".join(table.given),
        query="SELECT tableoid::regclass::text, ROW(t.*)::text FROM t ORDER BY n",
        stdin=rng.random() < 0.2,
        method=method,
        several_faults=True,
        env=fault("few-entries:omit"),
    )
    if result.returncode == 0:
        churn(db, table)
    db.sql("DROP TABLE t; DROP TABLE IF EXISTS p")
    return result.returncode == 0


@pytest.mark.parametrize("part", range(PARTS))
def test_random_tables(db, part, record_property):
    db.sql(values.TYPES_SQL)
    outcomes = []
    for seed in range(part, TABLES, PARTS):
        print("seed", seed)
        outcomes.append(check_one(db, seed))
        if len(outcomes) % 100 == 0:
            db.sql("VACUUM")
    record_property("loaded", sum(outcomes))
    record_property("refused", outcomes.count(False))
    assert len(outcomes) / 3 < sum(outcomes) < len(outcomes)
