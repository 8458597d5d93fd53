#!/usr/bin/env bats
# rows/ and records/ as files: queries, sizes, failures, and the children that render them.
# shellcheck disable=SC2016,SC2030,SC2031 # queries have backticks, and each test sets its own TABLE

load helpers
load jobs

setup() {
    use_table orders
    RUNS=$BATS_TEST_TMPDIR/runs
    cd "$BATS_TEST_TMPDIR" || return
}

rows() {
    paimonctl "$TABLE" cat "latest/rows/$1.jsonl"
}

# gives QUERY FILTER: the query's rows are what jq makes of the array of all rows, and there are some.
gives() {
    rows all | jq -cs "$2" >expected
    [ -s expected ]
    rows "$1" | jq -c . | cmp - expected
}

# fails_with PATH TEXT...
fails_with() {
    local text
    run -1 cat "$MNT/$1"
    [[ $output == *"Input/output error" ]]
    for text in "${@:2}"; do
        tail -1 "$MNT/errors.jsonl" | tee /dev/stderr | jq -e --arg path "$1" --arg text "$text" '.path == $path and (.message | contains($text))'
    done
}

# Mounts with children that log their path to RUNS, and stop themselves if the file `hold` has a part of it.
mount_watched() {
    mkdir bin
    cp "$(command -v paimonfs)" bin
    touch hold "$RUNS"
    cat >bin/paimonctl <<SCRIPT
#!/bin/bash
echo "\$*" >>"$RUNS"
if grep -qFf "$PWD/hold" <<<"\$*"; then kill -STOP \$\$; fi
exec "$(command -v paimonctl)" "\$@"
SCRIPT
    chmod +x bin/paimonctl
    PATH=$PWD/bin:$PATH mount_table "$@"
}

find_held_child() {
    CHILD=$(pgrep -P "$DAEMON_PID" -r T)
}

# Starts to read a path into `received`. Sets READER, and CHILD, which goes on after a SIGCONT.
start_held_reader() {
    echo "${1##*/}" >hold
    env --default-signal cat "$MNT/$1" >received 2>&1 3>&- &
    READER=$!
    wait_until find_held_child
    : >hold
}

@test "a query has columns, a condition and a limit, each optional and in any case" {
    gives 'limit 3' '.[:3][]'
    gives 'select * limit 3 ;' '.[:3][]'
    gives 'user_id=1361;' '.[] | select(.user_id == 1361)'
    gives ' ALL  Limit 3 ' '.[:3][]'
    gives 'select*limit 2500' '.[:2500][]'
    gives 'limit 9223372036854775807' '.[]'
    gives 'SELECT Country , "order_id",`dt`' '.[] | {country, order_id, dt}'
    gives 'where user_id=1361' '.[] | select(.user_id == 1361)'
    gives 'select * where(user_id=1361)limit 1' 'map(select(.user_id == 1361))[0]'
    gives "select amount where dt='2024-01-31' and country=NG limit 7" \
        'map(select(.dt == "2024-01-31" and .country == "NG"))[:7][] | {amount}'
    [ -z "$(rows 'limit 0')" ]
}

@test "keywords in values and in names of columns are not misread" {
    gives "status!='no limit 1'" '.[]'
    gives "status!=no limit here limit 2" '.[:2][]'
    gives 'status!=no%20limit%201' '.[]'
    jq '.id = 1 | .fields[0].name = "limit" | .fields[1].name = "select" | .fields[2].name = "all" | .fields[3].name = "a, where b" |
        .fields[4].name = "where"' "$TABLE/schema/schema-0" >"$TABLE/schema/schema-1"
    gives 'limit = 100001' '.[] | select(.limit == 100001)'
    gives 'limit in (100001, 100002) limit 1' '.[] | select(.limit == 100001)'
    gives 'select between 1361 and 1361' '.[] | select(.select == 1361)'
    gives 'all is not null limit 2' 'map(select(.all))[:2][]'
    gives 'select limit limit 2' '.[:2][] | {limit}'
    gives 'select select,all,where,"a, where b"where limit>100001 limit 1' \
        'map(select(.limit > 100001))[0] | {"select", "all", "where", "a, where b"}'
}

