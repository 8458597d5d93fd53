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
        types-avro/latest/rows/all types-{parquet,orc}/latest/rows/{"c_timestamp9 is null","c_timestamp9 between 1678-01-01 and 2262-01-01"} \
        {append-dv32,append-truncated,odd-column-names,schema-lengths,evolution-blob,evolution-nested-fields}/latest/rows/all \
        {partition-types,pk-aggregation,orders}/latest/rows/'limit 500' 'orders/latest/rows/select dt,amount where order_id=1'
    run -1 cat types-parquet/latest/rows/all.parquet
    tail -1 types-parquet/errors.jsonl | jq -e '.message | contains("c_timestamp9") and contains("2262")'
}

@test "columns have their logical types, and filters can go by the bounds of row groups" {
    "$PYTHON" - <<'PYTHON'
import duckdb, pyarrow as pa, pyarrow.parquet as pq
schema = pq.read_schema("types-parquet/latest/rows/limit 0.parquet")
expected = {
    "boolean": pa.bool_(), "tinyint": pa.int8(), "smallint": pa.int16(), "int": pa.int32(), "bigint": pa.int64(),
    "float": pa.float32(), "double": pa.float64(), "decimal9": pa.decimal128(9, 2), "decimal18": pa.decimal128(18, 18),
    "decimal38": pa.decimal128(38, 10), "char": pa.string(), "bytes": pa.binary(), "date": pa.date32(),
    "time3": pa.time32("ms"), "timestamp0": pa.timestamp("ms"), "timestamp9": pa.timestamp("ns"),
    "ltz6": pa.timestamp("us", "UTC"), "array": pa.list_(pa.int32()), "map": pa.map_(pa.string(), pa.int64()),
    "row": pa.struct({"f0": pa.int32(), "f1": pa.list_(pa.string())}), "multiset": pa.map_(pa.string(), pa.int32()),
    "variant": pa.json_()}
for name, kind in expected.items():
    assert schema.field(f"c_{name}").type == kind, (name, schema)
file = "append-dv32/latest/rows/all"
assert pq.ParquetFile(f"{file}.parquet").num_row_groups > 1
for test in ("id < 5", "id > 990", "name > 'n1'", "part = 1"):
    found, expected = (duckdb.sql(f"SELECT count(*), sum(id) FROM '{file}.{form}' WHERE {test}").fetchall() for form in ("parquet", "jsonl"))
    assert found == expected and found[0][0] > 0, (test, found, expected)
PYTHON
}
