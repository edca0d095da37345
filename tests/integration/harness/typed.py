"""Random tables, for the formats whose values have types of their own."""

import datetime
import random
import uuid

LETTERS = "ab Z'\"\\,{}\n\t/é€😀"


def _text(rng):
    return "".join(rng.choices(LETTERS, k=rng.choice([0, 1, 5, 12, 13, 200])))


def _decimal(precision, scale):
    def make(rng):
        digits = str(rng.randrange(10 ** rng.randint(1, precision))).zfill(scale + 1)
        point = len(digits) - scale
        return rng.choice(["", "-"]) + f"{digits[:point]}.{digits[point:]}".rstrip(".")

    return make


def _moment(rng):
    micros = rng.randrange(9998 * 365 * 86400 * 10**6)
    return datetime.datetime(1, 1, 3) + datetime.timedelta(microseconds=micros)


def _integer(bits):
    limit = 2 ** (bits - 1)
    return lambda rng: str(rng.choice([-limit, limit - 1, rng.randrange(-99, limit)]))


def _float(rng):
    if rng.random() < 0.1:
        return rng.choice(["NaN", "Infinity", "-Infinity", "0"])
    return repr(rng.uniform(-1, 1) * 10 ** rng.randint(-20, 20))


# Each type has the same name in both SQLs, and both read the text that is made.
SCALARS = {
    "boolean": lambda rng: rng.choice(["true", "false"]),
    "smallint": _integer(16),
    "integer": _integer(32),
    "bigint": _integer(64),
    "real": lambda rng: str(rng.randrange(-(10**6), 10**6) / 64),
    "float8": _float,
    "text": _text,
    "uuid": lambda rng: str(uuid.UUID(int=rng.getrandbits(128))),
    "date": lambda rng: _moment(rng).date().isoformat(),
    "time": lambda rng: _moment(rng).time().isoformat(),
    "timestamp": lambda rng: _moment(rng).isoformat(" "),
    "timestamptz": lambda rng: _moment(rng).isoformat(" ") + "+00",
    **{
        f"numeric({p},{s})": _decimal(p, s)
        for p, s in [(4, 1), (9, 0), (9, 2), (18, 3), (18, 4), (38, 0), (38, 37)]
    },
}


def _literal(rng, base, is_array):
    if rng.random() < 0.1:
        return "NULL"
    if is_array:
        items = [_literal(rng, base, False) for _ in range(rng.randint(1, 3))]
        return f"ARRAY[{', '.join(f'{item}::{base}' for item in items)}]"
    return "'" + SCALARS[base](rng).replace("'", "''") + "'"


def random_table(seed, arrays):
    """The definitions of some columns, and a query for rows of them."""
    rng = random.Random(seed)
    bases = rng.sample(sorted(SCALARS), rng.randint(1, len(SCALARS)))
    types = [base + "[]" * (arrays and rng.random() < 0.4) for base in bases]

    def row():
        values = (_literal(rng, b, b != t) + f"::{t}" for b, t in zip(bases, types))
        return f"({', '.join(values)})"

    names = [f"c{n}" for n in range(len(types))]
    rows = ", ".join(row() for _ in range(40))
    return (
        ", ".join(map(" ".join, zip(names, types))),
        f"SELECT * FROM (VALUES {rows}) v ({', '.join(names)})",
    )