@test "a wrong query is an error that names its cause, and starts no child" {
    mount_watched
    while IFS='|' read -r query cause; do
        fails_with "snapshots/6/rows/$query.jsonl" "$cause"
    done <<'CASES'
select price|no column "price"
select order_id,|expected a column
select dt,DT|selected twice
select count(*)|no functions
select dt FROM orders|leave out from
select * from orders|expected where or limit
select dt where|expected a condition
limit ten|one whole number
status=paid limit -1|one whole number
status=paid limit 10 offset 5|one whole number
status= limit 5|a value is missing
limit 5 where dt=2024-01-31|comes last
coupon=null|IS NULL
CASES
    [ ! -s "$RUNS" ]
    [ ! -e "$MNT/latest/rows/all.csv" ]
}

@test "a file is found by name, has its exact size, and is made once, outside the daemon" {
    mount_watched
    run -1 grep -x 'rows\|records' <(ls "$MNT/latest/")
    [ "$(ls "$MNT/latest/rows")" = README ]
    for path in rows/all.jsonl rows/all.parquet records/all.jsonl rows/order_id=1.jsonl; do
        paimonctl "$TABLE" cat "latest/$path" >streamed
        [ "$(stat -c %s "$MNT/latest/$path")" = "$(wc -c <streamed)" ]
        cp -f "$MNT/latest/$path" copy
        cmp copy streamed
        [ "$(tail -c 50 "$MNT/latest/$path" | cksum)" = "$(tail -c 50 streamed | cksum)" ]
    done
    [ "$(wc -l <"$RUNS")" = 4 ]
    run -1 grep -i arrow "/proc/$DAEMON_PID/maps"
}

@test "the bytes are the same on one core and on all" {
    use_table append-dv32
    for path in latest/rows/all.{jsonl,parquet}; do
        taskset -c "$(taskset -cp $$ | grep -o '[0-9]*$')" paimonctl "$TABLE" cat "$path" >single
        paimonctl "$TABLE" cat "$path" | cmp - single
    done
}

@test "tags, branches and warehouses have rows" {
    mkdir -p 'house/-o.db'
    mv "$TABLE" 'house/-o.db/t'
    TABLE=$PWD/house
    mount_table
    [ "$(wc -l <"$MNT/-o/t/tags/month-end/rows/all.jsonl")" = "$(jq .totalRecordCount house/-o.db/t/tag/tag-month-end)" ]
    [ "$(wc -l <"$MNT/-o/t/branches/backfill/latest/rows/all.jsonl")" = \
        "$(jq .analyze.backfill.mergedRecordCount "$FIXTURES/expected/orders.json")" ]
}

@test "latest has the newest schema, and a snapshot of the past its own" {
    use_table schema-columns
    mount_table refresh=0
    columns() { jq -c keys_unsorted "$1/rows/limit 1.jsonl"; }
    newest=$(find "$TABLE/schema" -name 'schema-*' | sort -V | tail -1)
    [ "$(readlink "$MNT/latest")" = snapshots/4 ]
    [ "$(columns "$MNT/latest")" = "$(jq -c '[.fields[].name]' "$newest")" ]
    for directory in snapshots/1 as-of/1 as-of/4; do
        [ "$(columns "$MNT/$directory")" = "$(jq -c '[.fields[].name]' "$MNT/$directory/schema.json")" ]
    done
    [ "$(columns "$MNT/latest")" != "$(columns "$MNT/as-of/4")" ]
    jq '.id = 5' "$TABLE/snapshot/snapshot-4" >"$TABLE/snapshot/snapshot-5"
    [ "$(columns "$MNT/snapshots/4")" = "$(columns "$MNT/as-of/4")" ]
    run -1 grep -xE 'current|as-of' <(ls "$MNT")
}

