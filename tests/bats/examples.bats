#!/usr/bin/env bats
# Each script in examples/.

load helpers

example() {
    "$PROJECT/examples/$1.sh" "${@:2}"
}

# java_says FIXTURE FILE FILTER: FILTER over Java's records of that file of the latest snapshot.
java_says() {
    jq -r --arg file "$2" '.mount["snapshots/\(.analyze.main.snapshotId)/\($file)"] | '"$3" "$FIXTURES/expected/$1.json"
}

@test "every example is in the README and has a test" {
    for script in "$PROJECT"/examples/*.sh; do
        grep -F "\`${script##*/} " "$PROJECT/examples/README.md"
        grep -F "@test \"${script##*/}" "$BATS_TEST_FILENAME"
    done
}

@test "small-files.sh" {
    use_table pk-deduplicate
    mount_table
    run -0 example small-files "$MNT"
    [ "${lines[0]}" = "$(java_says pk-deduplicate files.jsonl '"\(length) of \(length) files are small"')" ]
    [ "${lines[1]}" = "$(java_says pk-deduplicate buckets.jsonl 'map(.fileSize) |
        "the largest of \(length) buckets is \(max * length / add * 100 | round / 100) times the mean"')" ]
    [ "${lines[3]}" = "$(java_says pk-deduplicate buckets.jsonl 'max_by(.fileCount) |
        "\(.fileCount)\t\(.fileCount)\t\(.fileSize)\t\(.bucket)\t\(.partition)"')" ]
}

@test "levels.sh" {
    use_table pk-dv32
    mount_table
    run -0 example levels "$MNT"
    [ "$(cut -f1,2 <<<"$output")" = "$(java_says pk-dv32 files.jsonl 'group_by(.level)[] | "L\(.[0].level)\t\(length)"')" ]
    [[ $output =~ $'\t'#{50} ]]
}

@test "who-removed.sh" {
    use_table orders
    mount_table
    file=$(jq -r '.mount["snapshots/5/changes.jsonl"] | map(select(.kind == "DELETE"))[0].path' "$FIXTURES/expected/orders.json")
    rm "$TABLE/$file"
    run -0 example who-removed "$MNT" "file:$TABLE/$file"
    [[ $output == "added by snapshot "*"removed by snapshot 5 of main: COMPACT, user $(jq -r .commitUser "$TABLE/snapshot/snapshot-5"), "* ]]
    [[ $output == *"still needed on main by snapshots ["*"4]"*"it is gone"* ]]
}

@test "updated-columns.sh" {
    # The commits are those of DataEvolutionTables.sequences(): 2 and 12 insert, 8 and 10 compact.
    use_table evolution-sequences
    mount_table
    run -0 example updated-columns "$MNT" 1
    [ "$(tail -n+2 <<<"$output" | tr '\t\n' ' ;')" = "5 0-9 title;6 10-19 score;6 10-19 title;7 0-9 (dropped);9 0-19 extra;11 0-19 title;" ]
    run -0 example updated-columns "$MNT" 11
    [ "${#lines[@]}" = 1 ]
    run -1 example updated-columns "$MNT" 99
}

@test "follow.sh" {
    use_table orders
    mount_table refresh=0
    latest=$(jq .analyze.main.snapshotId "$FIXTURES/expected/orders.json")
    timeout 60 "$PROJECT/examples/follow.sh" "$MNT" $((latest - 1)) >"$BATS_TEST_TMPDIR/commits" 3>&- &
    follower=$!
    wait_until grep -q "^$latest" "$BATS_TEST_TMPDIR/commits"
    paimonctl -o direct_commit "$TABLE" analyze
    wait_until grep -qP "^$((latest + 1))\t.*\tANALYZE\t0 rows" "$BATS_TEST_TMPDIR/commits"
    rm "$TABLE/snapshot/snapshot-$((latest + 1))"
    wait_until grep -q "rolled back to $latest" "$BATS_TEST_TMPDIR/commits"
    kill "$follower"
    [ "$(wc -l <"$BATS_TEST_TMPDIR/commits")" = 3 ]
}

@test "nightly.sh" {
    use_table orders
    mkdir -p "$TABLE/statistics"
    touch -d '2 days ago' "$TABLE/statistics/stat-orphan"
    run -1 example nightly "$BATS_TEST_TMPDIR/nothing" "$TABLE"
    [ "${lines[1]}" = "$BATS_TEST_TMPDIR/nothing: failed" ]
    [[ ${lines[2]} == "$TABLE: $(jq .analyze.main.mergedRecordCount "$FIXTURES/expected/orders.json") rows, "*" 1 orphans deleted" ]]
    run -0 example nightly "$TABLE"
}

@test "backup.sh moves only new files, and names only a whole copy" {
    use_table orders
    mount_table refresh=0
    cd "$BATS_TEST_TMPDIR"
    first=$(example backup "$MNT" 'my store' 2)
    second=$(example backup "$MNT" 'my store' 3)
    diff -r "$MNT/backup/2" "$first"
    diff -r "$MNT/backup/3" 'my store/newest'
    [ "$(find "$second" -name '*.parquet' -links 1 -printf '%P\n' | sort)" = \
        "$(jq -r '.mount["snapshots/3/changes.jsonl"][].path' "$FIXTURES/expected/orders.json" | sort)" ]

    rm "$TABLE/$(jq -rs 'last.path' "$MNT/latest/files.jsonl")"
    run ! example backup "$MNT" 'my store'
    [ "$(find 'my store' -mindepth 1 -maxdepth 1 | wc -l)" = 3 ]
    [ "$(realpath 'my store/newest')" = "$second" ]
}

@test "restore.sh makes a table that shares nothing, and none from a damaged backup" {
    use_table pk-dv32
    mount_table
    cd "$BATS_TEST_TMPDIR"
    example backup "$MNT" store
    example restore store/newest restored/
    paimonctl restored cat latest/files.jsonl | cmp - "$MNT/latest/files.jsonl"
    [ -z "$(find restored -type f -links +1)" ]
    [ "$(stat -c %a restored)" = 755 ]
    run -1 example restore store/newest restored

    rm store/newest/index/*
    run ! example restore store/newest again
    [[ $output == *index/index-* ]]
    [ ! -e again ]
}

@test "the examples encode a table's control characters" {
    text='é\\u001b[2J\\u009bé'
    use_table evolution-sequences
    sed -i "s/\"title\"/\"$text\"/" "$TABLE/schema/$(find "$TABLE/schema" -type f -printf '%f\n' | sort -V | tail -1)"
    sed -i "s/paimonfs-tests/$text/" "$TABLE"/snapshot/snapshot-*
    mount_table
    example updated-columns "$MNT" 1 | grep -F 'é%1B[2J%C2%9Bé'
    example who-removed "$MNT" "$(jq -rs last.fileName "$MNT/latest/files.jsonl")" | grep -F 'user é%1B[2J%C2%9Bé,'
    unmount_table

    use_table orders
    sed -i 's/"dt"/"é\\u009b"/' "$TABLE"/schema/*
    mount_table
    example small-files "$MNT" | grep -F '{"é%C2%9B":'
    unmount_table
    run ! example restore "$TABLE" "$BATS_TEST_TMPDIR/restored"
    [[ $output == *é%C2%9B=* ]]
}
