"""parquet-readers.py QUERY...: pyarrow and DuckDB must find in QUERY.parquet the rows of QUERY.jsonl."""

import base64
import datetime
import decimal
import json
import math
import re
import struct
import sys

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq

EPOCH = datetime.date(1970, 1, 1)
DAYS_IN_400_YEARS = 146097
DIGITS = {"s": 0, "ms": 3, "us": 6, "ns": 9}


def days(text):
    """Python's dates end at the year 9999, but the calendar repeats."""
    year, month, day = map(int, re.fullmatch(r"([-+]?\d+)-(\d+)-(\d+)", text).groups())
    cycles, year = divmod(year - 2000, 400)
    return (datetime.date(2000 + year, month, day) - EPOCH).days + cycles * DAYS_IN_400_YEARS


def ticks(text, unit):
    clock, _, fraction = text.partition(".")
    hours, minutes, seconds = map(int, clock.split(":"))
    digits = DIGITS[unit]
    return (hours * 3600 + minutes * 60 + seconds) * 10**digits + int(fraction.ljust(digits, "0")[:digits])


def real(value):
    return "NaN" if math.isnan(value) else struct.pack("d", value)


def from_json(value, kind):
    """A value of a line, in the form that stored() gives."""
    if value is None:
        return None
    if pa.types.is_struct(kind):
        return [from_json(value.get(field.name), field.type) for field in kind]
    if pa.types.is_map(kind):
        return [
            (from_key(key, kind.key_type), from_json(item, kind.item_type)) for key, item in value.items()
        ]
    if pa.types.is_list(kind):
        return [from_json(item, kind.value_type) for item in value]
    if pa.types.is_timestamp(kind):
        assert value.endswith("Z") == (kind.tz is not None), (value, kind)
        date, time = value.removesuffix("Z").split("T")
        return days(date) * 86400 * 10 ** DIGITS[kind.unit] + ticks(time, kind.unit)
    if pa.types.is_time(kind):
        return ticks(value, kind.unit)
    if pa.types.is_date(kind):
        return days(value)
    if pa.types.is_decimal(kind):
        return decimal.Decimal(value)
    if pa.types.is_floating(kind):
        return real(pa.scalar(float(value), kind).as_py())
    return base64.b64decode(value) if pa.types.is_binary(kind) else value


def from_key(text, kind):
    is_literal = pa.types.is_integer(kind) or pa.types.is_boolean(kind) or pa.types.is_nested(kind)
    return from_json(parse(text) if is_literal else text, kind)


def stored(scalar):
    kind = scalar.type
    if not scalar.is_valid:
        return None
    if pa.types.is_struct(kind):
        return [stored(scalar[i]) for i in range(kind.num_fields)]
    if pa.types.is_map(kind):
        return [(stored(entry[0]), stored(entry[1])) for entry in scalar.values]
    if pa.types.is_list(kind):
        return [stored(item) for item in scalar.values]
    if pa.types.is_temporal(kind):
        return scalar.value
    return real(scalar.as_py()) if pa.types.is_floating(kind) else scalar.as_py()


def parse(text):
    return json.loads(text, parse_int=lambda digits: -0.0 if digits == "-0" else int(digits))


def is_same(found, expected):
    """A VARIANT is JSON text in Parquet."""
    if isinstance(found, list | tuple) and isinstance(expected, list | tuple):
        return len(found) == len(expected) and all(map(is_same, found, expected))
    return found == expected or (isinstance(found, str) and parse(found) == expected)


def compare(reader, table, lines, query):
    assert table.num_rows == len(lines), f"{query}: {reader} has {table.num_rows} rows, not {len(lines)}"
    for name, column in zip(lines[0] if lines else [], table.columns, strict=bool(lines)):
        for line, scalar in zip(lines, column, strict=True):
            expected = from_json(line[name], column.type)
            assert is_same(stored(scalar), expected), (
                f"{query}: {name}: {reader} has {stored(scalar)}, not {expected}"
            )


def check_storage(file):
    for group in map(file.metadata.row_group, range(file.num_row_groups)):
        for chunk in map(group.column, range(group.num_columns)):
            assert chunk.compression == "ZSTD" and not chunk.has_dictionary_page


database = duckdb.connect(config={"autoinstall_known_extensions": False})
for query in sys.argv[1:]:
    with open(f"{query}.jsonl", encoding="utf-8") as text:
        lines = [parse(line) for line in text]
    file = pq.ParquetFile(f"{query}.parquet", arrow_extensions_enabled=False)
    check_storage(file)
    assert not lines or file.schema_arrow.names == list(lines[0])
    compare("pyarrow", file.read(), lines, query)
    compare("DuckDB", database.read_parquet(f"{query}.parquet").to_arrow_table(), lines, query)
