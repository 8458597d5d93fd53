#!/usr/bin/env bats
# Which branches a table has, what they are called, and which of them is the default.

load helpers

setup() {
    use_table orders
}

copy_branch() {
    mkdir -p "$TABLE/branch/branch-$1"
    cp -r "$FIXTURES"/tables/orders/branch/branch-backfill/* "$TABLE/branch/branch-$1"
}

# Adds a schema to main, as ALTER TABLE would.
alter() {
    local id
    id=$(find "$TABLE/schema" -name 'schema-*' | wc -l)
    jq ".id = $id | $1" "$TABLE/schema/schema-$((id - 1))" >"$TABLE/schema/schema-$id"
}

# What Java counts in a snapshot directory of the fixture.
java_rows() {
    jq --arg file "$1/files.jsonl" '.mount[$file] | map(.rowCount) | add' "$FIXTURES/expected/orders.json"
}

analyzed() {
    paimonctl "$TABLE" analyze --dry-run "$@" | jq -r '.result | "\(.branch // "main") \(.mergedRecordCount)"'
}

@test "the option branch decides what the root shows and what commands work on" {
    local live
    live=$(java_rows branches/backfill/snapshots/3)
    mount_table refresh=0 direct_commit
    [ "$(jq -c '[.branch, .defaultBranch]' "$MNT/table.json")" = '["main","main"]' ]
    [ "$(jq .rowCount "$MNT/latest/summary.json")" = 9000 ]
    [ "$(ls "$MNT/branches")" = backfill ]

    alter '.options += {branch: "backfill", "snapshot.time-retained": "2h"}'
    [ "$(jq -c '[.branch, .defaultBranch]' "$MNT"/{.,branches/main}/table.json | xargs)" = \
        "[backfill,backfill] [main,backfill]" ]
    [ "$(jq .rowCount "$MNT"/{.,branches/main}/latest/summary.json | xargs)" = "$live 9000" ]
    [ "$(cd "$MNT/branches" && echo *)" = "backfill main" ]
    cmp "$MNT"/{.,branches/backfill}/snapshots.jsonl
    cmp "$MNT"/{.,branches/backfill}/diff/2..3.jsonl
    cmp "$MNT/backup/3/snapshot/snapshot-3" "$TABLE/branch/branch-backfill/snapshot/snapshot-3"
    [ "$(analyzed)" = "backfill $live" ]
    [ "$(analyzed --branch main)" = "main 9000" ]
    paimonctl "$TABLE" check | jq -e '.result | .branch == "backfill" and .newestReadableSnapshotId == 3'

    echo analyze >"$MNT/control"
    [ "$(jq .mergedRecordCount "$MNT/latest/statistics.json")" = "$live" ]
    diff -r "$TABLE/snapshot" "$FIXTURES/tables/orders/snapshot"
}

@test "a warehouse lists a table by its default branch" {
    alter '.options.branch = "backfill"'
    mkdir -p "$BATS_TEST_TMPDIR/warehouse/sales.db"
    mv "$TABLE" "$BATS_TEST_TMPDIR/warehouse/sales.db"
    paimonctl "$BATS_TEST_TMPDIR/warehouse" cat tables.jsonl sales/orders/table.json |
        jq -se 'map([.branch, .latestSnapshotId]) == [["backfill", 3], ["backfill", 3]]'
}

@test "an option branch that names none is a problem, and main stays within reach" {
    local name
    for name in gone backfill/../../..; do
        alter ".options.branch = \"$name\""
        run -3 paimonctl "$TABLE" check
        [[ $output == *"the option branch names \"$name\", which is no branch"* ]]
        run -1 paimonctl "$TABLE" analyze --dry-run
        [[ $output == *"the option branch names"* ]]
        [ "$(analyzed --branch main)" = "main 9000" ]
        paimonctl "$TABLE" cat latest/summary.json | jq -e '.rowCount == 9000'
    done
}

@test "the default branch is read under main's schema, and such figures are not published" {
    alter '.options.branch = "backfill" | .fields[1].name = "buyer"'
    run -0 paimonctl -o direct_commit "$TABLE" analyze
    jq -e '.result | (.ndv | has("buyer")) and .redirectedBy == "branch=backfill" and (.committed | not)' <<<"$output"
    paimonctl "$TABLE" cat latest/rows/order_id=100001.jsonl | jq -e 'has("buyer")'
    paimonctl "$TABLE" cat branches/backfill/latest/rows/order_id=100001.jsonl | jq -e 'has("user_id")'
    alter '.fields[1].name = "user_id" | .options."scan.snapshot-id" = "2"'
    [ "$(analyzed)" = "backfill $(java_rows branches/backfill/snapshots/2)" ]
}

@test "a branch's name can hold anything" {
    local names=(feature/x fix fix/keys fix/schema main/y solo/snapshot/z 50% a%2Fb ..) name stem
    for name in "${names[@]}"; do copy_branch "$name"; done
    mount_table
    [ "$(cd "$MNT/branches" && LC_ALL=C && echo *)" = \
        "%2E. 50%25 a%252Fb backfill feature%2Fx fix fix%2Fkeys fix%2Fschema main%2Fy solo%2Fsnapshot%2Fz" ]
    for stem in "$MNT"/branches/*; do
        name=$(jq -r .branch "$stem/table.json")
        [ -d "$TABLE/branch/branch-$name/schema" ]
        cmp "$stem/latest/files.jsonl" "$MNT/branches/backfill/latest/files.jsonl"
        [ "$(analyzed --branch "$name")" = "$name $(java_rows branches/backfill/snapshots/3)" ]
    done
    [ -e "$MNT/branches/50%/latest" ]
    for stem in feature solo fix%2Fsnapshot fix%2F..%2Fbranch-backfill fix%2F..%2F..; do
        [ ! -e "$MNT/branches/$stem" ]
    done
    paimonctl "$TABLE" check --orphans | jq -e '.result | .problems == [] and .orphans == []'
    [ "$(grep -c '"holder":"branch"' "$MNT/usage/all.jsonl")" = 10 ]

    analyzed --branch feature/x/ | grep '^feature/x '
    run -1 paimonctl "$TABLE" check --branch feature%2Fx
    [[ $output == *"write a slash as it is"* ]]
    for name in feature fix/../.. ""; do
        run ! paimonctl "$TABLE" check --branch "$name"
    done
}

@test "so can a tag's and a consumer's" {
    mkdir "$TABLE"/{tag/tag-month,tag/tag-emptied,consumer/consumer-team}
    mv "$TABLE/tag/tag-before-sale" "$TABLE/tag/tag-month/end"
    touch "$TABLE/tag/tag-month/.end.crc"
    echo '{"nextSnapshot": 99}' >"$TABLE/consumer/consumer-team/job"
    mount_table
    jq -se 'any(.name == "month/end") and all(.error == null)' "$MNT/tags.jsonl"
    jq -se 'any(.id == "team/job" and .nextSnapshot == 99)' "$MNT/consumers.jsonl"
    [ "$(cd "$MNT/tags" && LC_ALL=C && echo [em]*)" = "month%2Fend month-end" ]
    cmp "$MNT/tags/month%2Fend/snapshot.json" "$TABLE/tag/tag-month/end"
    [ -d "$MNT/backup/tag-month%2Fend/manifest" ]
    rm "$TABLE/tag/tag-month/.end.crc"
    run -3 --separate-stderr paimonctl "$TABLE" check --orphans
    jq -e '.result | (.problems | map(.path)) == ["consumer/consumer-team/job"] and .orphans == []' <<<"$output"
}

@test "Hadoop's markers of directories change nothing" {
    views() {
        paimonctl "$TABLE" check --orphans | jq .result
        paimonctl "$TABLE" cleanup --dry-run | jq .result
        paimonctl "$TABLE" cat usage/all.jsonl tags.jsonl consumers.jsonl
        for directory in branches manifests tags statistics; do paimonctl "$TABLE" ls "$directory"; done
    }
    local before directory
    before=$(views)
    mkdir -p "$TABLE/statistics"
    for directory in $(find "$TABLE" -mindepth 1 -type d) "$TABLE"/{branch/branch-,tag/tag-,manifest/,statistics/}x; do
        touch "${directory}_\$folder\$"
    done
    diff <(echo "$before") <(views 2>&1)
}

@test "what a dropped branch leaves, and a stray file, are no branches; a link below a name is one" {
    mkdir -p "$TABLE"/{branch/branch-dropped,branch/branch-feature,statistics}
    touch "$TABLE/branch/branch-backfill.tar"
    [ "$(paimonctl "$TABLE" ls branches | tr -d /)" = backfill ]
    paimonctl "$TABLE" check
    paimonctl "$TABLE" cleanup

    mv "$TABLE/branch/branch-backfill" "$TABLE/moved"
    ln -s ../../moved "$TABLE/branch/branch-feature/x"
    [ "$(paimonctl "$TABLE" ls branches | tr -d /)" = feature%2Fx ]
    paimonctl "$TABLE" check --orphans | jq -e '.result.orphans == []'
}

@test "a backup is refused where Java reads the default branch under another schema" {
    alter '.options.branch = "backfill" | .fields[1].name = "buyer"'
    run -1 paimonctl "$TABLE" ls backup/3
    [[ $output == *"under main's schema"* ]]
    paimonctl "$TABLE" ls branches/backfill/backup/3
}
