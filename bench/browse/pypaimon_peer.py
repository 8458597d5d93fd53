"""pypaimon_peer.py files|snapshot TABLE: times pypaimon's $files, or prints its latest snapshot."""

import sys
import time
from pathlib import Path

from pypaimon import CatalogFactory


def main(question: str, location: Path) -> None:
    catalog = CatalogFactory.create({"warehouse": str(location.parent.parent)})
    name = f"{location.parent.stem}.{location.name}"
    if question == "snapshot":
        print(catalog.get_table(name).snapshot_manager().get_latest_snapshot().id)
        return
    print("ready", flush=True)
    start = time.perf_counter()
    builder = catalog.get_table(name + "$files").new_read_builder()
    assert builder.new_read().to_arrow(builder.new_scan().plan().splits()).num_rows > 0
    print(time.perf_counter() - start)


main(sys.argv[1], Path(sys.argv[2]))
