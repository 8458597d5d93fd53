#!/usr/bin/env bats
# A failure that says nothing about a file's bytes must not pass for a loss.

load helpers
load audit
load repair
load ../interop/faults

# fails_for CAUSE COMMAND...
fails_for() {
    run -1 "${@:2}"
    [[ $output == *"$1"* && $output != *'"steps"'* ]] || { echo "$output" && false; }
}

@test "without Arrow nothing is dropped, and no data is called clean" {
    use_table orders
    cp -r "$TABLE" "$BATS_TEST_TMPDIR/backup"
    module=$(dirname "$(command -v paimonctl)")/meta/data/arrow/paimonfs-arrow.so
    # An empty library takes Parquet's name. LD_LIBRARY_PATH would yield to the RPATH of a build from conda-forge.
    cc -shared -xc /dev/null -o "$BATS_TEST_TMPDIR/empty.so" "-Wl,-soname,$(readelf --dynamic "$module" | grep -o 'libparquet[^]]*')"
    bare=(env "LD_PRELOAD=$BATS_TEST_TMPDIR/empty.so" paimonctl "$TABLE")
    fails_for "Apache Arrow" "${bare[@]}" check --data
    file=$(added_by 6)
    mv "$TABLE/$file" "$BATS_TEST_TMPDIR/file"
    fails_for "Apache Arrow" "${bare[@]}" repair --from "$BATS_TEST_TMPDIR/backup"
    mv "$BATS_TEST_TMPDIR/file" "$TABLE/$file"
    rm "$TABLE/manifest/$(manifest_of 6)"
    fails_for "Apache Arrow" "${bare[@]}" repair
    run_ctl 0 repair
    takes rebuild-manifest
}

@test "whichever read of a backup fails, its files are not given up" {
    use_table orders
    backup=$BATS_TEST_TMPDIR/backup
    cp -r "$TABLE" "$backup"
    rm "$TABLE/$(added_by 6)"
    : >"$TABLE/snapshot/snapshot-6"
    FAULT_LOG=$BATS_TEST_TMPDIR/calls with_fault eio "[op]* $backup*" 0 run_ctl 0 repair --from "$backup"
    takes restore restore
    # Together, since each may wait for writers.
    for at in $(seq "$(wc -l <"$BATS_TEST_TMPDIR/calls")"); do
        with_fault eio "[op]* $backup*" "$at" paimonctl "$TABLE" repair --from "$backup" >"$BATS_TEST_TMPDIR/job-$at" 3>&- &
    done
    wait
    jq -es 'length > 10 and all((.error // "" | test("Input/output error")) or [.result.steps[].action] == ["restore", "restore"])' \
        "$BATS_TEST_TMPDIR"/job-*
}

@test "a read that fails lets neither untag nor an undo past a tag that is needed" {
    use_table orders
    run_ctl 0 tag kept --snapshot 4
    run_ctl 0 rollback kept
    rollback=$PLAN
    run_ctl 0 tag newest
    before=$(paimon_digest)
    for at in 1 2 3; do
        run -1 with_fault eio "openat2 */snapshot/snapshot-7" "$at" paimonctl -o direct_commit "$TABLE" untag kept
        run -1 with_fault eio "openat2 */tag/tag-newest" "$at" paimonctl -o direct_commit "$TABLE" repair --undo "$rollback"
    done
    [[ $(paimon_digest) == "$before" ]]
}
