#!/usr/bin/env bats
# What an incremental analyze reads. A fixture's history is replayed: its snapshots are put back a few at a
# time, and made to name our statistics, as Java's commits would have. tests/interop has Java itself.

load helpers
load analyze

ORDERS='["order_id", "user_id", "country", "status", "amount", "coupon", "ordered_at", "dt"]'

# Makes snapshot ID of the fixture the latest, with the schemas of its time.
replay_to() {
    local id schema statistics='' statistics_schema='' original=$FIXTURES/tables/${TABLE##*/}
    if [[ -n ${REPLAYED:-} ]]; then
        statistics=$(show latest/snapshot.json | jq -r .statistics)
        statistics_schema=$(show latest/snapshot.json | jq .schemaId)
    fi
    for id in $(seq "$((${REPLAYED:-0} + 1))" 20); do
        rm -f "$TABLE/snapshot/snapshot-$id"
        ((id <= $1)) || continue
        cp "$original/snapshot/snapshot-$id" "$TABLE/snapshot"
        schema=$(jq .schemaId "$TABLE/snapshot/snapshot-$id")
        [[ $schema != "$statistics_schema" ]] ||
            sed -i "1s/{/{\"statistics\":\"$statistics\",/" "$TABLE/snapshot/snapshot-$id"
    done
    rm "$TABLE"/schema/*
    for id in $(seq 0 "$schema"); do cp "$original/schema/schema-$id" "$TABLE/schema"; done
    printf %s "$1" >"$TABLE/snapshot/LATEST"
    REPLAYED=$1
}

# start FIXTURE ID: a table as it was at that snapshot, analyzed.
start() {
    use_table "$1"
    REPLAYED=
    replay_to "$2"
    analyze
}

# reads FILES COLUMNS: an incremental run reads just that, and publishes the very bytes of a full run.
reads() {
    local table=$TABLE full
    rm -rf "$table.full"
    cp -r "$table" "$table.full"
    TABLE=$table.full
    analyze --full
    full=$(published)
    TABLE=$table
    analyze
    result_is '[.filesRead, .columnsRead, .committed]' "[$1, $2, true]"
    [ "$(published)" = "$full" ]
}

goes_on() {
    reads "$@"
    result_is .restartReason null
}

restarts_because() {
    reads 4 "$ORDERS"
    result_is ".restartReason | test(\"$1\")" true
}

stale_columns() {
    mount_table
    STALE=$(cd "$MNT/latest/sketches" && grep -l '"stale": true' -- *.json | sed s/.json// | xargs)
    unmount_table
}

# Adds a schema that is the latest one, changed by a jq filter.
alter() {
    local id
    id=$(show schemas/latest.json | jq '.id + 1')
    jq ".id = $id | $1" "$TABLE/schema/schema-$((id - 1))" >"$TABLE/schema/schema-$id"
}

@test "nothing changed: nothing is read or committed" {
    start orders 6
    local before ndv
    before=$(table_digest)
    ndv=$(jq .ndv <<<"$RESULT")
    analyze
    result_is '[.committed, .filesRead, .columnsRead, .restartReason, .ndv]' "[false, 0, [], null, $ndv]"
    [ "$(table_digest)" = "$before" ]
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
    stale_columns
    [ "$STALE" = "amount country coupon dt order_id ordered_at status user_id" ]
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
    result_is '[.filesRead, .committed]' '[0, false]'
    start pk-deduplicate 2
    replay_to 3
    goes_on 4 "$columns"
    replay_to 4
    goes_on 6 "$columns"
}

@test "data evolution reads only columns whose sequence has advanced" {
    start evolution-sequences 4
    replay_to 5
    stale_columns
    [ "$STALE" = name ]
    goes_on 2 '["name"]'
    [ "$(show latest/sketches/name.json | jq -c '[.sequenceNumber, .stale]')" = '[5,false]' ]
    [ "$(show latest/sketches/id.json | jq .sequenceNumber)" = 2 ]
}

@test "that holds after a compaction has rewritten every file" {
    start evolution-sequences 7
    replay_to 8
    stale_columns
    [ "$STALE" = "" ]
    goes_on 0 '[]'

    start evolution-sequences 6
    replay_to 8
    stale_columns
    [ "$STALE" = day ]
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
    stale_columns
    [ "$STALE" = "id part score" ]
    analyze
    result_is '[.columnsRead, .filesRead < 3]' '[["part", "id", "score"], true]'
}

@test "a column whose type ever changed is not trusted through a compaction" {
    start evolution-sequences 7
    rm "$TABLE/snapshot/snapshot-8"
    alter '.fields[2].type = "STRING"'
    alter ".fields[2].type = $(jq '.fields[2].type' "$TABLE/schema/schema-0")"
    analyze
    local statistics
    statistics=$(show latest/snapshot.json | jq -r .statistics)
    sed "1s/{/{\"statistics\":\"$statistics\",/" "$FIXTURES/tables/evolution-sequences/snapshot/snapshot-8" \
        >"$TABLE/snapshot/snapshot-8"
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

@test "the state outlives drop-statistics and the analyzed snapshot" {
    start orders 6
    paimonctl "$TABLE" drop-statistics
    rm "$TABLE"/snapshot/snapshot-[1-6]
    goes_on 0 '[]'
}

@test "--columns keeps the other columns while they hold, and drops them after" {
    start evolution-sequences 5
    replay_to 6
    analyze --columns name
    result_is '[.columnsRead, .columnsKept, .columnsDropped]' '[["name"], ["id", "day"], ["score"]]'
    [ "$(show latest/statistics.json | jq -c '.colStats | keys')" = '["day","id","name"]' ]
    analyze --columns id --full
    result_is '[.columnsRead, .columnsKept]' '[["id"], ["name", "day"]]'
    goes_on 2 '["score"]'
}

@test "a missing sidecar starts afresh" {
    start orders 6
    rm "$(sidecar_path)"
    restarts_because 'stat-sidecar-.*No such file'
}

@test "so does damage to any part of the sidecar" {
    start orders 6
    local offset state size
    state=$(show latest/statistics.json | jq '.blobMetadata[-1].offset')
    size=$(stat -c %s "$(sidecar_path)")
    for offset in 100 "$state" $((state + 50)) $((state + 5000)) $((size - 30)) $((size - 1)); do
        flip_byte "$(sidecar_path)" "$offset"
        restarts_because stat-sidecar-
    done
}

@test "so do another writer's statistics" {
    use_table java-statistics
    analyze
    result_is '[.committed, .filesRead > 0, (.restartReason | test("another writer"))]' '[true, true, true]'
}

@test "so does a rollback" {
    start orders 6
    rm "$TABLE/snapshot/snapshot-7"
    restarts_because rollback
}

@test "so does a rollback that is committed as a new snapshot" {
    start evolution-sequences 6
    local statistics
    statistics=$(show latest/snapshot.json | jq -r .statistics)
    sed "s/\"id\" : 5,/\"id\" : 8, \"statistics\" : \"$statistics\",/" "$TABLE/snapshot/snapshot-5" \
        >"$TABLE/snapshot/snapshot-8"
    reads 3 '["id", "name", "score", "day"]'
    result_is '.restartReason | test("rollback has lowered")' true
}
