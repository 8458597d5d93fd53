#!/usr/bin/env bats
# What an incremental analyze reads. A fixture's history is replayed: its snapshots are put back a few at a
# time. tests/interop has Java itself.
# shellcheck disable=SC2034,SC2153 # analyze.bash reads and sets variables

# bats file_tags=slow

load helpers
load analyze

ORDERS='["order_id", "user_id", "country", "status", "amount", "coupon", "ordered_at", "dt"]'

restarts_because() {
    reads 4 "$ORDERS"
    result_is ".restartReason | test(\"$1\")" true
}

@test "nothing changed: nothing is read, stored or committed" {
    local before ndv
    for OPTIONS in '' direct_commit; do
        start orders 6
        before=$(table_digest)
        ndv=$(jq .ndv <<<"$RESULT")
        analyze
        result_is '[.committed, .filesRead, .columnsRead, .restartReason, .ndv]' "[false, 0, [], null, $ndv]"
        [ "$(table_digest)" = "$before" ]
    done
    analyze --full
    result_is '[.committed, .filesRead]' '[true, 4]'
}

@test "a merge is read again once one level hides another" {
    use_table pk-lookup
    alter '.options["changelog-producer"] = "none"'
    analyze
    alter '.options["force-lookup"] = "true"'
    goes_on 3 '["id", "name", "score"]'
    result_is .ndv.name "$(jq .analyze.main.colStats.name.distinctCount "$FIXTURES/expected/pk-lookup.json")"
}

@test "only added files are read, and after a compaction only its partition" {
    start orders 2
    replay_to 4
    stale_columns_are "amount country coupon dt order_id ordered_at status user_id"
    goes_on 2 "$ORDERS"
    replay_to 5
    goes_on 1 "$ORDERS"
    replay_to 6
    goes_on 1 "$ORDERS"
}

@test "an overwrite reads its partition, and dropping one reads nothing" {
    start append-overwritten 2
    replay_to 3
    goes_on 1 '["id", "region"]'
    replay_to 4
    goes_on 0 '[]'
}

@test "deletion vectors re-read the partitions that they touch" {
    start append-dv32 1
    replay_to 2
    goes_on 1 '["id", "name", "part"]'
    replay_to 3
    goes_on 2 '["id", "name", "part"]'
}

@test "upserts and deletes re-read their buckets, and files that only change level none" {
    local columns='["name", "region", "id", "score"]'
    start pk-deduplicate 1
    replay_to 2
    analyze
    result_is .filesRead 0
    start pk-deduplicate 2
    replay_to 3
    goes_on 4 "$columns"
    replay_to 4
    goes_on 6 "$columns"
}

@test "data evolution reads only columns whose sequence has advanced" {
    start evolution-sequences 4
    replay_to 5
    stale_columns_are name
    goes_on 2 '["name"]'
    [ "$(show latest/sketches/name.json | jq -c '[.sequenceNumber, .stale]')" = '[5,false]' ]
    [ "$(show latest/sketches/id.json | jq .sequenceNumber)" = 2 ]
}

@test "that holds after a compaction has rewritten every file" {
    start evolution-sequences 7
    replay_to 8
    stale_columns_are ""
    goes_on 0 '[]'

    start evolution-sequences 6
    replay_to 8
    stale_columns_are day
    goes_on 1 '["day"]'
}

@test "and across a rename, a drop and an added column; new rows are read alone" {
    start evolution-sequences 6
    replay_to 7
    replay_to 10
    goes_on 1 '["extra"]'
    replay_to 11
    goes_on 1 '["title"]'
    replay_to 12
    goes_on 1 '["id", "title", "score", "extra"]'
}

@test "a deletion vector advances no sequence, and yet re-reads its rows" {
    start evolution-partitioned 5
    replay_to 6
    stale_columns_are "id part score"
    analyze
    result_is '[.columnsRead, .filesRead < 3]' '[["part", "id", "score"], true]'
}

@test "a column whose type ever changed is not trusted through a compaction" {
    start evolution-sequences 7
    alter '.fields[2].type = "STRING"'
    alter ".fields[2].type = $(jq '.fields[2].type' "$TABLE/schema/schema-0")"
    analyze
    cp "$FIXTURES/tables/evolution-sequences/snapshot/snapshot-8" "$TABLE/snapshot"
    goes_on 1 '["score"]'
}

@test "a new schema reads only the columns that it retypes or adds" {
    start orders 6
    alter '.fields[2].name = "nation" | .options["owner"] = "sales"'
    goes_on 0 '[]'
    result_is .ndv.nation 8
    alter '.fields[1].type = "SMALLINT"'
    goes_on 4 '["user_id"]'
}

@test "published state serves without the store, and outlives drop-statistics and the analyzed snapshot" {
    OPTIONS=direct_commit start orders 6
    paimonctl -o direct_commit "$TABLE" drop-statistics
    rm -r "$TABLE"/snapshot/snapshot-[1-6] "$TABLE/paimonfs"
    goes_on 0 '[]'
}

