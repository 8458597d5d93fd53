"""compare-rows.py TABLE KEPT [DIRECTORY=KEPT-DIRECTORY...] [-COLUMN...]: holds rows/ against the rows that
Java read, value for value. Without a DIRECTORY it compares each that KEPT has; a -COLUMN is not selected."""

import json
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from functools import cache
from pathlib import Path


def number(text):
    return Decimal(text), text.startswith("-")


@cache
def parse(line):
    """Into tuples, in which the order of an object's keys does not count and every digit does."""
    return freeze(json.loads(line, parse_float=number, parse_int=number, object_pairs_hook=members))


def members(pairs):
    return frozenset(Counter((key, freeze(value)) for key, value in pairs).items())


def freeze(value):
    return tuple(map(freeze, value)) if isinstance(value, list) else value


@cache
def outline(line, left_out):
    """Equal for equal rows."""
    row = json.loads(line)
    return frozenset(
        value for name, value in row.items() if isinstance(value, (str, int, float)) and name not in left_out
    )


def compare(table, kept, directory, kept_directory, left_out):
    header, *lines = kept
    counts = json.loads(header)
    place = list(counts).index(kept_directory)
    wanted = [(json.loads(line)[0][place], line[line.index("{") : -1]) for line in lines]
    query = "all"
    if left_out:
        query = "select " + ",".join(name for name in json.loads(wanted[0][1]) if name not in left_out)
    # What is kept for a snapshot is Java's time travel to it.
    path = f"{directory.replace('snapshots/', 'as-of/')}/rows/{query}.jsonl"
    shown = subprocess.run(["paimonctl", table, "cat", path], stdout=subprocess.PIPE, check=True).stdout
    rows = shown.decode().split("\n")[:-1]
    assert len(rows) == counts[kept_directory], f"{path}: {len(rows)} rows, not {counts[kept_directory]}"
    # Exact parsing is slow, and of a large table only a sample is kept.
    likely = {outline(text, left_out) for _, text in wanted}
    got = Counter(parse(row) for row in rows if outline(row, left_out) in likely)
    want, texts = Counter(), {}
    for count, text in wanted:
        row = frozenset(member for member in parse(text) if member[0][0] not in left_out)
        want[row] += count
        texts[row] = text
    for row, count in want.items():
        assert got[row] == count, f"{path}: {got[row]} times, not {count}: {texts[row]}"


def main(table, kept_file, *words):
    kept = Path(kept_file).read_text().split("\n")[:-1]
    pairs = [word.split("=") for word in words if "=" in word] or [[name] * 2 for name in json.loads(kept[0])]
    left_out = tuple(word[1:] for word in words if word.startswith("-"))
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda pair: compare(table, kept, *pair, left_out), pairs))


main(*sys.argv[1:])