@test "under an option that names a snapshot, latest leads to a directory that a copy has too" {
    use_table schema-columns
    newest=$(find "$TABLE/schema" -name 'schema-*' | sort -V | tail -1)
    jq '.options["scan.snapshot-id"] = "1"' "$newest" >altered && mv altered "$newest"
    mount_table
    [ "$(readlink "$MNT/latest")" = current/4 ]
    cmp "$MNT"/{latest,snapshots/1}/rows/all.jsonl
    cmp "$MNT"/{snapshots,as-of}/4/rows/all.jsonl
    cp -r "$MNT" copy
    cmp copy/{latest,snapshots/4}/files.jsonl
}

@test "a column that cannot be read fails only the queries that need it" {
    use_table schema-casts
    run -1 rows all
    [[ $output == *"the column timestamp_ltz cannot be read"*'`select'* ]]
    run -1 rows 'select int_bigint where timestamp_ltz is null'
    [[ $output == *"the column timestamp_ltz cannot be read"* ]]
    [ "$(rows 'select int_bigint' | wc -l)" = "$(jq .analyze.main.mergedRecordCount "$FIXTURES/expected/schema-casts.json")" ]
}

@test "a lost data file is EIO, after one attempt, and a repair shows at once" {
    mount_watched
    file=$(jq -rs 'max_by(.partition.dt).path' "$MNT/latest/files.jsonl")
    mv "$TABLE/$file" away
    fails_with snapshots/6/rows/all.jsonl "$file"
    [ "$(tail -1 "$MNT/errors.jsonl" | jq -r .file)" = "$file" ]
    [ "$(wc -l <"$RUNS")" = 1 ]
    run -1 paimonctl "$TABLE" cat latest/rows/all.parquet
    [ "$(wc -l <"$MNT/latest/rows/limit 5.jsonl")" = 5 ]
    mv away "$TABLE/$file"
    [ "$(wc -l <"$MNT/latest/rows/all.jsonl")" = 9000 ]
}

@test "a result is refused only if it is larger than spill_size, and paimonctl streams it" {
    for path in rows/all.jsonl rows/all.parquet records/all.jsonl; do
        size=$(paimonctl -o spill_size=1k "$TABLE" cat "latest/$path" | wc -c)
        mount_table "spill_size=$size"
        [ "$(wc -c <"$MNT/latest/$path")" = "$size" ]
        unmount_table
        mount_table "spill_size=$((size - 1))"
        fails_with "snapshots/6/$path" spill_size limit paimonctl
        unmount_table
    done
}

@test "a result that cannot fit is refused before a data file is opened" {
    for manifest in $(paimonctl "$TABLE" cat latest/files.jsonl | jq -r .manifest | sort -u); do
        python3 "$BATS_TEST_DIRNAME/patch-manifest.py" "$TABLE" "$manifest" 'for r in records: r["_FILE"]["_ROW_COUNT"] = 10**8'
    done
    rm -r "$TABLE"/dt=*
    mount_table
    fails_with snapshots/6/rows/all.jsonl spill_size
    fails_with snapshots/6/records/all.jsonl spill_size
    fails_with 'snapshots/6/rows/limit 10.jsonl' 'No such file'
}

@test "a slow query holds up nothing, and a crashed one is EIO" {
    mount_watched
    start_held_reader snapshots/6/rows/all.jsonl
    [ "$(wc -l <"$MNT/latest/rows/limit 5.jsonl")" = 5 ]
    ls -l "$MNT/latest/" "$MNT/latest/rows"
    echo check >"$MNT/control"
    kill -KILL "$CHILD"
    reap "$READER"
    [[ $status == 1 && $(<received) == *"Input/output error" ]]
    tail -1 "$MNT/errors.jsonl" | jq -e '.message | contains("signal 9")'
    [ "$(wc -l <"$MNT/latest/rows/all.jsonl")" = 9000 ]
}

