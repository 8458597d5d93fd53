#!/usr/bin/env python3
"""usage: readers.py MOUNT DAEMON-PID LOG SEED WRITER...

Reads the mount with jq, tar and find on 16 threads for as long as WRITER runs, which writes each state of the
(unpartitioned) table to LOG. Fails unless all that was read is such a state, every error is a clean one, and
the daemon's memory and descriptors have stayed flat.
"""

import io
import json
import os
import random
import re
import subprocess
import sys
import tarfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

THREADS = 16
CLEAN_ERROR = re.compile(
    "No such file or directory|Input/output error|Stale file handle|File removed before we read it"
    "|file changed as we read it|Exiting with failure status|Error is not recoverable"
)
mount, daemon, log, seed = Path(sys.argv[1]), Path("/proc", sys.argv[2]), Path(sys.argv[3]), sys.argv[4]


def tool(*words):
    """What it printed, or None after a clean error."""
    done = subprocess.run(
        words, capture_output=True, cwd=mount, env=os.environ | {"LC_ALL": "C"}, check=False
    )
    errors = done.stderr.decode().splitlines()
    assert all(map(CLEAN_ERROR.search, errors)) and bool(errors) == (done.returncode != 0), done
    return None if errors else done.stdout


def fact(name, text):
    if name == "files.jsonl":
        return frozenset(json.loads(line)["path"] for line in text.splitlines())
    if name == "summary.json":
        return json.loads(text)["fileCount"], json.loads(text)["rowCount"]
    return json.loads(text)["deltaManifestList"]


def true_facts(state):
    yield "files.jsonl", frozenset(state["files"])
    yield "summary.json", (len(state["files"]), state["totalRecordCount"])
    yield "snapshot.json", state["deltaManifestList"]
    for bucket in {os.path.dirname(path) for path in state["files"]}:
        yield "files", frozenset(path for path in state["files"] if os.path.dirname(path) == bucket)


VIEWS = ["files.jsonl", "summary.json", "snapshot.json"]


def with_jq(directory, chance):
    name = chance.choice(VIEWS)
    text = tool("jq", "-c", ".", f"{directory}/{name}")
    return None if text is None else [(name, fact(name, text))]


def with_tar(directory, _):
    archive = tool("tar", "-cf", "-", "-C", directory, ".")
    if archive is None:
        return None
    with tarfile.open(fileobj=io.BytesIO(archive)) as members:
        return [(name, fact(name, members.extractfile(f"./{name}").read())) for name in VIEWS]


def with_find(directory, _):
    """Each listing is a read of its own, so a rollback may come between two."""
    text = tool("find", f"{directory}/files", "-type", "f", "-printf", "%P\n")
    if text is None:
        return None
    paths = [line.removesuffix(".json") for line in text.decode().splitlines()]
    assert paths
    buckets = set(map(os.path.dirname, paths))
    return [("files", frozenset(p for p in paths if os.path.dirname(p) == bucket)) for bucket in buckets]


def read_while_writing(thread):
    chance, seen, counts = random.Random(f"{seed}.{thread}"), set(), Counter()
    while writer.poll() is None:
        number = chance.choice([None, int(chance.choice(os.listdir(mount / "snapshots")))])
        reader = chance.choice([with_jq, with_tar, with_find])
        facts = reader(f"snapshots/{number}" if number else "latest", chance)
        counts[reader.__name__ if facts else "clean errors"] += 1
        seen.update((number, *found) for found in facts or [])
    return seen, counts


def open_files():
    """Without the pipes that libfuse keeps for each of its threads."""
    targets = subprocess.run(
        ["find", daemon / "fd", "-printf", "%l\n"], capture_output=True, check=False
    ).stdout
    return sorted(target for target in targets.split() if not target.startswith(b"pipe:"))


def memory():
    return int(re.search(r"RssAnon:\s*(\d+)", (daemon / "status").read_text())[1]) >> 10


os.listdir(mount)
old_states = len(os.listdir(mount / "snapshots"))
files_before = open_files()
writer = subprocess.Popen(sys.argv[5:], stdout=subprocess.DEVNULL)
while writer.poll() is None and not log.exists():
    time.sleep(0.1)
samples = []
with ThreadPoolExecutor(THREADS) as pool:
    results = pool.map(read_while_writing, range(THREADS))
    while writer.poll() is None:
        samples.append(memory())
        time.sleep(0.2)
    results = list(results)
assert writer.returncode == 0

states = [json.loads(line) for line in log.read_text().splitlines()]
truth = {
    (number, *found) for state in states for found in true_facts(state) for number in (None, state["id"])
}
seen = set().union(*(seen for seen, _ in results))
counts = sum((counts for _, counts in results), Counter())
halfway, peak = max(samples[: len(samples) // 2]), max(samples)
print(f"# {len(states)} states, {len(seen)} answers, {dict(counts)}; {halfway} MiB halfway, peak {peak}")

assert seen <= truth, f"never true: {seen - truth}"
assert len({state["id"] for state in states}) < len(states), "no id was reused"
assert any(state["commitKind"] == "COMPACT" for state in states[old_states:]), "nothing was compacted"
assert not (mount / "snapshots" / str(states[old_states]["id"])).exists(), "nothing new has expired"
assert all(counts[reader.__name__] > 0 for reader in (with_jq, with_tar, with_find))
assert counts["clean errors"] < counts.total() / 2
for line in (mount / "errors.jsonl").read_text().splitlines():
    assert "No such file" in json.loads(line)["message"], line
# A sanitizer's own records grow with all that it has seen.
assert peak <= halfway * 1.25 + 16 or re.search(r"lib[at]san", (daemon / "maps").read_text())
deadline = time.monotonic() + 30
while open_files() != files_before:
    assert time.monotonic() < deadline, open_files()
    time.sleep(0.1)
