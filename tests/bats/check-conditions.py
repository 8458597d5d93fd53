"""check-conditions.py write|ask append|keyed DIRECTORY: holds where/ against SQLite, on seeded rows.

`write` turns a copy of the fixture pk-deduplicate into a table whose manifest describes those rows; `ask`
puts the same SQL to its mount and to SQLite. A file with a matching row must be listed. One whose entry tells
all about it must be listed only then, which leaves the parser no freedom.
"""

import json
import random
import sqlite3
import struct
import subprocess
import sys
from pathlib import Path

FILES = 120
CONDITIONS = 600
NAME_MAX = 255
TRUNCATED = 3

WORDS = ["", "a", "ab", "abc", "abcd", "abce", "b", "b c", "it's", "a,b", "or", "null", "(", "é"]
NUMBERS = [-(2**63), -2, -1, 0, 1, 2, 3, 2**63 - 1]
# Each is a name, a type and its values. The first is the partition, and the last was added later.
COLUMNS = [
    ("part", "STRING", ["east", "north", "west"]),
    ("id", "BIGINT", NUMBERS),
    ("name", "STRING", WORDS),
    ("n", "BIGINT", NUMBERS[1:-1]),
    ("my text", "STRING", WORDS),
    ("ratio", "DOUBLE", [-1.5, -0.0, 0.0, 0.25, 1e300]),
    ("added", "BIGINT", NUMBERS[1:-1]),
]
KEY = slice(1, 4)


def key_order(row):
    return [value.encode() if isinstance(value, str) else value for value in row[KEY]]


def make_files(chance, keyed):
    for number in range(FILES):
        schema_id = number % 2
        pools = []
        for position, (_, _, values) in enumerate(COLUMNS):
            nullable = not (keyed and position < KEY.stop)
            pools.append(
                chance.sample(values + [None] * 2 * nullable, chance.randint(1, 3) if position else 1)
            )
        if schema_id == 0:
            pools[-1] = [None]
        rows = [[chance.choice(pool) for pool in pools] for _ in range(chance.choice([1, 1, 2, 6]))]
        mode = chance.choice(["full", "full", "full", "truncate", "counts", "none", "partial"])
        yield {"name": f"data-{number}.parquet", "schema": schema_id, "rows": rows, "mode": mode}


def binary_row(values):
    nulls = sum(1 << 8 + i for i, value in enumerate(values) if value is None)
    slots = b""
    for value in values:
        if isinstance(value, str):
            slots += value.encode().ljust(7, b"\0") + bytes([0x80 + len(value.encode())])
        else:
            slots += struct.pack("<d" if isinstance(value, float) else "<q", 0 if value is None else value)
    return struct.pack(">I", len(values)) + struct.pack("<Q", nulls) + slots


def column_stats(values, mode):
    present = [value for value in values if value is not None]
    if mode == "partial":  # Parquet's footer lacked all but the first row
        return values[0], values[0], -1
    if mode == "none":
        return None, None, None
    low, high = (min(present), max(present)) if present and mode != "counts" else (None, None)
    if mode == "truncate" and isinstance(low, str):
        low = low[:TRUNCATED]
        if len(high) > TRUNCATED:
            high = high[: TRUNCATED - 1] + chr(ord(high[TRUNCATED - 1]) + 1)
    return low, high, len(values) - len(present)


def stats(rows, mode):
    columns = [column_stats(values, mode) for values in zip(*rows, strict=True)]
    return {
        "_MIN_VALUES": binary_row([each[0] for each in columns]),
        "_MAX_VALUES": binary_row([each[1] for each in columns]),
        "_NULL_COUNTS": [each[2] for each in columns],
    }


