"""peer.py TABLE lookup KEY | peer.py TABLE export FILE: times pypaimon-rust, without its imports."""

import json
import sys
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from pypaimon_rust.datafusion import PaimonCatalog

# The reader's batches are small, and a row group for each would slow the peer down.
GROUP_ROWS = 1 << 17


def read(location: Path, condition: dict[str, Any] | None = None) -> Iterable[pa.RecordBatch]:
    catalog = PaimonCatalog({"warehouse": str(location.parent.parent)})
    builder = catalog.get_table(f"{location.parent.stem}.{location.name}").new_read_builder()
    if condition:
        builder = builder.with_filter(condition)
    return builder.new_read().read_arrow(builder.new_scan().plan().splits())


def lookup(location: Path, key: str) -> list[dict[str, Any]]:
    batches = read(location, {"method": "equal", "field": "id", "literals": [int(key)]})
    return [row for batch in batches for row in batch.to_pylist()]


def groups(batches: Iterable[pa.RecordBatch]) -> Iterable[pa.Table]:
    waiting, rows = [], 0
    for batch in batches:
        waiting.append(batch)
        rows += batch.num_rows
        if rows >= GROUP_ROWS:
            yield pa.Table.from_batches(waiting)
            waiting, rows = [], 0
    if waiting:
        yield pa.Table.from_batches(waiting)


def export(location: Path, file: str) -> None:
    writer = None
    for group in groups(read(location)):
        writer = writer or pq.ParquetWriter(
            file, group.schema, compression="zstd", compression_level=1, use_dictionary=False
        )
        writer.write_table(group)
    if writer:
        writer.close()


def main(table: str, work: str, argument: str) -> None:
    # pyarrow imports pandas when it first makes Python values.
    pa.array([1]).to_pylist()
    start = time.perf_counter()
    rows = {"lookup": lookup, "export": export}[work](Path(table), argument)
    print(json.dumps({"seconds": time.perf_counter() - start, "rows": rows}))


main(*sys.argv[1:])
