"""rows/ against pypaimon-rust: a lookup by key, a full merge into Parquet, and `limit 10`; and how
often a file is opened."""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import Any

import pyarrow.parquet as pq
from report import faster, heading, in_turns, output, row, run, seconds, within
from tables import RUNS, table_of

MEMORY_LIMIT = 150e6
# How much longer a lookup may take in five times the records, and still be called flat.
FLAT = 1.25
QUICK_ROUNDS = 9
COMMITS = 1000


def cat(table: Path, name: str) -> list[str | Path]:
    return ["paimonctl", table, "cat", f"latest/rows/{name}"]


def peer(table: Path, work: str, argument: object) -> dict[str, Any]:
    return json.loads(output(sys.executable, Path(__file__).with_name("peer.py"), table, work, str(argument)))


def measure_lookup(data: Path, records: int) -> None:
    table, key = table_of(data, records)
    smaller, smaller_key = table_of(data, records // 5)
    lookup = cat(table, f"id={key}.jsonl")
    if [json.loads(output(*lookup))] != peer(table, "lookup", key)["rows"]:
        raise SystemExit(f"pypaimon-rust has another row for the key {key}")
    ours, in_smaller, theirs = in_turns(
        lambda: run(*lookup),
        lambda: run(*cat(smaller, f"id={smaller_key}.jsonl")),
        lambda: peer(table, "lookup", key)["seconds"],
        rounds=QUICK_ROUNDS,
    )
    within("one row by key, as a whole process", ours, "pypaimon-rust after its imports", theirs, 2)
    within("the same", ours, f"in {records // 5:,} records", in_smaller, FLAT)


def measure_export(table: Path, scratch: Path) -> None:
    files = scratch / "ours.parquet", scratch / "theirs.parquet"
    peaks = []

    def export() -> float:
        with files[0].open("wb") as file:
            start = time.perf_counter()
            subprocess.run(
                ["time", "-f", "%M", "-o", scratch / "peak", *cat(table, "all.parquet")],
                stdout=file,
                check=True,
            )
            took = time.perf_counter() - start
        peaks.append(1024 * int((scratch / "peak").read_text()))
        return took

    ours, theirs = in_turns(export, lambda: peer(table, "export", files[1])["seconds"], rounds=3)
    found, expected = (pq.read_table(file).sort_by("id") for file in files)
    if found.columns != expected.columns:
        raise SystemExit("pypaimon-rust has exported other rows")
    faster(f"all {found.num_rows:,} rows to Parquet", ours, "pypaimon-rust", theirs, 2)
    within("its peak memory", max(peaks), "the limit", MEMORY_LIMIT, 1, lambda size: f"{size / 1e6:.0f} MB")


def measure_limit(data: Path, records: int) -> None:
    large, small = (cat(table_of(data, size)[0], "limit 10.jsonl") for size in (records, 20_000))
    ours, in_small = in_turns(lambda: run(*large), lambda: run(*small), rounds=QUICK_ROUNDS)
    within("`limit 10`", ours, "in 20,000 records", in_small, 2)


def measure_opens(data: Path) -> None:
    table, key = table_of(data, 500, COMMITS)
    heading(f"{COMMITS:,} commits, each a run of 100 out of 250 keys")
    # analyze merges the keys, and then counts each file column by column.
    for work, words, limit in [
        ("`log/` of one key", ["cat", f"log/id={key}.jsonl"], 1),
        ("`rows/all.jsonl`", ["cat", "latest/rows/all.jsonl"], 1),
        ("`analyze`", ["analyze", "--dry-run"], 2),
    ]:
        with tempfile.NamedTemporaryFile("r") as trace:
            run("strace", "-f", "-s", "999", "-e", "openat2", "-o", trace.name, "paimonctl", table, *words)
            opens = Counter(re.findall(r"data-[^/]*\.parquet", trace.read()))
        took = seconds(run("paimonctl", table, *words))
        most = max(opens.values())
        row(
            work,
            took,
            f"{len(opens):,} files",
            f"{most} opens of a file",
            f"at most {limit}",
            met=most <= limit,
        )


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench rows", description=__doc__)
    parser.add_argument(
        "--records", type=int, default=20_000_000, help="stored in the table; 500000 is a quick run"
    )
    records = parser.parse_args().records
    data = Path(os.environ["PAIMONFS_BENCH_DATA"]).resolve()
    table, _ = table_of(data, records)
    heading(f"rows/, {records:,} records in {RUNS} overlapping runs")
    measure_lookup(data, records)
    with tempfile.TemporaryDirectory() as scratch:
        measure_export(table, Path(scratch))
    measure_limit(data, records)
    measure_opens(data)


main()
