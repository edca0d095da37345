"""Seeded values for each type: common spellings, odd ones, and near misses."""

import calendar
import datetime
import ipaddress
import json
import struct

TYPES_SQL = """
    CREATE TYPE mood AS ENUM ('sad', 'ok', 'très bien', '');
    CREATE TYPE pair AS (n int, label varchar(4));
    CREATE DOMAIN natural_number AS int CHECK (VALUE >= 0);
    CREATE DOMAIN stamp AS timestamptz(1) CHECK (VALUE IS NOT NULL OR now() > 'epoch');
    CREATE DOMAIN word AS varchar(9) CHECK (VALUE !~ '99');
    CREATE DOMAIN code AS char(3);
"""


def _digits(rng, most):
    return "".join(rng.choices("00123456789999", k=rng.randint(1, most)))


def integer(bits):
    def make(rng):
        limit = 1 << rng.randint(1, bits - 1)
        value = rng.choice([-limit, limit - 1, rng.randrange(-limit, limit)])
        return rng.choice(["{}"] * 8 + ["{:+}", " {} ", "{:019}"]).format(value)

    return make


def decimal(whole, special=("NaN",)):
    def make(rng):
        if rng.random() < 0.03:
            return rng.choice([*special, "-0", "0.00", ".0005", "-.00004", "0e5"])
        text = rng.choice(["", "", "-", "+"]) + (_digits(rng, whole) if whole else "0")
        if rng.random() < 0.8:
            text += (
                "." + "0" * (0 if whole else 4) + _digits(rng, rng.choice([2, 4, 30]))
            )
        if whole > 20 and rng.random() < 0.3:
            text += rng.choice("eE") + str(rng.randint(-300, 300))
        return text + ("e-1" if rng.random() < 0.05 and "e" not in text.lower() else "")

    return make


def floating(code):
    def make(rng):
        if rng.random() < 0.5:
            return decimal(12, ("NaN", "Infinity", "-inf"))(rng)
        (value,) = struct.unpack(code, rng.randbytes(struct.calcsize(code)))
        return rng.choice(["{!r}", "{:.9g}", "{:.20e}"]).format(value)

    return make


def long_float(code):
    """Up to 17 digits, at or next to the middle between two neighbouring floats."""

    def make(rng):
        bits = rng.getrandbits(24 if code == "f" else 53) * 2 + 1
        middle = bits * 2.0 ** rng.randint(-30, 30) if code == "f" else bits
        digits = rng.randint(8, 16)
        mantissa, exponent = f"{middle:.{digits}e}".split("e")
        if code == "d" and rng.random() < 0.3:
            return str(bits + rng.choice([-1, 0, 0, 1]))
        shift = rng.randint(-24, 9) if code == "d" else 0
        return f"{rng.choice('-0')}{mantissa}e{int(exponent) + shift}"

    return make


def text(most):
    def make(rng):
        alphabet = rng.choice(["abc xyz", "abc xyz", 'aé日🐘 ,"\\\t\n\r.N'])
        size = min(most, rng.choice([1, 9, 33, 65, 124, 128, most]))
        return "".join(rng.choices(alphabet, k=rng.randint(max(0, size - 4), size)))

    return make


