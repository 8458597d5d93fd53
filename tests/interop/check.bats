#!/usr/bin/env bats
# check on sound tables that Java has written, or is writing. CHURN_SEED and CHURN_COMMITS choose another run.
# shellcheck disable=SC2016,SC2030,SC2031 # jq has variables too, and each test sets its own TABLE

load ../bats/helpers
load ../bats/audit
load java

setup_file() {
    java_tool lifecycles "$BATS_FILE_TMPDIR"
}

teardown() {
    [[ -z ${WRITER:-} ]] || wait "$WRITER"
    common_teardown
}

@test "no problem, warning or orphan after changelog expiry, a rollback, branching, a reassignment or REPLACE TABLE" {
    [ -n "$(find "$BATS_FILE_TMPDIR/reassigned/manifest" -name '*.reassign-plan')" ]
    for TABLE in "$BATS_FILE_TMPDIR"/{changelog-{none,input,lookup},rolled-back,branched,blob-packs,reassigned,slashed,replaced,packed}; do
        echo "$TABLE"
        run_check 0 --orphans
        holds "$RESULT" '.problems == [] and .warnings == [] and .orphans == [] and .foreign == []'
    done
}

@test "blob packs, their reference files and reassignment plans are orphans once nothing holds them" {
    for name in blob-packs reassigned replaced; do
        cp -r "$BATS_FILE_TMPDIR/$name" "$BATS_TEST_TMPDIR"
        TABLE=$BATS_TEST_TMPDIR/$name
        mapfile -t twins < <(twin_files)
        run_check 0 --orphans
        lists orphans "${twins[@]}"
    done
}

