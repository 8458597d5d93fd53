#!/usr/bin/env bats
# Committing to S3, and cleaning up there, when answers are lost and others write too.

load s3/s3

SNAPSHOT='PUT .*/snapshot/snapshot-7$'

setup_file() {
    start_store
}

own_table() {
    TABLE=s3://lake/t$BATS_TEST_NUMBER
    upload "$FIXTURES/tables/orders" "t$BATS_TEST_NUMBER"
}

commit() {
    paimonctl -o direct_commit "$TABLE" "$@"
}

# Gets the table with boto3 into COPY. It must be sound, have no stray file, and end in snapshot $1.
is_sound_at() {
    COPY=$(mktemp -d "$BATS_TEST_TMPDIR/copy.XXXXXX")
    python3 "$S3_TOOLS/store.py" download "$STORE_PORT" "t$BATS_TEST_NUMBER" "$COPY"
    paimonctl "$COPY" check --orphans | jq -e '.result | .problems == [] and .orphans == []'
    paimonctl "$COPY" cat table.json | jq -e ".latestSnapshotId == $1 and .hints.latest == $1"
}

@test "a plain analyze writes only under paimonfs/, with no condition, and stays bounded" {
    own_table
    faults '{"match": "^PUT", "having": "If-None-Match", "status": 501, "code": "NotImplemented"}'
    paimonctl "$TABLE" analyze | jq -e '.result | .committed == false and .filesRead == 4'
    paimonctl "$TABLE" analyze | jq -e '.result.filesRead == 0'
    for _ in 1 2 3; do paimonctl "$TABLE" analyze --full; done
    logged 'map(.request | select(test("^(PUT|DELETE)"))) | length > 0 and all(test("/paimonfs/"))'
    paimonctl "$TABLE" cat latest/sketches/country.json | jq -e '.estimate == 8 and .stale == false'
    is_sound_at 6
    [ "$(find "$COPY/paimonfs" -type f | wc -l)" = 4 ]
}

@test "read-only credentials fail before any data is read, and work with state=DIR" {
    own_table
    export AWS_ACCESS_KEY_ID=reader AWS_SECRET_ACCESS_KEY=reader-secret
    run -1 paimonctl "$TABLE" analyze
    [[ $output == *"-o state=DIR"* && $(requests '/bucket-') == 0 ]]
    paimonctl -o "state=$HOME/state" "$TABLE" analyze
    paimonctl -o "ro,state=$HOME/state" "$TABLE" cat latest/sketches/country.json | jq -e '.estimate == 8'
}

@test "a commit needs direct_commit, the right to write, and a store that honours If-None-Match" {
    own_table
    run -1 paimonctl "$TABLE" drop-statistics
    [[ $output == *direct_commit* && $(requests '^PUT') == 0 ]]
    AWS_ACCESS_KEY_ID=reader AWS_SECRET_ACCESS_KEY=reader-secret fails_with 'access denied' analyze
    faults '{"match": "^PUT", "strip": "If-None-Match"}'
    fails_with 'replaces a file when asked to create it only if absent' analyze
    [[ $(requests '/bucket-') == 0 ]]
    is_sound_at 6
}

@test "analyze and drop-statistics commit through the mount" {
    own_table
    mount_table direct_commit
    echo analyze >"$MNT/control"
    jq -e '.snapshotId == 6' "$MNT/latest/statistics.json"
    echo drop-statistics >"$MNT/control"
    [[ $(readlink "$MNT/latest") == snapshots/8 ]]
    logged 'map(select(.request | test("^PUT") and (test("LATEST$|/paimonfs/") | not))) | all(.headers["if-none-match"] == "*")'
    is_sound_at 8
}

@test "a snapshot whose answer is lost, or that is sent twice, is read back and stands" {
    own_table
    id=6
    for fault in '"cut": "answer"' '"status": 500, "forward": 1' '"forward": 2'; do
        faults "{\"match\": \"PUT .*/snapshot-$((++id))$\", $fault}"
        commit analyze --full | jq -e ".result.snapshotId == $id"
        [[ $(requests "PUT .*/snapshot-$id$") == 1 ]]
    done
    is_sound_at 9
}

@test "a snapshot that did not arrive is looked for, and then sent again" {
    own_table
    faults "{\"match\": \"$SNAPSHOT\", \"status\": 500, \"times\": 1}"
    commit analyze
    logged 'map(select(.request | test("/snapshot-7$")) | "\(.request[:3]) \(.status)") | join(",") |
        test("PUT 500,GET 404,.*PUT 200")'
    is_sound_at 7
}

@test "while a commit's fate is unknown, nothing that it names is removed" {
    own_table
    faults "{\"match\": \"$SNAPSHOT\", \"hold\": \"go\", \"cut\": \"answer\"}"
    AWS_MAX_ATTEMPTS=1 commit analyze >"$HOME/job" 3>&- &
    wait_until test -e "$PROXY/go.reached"
    faults '{"match": "^GET", "status": 500}'
    touch "$PROXY/go"
    wait $! && false
    grep -q 'may or may not be committed' "$HOME/job"
    [[ $(requests '^DELETE .*/(statistics|manifest)/') == 0 ]]
    faults
    commit drop-statistics
    is_sound_at 8
}

@test "the loser of a race builds on the winner" {
    own_table
    faults "{\"match\": \"$SNAPSHOT\", \"hold\": \"go\", \"times\": 1}"
    commit analyze >"$HOME/job" 3>&- &
    wait_until test -e "$PROXY/go.reached"
    commit analyze | jq -e '.result.snapshotId == 7'
    touch "$PROXY/go"
    wait $!
    jq -e '.result.snapshotId == 8' "$HOME/job"
    is_sound_at 8
}

@test "statistics that cleanup has taken, or soon could, are not committed" {
    own_table
    faults '{"match": "GET .*/statistics/", "headers": {"Last-Modified": "Mon, 01 Jan 2024 00:00:00 GMT"}}'
    fails_with 'cleanup' analyze
    faults '{"match": "PUT .*manifest-list", "hold": "go"}'
    commit analyze >"$HOME/job" 3>&- &
    wait_until test -e "$PROXY/go.reached"
    commit cleanup --older-than 0 --force | jq -e '.result.removed | length == 2'
    touch "$PROXY/go"
    wait $! && false
    is_sound_at 6
}

@test "cleanup deletes orphans, but nothing after a failed listing" {
    own_table
    commit analyze
    mkdir -p "$HOME/stray/statistics"
    touch "$HOME/stray/statistics/stat-sidecar-stray-0"
    upload "$HOME/stray" "t$BATS_TEST_NUMBER"
    for directory in snapshot tag branch; do
        faults "{\"match\": \"prefix=.*/$directory/$\", \"status\": 403}"
        fails_with 'nothing was deleted' cleanup --older-than 0 --force
        [[ $(requests '^DELETE') == 0 ]]
    done
    faults
    commit cleanup --older-than 0 --force | jq -e '.result.removed | map(.path) == ["statistics/stat-sidecar-stray-0"]'
    is_sound_at 7
}
