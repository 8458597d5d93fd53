"""compare-analysis.py JOB DIRECTORY EXPECTED BRANCH [SKIPPED...]: holds an analyze job, and the snapshot
directory that shows it, against what Java Paimon and DataSketches made of the same rows."""

import hashlib
import json
import math
import re
import struct
import sys
from pathlib import Path

NO_THETA = 2**63 - 1


def same(what, got, want):
    assert got == want, f"{what}: got {got}, want {want}"


def file_stem(column):
    return re.sub(r"^\.|[/%\x00-\x1f\x7f]", lambda match: f"%{ord(match[0]):02X}", column)


def compare_sketch(directory, name, want):
    payload = (directory / f"{file_stem(name)}.theta").read_bytes()
    words = payload[0]
    theta = struct.unpack_from("<q", payload, 16)[0] if words == 3 else NO_THETA
    sketch = want["sketch"]
    same(f"{name}: theta", theta, sketch["theta"])
    same(f"{name}: hashes", hashlib.sha256(payload[8 * words :]).hexdigest(), sketch["sha256"])
    shown = json.loads((directory / f"{file_stem(name)}.json").read_text())
    for key in ("estimate", "lowerBound", "upperBound", "retained"):
        assert math.isclose(shown[key], sketch[key], rel_tol=1e-14), f"{name}: {key} is {shown[key]}"
    same(f"{name}: ndv", float(shown["properties"]["ndv"]), sketch["estimate"])
    same(f"{name}: fieldIds", shown["fieldIds"], [want["fieldId"]])
    same(f"{name}: stale", shown["stale"], False)


def compare_figures(name, got, want, kind):
    for key in ("min", "max"):
        if key in want and kind.startswith(("FLOAT", "DOUBLE")):
            # Java before 19 prints more digits than it needs.
            width = "f" if kind.startswith("FLOAT") else "d"
            got[key], want[key] = (struct.pack(width, float(each[key])) for each in (got, want))
    if "avgLen" not in want:
        # With no values to measure, Spark gives its default size for the type.
        want["avgLen"] = want["maxLen"] = 20 if re.match("STRING|CHAR|VARCHAR", kind) else 100
    for key in ("min", "max"):
        # Java prints years that it cannot parse again, and in another way.
        if kind.startswith("TIMESTAMP") and not is_readable(want.get(key, "")):
            same(f"{name}: {key}", is_readable(got.pop(key, "")), False)
            want.pop(key, None)
    same(name, got, want)


def is_readable(timestamp):
    return bool(re.match(r"(?!0000)\d{4}-", timestamp))


def compare_published(published, analysis, columns, withheld):
    """Engines get the same figures but for those that stop them, and the result names each such column."""
    for name, column in columns.items():
        kind, want = column["type"], dict(analysis["colStats"][name])
        bounds = {key: want[key] for key in ("min", "max") if key in want}
        if kind.startswith("TIMESTAMP") and "ZONE" not in kind:
            want = None
        elif {"NaN", "Infinity", "-Infinity"} & set(bounds.values()) or "ORC" in withheld.get(name, ""):
            del want["min"], want["max"]
        elif kind.startswith("TIMESTAMP"):
            want = {key: value for key, value in want.items() if key not in bounds or is_readable(value)}
        same(f"{name} as published", published["colStats"].get(name), want)
        same(f"{name} is withheld", name in withheld, want != analysis["colStats"][name])
    for key in analysis.keys() - {"colStats", "blobMetadata"}:
        same(f"{key} as published", published[key], analysis[key])
    same("blobMetadata", published.get("blobMetadata", analysis["blobMetadata"]), analysis["blobMetadata"])


def main():
    job, directory = json.loads(sys.argv[1]), Path(sys.argv[2])
    want = json.loads(Path(sys.argv[3]).read_text())["analyze"][sys.argv[4]]
    same("error", job["error"], None)
    result, columns = job["result"], want["columns"]
    for name in sys.argv[5:]:
        want["skipped"].append(name)
        del columns[name], want["colStats"][name]
    same("mergedRecordCount", result["mergedRecordCount"], want["mergedRecordCount"])
    same("skipped", sorted(result["skipped"]), sorted(want["skipped"]))
    same("ndv", result["ndv"], {name: column["sketch"]["estimate"] for name, column in columns.items()})

    statistics = json.loads((directory / "analysis.json").read_text())
    if result["committed"]:
        published = json.loads((directory / "statistics.json").read_text())
        compare_published(published, statistics, columns, result["withheld"])
    for key in ("snapshotId", "schemaId", "mergedRecordCount"):
        same(key, statistics[key], want[key])
    assert abs(statistics["mergedRecordSize"] - want["mergedRecordSize"]) <= 1, "mergedRecordSize"
    same("colStats", statistics["colStats"].keys(), columns.keys())
    names = {file_stem(name) + suffix for name in columns for suffix in (".json", ".theta")}
    same("sketches/", {path.name for path in (directory / "sketches").iterdir()}, names)
    for name, column in columns.items():
        compare_figures(name, statistics["colStats"][name], want["colStats"][name], column["type"])
        compare_sketch(directory / "sketches", name, column)


main()