# agrees_with_java TABLE...: check calls the latest snapshot readable in just those that Java reads.
agrees_with_java() {
    local latest ours java wrong=0
    run -1 --separate-stderr java_tool rows "$@"
    ((${#lines[@]} > 0))
    for TABLE in "$@"; do
        latest=$(<"$TABLE/snapshot/LATEST")
        ours=$(paimonctl "$TABLE" check --snapshot "$latest" 2>/dev/null | jq ".result.newestReadableSnapshotId == $latest")
        # shellcheck disable=SC2154 # set by run
        [[ $stderr == *"$TABLE:"* ]] && java=false || java=true
        [ "$ours" = $java ] || { echo "${TABLE##*/}: Java reads it: $java" && wrong=1; }
    done
    return $wrong
}

@test "whichever file is lost, the latest snapshot is readable just if Java reads its rows" {
    local copies=() name path
    for name in pk-changelog pk-dv32 pk-dynamic-bucket pk-first-row pk-postpone pk-column-index append-bucketed \
        java-statistics manifest-sidecar; do
        paimonctl "$FIXTURES/tables/$name" cat latest/snapshot.json >"$BATS_TEST_TMPDIR/latest"
        while read -r path; do
            [[ $path != *manifest-list-* ]] || grep -q "${path##*/}" "$BATS_TEST_TMPDIR/latest" || continue
            # Java passes over a manifest of postponed files alone, but to check every manifest counts.
            [[ $name/$path != pk-postpone/*/manifest-????????-* ]] || continue
            copies+=("$BATS_TEST_TMPDIR/$name-${path##*/}")
            cp -r "$FIXTURES/tables/$name" "${copies[-1]}"
            rm "${copies[-1]}/$path"
        done < <(cd "$FIXTURES/tables/$name" && find . -type f -name '*-*-*-*')
    done
    agrees_with_java "${copies[@]}"
}

@test "after a partition option is altered, the table is readable just if Java reads it" {
    local copies=() name option
    for name in orders partition-escaped partition-escaped-legacy partition-binary partition-types; do
        for option in legacy-name=true legacy-name=false default-name=none; do
            TABLE=$BATS_TEST_TMPDIR/$name-${option/=/-}
            cp -r "$FIXTURES/tables/$name" "$TABLE"
            alter_option "partition.${option%=*}" "${option#*=}"
            copies+=("$TABLE")
        done
    done
    TZ=UTC agrees_with_java "${copies[@]}"
}

@test "the total that a compaction by Paimon 0.4 gets wrong is only a warning" {
    TABLE=$BATS_FILE_TMPDIR/miscounted
    run_check 0
    holds "$RESULT" '([.warnings[].kind] | unique) == ["row-count"] and .newestReadableSnapshotId == $latest' \
        --argjson latest "$(<"$TABLE/snapshot/LATEST")"
}

@test "cleanup keeps the statistics of a branch with a slash in its name" {
    cp -r "$BATS_FILE_TMPDIR/slashed" "$BATS_TEST_TMPDIR"
    TABLE=$BATS_TEST_TMPDIR/slashed
    holds "$(paimonctl "$TABLE" cleanup --older-than 0 --force)" '.result | .removed == [] and .keptCount == 3'
    rm -r "$TABLE/branch/branch-team"
    holds "$(paimonctl "$TABLE" cleanup --older-than 0 --force)" '.result | (.removed | length) == 1 and .keptCount == 2'
}

@test "changelog files that Flink has joined are one file, to check, history and a backup" {
    cp -r "$BATS_FILE_TMPDIR/packed" "$BATS_TEST_TMPDIR"
    TABLE=$BATS_TEST_TMPDIR/packed
    joined=$(cd "$TABLE" && echo bucket-*/compacted-changelog-*)
    mount_table
    diff -r -x LATEST -x EARLIEST "$MNT/backup/1" "$TABLE"
    part=$(jq -rs --arg joined "${joined##*/}" 'first(.[] | select(.list == "changelog") | .fileName | select(. != $joined))' "$MNT/latest/changes.jsonl")
    holds "$(<"$MNT/history/$part.json")" '.exists and .paths == [$joined] and .heldBy[0].snapshots == [1]' --arg joined "$joined"
    rm "$TABLE/$joined"
    run_check 3
    finds problems missing "$joined" "changelog file" main:1
}

@test "a blob pack is held through the reference files that name it" {
    TABLE=$BATS_FILE_TMPDIR/blob-packs
    pack=$(find "$TABLE" -name '*.managed.blob' | sed -n 1p)
    holds "$(paimonctl "$TABLE" cat "history/${pack##*/}.json")" '.exists and .kind == "blob pack" and .heldBy != []'
    mv "$pack" "$BATS_TEST_TMPDIR/pack"
    run_check 3
    mv "$BATS_TEST_TMPDIR/pack" "$pack"
    holds "$RESULT" '.problems | length == 1 and (.[0] | .kind == "missing" and (.path | endswith($name)))' \
        --arg name "${pack##*/}"
}

# quiet_under_churn [ARG...]: check, history/ and usage/ over and over, until Java is done with TABLE.
quiet_under_churn() {
    local rounds=0 before
    before=$(cat "$TABLE/snapshot/LATEST")
    java_tool churn "$TABLE" --seed "${CHURN_SEED:-1}" --commits "${CHURN_COMMITS:-100}" "$@" 3>&- &
    WRITER=$!
    until has_ended "$WRITER"; do
        run_check 0 --orphans
        holds "$RESULT" '.problems == [] and .warnings == [] and .orphans != null'
        paimonctl "$TABLE" cat usage/all.jsonl >/dev/null
        holds "$(paimonctl "$TABLE" cat history/schema-0.json)" .exists
        [ "$(cat "$TABLE/snapshot/LATEST")" = "$before" ] || rounds=$((rounds + 1))
    done
    wait "$WRITER"
    WRITER=
    ((rounds > 0))
}

@test "nothing is reported while Java writes, compacts, expires and rolls back" {
    use_table pk-dv32
    quiet_under_churn --rollback
}

@test "nothing is reported while every commit expires a snapshot into a changelog" {
    TABLE=$BATS_TEST_TMPDIR/table
    cp -r "$BATS_FILE_TMPDIR/changelog-input" "$TABLE"
    quiet_under_churn
}
