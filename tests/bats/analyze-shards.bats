#!/usr/bin/env bats
# analyze --shard and --merge.

load helpers
load analyze

setup() {
    use_table orders
}

# run_shards SNAPSHOT N [ARG...], all at once. Sets FILES to the number of files that they read.
run_shards() {
    seq "$2" | xargs -P 4 -I{} paimonctl "$TABLE" analyze --snapshot "$1" --shard "{}/$2" "${@:3}" >"$BATS_TEST_TMPDIR/jobs"
    FILES=$(jq -s 'map(.result.filesRead) | add' "$BATS_TEST_TMPDIR/jobs")
}

part_count() {
    find "$TABLE/paimonfs" -name 'stat-part-*' | wc -l
}

@test "merged shards are the bytes of a single run, and read each file once" {
    local fixture count single files
    for fixture in orders append-dv64 append-truncated pk-deduplicate evolution-sequences types-parquet; do
        use_table "$fixture"
        analyze
        single=$(figures)
        files=$(jq .filesRead <<<"$RESULT")
        for count in 1 3 12; do
            use_table "$fixture"
            run_shards "$(show latest/snapshot.json | jq .id)" "$count"
            [ "$FILES" = "$files" ]
            [ "$(part_count)" = "$count" ]
            analyze --merge
            result_is '[.committed, .filesRead]' '[false, 0]'
            [ "$(figures)" = "$single" ]
            [ "$(part_count)" = 0 ]
        done
        analyze
        result_is .filesRead 0
    done
}

@test "a shard can be run again, and an older snapshot merged" {
    run_shards 4 2
    analyze --snapshot 4 --shard 2/2
    [ -f "$TABLE/$(jq -r .part <<<"$RESULT")" ]
    publish --merge
    result_is '[.snapshotId, .analyzedSnapshotId, .mergedRecordCount]' '[7, 4, 7500]'
    [ "$(show latest/sketches/dt.json | jq .stale)" = true ]
}

@test "missing parts are named" {
    refuses 1 'no parts to merge' --merge
    analyze --snapshot 6 --shard 2/3
    refuses 1 'snapshot 6 lacks the parts of shards 1/3, 3/3' --merge
    run_shards 6 2
    analyze --merge
    result_is .mergedRecordCount 9000
}

@test "parts of two snapshots, or of two branches, do not mix" {
    analyze --snapshot 5 --shard 1/2
    analyze --snapshot 6 --shard 2/2
    refuses 1 'snapshots 5 and 6' --merge
    refuses 1 'shards 1/2' --merge --snapshot 6
    refuses 1 'no parts' --merge --branch backfill
    analyze --snapshot 6 --shard 1/2
    analyze --merge --snapshot 6
    result_is .mergedRecordCount 9000
}

@test "parts that disagree on columns, schema or history are refused" {
    analyze --snapshot 6 --shard 1/2 --columns status
    analyze --snapshot 6 --shard 2/2
    refuses 1 'only some shards analyzed column' --merge
    analyze --snapshot 6 --shard 1/2
    jq '.id = 1' "$TABLE/schema/schema-0" >"$TABLE/schema/schema-1"
    refuses 1 'of schema 0, and the latest is 1' --merge
    rm "$TABLE/schema/schema-1"
    sed 's/"id" : 5,/"id" : 6,/' "$TABLE/snapshot/snapshot-5" >"$TABLE/snapshot/snapshot-6"
    refuses 1 'rolled back' --merge
}

@test "a damaged part is named, and a part in place of another is noticed" {
    run_shards 6 2
    local parts=("$TABLE"/paimonfs/stat-part-*)
    cp "${parts[0]}" "${parts[1]}"
    refuses 1 'leave rows out' --merge
    flip_byte "${parts[0]}" 1000
    refuses 1 "${parts[0]##*/}: the analyze state does not match its checksum" --merge
}

@test "cleanup collects parts that nobody merged" {
    run_shards 6 2
    paimonctl "$TABLE" cleanup
    [ "$(part_count)" = 2 ]
    touch -d '2 days ago' "$TABLE"/paimonfs/*
    paimonctl "$TABLE" cleanup
    [ "$(part_count)" = 0 ]
}

@test "wrong options are refused" {
    refuses 2 'needs --snapshot' --shard 1/2
    refuses 2 'goes with --shard or --merge' --snapshot 6
    refuses 2 'I from 1 to N' --snapshot 6 --shard 0/2
    refuses 2 'I from 1 to N' --snapshot 6 --shard 3/2
    refuses 2 'not a snapshot id' --snapshot latest --shard 1/2
    refuses 2 '--merge goes with none' --merge --full
    refuses 1 'snapshot-99' --snapshot 99 --shard 1/2
}