@test "Ctrl-C ends the child, and so does the end of the mount" {
    mount_watched
    start_held_reader latest/rows/all.jsonl
    kill -INT "$READER"
    reap "$READER"
    [[ $status == 130 && ! -s $MNT/errors.jsonl ]]
    wait_until has_ended "$CHILD"

    start_held_reader latest/rows/all.jsonl
    [ "$(wc -l <"$RUNS")" = 2 ]
    kill -TERM "$DAEMON_PID"
    wait_until has_ended "$CHILD"
    reap "$READER"
    [ "$status" = 1 ]
}

@test "a commit during a query does not reach it, and a rollback gives the new snapshot whole" {
    mount_watched refresh=1000
    rows all >before
    start_held_reader latest/rows/all.jsonl
    jq '.id = 7' "$TABLE/snapshot/snapshot-1" >"$TABLE/snapshot/snapshot-7"
    kill -CONT "$CHILD"
    reap "$READER"
    cmp received before

    start_held_reader 'snapshots/6/rows/select order_id.jsonl'
    jq '.id = 6' "$TABLE/snapshot/snapshot-1" >"$TABLE/snapshot/snapshot-6"
    kill -CONT "$CHILD"
    reap "$READER"
    paimonctl "$TABLE" cat 'snapshots/1/rows/select order_id.jsonl' | cmp - received
    cmp "$TABLE/snapshot/snapshot-6" "$MNT/snapshots/6/snapshot.json"
}

@test "paimonctl stops at a closed pipe, and fails on a full disk" {
    env --default-signal paimonctl "$TABLE" cat latest/rows/all.jsonl latest/records/all.jsonl | head -1 >first
    [ "${PIPESTATUS[0]}" = 141 ]
    rows 'limit 1' | cmp - first
    run -1 sh -c "paimonctl '$TABLE' cat latest/rows/all.parquet >/dev/full"
    [[ $output == *"No space left"* ]]
}

@test "records/ has what fastavro finds in the data files" {
    use_table pk-avro
    mount_table
    python3 - "$TABLE" "$MNT/latest" <<'PYTHON'
import json, sys, fastavro
table, latest = sys.argv[1:]
lines = lambda name: [json.loads(line) for line in open(f"{latest}/{name}.jsonl")]
stored = [
    {"row": {name: value for name, value in record.items() if name[0] != "_"},
     "kind": ["+I", "-U", "+U", "-D"][record["_VALUE_KIND"]], "sequenceNumber": record["_SEQUENCE_NUMBER"],
     "path": file["path"], "level": file["level"], "position": position, "hiddenBy": "newer record"}
    for file in lines("files")
    for position, record in enumerate(fastavro.reader(open(f"{table}/{file['path']}", "rb")))]
stored.sort(key=lambda record: (record["row"]["id"], record["sequenceNumber"]))
for newest in {record["row"]["id"]: record for record in stored}.values():
    newest["hiddenBy"] = None
assert {"+I", "-D"} <= {record["kind"] for record in stored} and any(record["hiddenBy"] for record in stored)
assert lines("records/all") == stored
assert lines("records/id<9 limit 4") == [record for record in stored if record["row"]["id"] < 9][:4]
PYTHON
}

@test "records/ tells a deletion vector from a level that is not read" {
    use_table pk-dv32
    mount_table
    count() { jq -s --arg cause "$1" 'map(select(.hiddenBy == $cause)) | length' "$MNT/latest/records/all.jsonl"; }
    [ "$(count 'deletion vector')" = "$(jq -s '[.[].deletionVectors[]?.cardinality] | add' "$MNT/latest/indexes.jsonl")" ]
    [ "$(count 'unread level')" = "$(jq -s 'map(select(.level == 0).rowCount) | add' "$MNT/latest/files.jsonl")" ]
    jq -c 'select(.hiddenBy == null and (.kind | startswith("+"))).row' "$MNT/latest/records/all.jsonl" | sort >visible
    sort "$MNT/latest/rows/all.jsonl" | cmp - visible
}
