"""A primary-key table of 4 buckets, each with 5 sorted runs that overlap throughout. pypaimon writes it."""

import shutil
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pypaimon

RUNS = 5
OPTIONS = {"bucket": "4", "file.format": "parquet", "write-only": "true"}
COLUMNS = pa.schema(
    [
        pa.field("id", pa.int64(), nullable=False),
        pa.field("run", pa.int32()),
        pa.field("customer", pa.int64()),
        pa.field("amount", pa.float64()),
        pa.field("status", pa.string()),
        pa.field("note", pa.string()),
    ]
)


def random_run(random: np.random.Generator, number: int, records: int) -> pa.Table:
    """There are half as many keys as records, so that 46% of the records survive the merge."""
    size = records // RUNS
    serials = pa.array(random.integers(10**12, size=size)).cast(pa.string())
    columns = {
        "id": np.sort(random.choice(records // 2, size, replace=False)),
        "run": np.full(size, number),
        "customer": random.integers(100_000, size=size),
        "amount": random.integers(10**6, size=size) / 100,
        "status": pc.take(["new", "paid", "sent", "done"], random.integers(4, size=size)),
        "note": pc.binary_join_element_wise("note-", serials, ""),
    }
    return pa.table(columns, schema=COLUMNS)


def write(warehouse: Path, runs: Iterable[pa.Table]) -> int:
    """Makes a commit of each run. Returns a key from the middle of the last."""
    catalog = pypaimon.CatalogFactory.create({"warehouse": str(warehouse)})
    catalog.create_database("db", False)
    schema = pypaimon.Schema.from_pyarrow_schema(COLUMNS, primary_keys=["id"], options=OPTIONS)
    catalog.create_table("db.t", schema, False)
    # Its writer in Python would take minutes.
    table = catalog.get_table("db.t").copy({"write.native.enabled": "true"})
    for rows in runs:
        builder = table.new_batch_write_builder()
        writer, committer = builder.new_write(), builder.new_commit()
        writer.write_arrow(rows)
        committer.commit(writer.prepare_commit())
        writer.close()
        committer.close()
    return rows["id"][rows.num_rows // 2].as_py()


def table_of(data: Path, records: int, commits: int = RUNS) -> tuple[Path, int]:
    """A table that is kept for the next run, and one of its keys. Each commit has a fifth of `records`."""
    warehouse = data / f"rows-{records}-{commits}"
    key = warehouse / "key"
    if not key.exists():
        shutil.rmtree(warehouse, ignore_errors=True)
        random = np.random.default_rng(1)
        key.write_text(
            str(write(warehouse, (random_run(random, number, records) for number in range(commits))))
        )
    return warehouse / "db.db/t", int(key.read_text())
