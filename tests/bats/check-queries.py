"""check-queries.py diff|where MOUNT EXPECTED: compares many answers with Java's records."""

import base64
import itertools
import json
import math
import operator
import re
import sys
from decimal import Decimal
from pathlib import Path
from urllib.parse import quote

OPERATORS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
NAME_MAX = 255


def read(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def check_diffs(mount, expected):
    sides = {}
    for path, files in expected["mount"].items():
        if match := re.fullmatch(r"(.*?)(snapshots|tags)/([^/]+)/files.jsonl", path):
            name = ("tag-" if match[2] == "tags" else "") + match[3]
            sides.setdefault(match[1], {})[name] = {(f["path"], f["level"]): f for f in files}
    for branch, named in sides.items():
        for (a, old), (b, new) in itertools.product(named.items(), repeat=2):
            wanted = {("DELETE", key): old[key] for key in old.keys() - new.keys()}
            wanted |= {("ADD", key): new[key] for key in new.keys() - old.keys()}
            lines = read(mount / branch / "diff" / f"{a}..{b}.jsonl")
            found = {(line["kind"], (line["path"], line["level"])): line for line in lines}
            same = len(lines) == len(wanted) and all(
                f.items() <= found.get(k, {}).items() for k, f in wanted.items()
            )
            yield f"{branch}diff/{a}..{b}", same


def ordered(kind, value):
    """A value as the mount spells it, in a form that Python orders as Paimon does; None if unknown."""
    if value is None:
        return None
    if re.match("FLOAT|DOUBLE", kind):
        return None if math.isnan(float(value)) else float(value)
    if kind.startswith("DECIMAL"):
        return Decimal(value)
    if re.match("BINARY|VARBINARY|BYTES", kind):
        return base64.b64decode(value)
    if re.match("DATE|TIMESTAMP", kind):
        year, rest = re.fullmatch(r"([+-]?\d+)(.*)", value).groups()
        return int(year), rest
    return value.rstrip(" ") if kind.startswith("CHAR") else value


def comparison(column, sign, value):
    return (
        quote(column, safe="") + sign + quote(value if isinstance(value, str) else json.dumps(value), safe="")
    )


def may_hold(kind, file, stats, column, sign, value):
    if column in file["partition"]:
        low = high = file["partition"][column]
        if low is None:
            return False
    else:
        bounds = stats.get(column, {})
        low, high = bounds.get("min"), bounds.get("max")
        if low is None and bounds.get("nullCount") == file["rowCount"]:
            return False
    low, high, value = (ordered(kind, each) for each in (low, high, value))
    if value is None:
        return True
    if sign == "=":
        return (low is None or low <= value) and (high is None or high >= value)
    bound = low if sign[0] == "<" else high
    return bound is None or OPERATORS[sign](bound, value)


def is_approximate(kind, file, column):
    """Whether Java can read a value outside the bounds, as interop/bounds.bats shows."""
    return (
        column not in file["partition"] and file["path"].endswith(".orc") and re.match("CHAR|TIMESTAMP", kind)
    )


def check_conditions(mount, expected):
    rows = expected["analyze"]["main"]
    directory = f"snapshots/{rows['snapshotId']}"
    files = expected["mount"][f"{directory}/files.jsonl"]
    stats = {line["path"]: line["columns"] for line in expected["mount"][f"{directory}/file-stats.jsonl"]}
    schema = json.loads((mount / directory / "schema.json").read_text())
    one_schema = all(file["schemaId"] == schema["id"] for file in files)

    def ask(condition):
        return {line["path"] for line in read(mount / directory / "where" / f"{condition}.jsonl")}

    def fits(condition):
        return len(condition + ".jsonl") <= NAME_MAX

    for field in schema["fields"]:
        column, kind = field["name"], field["type"]
        seen = next((each for each in rows["columns"].values() if each["fieldId"] == field["id"]), None)
        if seen is None or seen["type"] != kind:
            continue
        # A value that Java has read from the rows is in some file. It reports timestamps cut to microseconds.
        exact = not re.match(r"TIMESTAMP\([789]", kind)
        values = [seen[end] for end in ("min", "max") if exact and seen.get(end) is not None]
        for condition in filter(fits, (comparison(column, "=", value) for value in values)):
            yield condition, bool(ask(condition))

        values += [file["partition"].get(column) for file in files]
        values += [each.get(column, {}).get(end) for each in stats.values() for end in ("min", "max")]
        for value, sign in itertools.product(set(values) - {None}, ["=", *OPERATORS]):
            condition = comparison(column, sign, value)
            if one_schema and fits(condition):
                wanted = {
                    f["path"] for f in files if may_hold(kind, f, stats[f["path"]], column, sign, value)
                }
                if column in schema["primaryKeys"]:
                    yield condition, ask(condition) <= wanted
                else:
                    doubted = {f["path"] for f in files if is_approximate(kind, f, column)}
                    yield condition, wanted <= ask(condition) <= wanted | doubted

    # Keys can tell more than bounds do, but a file's least and greatest key are records of it.
    for file, end in itertools.product(files, ("minKey", "maxKey")):
        for sign in ("=", "<=", ">=") if file[end] else ():
            parts = [comparison(column, sign, value) for column, value in file[end].items()]
            for condition in filter(fits, [*parts, ",".join(parts)]):
                yield condition, file["path"] in ask(condition)


def main(what, mount, expected):
    check = {"diff": check_diffs, "where": check_conditions}[what]
    answers = list(check(Path(mount), json.loads(Path(expected).read_text())))
    wrong = [question for question, right in answers if not right]
    print(
        f"{Path(expected).stem}: {len(answers)} questions", *(f"  wrong: {each}" for each in wrong), sep="\n"
    )
    return bool(wrong) or not answers


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
