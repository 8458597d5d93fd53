"""spark-optimizer.py WAREHOUSE: Spark, with its cost-based optimizer on, on tables that we have published
statistics for. The warehouse may have tables in `default` already."""

import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import spark

# For each type, values that include its extremes.
VALUES = {
    "BOOLEAN": ["true", "false"],
    "TINYINT": ["-128", "127"],
    "SMALLINT": ["-32768", "32767"],
    "INT": ["-2147483648", "2147483647"],
    "BIGINT": ["-9223372036854775808", "9223372036854775807"],
    "FLOAT": ["-3.4028235E38", "3.4028235E38"],
    "DOUBLE": ["-1.7976931348623157E308", "1.7976931348623157E308"],
    "DECIMAL(9, 2)": ["-9999999.99", "0.01"],
    "DECIMAL(38, 10)": ["-0.0000000001", "9999999999999999999999999999.9999999999"],
    "CHAR(3)": ["a", "abc"],
    "VARCHAR(3)": ["", "äöü"],
    "STRING": ["", "z"],
    "BINARY": ["", "z"],
    "DATE": ["0001-01-01", "9999-12-31"],
    "TIMESTAMP": ["1900-01-01 00:00:00", "2200-12-31 23:59:59.999999"],
    "TIMESTAMP_NTZ": ["1900-01-01 00:00:00", "2200-12-31 23:59:59.999999"],
}
ODD_REALS = [["1", "NaN"], ["NaN", "NaN"], ["-Infinity", "1"], ["1", "Infinity"], ["-0.0", "0.0"]]
FILTERS = ["{c} = {v}", "{c} < {v}", "{c} >= {v}", "{c} IN ({v}, {w})", "NOT {c} <=> {v}", "{c} IS NULL"]


def paimonctl(table, *words):
    command = ["paimonctl", "-o", "direct_commit", table, *words]
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


def create_tables(session):
    columns = [*VALUES.items(), *((kind, pair) for kind in ("FLOAT", "DOUBLE") for pair in ODD_REALS)]
    columns += [(kind, [None, None]) for kind in ("INT", "DOUBLE", "STRING", "TIMESTAMP")]
    declared = ", ".join(f"c{i} {kind}" for i, (kind, _) in enumerate(columns))
    rows = [
        ", ".join(f"CAST('{pair[n]}' AS {kind})" if pair[n] is not None else "NULL" for kind, pair in columns)
        for n in (0, 1, 1)
    ]
    for form in ("parquet", "orc"):
        session.sql(f"CREATE TABLE by_spark_{form} ({declared}) TBLPROPERTIES ('file.format' = '{form}')")
        session.sql(f"INSERT INTO by_spark_{form} VALUES ({'), ('.join(rows)})")


def queries(table, field):
    """Filters, joins and aggregates on one column."""
    name, kind = f"`{field.name}`", field.dataType.simpleString()
    zero, one = ("2000-01-01", "2024-01-31") if kind.startswith(("date", "timestamp")) else ("0", "1")
    values = {"c": name, "v": f"TRY_CAST('{zero}' AS {kind})", "w": f"TRY_CAST('{one}' AS {kind})"}
    for condition in FILTERS:
        yield f"SELECT {name} FROM {table} WHERE {condition.format(**values)}"
    joined = f"{table} a JOIN {table} b ON a.{name} = b.{name}"
    yield f"SELECT a.{name} FROM {joined} WHERE a.{name} > {values['v']}"
    yield f"SELECT a.{name} FROM {table} a LEFT JOIN {table} b ON a.{name} <= b.{name}"
    yield f"SELECT {name}, count(*) FROM {table} GROUP BY 1 HAVING max({name}) > {values['v']}"
    doubled = f"SELECT {name} FROM {table} UNION ALL SELECT {name} FROM {table}"
    yield f"SELECT * FROM ({doubled}) WHERE {name} < {values['w']}"


def estimate(session, query):
    return session.sql(query)._jdf.queryExecution().optimizedPlan().stats()


def unplannable(session, table, fields):
    """The columns on which some query cannot be estimated."""
    failed = {}
    for field in fields:
        try:
            for query in queries(table, field):
                estimate(session, query)
        except Exception as error:
            failed[field.name] = f"{query}: {str(error)[:300]}"
    return failed


def answer(session, table, fields):
    """One query that filters, joins and aggregates on every column."""
    matches = " OR ".join(f"a.`{field.name}` < b.`{field.name}`" for field in fields)
    counts = ", ".join(f"count(a.`{field.name}`), hash(max(b.`{field.name}`))" for field in fields)
    key = f"`{fields[0].name}`"
    query = f"SELECT {counts} FROM {table} a JOIN {table} b ON a.{key} = b.{key} OR {matches}"
    return session.sql(query).collect()


def check_table(session, directory):
    table = directory.name
    sketched = paimonctl(directory, "analyze", "--no-commit")["result"]["ndv"]
    fields = [field for field in session.table(table).schema if field.name in sketched]
    before = answer(session, table, fields)
    assert paimonctl(directory, "analyze")["result"]["committed"]
    session.sql(f"REFRESH TABLE {table}")
    published = paimonctl(directory, "cat", "latest/statistics.json")["colStats"]
    unknown = [
        name
        for name in published
        if estimate(session, f"SELECT `{name}` FROM {table}").attributeStats().isEmpty()
    ]
    # Spark pads a CHAR as it reads, and has no figures for the result.
    padded = [field.name for field in fields if "char(" in str(field.metadata)]
    assert published and set(unknown) <= set(padded), (table, unknown)
    failed = unplannable(session, table, fields)
    assert not failed, json.dumps(failed, indent=2)
    assert answer(session, table, fields) == before
    print(f"{table}: {len(fields)} columns")


def check_that_withholding_is_needed(session, original):
    """With the whole figures in their place, Spark fails for each reason for which some are held back."""
    directory = shutil.copytree(original, original.with_name("whole"))
    withheld = paimonctl(directory, "analyze")["result"]["withheld"]
    name = paimonctl(directory, "cat", "latest/snapshot.json")["statistics"]
    figures = paimonctl(directory, "cat", "latest/analysis.json")
    (directory / "statistics" / name).write_text(json.dumps(figures))
    failed = unplannable(
        session, "whole", [each for each in session.table("whole").schema if each.name in withheld]
    )
    assert len(withheld) == 9, withheld
    assert {withheld[name] for name in failed} == set(withheld.values()), (list(failed), withheld)


def check_orphan_cleaning(session, directory):
    for mode in ("local", "distributed"):
        sketch = paimonctl(directory, "cat", "latest/sketches/c3.json")
        for path in directory.rglob("*"):
            os.utime(path, (time.time() - 3 * 86400,) * 2)
        session.sql(
            f"CALL sys.remove_orphan_files(table => 'default.{directory.name}', mode => '{mode}')"
        ).collect()
        assert not list(directory.glob("statistics/stat-sidecar-*")), "Spark left the published sidecar"
        assert paimonctl(directory, "cat", "latest/sketches/c3.json") == sketch
        assert paimonctl(directory, "analyze")["result"]["filesRead"] == 0


def main():
    warehouse = Path(sys.argv[1])
    session = spark.start(warehouse)
    for option in ("cbo.enabled", "cbo.joinReorder.enabled", "cbo.planStats.enabled"):
        session.conf.set(f"spark.sql.{option}", "true")
    create_tables(session)
    database = warehouse / "default.db"
    for directory in sorted(database.iterdir()):
        check_table(session, directory)
    check_that_withholding_is_needed(session, database / "by_spark_parquet")
    check_orphan_cleaning(session, database / "by_spark_parquet")


main()
