"""Random merges give what their rows give, applied one at a time in SQL."""

import os
import random

from harness.jobs import counts, report

MERGES = int(os.environ.get("BULKFILL_MERGES", 24))

# Each row is tried alone.  Its key is recorded whatever becomes of it.
ONE_AT_A_TIME = """DO $$ DECLARE r input; BEGIN
    FOR r IN SELECT * FROM input ORDER BY line LOOP BEGIN
        INSERT INTO expected AS e (a, b, u, p, v) VALUES (r.a, r.b, r.u, r.p, r.v)
        ON CONFLICT {action};
    EXCEPTION WHEN check_violation OR foreign_key_violation THEN NULL;
    END; END LOOP; END $$"""


def create_table(name, nulls, partitioned, second_key):
    """Its last CHECK reads a column that no input gives."""
    sql = f"""CREATE TABLE {name} (a int, b text, u int, p int REFERENCES parent,
        v int CHECK (v <> 0), most int DEFAULT 98, CHECK (v <= most),
        UNIQUE NULLS {nulls} (a, b) {", UNIQUE (a, u)" * second_key})"""
    if not partitioned:
        return sql
    return f"{sql} PARTITION BY HASH (a);" + "".join(
        f"""CREATE TABLE {name}{n} PARTITION OF {name}
        FOR VALUES WITH (MODULUS 3, REMAINDER {n});"""
        for n in range(3)
    )


def make_rows(rng, count, nkeys, bad_share):
    def sometimes(value):
        return None if rng.random() < 0.1 else value

    return [
        (
            sometimes(rng.randrange(nkeys)),
            sometimes(rng.choice("xy")),
            sometimes(rng.randrange(3)),
            9 if rng.random() < bad_share else sometimes(1),
            rng.choice([0, 99]) if rng.random() < bad_share else rng.choice([1, 2]),
        )
        for _ in range(count)
    ]


def as_csv(rows, padding=0):
    """The ignored last field spreads the rows over many chunks, and so workers."""
    return "".join(
        ",".join("" if value is None else str(value) for value in row)
        + f",{'.' * padding}\n"
        for row in rows
    )


def insert(db, table, rows):
    if rows:
        marks = ",".join(["%s"] * len(rows))
        db.sql(f"INSERT INTO {table} VALUES {marks} ON CONFLICT DO NOTHING", rows)


def check_merge(db, seed):
    rng = random.Random(seed)
    mode = ["skip", "update", "sync"][seed % 3]
    nulls = rng.choice(["DISTINCT", "NOT DISTINCT"])
    shape = nulls, rng.random() < 0.3, mode == "skip" and rng.random() < 0.6
    nkeys = rng.choice([3, 40, 400])
    bad_share = rng.choice([0, 0.03])
    old = make_rows(rng, rng.choice([0, 20, 300]), nkeys, 0)
    new = make_rows(rng, rng.choice([5, 60, 600]), nkeys, bad_share)
    if mode == "sync":  # a bad line without a key would keep it from deleting
        new = [row for row in new if row[4] != 0 or None not in row[:2]]

    db.sql("DROP TABLE IF EXISTS t, expected; TRUNCATE input")
    for name in ["t", "expected"]:
        db.sql(create_table(name, *shape))
        insert(db, name, old)
    insert(db, "input", [(line, *row) for line, row in enumerate(new)])
    if mode == "sync":
        same = "=" if nulls == "DISTINCT" else "IS NOT DISTINCT FROM"
        db.sql(
            f"""DELETE FROM expected e WHERE NOT EXISTS (
            SELECT FROM input i WHERE (i.a, i.b) {same} (e.a, e.b))"""
        )
    action = "(a, b) DO UPDATE SET u = r.u, p = r.p, v = r.v"
    db.sql(ONE_AT_A_TIME.format(action="DO NOTHING" if mode == "skip" else action))

    flags = ["--sync" if mode == "sync" else f"--on-conflict={mode}", "--min-rows=0"]
    flags += ["--key=b,a"] * (mode != "skip")
    flags += ["--max-errors=all", "--on-orphan=skip"] * (bad_share > 0)
    flags += ["-Fcsv", "-ca,b,u,p,v,-", f"-j{rng.choice([1, 2, 4])}", "t"]
    cut, padding = rng.randrange(len(new) + 1), rng.choice([0, 5000])
    files = [db.file(as_csv(part, padding)) for part in (new[:cut], new[cut:])]
    nbefore = len(db.rows())
    done = report(db, *flags, *files)

    assert db.rows() == db.rows("expected"), (seed, flags)
    assert len(db.rows()) == nbefore + done["inserted"] - done["deleted"]
    assert sum(counts(done).values()) - done["deleted"] == len(new)

    # The last CHECK never sees a row that has lost to a later one.
    certain = sum(row[3] == 9 or row[4] == 0 for row in new)
    possible = sum(row[3] == 9 or row[4] in (0, 99) for row in new)
    assert (possible if mode == "skip" else certain) <= done["rejected"] <= possible
    return done


def test_random_merges(any_db):
    any_db.sql(
        """CREATE TABLE parent (id int PRIMARY KEY); INSERT INTO parent VALUES (1);
        CREATE TABLE input (line int, a int, b text, u int, p int, v int)"""
    )
    reports = [check_merge(any_db, seed) for seed in range(MERGES)]
    assert len({key for done in reports for key in counts(done)}) == 6
    assert max(done["jobs"] for done in reports) > 1
    any_db.assert_intact()
