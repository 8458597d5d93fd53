#!/usr/bin/env bats
# The life of a job: the queue, cancelling, and whatever vanishes under it.
# shellcheck disable=SC2030,SC2031 # each test has its own DAEMON_PID

load helpers
load jobs
load ../interop/faults

setup() {
    use_table orders
}

# Mounts with a copy of paimonfs, beside which a test can put a paimonctl of its own.
mount_with_stand_in() {
    STAND_IN=$BATS_TEST_TMPDIR/bin/paimonctl
    mkdir "${STAND_IN%/*}"
    cp "$(command -v paimonfs)" "${STAND_IN%/*}"
    PATH=${STAND_IN%/*}:$PATH mount_table
}

@test "our own commit shows at once, whatever refresh is, and the record has the progress" {
    mount_table refresh=3600 direct_commit
    before=$(jq .id "$MNT/latest/snapshot.json")
    echo analyze >"$MNT/control"
    [ "$(jq .id "$MNT/latest/snapshot.json")" = $((before + 1)) ]
    [ "$(job last '.progress | .done > 0 and .done == .total and .unit != null')" = true ]
}

@test "--branch works on that branch, and a missing one is named" {
    mount_table direct_commit
    echo 'analyze --branch backfill' >"$MNT/control"
    [ "$(jq -r .commitKind "$MNT/branches/backfill/latest/snapshot.json")" = ANALYZE ]
    [ "$(jq -r .commitKind "$MNT/latest/snapshot.json")" != ANALYZE ]
    run -1 write_control 'analyze --branch nothing\n'
    [ "$output" = ENOENT ]
    [[ $(job last .error) == *nothing* ]]
}

@test "a failure gives the cause's errno, and errors.jsonl names the file" {
    mount_table
    file=$(jq -rs '.[0].path' "$MNT/latest/files.jsonl")
    rm "$TABLE/$file"
    run -1 write_control 'analyze\n'
    [ "$output" = ENOENT ]
    [ "$(jq -r '[.path, .file, .message] | @tsv' "$MNT/errors.jsonl")" = "jobs/1.json	$file	$(job 1 .error)" ]
    [ "$(job 1 .result)" = null ]

    run -1 write_control 'check\n'
    [ "$output" = EUCLEAN ]
    [ "$(job 2 '[.state, .result.problems[].path] | @tsv')" = "failed	$file" ]
}

@test "jobs run one at a time and in order, while the mount and other writers go on" {
    mount_table
    start_blocked_writer
    write_control 'cleanup --background --id %s\n' second third fourth
    echo 'cancel third' >"$MNT/control"
    jq -e .id "$MNT/latest/snapshot.json"
    job_is blocked running
    job_is second queued
    [ "$(job third '[.state, .startedAt] | @json')" = '["cancelled",null]' ]

    release_lock
    reap "$WRITER"
    [ "$status" = 0 ]
    wait_until job_is fourth succeeded
    jq -es '.[0].finishedAt <= .[1].startedAt and .[1].finishedAt <= .[2].startedAt' "$MNT"/jobs/{blocked,second,fourth}.json
}

@test "cancel stops a running job, even a suspended one, and its writer gets ECANCELED" {
    mount_table
    start_blocked_writer
    kill -STOP "$CHILD"
    echo 'cancel blocked' >"$MNT/control"
    [ "$(job last '.result | @json')" = '{"id":"blocked","state":"cancelled"}' ]
    [[ $(job blocked .error) == *cancelled ]]
    [ ! -e "/proc/$CHILD" ]
    reap "$WRITER"
    grep 'Operation canceled' "$WRITER_LOG"
    [ ! -s "$MNT/errors.jsonl" ]
}

@test "cancel leaves a job that has ended as it is, and says so" {
    mount_table
    write_control 'cleanup --id done\ncancel done\n'
    job_is 'done' succeeded
    [ "$(job last .result.state)" = succeeded ]
}

@test "Ctrl-C, SIGTERM or SIGKILL for the writer cancels its job" {
    for signal in INT TERM KILL; do
        mount_table
        start_blocked_writer 'trap : INT'
        kill -"$signal" "$WRITER"
        reap "$WRITER"
        [ "$status" != 0 ]
        job_is blocked cancelled
        release_lock
        unmount_table
    done
}

@test "SIGCHLD and SIGWINCH do not cancel" {
    mount_table
    start_blocked_writer 'trap : CHLD WINCH'
    kill -CHLD "$WRITER"
    kill -WINCH "$WRITER"
    # Several rounds of the daemon's look at the writer's signals.
    sleep 0.2
    release_lock
    reap "$WRITER"
    [ "$status" = 0 ]
    [ "$(all_jobs)" = "cleanup --id blocked: succeeded" ]
}

@test "the queue has a limit, and the last 1,000 records stay, with every job that has not ended" {
    mount_table
    start_blocked_writer
    write_control 'cleanup --background --id q%s\n' {1..100}
    run -1 write_control 'cleanup --background\n'
    [ "$output" = EBUSY ]
    write_control 'cancel q%s\n' {1..100}
    write_control 'cancel q100 --id c%s\n' {1..800}
    write_control 'cancel c800 --id c%s\n' {801..1001}
    [ "$(find "$MNT/jobs" -type f | wc -l)" = 1001 ]
    [ ! -e "$MNT/jobs/c1.json" ]
    job_is c2 succeeded
    job_is blocked running
    release_lock
    reap "$WRITER"
}

@test "a job that dies fails, and the mount goes on" {
    mount_table
    start_blocked_writer
    kill -KILL "$CHILD"
    reap "$WRITER"
    grep 'Input/output error' "$WRITER_LOG"
    [ "$(job blocked .error)" = "the job's process died of signal 9 (Killed)" ]
    release_lock
    echo cleanup >"$MNT/control"
}

@test "a job that ignores cancel is killed; a missing or silent paimonctl is named" {
    mount_with_stand_in
    run -1 write_control 'cleanup\n'
    [[ $(job last .error) == "jobs need paimonctl beside paimonfs: "*"$STAND_IN"* ]]

    printf '#!/bin/sh\necho chatter\n' >"$STAND_IN"
    chmod +x "$STAND_IN"
    run -1 write_control 'cleanup\n'
    [[ $(job last .error) == *"exited with status 0 and no result" ]]

    printf '#!/bin/sh\ntrap "" TERM\necho $$ >"%s.pid"\nexec sleep 600\n' "$STAND_IN" >"$STAND_IN"
    write_control 'cleanup --background --id deaf\n'
    wait_until test -s "$STAND_IN.pid"
    write_control 'cancel deaf\n'
    [[ $(job deaf .error) == "cancelled, and killed after 5 seconds"* ]]
    has_ended "$(<"$STAND_IN.pid")"
}

@test "a job gets the mount's options on its command line, and credentials only in its environment" {
    AWS_SECRET_ACCESS_KEY=not-a-real-key mount_table 'external=/a\,b'
    start_blocked_writer
    [ "$(tr '\0' ' ' <"/proc/$CHILD/cmdline" | cut -d' ' -f2-)" = "-o external=/a\\,b $TABLE cleanup --id blocked " ]
    grep -qz =not-a-real-key "/proc/$CHILD/environ"
    release_lock
    reap "$WRITER"
}

@test "SIGTERM during a job: its writer is told, and nothing stays behind" {
    mount_table
    start_blocked_writer
    write_control 'cleanup --background\n'
    kill -TERM "$DAEMON_PID"
    reap "$WRITER"
    grep 'Operation canceled' "$WRITER_LOG"
    wait_until has_ended "$DAEMON_PID"
    [ ! -e "/proc/$CHILD" ]
    run ! is_mounted "$MNT"
}

@test "a job does not outlive a daemon that is killed" {
    mount_table
    start_blocked_writer
    kill -KILL "$DAEMON_PID"
    reap "$DAEMON_PID"
    DAEMON_PID=
    reap "$WRITER"
    [ "$status" = 1 ]
    wait_until has_ended "$CHILD"
}

@test "unmounting cancels a background job" {
    mount_table
    hold_lock
    write_control 'cleanup --background\n'
    wait_until find_child
    fusermount3 -u "$MNT"
    unmount_table
    [ ! -e "/proc/$CHILD" ]
}

@test "a mount point that goes while a writer waits: the job ends, and then the daemon" {
    mount_table
    start_blocked_writer
    fusermount3 -uz "$MNT"
    rmdir "$MNT"
    release_lock
    reap "$WRITER"
    [ "$status" = 0 ]
    unmount_table
}

@test "a table that goes: the running job and the next fail and say why, and the mount recovers with it" {
    mount_table refresh=0
    start_blocked_writer
    cp -r "$TABLE" "$TABLE.copy"
    rm -r "$TABLE"
    release_lock
    reap "$WRITER"
    job_is blocked failed
    [[ $(job blocked .error) == *"$TABLE: "*"No such file or directory" ]]
    run -1 write_control 'analyze\n'
    [[ $(job last .error) == *"$TABLE"* ]]
    [ ! -e "$TABLE" ]

    mv "$TABLE.copy" "$TABLE"
    write_control 'check\n'
}

@test "a table that goes under readers: an open file keeps its bytes, and nothing else looks empty" {
    mount_table refresh=0
    whole=$(<"$MNT/snapshots/2/files.jsonl")
    exec {held}<"$MNT/snapshots/2/files.jsonl"
    rm -r "$TABLE"
    for path in table.json snapshots.jsonl snapshots/2/files.jsonl usage/all.jsonl; do
        run -1 cat "$MNT/$path"
        [[ $output == *"Input/output error" ]]
        [[ $(tail -n 1 "$MNT/errors.jsonl" | jq -r .message) == "$TABLE: "*"No such file or directory" ]]
    done
    run ! ls "$MNT/snapshots"
    [ "$(cat <&"$held")" = "$whole" ]
    exec {held}<&-
}

# analyze_until GLOB: starts a job that stands before the first such call until GATE is removed.
analyze_until() {
    GATE=$BATS_TEST_TMPDIR/gate
    FAULT_GATE=$GATE with_fault hold "$1" 1 mount_table direct_commit
    write_control 'analyze --background --id held\n'
    wait_until test -e "$GATE"
    CHILD=$(pgrep -P "$DAEMON_PID" -x paimonctl)
}

@test "a table that goes during a scan or a commit: analyze says so, and does not make it anew" {
    for call in 'pread64 */data-*' 'linkat */snapshot/snapshot-7'; do
        use_table orders
        analyze_until "$call"
        rm -r "$TABLE" "$GATE"
        wait_until job_is held failed
        [[ $(job held .error) == *"No such file or directory" && ! -e $TABLE ]]
        unmount_table
    done
}

@test "SIGTERM during a commit: the table has all of it or none, and the job is gone" {
    analyze_until 'linkat */manifest/manifest-list-*'
    compgen -G "$TABLE/statistics/stat-*"
    kill -TERM "$DAEMON_PID"
    rm "$GATE"
    wait_until has_ended "$DAEMON_PID"
    [ ! -e "/proc/$CHILD" ]
    paimonctl "$TABLE" check --orphans | jq -e '.result | .problems + .warnings + .orphans == []'
}