@test "once the analyzed snapshot has expired, data evolution is matched by file" {
    start evolution-sequences 4
    replay_to 5
    rm "$TABLE"/snapshot/snapshot-[1-4]
    stale_columns_are name
    goes_on 2 '["name"]'

    start evolution-sequences 7
    replay_to 8
    rm "$TABLE"/snapshot/snapshot-[1-7]
    stale_columns_are "day id name score"
    goes_on 1 '["id", "name", "score", "day"]'
}

@test "unless a snapshot that names the statistics vouches for it" {
    OPTIONS=direct_commit start evolution-sequences 7
    replay_to 8
    rm "$TABLE"/snapshot/snapshot-[1-7]
    stale_columns_are ""
    goes_on 0 '[]'
}

@test "--columns keeps the other columns while they hold, and drops them after" {
    start evolution-sequences 5
    replay_to 6
    analyze --columns name
    result_is '[.columnsRead, .columnsKept, .columnsDropped]' '[["name"], ["id", "day"], ["score"]]'
    [ "$(show latest/analysis.json | jq -c '.colStats | keys')" = '["day","id","name"]' ]
    analyze --columns id --full
    result_is '[.columnsRead, .columnsKept]' '[["id"], ["name", "day"]]'
    goes_on 2 '["score"]'
}

@test "a missing sidecar starts afresh" {
    start orders 6
    rm "$TABLE/paimonfs/$(sidecar_name)"
    restarts_because 'stat-sidecar-.*No such file'
}

@test "so does damage to any part of the sidecar" {
    start orders 6
    local offset state size
    state=$(show latest/analysis.json | jq '.blobMetadata[-1].offset')
    size=$(stat -c %s "$TABLE/paimonfs/$(sidecar_name)")
    for offset in 100 "$state" $((state + 50)) $((state + 5000)) $((size - 30)) $((size - 1)); do
        flip_byte "$TABLE/paimonfs/$(sidecar_name)" "$offset"
        restarts_because stat-sidecar-
    done
}

@test "so do another writer's statistics" {
    use_table java-statistics
    analyze
    result_is '[.filesRead > 0, (.restartReason | test("another writer"))]' '[true, true]'
}

@test "so does a rollback, whether or not the id is used again" {
    start orders 6
    rm "$TABLE"/snapshot/{snapshot-6,LATEST}
    run ! show latest/analysis.json
    sed 's/"id" : 5,/"id" : 6,/' "$TABLE/snapshot/snapshot-5" >"$TABLE/snapshot/snapshot-6"
    run ! show latest/sketches/dt.json
    [[ $output == *"No such file"* ]]
    reads 3 "$ORDERS"
    result_is '.restartReason | test("rollback")' true
}

@test "a rollback to an earlier analysis goes on from that" {
    start orders 4
    replay_to 6
    analyze
    rm "$TABLE"/snapshot/{snapshot-6,LATEST}
    [ "$(show latest/analysis.json | jq .snapshotId)" = 4 ]
    goes_on 1 "$ORDERS"
}

@test "so does a rollback that is committed as a new snapshot" {
    OPTIONS=direct_commit start evolution-sequences 6
    local statistics
    statistics=$(show latest/snapshot.json | jq -r .statistics)
    sed "s/\"id\" : 5,/\"id\" : 8, \"statistics\" : \"$statistics\",/" "$TABLE/snapshot/snapshot-5" \
        >"$TABLE/snapshot/snapshot-8"
    reads 3 '["id", "name", "score", "day"]'
    result_is '.restartReason | test("rollback has lowered")' true
}

@test "a snapshot that is planned in several parts is stale only once its rows change" {
    local manifest table
    for table in append-overwritten pk-deduplicate; do
        use_table "$table"
        REPLAYED=
        replay_to 1
        manifest=$(show latest/files.jsonl | jq -rs '.[0].manifest')
        export TABLE
        "$PROJECT/tests/bats/patch-manifest.py" "$TABLE" "$manifest" 'import os, pathlib
first = records[0]
stored = next(pathlib.Path(os.environ["TABLE"]).rglob(first["_FILE"]["_FILE_NAME"]))
for n in range(9000):
    copy = {**first, "_BUCKET": first["_BUCKET"] + n // 20}
    copy["_FILE"] = {**first["_FILE"], "_FILE_NAME": f"{n}-{stored.name}"}
    bucket = stored.parent.with_name("bucket-%d" % copy["_BUCKET"])
    bucket.mkdir(exist_ok=True)
    os.link(stored, bucket / copy["_FILE"]["_FILE_NAME"])
    records.append(copy)'
        analyze
        [ "$(show latest/sketches/id.json | jq .stale)" = false ]
        replay_to 2
        [ "$(show latest/sketches/id.json | jq .stale)" = true ]
    done
}
