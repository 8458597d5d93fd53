#!/usr/bin/env bats
# Our commits beside those of a live Java writer. RACE_COMMITS and RACE_SEED set the length and course of the race.

load ../bats/helpers
load java
load faults

setup() {
    STARTED=()
    use_table manifest-zstd
}

teardown() {
    local pid
    rm -f "$BATS_TEST_TMPDIR"/{racing,*.gate}
    for pid in "${STARTED[@]}"; do
        wait "$pid" || true
    done
    common_teardown
}

# start LOG COMMAND...
start() {
    "${@:2}" >"$BATS_TEST_TMPDIR/$1" 2>&1 3>&- &
    STARTED+=($!)
}

row_count() {
    java_tool rows "$TABLE" | cut -d ' ' -f 1
}

kind_of() {
    jq -r .commitKind "$TABLE/snapshot/snapshot-$1"
}

# Prints the job record of each command, until the race is over.
race_through_mount() {
    while [[ -e $BATS_TEST_TMPDIR/racing ]]; do
        for command in analyze 'cleanup --older-than 0 --force'; do
            echo "$command" 2>/dev/null >"$MNT/control" || true
            cat "$MNT/jobs/last.json"
        done
    done
}

race_through_paimonctl() {
    while [[ -e $BATS_TEST_TMPDIR/racing ]]; do
        paimonctl "$TABLE" cleanup --older-than 0 --force 2>/dev/null || (($? == 1))
        paimonctl -o direct_commit "$TABLE" analyze 2>/dev/null || (($? == 1))
        latest_has_its_files || echo '{"state": "failed", "error": "a live file was deleted"}'
    done
}

# What the latest snapshot names is there; or it is no longer the latest, and may have expired.
latest_has_its_files() {
    local id name sidecar
    id=$(paimonctl "$TABLE" cat table.json | jq .latestSnapshotId)
    {
        name=$(jq -r '.statistics // empty' "$TABLE/snapshot/snapshot-$id") &&
            { [[ -z $name ]] || { sidecar=$(jq -r '.blobMetadata[0].fileLocation' "$TABLE/statistics/$name") &&
                [[ -e $TABLE/statistics/$sidecar ]]; }; }
    } 2>/dev/null || [ "$(paimonctl "$TABLE" cat table.json | jq .latestSnapshotId)" != "$id" ]
}

@test "analyze and cleanup race a Java writer and each other, and nothing is lost" {
    before=$(row_count)
    # Its snapshot soon expires, and then only the tag keeps its statistics from cleanup.
    paimonctl -o direct_commit "$TABLE" analyze
    install -D -m 644 "$TABLE/snapshot/snapshot-3" "$TABLE/tag/tag-kept"
    mount_table direct_commit
    touch "$BATS_TEST_TMPDIR/racing"
    start mount.jobs race_through_mount
    start paimonctl.jobs race_through_paimonctl
    added=$(java_tool churn "$TABLE" --seed "${RACE_SEED:-1}" --commits "${RACE_COMMITS:-40}")
    rm "$BATS_TEST_TMPDIR/racing"
    wait "${STARTED[@]}"

    [ "$(row_count)" -eq $((before + added)) ]
    [ ! -e "$TABLE/snapshot/snapshot-3" ]
    paimonctl "$TABLE" check | jq -e '.result | .problems == [] and .warnings == []'
    for log in "$BATS_TEST_TMPDIR"/*.jobs; do
        jq -sr '"# \(map(select(.result.committed)) | length) commits, \(map(.result.removed[]?) | length) files removed, \(
            map(select(.error)) | length) jobs failed"' "$log" >&3
        jq -se 'any(.result.committed)' "$log"
        # Java's expiry can take a file from under a scan, and its commit can replace the snapshot that was read.
        jq -se 'map(.error // empty | select(test("No such file|rolled back or replaced|came first") | not)) | debug == []' "$log"
    done
    jq -se 'any(.result.removed[0])' "$BATS_TEST_TMPDIR"/*.jobs
    paimonctl -o direct_commit "$TABLE" analyze
    java_tool check-statistics "$TABLE"
}

# hold NAME GLOB COMMAND...: starts the command, and returns when it stands before the call that matches.
hold() {
    FAULT_GATE=$BATS_TEST_TMPDIR/$1.gate start "$1.out" with_fault hold "$2" 1 "${@:3}"
    wait_until test -e "$BATS_TEST_TMPDIR/$1.gate"
}

release() {
    rm "$BATS_TEST_TMPDIR/$1.gate"
}

finish() {
    local pid
    for pid in "${STARTED[@]}"; do
        wait "$pid"
    done
}

@test "when Java renames its snapshot over ours, we notice and commit again" {
    before=$(row_count)
    hold ours "linkat $TABLE/snapshot/snapshot-3" paimonctl -o direct_commit "$TABLE" analyze
    hold java "rename $TABLE/snapshot/snapshot-3" java_tool commit "$TABLE"
    release ours
    wait_until test -e "$TABLE/snapshot/snapshot-3"
    [ "$(kind_of 3)" = ANALYZE ]
    release java
    finish

    [ "$(kind_of 3) $(kind_of 4)" = "APPEND ANALYZE" ]
    jq -e '.result.snapshotId == 4' "$BATS_TEST_TMPDIR/ours.out"
    [ "$(row_count)" -eq $((before + 1)) ]
}

@test "we do not build on a snapshot that Java is about to replace, even when its author was killed" {
    before=$(row_count)
    # shellcheck disable=SC2016 # for the inner shell
    hold first "linkat $TABLE/snapshot/snapshot-3" \
        bash -c 'echo $$ >"$0.pid" && exec paimonctl -o direct_commit "$0" analyze' "$TABLE"
    hold java "rename $TABLE/snapshot/snapshot-3" java_tool commit "$TABLE"
    release first
    wait_until test -e "$TABLE/snapshot/snapshot-3"
    kill -KILL "$(<"$TABLE.pid")"
    STARTED=("${STARTED[@]:1}")

    # It has looked at Java's temporary file several times by now, and has not gone on.
    FAULT_GATE=$BATS_TEST_TMPDIR/second.gate \
        start second.out with_fault hold "openat2 $TABLE/snapshot/.snapshot-3.????????-*" 5 paimonctl -o direct_commit "$TABLE" drop-statistics
    wait_until test -e "$BATS_TEST_TMPDIR/second.gate"
    [ ! -e "$TABLE/snapshot/snapshot-4" ]
    release java
    release second
    finish
    [ "$(row_count)" -eq $((before + 1)) ]
}
