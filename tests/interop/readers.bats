#!/usr/bin/env bats
# Many readers at once. READER_COMMITS and SEED make the race longer, or another.

load ../bats/helpers
load ../bats/audit
load faults

@test "beside a Java writer, every read is a true state or a clean error" {
    use_table pk-avro
    mount_table refresh=0.05 cache_size=1M
    "$BATS_TEST_DIRNAME/readers.py" "$MNT" "$DAEMON_PID" "$BATS_TEST_TMPDIR/states" "${SEED:-1}" \
        "$PROJECT/tests/java/run" churn "$TABLE" --seed "${SEED:-1}" --commits "${READER_COMMITS:-30}" --rollback \
        --log "$BATS_TEST_TMPDIR/states" >&3
}

reads_open_file() {
    [[ -n $(find "/proc/$DAEMON_PID/fd" -lname "*/$1") ]]
}

has_closed_file() {
    ! reads_open_file "$1"
}

# holds_up_nobody FILE: storage does not answer for FILE, which snapshot 2 needs, until others have read.
holds_up_nobody() {
    export FAULT_GATE=$BATS_TEST_TMPDIR/gate
    with_fault hold "pread64 */$1" 1 mount_table
    jq -r .path "$MNT/snapshots/2/files.jsonl" >"$BATS_TEST_TMPDIR/slow" 3>&- &
    local slow=$! status=0
    wait_until test -e "$FAULT_GATE"
    cat "$MNT"/snapshots/{1/files.jsonl,3/snapshot.json} "$MNT/table.json" >/dev/null 3>&- &
    wait_until has_ended $! || status=1
    rm "$FAULT_GATE"
    wait $!
    wait "$slow"
    ((status == 0))
    [[ $(sort "$BATS_TEST_TMPDIR/slow") == "$(expected snapshots/2/files.jsonl .path | sort)" ]]
}

@test "a slow manifest holds up no other reader" {
    use_table orders
    holds_up_nobody "$(manifest_of 2)"
}

@test "a slow snapshot file holds up no other name in its directory" {
    use_table orders
    holds_up_nobody snapshot-2
}

@test "Ctrl-C ends a long read and the work behind it, and other readers go on meanwhile" {
    use_table manifest-null
    endless=$(manifest_of 2)
    # A billion entries, which its list does not count: a read that got to their end would log an error.
    "$PROJECT/tests/bats/forge.py" "$TABLE/manifest/$endless" 'flood(10 ** 9)'
    mount_table
    env --default-signal=INT cat "$MNT/snapshots/2/where/id=-1.jsonl" 3>&- &
    wait_until reads_open_file "$endless"
    [[ $(jq -r .path "$MNT/snapshots/1/files.jsonl" | sort) == "$(expected snapshots/1/files.jsonl .path | sort)" ]]
    cmp "$MNT/snapshots/2/snapshot.json" "$TABLE/snapshot/snapshot-2"
    reads_open_file "$endless"

    kill -INT $!
    wait_until has_ended $!
    wait $! || status=$?
    ((status == 130))
    wait_until has_closed_file "$endless"
    [[ ! -s $MNT/errors.jsonl ]]
}
