"""compare-expected.py MOUNT EXPECTED: holds a mounted fixture against what Java Paimon said about it."""

import json
import os
import sys
from pathlib import Path


def covers(got, want, path=()):
    """Whether `got` is `want`, but for extra keys outside the objects that are keyed by column."""
    if isinstance(want, dict):
        by_column = bool(path) and path[-1] in (
            "columns",
            "partition",
            "minKey",
            "maxKey",
            "levels",
            "options",
        )
        return (
            isinstance(got, dict)
            and (got.keys() == want.keys() if by_column else got.keys() >= want.keys())
            and all(covers(got[key], value, (*path, key)) for key, value in want.items())
        )
    if path and path[-1] == "files":
        return sorted(got) == sorted(want)
    return json.dumps(got) == json.dumps(want)


def read(path):
    size, data = path.stat().st_size, path.read_bytes()
    assert size == len(data), f"{path}: stat says {size} bytes, but it has {len(data)}"
    return [json.loads(line) for line in data.splitlines()] if path.suffix == ".jsonl" else [json.loads(data)]


def compare(name, got, want):
    if name.endswith("table.json"):
        # The mount shows options as stored, and Java as text.
        options = got[0]["options"]
        options.update(
            {key: json.dumps(value) for key, value in options.items() if not isinstance(value, str)}
        )
    left = list(got)
    for record in want:
        match = next((candidate for candidate in left if covers(candidate, record)), None)
        assert match is not None, f"{name}: no record is\n{record}\namong\n" + "\n".join(map(str, left[:8]))
        left.remove(match)
        if name.endswith("column-sequences.jsonl"):
            assert list(match["columns"]) == list(record["columns"]), f"{name}: column order in {match}"
    assert not left, f"{name}: Java has no {left[0]}"


def compare_documents(snapshot):
    """files/ has a document for each live file, and it agrees with the three lists."""
    lists = [read(snapshot / f"{name}.jsonl") for name in ("files", "file-stats", "column-sequences")]
    want = {
        snapshot / "files" / f"{file['path']}.json": file
        | {"stats": stats["columns"], "sequences": seq["columns"]}
        for file, stats, seq in zip(*lists, strict=True)
    }
    found = [Path(top, name) for top, _, names in os.walk(snapshot / "files") for name in names]
    assert {path: read(path)[0] for path in found} == want, f"{snapshot}/files differs from the lists"


def main():
    mount, expected = Path(sys.argv[1]), json.loads(Path(sys.argv[2]).read_text())
    assert expected["mount"]
    for name, want in expected["mount"].items():
        compare(name, read(mount / name), want if isinstance(want, list) else [want])
        if name.endswith("/files.jsonl"):
            compare_documents((mount / name).parent)
    for name, want in expected.get("changelogs", {}).items():
        changes = read(mount / name / "changes.jsonl")
        compare(name, [change for change in changes if change["list"] == "changelog"], want)


main()