def write(table, files, keyed):
    schema = json.loads((table / "schema/schema-0").read_text())
    fields = [{"id": i, "name": name, "type": kind} for i, (name, kind, _) in enumerate(COLUMNS)]
    schema |= {"partitionKeys": ["part"], "primaryKeys": [f["name"] for f in fields[: KEY.stop] if keyed]}
    # The rows are in any bucket, as they are in dynamic ones.
    schema["options"]["bucket"] = "-1"
    for number, some in enumerate([fields[:-1], fields]):
        changes = {"id": number, "fields": some, "highestFieldId": some[-1]["id"]}
        (table / f"schema/schema-{number}").write_text(json.dumps(schema | changes))
    snapshot = json.loads((table / "snapshot/snapshot-1").read_text()) | {"schemaId": 1}
    (table / "snapshot/snapshot-1").write_text(json.dumps(snapshot))

    entries = []
    for file in files:
        rows = file["rows"]
        keys = [row[KEY] for row in sorted(rows, key=key_order)] if keyed else [[]]
        described = {
            "_FILE_NAME": file["name"],
            "_SCHEMA_ID": file["schema"],
            "_ROW_COUNT": len(rows),
            "_MIN_KEY": binary_row(keys[0]),
            "_MAX_KEY": binary_row(keys[-1]),
            "_KEY_STATS": stats(keys, file["mode"]),
            "_VALUE_STATS": stats([row[: len(fields) - 1 + file["schema"]] for row in rows], file["mode"]),
        }
        entries.append((binary_row(rows[0][:1]), described))

    def patch(name, code):
        script = Path(__file__).with_name("patch-manifest.py")
        subprocess.run([sys.executable, script, table, name, code], check=True)

    listed = subprocess.check_output(["paimonctl", table, "cat", "snapshots/1/manifests.jsonl"])
    (manifest,) = (json.loads(line)["fileName"] for line in listed.splitlines())
    (table / "entries").write_text(repr(entries))
    patch(
        manifest,
        "first = records[0]\n"
        "records = [first | {'_PARTITION': part, '_FILE': first['_FILE'] | file}\n"
        f"           for part, file in eval(open({str(table / 'entries')!r}).read())]",
    )


def literal(value):
    return "'" + value.replace("'", "''") + "'" if isinstance(value, str) else repr(value)


def describe_row(chance, row):
    """Random conditions seldom pin several columns, which is when whole keys rule a file out."""
    tests = [
        f'"{name}" IS NULL'
        if value is None
        else f'"{name}"{chance.choice(["=", "=", "<=", ">="])}{literal(value)}'
        for (name, _, _), value in zip(COLUMNS, row, strict=True)
    ]
    return " AND ".join(tests[KEY] + chance.sample(tests, 1))


def make_condition(chance, depth):
    """SQL, with parentheses only by chance, so that precedence decides."""

    def keyword(words):
        return chance.choice([str.upper, str.lower, str.title])(words)

    if depth > 0 and chance.random() < 0.75:
        form = chance.choice(["{} AND {}", "{} AND {}", "{} OR {}", "NOT {}", "({})", "NOT ({})"])
        return keyword(form).format(*(make_condition(chance, depth - 1) for _ in range(2)))
    name, _, values = chance.choice(COLUMNS)
    column = chance.choice([f'"{name}"', f"`{name}`", *([] if " " in name else [name, name.upper()])])
    signs = [f" {sign} {{}}" for sign in ("=", "==", "!=", "<>", "<", "<=", ">", ">=")]
    words = [" IN ({}, {},{})", " NOT IN ({},{})", " BETWEEN {} AND {}", " NOT BETWEEN {} AND {}"]
    form = chance.choice([*signs, "={}", "<{}", *words, " IS NULL", " IS NOT NULL"])
    return column + keyword(form).format(*map(literal, chance.choices(values, k=3)))


def ask(mount, files, chance):
    database = sqlite3.connect(":memory:")
    # Without declared types, SQLite converts nothing.
    database.execute("CREATE TABLE t (file, " + ", ".join(f'"{name}"' for name, _, _ in COLUMNS) + ")")
    rows = [[file["name"], *row] for file in files for row in file["rows"]]
    database.executemany(f"INSERT INTO t VALUES ({', '.join('?' * len(rows[0]))})", rows)
    exact = {file["name"] for file in files if len(file["rows"]) == 1 and file["mode"] == "full"}

    conditions = [make_condition(chance, chance.randint(0, 4)) for _ in range(CONDITIONS)]
    conditions += [describe_row(chance, row[1:]) for row in rows]
    asked = ruled_out = wrong = 0
    for condition in conditions:
        if len(f"{condition}.jsonl".encode()) > NAME_MAX:
            continue
        matching = {name for (name,) in database.execute(f"SELECT file FROM t WHERE {condition}")}
        lines = (mount / "snapshots/1/where" / f"{condition}.jsonl").read_bytes().splitlines()
        listed = {json.loads(line)["fileName"] for line in lines}
        # Any file may hide a NaN, which SQLite does not have.
        needless = set() if "ratio" in condition.lower() else (listed - matching) & exact
        if matching - listed or needless:
            print(f"{condition}: lacks {sorted(matching - listed)}, has needlessly {sorted(needless)}")
            wrong += 1
        asked += 1
        ruled_out += len(files) - len(listed)
    print(f"{asked} conditions ruled out {ruled_out} files; {len(exact)} of {len(files)} are exact")
    return wrong > 0 or asked < CONDITIONS / 2 or not exact


def main(action, kind, directory):
    chance = random.Random(kind)
    files = list(make_files(chance, kind == "keyed"))
    if action == "write":
        return write(Path(directory), files, kind == "keyed")
    return ask(Path(directory), files, chance)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
