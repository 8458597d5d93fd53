#!/usr/bin/env python3
"""Analyzes a table that is too large for one machine, with a shard in each Spark task.

    spark-submit spark-analyze.py TABLE --shards 64 [-o direct_commit] [--columns a,b] [--branch NAME]

The driver and every executor need paimonctl on their PATH, and write access to TABLE. A shard uses all the
cores of its machine, so set spark.task.cpus to those of an executor. Prints the job record of the merge.
"""

import argparse
import json
import subprocess

from pyspark.sql import SparkSession


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("table")
    parser.add_argument("--shards", type=int, required=True)
    parser.add_argument("--columns")
    parser.add_argument("--branch")
    parser.add_argument("-o", dest="options", action="append", default=[], help="as for paimonctl")
    arguments = parser.parse_args()

    def paimonctl(*words: str) -> str:
        command = ["paimonctl", *(f"-o{option}" for option in arguments.options), arguments.table, *words]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode != 0:
            raise RuntimeError(f"{' '.join(words)}: status {done.returncode}: {done.stderr.strip()}")
        return done.stdout

    # Writers may go on committing: every shard reads this one snapshot.
    name = (arguments.branch or "").replace("%", "%25").replace("/", "%2F")
    directory = f"branches/{name}/" if name else ""
    snapshot = json.loads(paimonctl("cat", f"{directory}latest/snapshot.json"))["id"]
    branch = ["--branch", arguments.branch] if arguments.branch else []
    analyze = ["analyze", *branch, "--snapshot", str(snapshot)]
    columns = ["--columns", arguments.columns] if arguments.columns else []

    # A shard that runs twice writes the same part twice, so Spark is free to retry and to speculate.
    with SparkSession.builder.appName(f"analyze {arguments.table}").getOrCreate() as spark:
        shards = spark.sparkContext.parallelize(range(1, arguments.shards + 1), arguments.shards)
        shards.foreach(
            lambda number: paimonctl(*analyze, *columns, "--shard", f"{number}/{arguments.shards}")
        )
    print(paimonctl(*analyze, "--merge"), end="")


if __name__ == "__main__":
    main()
