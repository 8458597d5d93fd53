#!/usr/bin/env bats
# A kill, an I/O error or a full disk at the storage calls of analyze and cleanup.
# FAULT_COUNT faults are drawn with FAULT_SEED for each command; FAULT_COUNT=all tries every one.
# shellcheck disable=SC2153 # use_table sets TABLE

load ../bats/helpers
load java
load faults

# "KIND N" for each fault that a command can meet on TABLE.
list_faults() {
    local log=$BATS_TEST_TMPDIR/calls probe=$BATS_TEST_TMPDIR/probe
    cp -a "$TABLE" "$probe"
    FAULT_LOG=$log with_fault eio "* $probe/*" 0 paimonctl -o direct_commit "$probe" "$@" >/dev/null
    awk '{ print "kill", NR; print "eio", NR }
         /^(openat64|write|fsync|mkdirat|linkat|renameat)/ { print "full", NR }
         /^(openat64|write|fsync|mkdirat|linkat|renameat|unlinkat)/ { print "late-eio", NR }' "$log"
}

draw() {
    if [[ ${FAULT_COUNT:-} == all ]]; then
        cat
    else
        awk -v seed="${FAULT_SEED:-1}" 'BEGIN { srand(seed) } { print rand(), $0 }' | sort | sed -n "1,${FAULT_COUNT:-40}s/^[^ ]* //p"
    fi
}

visible_files() {
    (cd "$1" && find . -type f -not -name '.*.tmp' | sort)
}

# injure JUDGE COMMAND...: runs the command on a copy of TABLE for each fault, and lists the copies in TABLES.
# JUDGE is given each copy, and the status and output of the command.
injure() {
    local kind at copy
    TABLES=()
    while read -r kind at; do
        copy=$BATS_TEST_TMPDIR/$kind-$at
        cp -a "$TABLE" "$copy"
        run with_fault "$kind" "* $copy/*" "$at" paimonctl -o direct_commit "$copy" "${@:2}"
        echo "$kind at call $at: status $status"
        if [[ $kind == kill ]]; then
            [ "$status" -eq 137 ]
        else
            [[ $status -eq 0 || ($status -eq 1 && $output =~ Input/output\ error|No\ space\ left) ]]
        fi
        "$1" "$copy" "$status" "$output"
        TABLES+=("$copy")
    done < <(list_faults "${@:2}" | draw)
    echo "# ${#TABLES[@]} faults" >&3
    ((${#TABLES[@]} > 0))
}

# Java reads each of TABLES as it does TABLE, and again after a commit to each and an expiry.
java_reads_and_writes() {
    [ "$(java_tool rows "$TABLE" "${TABLES[@]}" | uniq -c | awk '{ print $1 }')" = $((${#TABLES[@]} + 1)) ]
    java_tool commit "$TABLE" "${TABLES[@]}"
    java_tool expire "${TABLES[@]}"
    [ "$(java_tool rows "$TABLE" "${TABLES[@]}" | uniq -c | awk '{ print $1 }')" = $((${#TABLES[@]} + 1)) ]
}

# Java meets each table as the fault left it, and a twin after the command has been run again.
recover() {
    local injured=("${TABLES[@]}") each
    for each in "${injured[@]}"; do
        cp -a "$each" "$each.again"
    done
    TABLES=("${injured[@]/%/.again}")
    on_each_table "$@"
    java_tool check-statistics "${TABLES[@]}"
    TABLES+=("${injured[@]}")
    java_reads_and_writes
}

judge_analyze() {
    if (($2 == 0)); then
        paimonctl "$1" cat latest/sketches/id.theta >/dev/null
    elif (($2 == 1)) && [[ $3 != *"may or may not be committed"* ]]; then
        diff <(visible_files "$TABLE" | grep -v ^./paimonfs/) <(visible_files "$1" | grep -v ^./paimonfs/)
    fi
    # Figures that show at all are whole.
    [[ $(paimonctl "$1" ls latest) != *sketches* ]] || paimonctl "$1" cat latest/sketches/id.json >/dev/null
}

@test "after any fault in analyze, Java reads and writes the table, and a rerun succeeds" {
    use_table manifest-zstd
    injure judge_analyze analyze
    recover analyze
}

@test "the same where analyze goes on from its stored state" {
    use_table manifest-zstd
    paimonctl -o direct_commit "$TABLE" analyze
    java_tool commit "$TABLE"
    FAULT_COUNT=${FAULT_COUNT:-15} injure judge_analyze analyze
    recover analyze
}

judge_cleanup() {
    [ -z "$(comm -23 "$BATS_TEST_TMPDIR/live" <(visible_files "$1"))" ]
    (($2 != 0)) || diff "$BATS_TEST_TMPDIR/live" <(visible_files "$1")
}

@test "after any fault in cleanup, nothing live is gone, and a rerun succeeds" {
    use_table manifest-zstd
    paimonctl -o direct_commit "$TABLE" analyze
    mkdir "$TABLE/tag"
    cp "$TABLE/snapshot/snapshot-3" "$TABLE/tag/tag-kept"
    paimonctl -o direct_commit "$TABLE" analyze --full
    java_tool expire "$TABLE"
    visible_files "$TABLE" >"$BATS_TEST_TMPDIR/live"
    touch "$TABLE"/statistics/{stat-orphan-0,stat-sidecar-orphan-0}

    injure judge_cleanup cleanup --older-than 0 --force
    recover cleanup --older-than 0 --force
    [ -z "$(find "$BATS_TEST_TMPDIR"/*.again -name '*-orphan-0')" ]
}
