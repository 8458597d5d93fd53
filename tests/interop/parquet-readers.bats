#!/usr/bin/env bats
# rows/*.parquet, as pyarrow and DuckDB read it through the mount.

load ../bats/helpers

setup() {
    PYTHON=$("$PROJECT/scripts/python-env" parquet-readers "$BATS_TEST_DIRNAME/parquet-requirements.txt")/python
    TABLE=$BATS_TEST_TMPDIR/warehouse
    mkdir -p "$TABLE"
    cp -r "$FIXTURES/tables" "$TABLE/db.db"
    mount_table
    cd "$MNT/db" || return
}

@test "every type has the values of the .jsonl, in one row group, in several, and in none" {
    # Nanoseconds end in the year 2262 in Parquet, and these tables go to 9999.
    "$PYTHON" "$BATS_TEST_DIRNAME/parquet-readers.py" \
        types-{parquet,orc,avro}/latest/rows/{"c_timestamp9 is null","c_timestamp9 between 1678-01-01 and 2262-01-01"} \
        {append-dv32,append-truncated,odd-column-names,schema-lengths,evolution-blob,evolution-nested-fields}/latest/rows/all \
        {partition-types,pk-aggregation,orders}/latest/rows/'limit 500' 'orders/latest/rows/select dt,amount where order_id=1'
    run -1 cat types-parquet/latest/rows/all.parquet
    tail -1 types-parquet/errors.jsonl | jq -e '.message | contains("c_timestamp9") and contains("2262")'
}

@test "columns have their logical types, and filters can go by the bounds of row groups" {
    "$PYTHON" - <<'PYTHON'
import duckdb, pyarrow.parquet as pq
schema = pq.read_schema("types-parquet/latest/rows/limit 0.parquet")
print(schema)
file = "append-dv32/latest/rows/all"
assert pq.ParquetFile(f"{file}.parquet").num_row_groups > 1
for test in ("id < 5", "id > 70000", "part = 2"):
    found, expected = (duckdb.sql(f"SELECT count(*), sum(id) FROM '{file}.{form}' WHERE {test}").fetchone() for form in ("parquet", "jsonl"))
    assert found == expected, (test, found, expected)
PYTHON
}
