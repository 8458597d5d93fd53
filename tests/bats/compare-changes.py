"""compare-changes.py TABLE KEPT: replays log/ and diff/rows/ on the rows that Java read in one snapshot, and
expects those that it read in the other."""

import json
import subprocess
import sys
from collections import Counter
from pathlib import Path


def parse(lines):
    """Java's 0 is our 0.0."""
    return [json.loads(line, parse_int=float) for line in lines.splitlines()]


def text(row):
    return json.dumps(row, sort_keys=True)


def show(table, path):
    shown = subprocess.run(["paimonctl", table, "cat", path], stdout=subprocess.PIPE, check=True).stdout
    return parse(shown)


def replay(rows, changes, keys):
    """A key has at most one change, and each change has an effect."""
    gone = Counter(text(change["before"]) for change in changes if change["op"] != "insert")
    come = Counter(text(change["after"]) for change in changes if change["op"] != "delete")
    assert gone <= rows and not gone & come, gone
    touched = [text([(change["before"] or change["after"])[key] for key in keys]) for change in changes]
    assert not keys or len(set(touched)) == len(touched), touched
    return rows - gone + come


def main(table, kept_file):
    header, *kept = parse(Path(kept_file).read_bytes())
    states = {0: Counter()}
    for place, directory in enumerate(header):
        if directory.startswith("snapshots/"):
            states[int(directory.split("/")[1])] = +Counter({text(row): times[place] for times, row in kept})
    keys = json.loads(Path(table, "schema/schema-0").read_text())["primaryKeys"]
    ids = sorted(states)[1:]
    log = show(table, "log/all.jsonl")
    assert [change["snapshotId"] for change in log if change["op"] == "expired"] == ids[:1] * (ids[0] > 1)
    assert log == sorted(log, key=lambda change: change["snapshotId"])
    for number in ids[ids[0] > 1 :]:
        changes = [change for change in log if change["snapshotId"] == number]
        assert replay(states[number - 1], changes, keys) == states[number], f"snapshot {number}"
    for start, end in [(ids[0], ids[-1]), (ids[-1], ids[len(ids) // 2])]:
        changes = show(table, f"diff/rows/{start}..{end}.jsonl")
        assert replay(states[start], changes, keys) == states[end], f"{start}..{end}"


main(*sys.argv[1:])
