#!/usr/bin/env bats
# log/ and diff/rows/: against Java's rows of the fixtures, and as files.
# shellcheck disable=SC2030,SC2031 # each test sets its own TABLE

load helpers

shopt -s extglob

show() {
    paimonctl "$TABLE" cat "$1"
}

@test "the changes lead from Java's rows of one snapshot to those of the next" {
    local failed=''
    for TABLE in "$FIXTURES"/tables/@(pk-!(dv*|lookup)|append-@(bucketed|overwritten|truncated)|evolution-partitioned|row-tracking); do
        python3 "$BATS_TEST_DIRNAME/compare-changes.py" "$TABLE" "$FIXTURES/rows/${TABLE##*/}.jsonl" || failed+=" ${TABLE##*/}"
    done
    [ -z "$failed" ] || { echo "differ:$failed" && false; }
}

@test "a commit that only adds a deletion vector shows its rows, and a compaction shows nothing" {
    use_table append-dv32
    mount_table
    [ ! -s "$MNT/diff/3..5.jsonl" ]
    jq -se 'map([.op, -.before.id, .after]) | sort == ([range(1; 40; 2), range(0; 40; 10) | ["delete", ., null]] | sort)' \
        "$MNT/diff/rows/3..latest.jsonl"
    unmount_table
    use_table orders
    [ -z "$(show diff/rows/4..5.jsonl)" ]
    [ "$(show diff/rows/tag-month-end..tag-before-sale.jsonl | jq -r .op | uniq -c | xargs)" = '3500 delete' ]
}

@test "a log has who changed a row and when, and is found by name" {
    use_table orders
    mount_table
    [ "$(ls "$MNT/log")" = README ]
    jq -se --slurpfile snapshots "$MNT/snapshots.jsonl" --slurpfile row "$MNT/latest/rows/order_id=104242.jsonl" \
        '. == [$snapshots[2] | {snapshotId: 3, commitUser, commitTime, op: "insert", before: null, after: $row[0]}]' \
        "$MNT/log/order_id=104242.jsonl"
    [ "$(jq 'select(.after).snapshotId' "$MNT/branches/backfill/log/order_id=109001.jsonl")" = 3 ]
    [ ! -s "$MNT/log/order_id=109001.jsonl" ]
    run -1 cat "$MNT/log/price=1.jsonl"
    tail -1 "$MNT/errors.jsonl" | jq -e '.message | contains("no column \"price\"")'
    [ ! -e "$MNT/diff/rows/1..99.jsonl" ]
}

@test "a log follows a new commit and an expiry, and refuses a gap" {
    use_table orders
    mv "$TABLE/snapshot/snapshot-6" "$BATS_TEST_TMPDIR"
    echo 5 >"$TABLE/snapshot/LATEST"
    mount_table refresh=0
    entries() { jq -cs 'map([.snapshotId, .op])' "$MNT/log/order_id in (100001, 108000).jsonl"; }
    [ "$(entries)" = '[[1,"insert"]]' ]
    mv "$BATS_TEST_TMPDIR/snapshot-6" "$TABLE/snapshot"
    [ "$(entries)" = '[[1,"insert"],[6,"insert"]]' ]
    rm "$TABLE/snapshot/snapshot-1"
    [ "$(entries)" = '[[2,"expired"],[6,"insert"]]' ]
    rm "$TABLE/snapshot/snapshot-4"
    run -1 show log/all.jsonl
    [[ $output == *snapshot-4*gap*diff/rows/3..5.jsonl* ]]
}

@test "a diff reads no file that both sides have, and fails by name without one that it needs" {
    use_table orders
    show snapshots/5/files.jsonl | jq -r .path | (cd "$TABLE" && xargs rm)
    [ "$(show diff/rows/5..6.jsonl | wc -l)" = 1500 ]
    run -1 show diff/rows/4..5.jsonl
    [[ $output == *dt=2024-01-30/bucket-0/data-*"No such file"* ]]
}