def wide(rng):
    size = rng.choice([10, 1900, 2100, 5000, 20000])
    if rng.random() < 0.5:
        return rng.randbytes(size // 2).hex()
    return " ".join(rng.choices(["lorem", "ipsum", "dolor", "sit"], k=size // 6))


def date(rng):
    if rng.random() < 0.05:
        return rng.choice(
            ["infinity", "epoch", "0044-03-15 BC", "Jan 8 1999", "20240229"]
        )
    low, high = rng.choice([(1, 3652059), (693596, 770000), (738000, 740000)])
    return datetime.date.fromordinal(rng.randint(low, high)).isoformat()


def spelt_date(rng, day_first=False):
    day = datetime.date.fromordinal(rng.randint(694000, 766000))
    month, number = (
        rng.choice(["{}", "{:02}"]).format(n) for n in day.timetuple()[1:3]
    )
    name = rng.choice([calendar.month_abbr, calendar.month_name])[day.month]
    name = rng.choice([name, name.upper(), name.lower()])
    pair = [number, month] if day_first else [month, number]
    year = str(day.year)
    return rng.choice(
        [
            rng.choice("//-.").join([*pair, rng.choice([year, year, year[2:]])]),
            rng.choice("/-.").join([year, month, number]),
            f"{name} {number}{rng.choice([',', ''])} {year}",
            rng.choice(" -").join([number, name, year]),
        ]
    )


def spelt_time(rng):
    value = f"{rng.choice(['{}', '{:02}']).format(rng.randrange(13))}:"
    value += f"{rng.randrange(60):02}" + rng.choice(["", ":00", ":59", ":07.25"])
    return value + rng.choice(["", " AM", " PM", "pm", " am"])


def spelt_timestamp(rng, day_first=False):
    zone = rng.choice([""] * 4 + [" +02", " -03:30", " UTC", " Z"])
    return f"{spelt_date(rng, day_first)} {spelt_time(rng)}{zone}"


def interval(rng):
    """Only a later part is negative, as the first one's sign may apply to all."""
    counts = [rng.choice([0, 1, 2, 59, 1000, 9999999]) for _ in range(7)]
    counts[6] = rng.choice([counts[6], f"{counts[6]}.{_digits(rng, 6)}"])
    chosen = sorted(rng.sample(range(7), rng.randint(1, 4)))
    if rng.random() < 0.25:
        parts = [f"{counts[i]}{'YMWDHMS'[i]}" for i in chosen]
        days = sum(i < 4 for i in chosen)
        return f"P{''.join(parts[:days])}T{''.join(parts[days:])}".rstrip("T")
    words = [
        "year yr",
        "mon month",
        "week",
        "day",
        "hour hr",
        "min minute",
        "sec second",
    ]
    parts = [
        f"{counts[i]} {rng.choice(words[i].split())}{rng.choice(['', 's'])}"
        for i in chosen
    ]
    if rng.random() < 0.5:
        clock = f"{counts[4]:02}:{rng.randrange(60):02}"
        clock += rng.choice(["", ":59", f":07.{_digits(rng, 6)}"])
        parts = parts[: sum(i < 4 for i in chosen)] + [clock]
    signs = [rng.choice(["", "", "-", "+"]) for _ in parts]
    signs[0] *= len(parts) == 1
    return " ".join(map(str.__add__, signs, parts))


def address(is_network):
    def make(rng):
        kind = rng.choice([ipaddress.IPv4Interface, ipaddress.IPv6Interface])
        size = 4 if kind is ipaddress.IPv4Interface else 16
        chunks = (rng.choice([b"\0\0", rng.randbytes(2)]) for _ in range(size // 2))
        nbits = rng.choice([8 * size, rng.randint(0, 8 * size)])
        value = kind((b"".join(chunks), nbits))
        value = value.network if is_network else value
        spelt = rng.choice([value.compressed, value.exploded.upper()])
        return spelt.partition("/")[0] if nbits == 8 * size else spelt

    return make


def macaddr(rng):
    return rng.choice([str.lower, str.upper])(rng.randbytes(6).hex(rng.choice(":-")))


def time(rng):
    value = (
        f"{rng.choice([0, 1, 2, 3, 23, rng.randrange(24)]):02}:{rng.randrange(60):02}"
    )
    if rng.random() < 0.9:
        value += f":{rng.choice([0, 59, rng.randrange(60)]):02}"
        if rng.random() < 0.6:
            value += "." + rng.choice(["5", "995", _digits(rng, 7)])
    return value


def timestamp(rng):
    day = date(rng)
    if len(day) != 10 or " " in day or rng.random() < 0.05:
        return day
    if rng.random() < 0.3:  # when clocks change
        day = (
            f"{day[:4]}-{rng.choice(['03', '04', '10', '11'])}-{rng.randint(1, 30):02}"
        )
    zone = rng.choice([""] * 8 + ["Z", "+02", "-0330", "+05:45", "-15:59", " UTC"])
    return day + rng.choice("  T") + time(rng) + zone


def uuid(rng):
    digits = rng.choice([str.lower, str.upper])(rng.randbytes(16).hex())
    parts = [digits[:8], digits[8:12], digits[12:16], digits[16:20], digits[20:]]
    return rng.choice(["-".join(parts)] * 4 + [digits, "{%s}" % digits])


def bytea(rng):
    hexadecimal = "\\x" + rng.randbytes(rng.choice([0, 1, 3, 4, 5, 130])).hex()
    return rng.choice([hexadecimal] * 4 + ["plain é", "a\\000\\\\"])


def _json_value(rng, depth):
    kind = rng.randrange(7 if depth < 3 else 4)
    if kind == 0:
        return rng.choice(["true", "false", "null"])
    if kind == 1:
        number = rng.choice(["0", "-0", str(rng.randint(-(10**12), 10**12))])
        return number + rng.choice(["", "", ".50", "e2", ".0001E-70", "E+300"])
    if kind < 4:
        return json.dumps(text(9)(rng), ensure_ascii=rng.random() < 0.5)
    count = rng.choice([0, 1, 2, 3, 5] + [17, 35] * (depth == 0))
    values = [_json_value(rng, depth + 1 + (count > 5)) for _ in range(count)]
    if kind == 4:
        return "[" + " ,".join(values) + "]"
    keys = [rng.choice(["", "k", "é", "\\n"]) + str(rng.randrange(900)) for _ in values]
    return "{" + ",\n".join(f'"{k}": {v}' for k, v in zip(keys, values)) + "} "


def document(rng):
    return _json_value(rng, 0)


def array(element):
    def make_element(rng):
        if rng.random() < 0.1:
            return rng.choice(["NULL", "null"])
        value = element(rng)
        if value.replace("-", "").replace(".", "").isalnum() and rng.random() < 0.8:
            return value
        return '"' + value.replace("\\", "\\\\").replace('"', '\\"') + '"'

    def make(rng):
        elements = [make_element(rng) for _ in range(rng.choice([0, 1, 2, 8, 9]))]
        separator = rng.choice([","] * 9 + [" , "])
        return "{" + separator.join(elements) + "}"

    return make


def mix(*makers):
    return lambda rng: rng.choice(makers)(rng)


def one_of(*values):
    return lambda rng: rng.choice(values)


MOOD = one_of("sad", "ok", "très bien", "")
NATIVE = {
    "bool": one_of("t", "f", "TRUE", "false", "1", "0", "yes", "Off", "on", "n", "tr"),
    "int2": integer(16),
    "int4": integer(32),
    "int8": integer(64),
    "float4": mix(floating("f"), long_float("f")),
    "float8": mix(floating("d"), long_float("d")),
    "numeric": decimal(40, ("NaN", "Infinity")),
    "numeric(15,2)": decimal(8),
    "numeric(6)": decimal(5),
    "numeric(12,5)": decimal(6),
    "numeric(5,-2)": decimal(6),
    "numeric(3,6)": decimal(0),
    "text": text(200),
    "varchar(9)": text(9),
    "varchar(127)": text(127),
    "char(1)": text(1),
    "char(12)": text(12),
    "char(40)": text(40),
    "char(130)": text(130),
    "bpchar": text(20),
    "code": text(3),
    "date": mix(date, date, spelt_date, spelt_timestamp),
    "time": mix(time, spelt_time),
    "time(1)": time,
    "timestamp": mix(timestamp, spelt_timestamp),
    "timestamp(0)": timestamp,
    "timestamptz": mix(timestamp, timestamp, spelt_timestamp),
    "timestamptz(3)": timestamp,
    "uuid": uuid,
    "bytea": bytea,
    "json": document,
    "jsonb": document,
    "mood": MOOD,
    "interval": mix(
        *[interval] * 9, one_of("-1 day 2 hours", "1.5 days", "@ 1 day ago")
    ),
    "inet": mix(
        *[address(False)] * 9, one_of("::ffff:1.2.3.4", "010.1.1.1", "10.1/16")
    ),
    "cidr": mix(*[address(True)] * 9, one_of("10", "224.0.0.0", "192.168.1")),
    "macaddr": mix(*[macaddr] * 9, one_of("0800.2b01.0203", "8:0:2b:1:2:3")),
    "natural_number": one_of("0", "7", "12345"),
    "stamp": timestamp,
    "word": text(9),
    "int2[]": array(integer(16)),
    "int8[]": array(integer(64)),
    "bool[]": array(one_of("t", "f")),
    "text[]": array(text(9)),
    "char(5)[]": array(text(5)),
    "numeric(7,2)[]": array(decimal(4)),
    "timestamptz[]": array(timestamp),
    "uuid[]": array(uuid),
    "inet[]": array(address(False)),
    "macaddr[]": array(macaddr),
    "interval[]": array(interval),
    "mood[]": array(MOOD),
}
OTHERS = {
    "interval hour to minute": one_of("1 day", "P1Y2M", "-03:04:05.6"),
    "timetz": one_of("04:05:06+05:30", "23:59"),
    "macaddr8": one_of("08:00:2b:01:02:03"),
    "name": text(70),
    '"char"': one_of("x", ""),
    "point": one_of("(1.5,-2)"),
    "int4range": one_of("[1,5)", "empty"),
    "pair": one_of("(1,ab)", "(,)"),
    "natural_number[]": one_of("{0}", "{7,NULL}"),
    "code[]": array(text(3)),
}


def spoil(rng, value):
    """A small change, which may or may not leave the value valid."""
    at = rng.randint(0, len(value))
    insert = rng.choice(["", "", *'0199-+.,:eExZ_ {}[]"\\/', "99999999999"])
    return value[:at] + insert + value[at + rng.randrange(2) :]


def csv_line(values):
    def field(value):
        if value is None:
            return ""
        if value in ("", "\\.") or any(c in value for c in ',"\r\n'):
            return '"' + value.replace('"', '""') + '"'
        return value

    return ",".join(map(field, values)) + "\n"


def text_line(values):
    escapes = str.maketrans({"\\": "\\\\", "\t": "\\t", "\n": "\\n", "\r": "\\r"})
    return (
        "\t".join("\\N" if v is None else v.translate(escapes) for v in values) + "\n"
    )
