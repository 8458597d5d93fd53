#!/usr/bin/env bats
# check on files that are missing or broken, and on a branch's bookkeeping. See check-*.bats for the rest.
# In `orders`, snapshot 2 is tagged before-sale and starts the branch backfill; 5 is a compaction, tagged month-end.
# shellcheck disable=SC2016,SC2030,SC2031 # jq has variables too, and each test sets its own TABLE

# bats file_tags=slow

load helpers
load audit

setup() {
    use_table orders
}

@test "every sound fixture has no problem, warning or orphan" {
    for TABLE in "$FIXTURES"/tables/*; do
        [[ $TABLE != */evolution-malformed ]] || continue
        echo "$TABLE"
        run_check 0 --orphans
        holds "$RESULT" '.problems + .warnings + .orphans + .foreign == [] and .orphans != null and
            (.newestReadableSnapshotId | tostring) == $latest' \
            --arg latest "$(cat "$TABLE/snapshot/LATEST" 2>/dev/null || echo null)"
    done
}

@test "through control, problems fail the write with EUCLEAN, and the table is untouched" {
    mount_table ro
    echo check >"$MNT/control"
    file=$(added_by 6)
    rm "$TABLE/$file"
    before=$(table_digest)
    run ! bash -c "echo check >'$MNT/control'"
    [[ $output == *"Structure needs cleaning"* ]]
    RESULT=$(jq .result "$MNT/jobs/last.json")
    finds problems missing "$file" "data file is missing" main:6
    holds "$RESULT" '.newestReadableSnapshotId == 5'
    [ "$(table_digest)" = "$before" ]
}

# breaks_in_each_way PATH AFFECTS [KIND-WHEN-SHORT KIND-WHEN-LONG]
breaks_in_each_way() {
    cp "$TABLE/$1" "$BATS_TEST_TMPDIR/whole"
    echo garbage >>"$TABLE/$1"
    run_check 3
    finds problems "${4:-wrong-size}" "$1" . "$2"
    truncate -s -20 "$TABLE/$1"
    run_check 3
    finds problems "${3:-cut-short}" "$1" . "$2"
    truncate -s 0 "$TABLE/$1"
    run_check 3
    finds problems empty "$1" "is empty" "$2"
    rm "$TABLE/$1"
    run_check 3
    finds problems missing "$1" "is missing" "$2"
    cp "$BATS_TEST_TMPDIR/whole" "$TABLE/$1"
}

@test "a data file, named once with every snapshot and tag that it breaks" {
    breaks_in_each_way "$(added_by 1)" "main:1,2,3,4,5,6,before-sale,month-end backfill:2,3,before-sale"
    holds "$RESULT" '.newestReadableSnapshotId == null'
}

@test "a manifest list" {
    breaks_in_each_way "manifest/$(snapshot_field 6 deltaManifestList)" main:6
    breaks_in_each_way "manifest/$(snapshot_field 5 baseManifestList)" main:5,month-end
    holds "$RESULT" '.newestReadableSnapshotId == 6'
}

@test "a manifest, and the walk goes on past it" {
    manifest=manifest/$(manifest_of 5)
    breaks_in_each_way "$manifest" main:5,6,month-end
    holds "$RESULT" '.newestReadableSnapshotId == 4'
    printf XXXXXXXX | dd of="$TABLE/$manifest" bs=1 seek=$(($(stat -c %s "$TABLE/$manifest") - 8)) conv=notrunc
    run_check 3
    finds problems damaged "$manifest" "sync marker" main:5,6,month-end
    rm "$TABLE/$(added_by 1)"
    run_check 3
    holds "$RESULT" '[.problems[].kind] | sort == ["damaged", "missing"]'
}

@test "a lost manifest does not make the files that it deleted look missing" {
    expected snapshots/5/changes.jsonl 'select(.kind == "DELETE") | .path' | (cd "$TABLE" && xargs rm)
    rm "$TABLE"/snapshot/snapshot-[1-4] "$TABLE/manifest/$(manifest_of 5)"
    run_check 3 --snapshot 6
    finds problems missing "manifest/$(manifest_of 5)" manifest main:6
}

@test "a schema, for the snapshots whose files were written with it" {
    use_table evolution-sequences
    breaks_in_each_way schema/schema-1 main:9,10,11,12 damaged damaged
    mv "$TABLE/schema/schema-0" "$BATS_TEST_TMPDIR"
    run_check 3
    holds "$RESULT" '.warnings == [] and .newestReadableSnapshotId == 12 and .problems[0].affects[0].snapshots == [range(1; 10)]'
    rm "$TABLE"/schema/*
    run_check 3
    holds "$RESULT" '[.problems[] | [.kind, .path]] | sort == [["missing", "schema/schema-0"], ["missing", "schema/schema-1"]]'
}

@test "a latest schema that no snapshot names yet" {
    echo '{' >"$TABLE/schema/schema-1"
    run_check 3
    finds problems damaged schema/schema-1 "Java cannot open"
}

@test "an index file and an index manifest" {
    use_table pk-dv32
    breaks_in_each_way "$(expected snapshots/7/indexes.jsonl .path)" main:6,7
    breaks_in_each_way "manifest/$(snapshot_field 7 indexManifest)" main:6,7 damaged damaged
}

@test "an extra file, a manifest's sidecar and a changelog's file" {
    use_table append-bucketed
    file=$(expected snapshots/3/files.jsonl 'select(.extraFiles != []) | .path' | sed -n 1p).index
    rm "$TABLE/$file"
    run_check 3
    finds problems missing "$file" "extra file" main:1,2,3

    use_table manifest-sidecar
    rm "$TABLE/manifest/$(manifest_of 2).avro.sidecar"
    run_check 0
    finds warnings sidecar-gone "manifest/$(manifest_of 2).avro.sidecar" "manifest sidecar" main:2

    use_table pk-changelog
    file=$(jq -r '.changelogs["changelogs/2"][0].path' "$FIXTURES/expected/pk-changelog.json")
    rm "$TABLE/$file"
    run_check 3
    finds problems missing "$file" "changelog file" main:2
}

@test "an external file is checked only under an allowed prefix" {
    file=$(added_by 6)
    outside=$BATS_TEST_TMPDIR/outside
    mkdir "$outside"
    mv "$TABLE/$file" "$outside/moved"
    patch_manifest "$(manifest_of 6)" "records[0]['_FILE']['_EXTERNAL_PATH'] = 'file:$outside/moved'"
    run_check 0
    finds warnings not-checked "file:$outside/moved" "-o external" main:6
    holds "$(paimonctl -o "external=$outside" "$TABLE" check)" '.result.warnings == []'
    rm "$outside/moved"
    run_check 3 -o "external=$outside"
    finds problems missing "file:$outside/moved" "data file" main:6
}

@test "a half-expired snapshot is incomplete" {
    use_table pk-deduplicate
    list=manifest/$(snapshot_field 1 baseManifestList)
    rm "$TABLE/$list"
    run_check 3
    finds problems missing "$list" "manifest list" main:1
    finds warnings half-expired snapshot/snapshot-1 "before 2 is incomplete" main:1
    holds "$RESULT" '.newestReadableSnapshotId == 5'
}

@test "a snapshot that expiry finishes with meanwhile is not reported" {
    use_table pk-deduplicate
    edit_json snapshot/snapshot-5 "d['timeMillis'] = $(date +%s)000"
    rm "$TABLE/manifest/$(snapshot_field 1 baseManifestList)"
    mount_table
    echo check --background --id racing >"$MNT/control"
    wait_until grep -q '"unit": "' "$MNT/jobs/racing.json"
    rm "$TABLE/snapshot/snapshot-1"
    printf 2 >"$TABLE/snapshot/EARLIEST"
    wait_until grep -qE 'succeeded|failed' "$MNT/jobs/racing.json"
    RESULT=$(jq .result "$MNT/jobs/racing.json")
    finds_nothing
}

@test "a tag and a branch that have lost files to expiry" {
    list=manifest/$(snapshot_field 2 deltaManifestList)
    rm "$TABLE"/snapshot/snapshot-[12] "$TABLE/$list"
    printf 3 >"$TABLE/snapshot/EARLIEST"
    run_check 3
    finds problems missing "$list" "lost to expiry" "main:before-sale backfill:2,before-sale"
}

@test "a gap in the snapshot ids" {
    rm "$TABLE"/snapshot/snapshot-[34]
    run_check 3
    finds problems gap snapshot/snapshot-3 "snapshots 3 to 4 are missing.* from 1 to 6"
}

@test "a lost newest snapshot is a problem, and its files are no orphans" {
    rm "$TABLE/snapshot/snapshot-6" "$TABLE/branch/branch-backfill/snapshot/snapshot-3"
    run_check 3 --orphans
    holds "$RESULT" '.orphans == null and .newestReadableSnapshotId == 5 and
        [.problems[] | select(.message | test("LATEST")) | [.kind, .path]] ==
        [["lost-snapshot", "branch/branch-backfill/snapshot/snapshot-3"], ["lost-snapshot", "snapshot/snapshot-6"]]'
    run_check 0 --orphans --snapshot 5
    holds "$RESULT" '.orphans == null'
    run -1 paimonctl "$TABLE" cat usage/all.jsonl
    [[ $output == *"snapshot/snapshot-6: the newest snapshot is lost"* ]]
}

@test "a tag shows a lost newest snapshot that LATEST does not" {
    rm "$TABLE"/snapshot/{snapshot-[56],LATEST} "$TABLE"/consumer/*
    run_check 3
    finds problems lost-snapshot snapshot/snapshot-5 "the tag month-end"
}

@test "a consumer beyond the end shows a loss, unless LATEST shows a rollback" {
    echo '{"nextSnapshot": 7}' >"$TABLE/consumer/consumer-billing"
    rm "$TABLE"/snapshot/{snapshot-6,LATEST}
    run_check 3 --orphans
    holds "$RESULT" '.orphans == null and [.problems[].kind] == ["consumer-ahead", "lost-snapshot"]'
    printf 5 >"$TABLE/snapshot/LATEST"
    run_check 3 --orphans
    holds "$RESULT" '(.orphans | length) > 0 and [.problems[].kind] == ["consumer-ahead"]'
}

@test "whatever is left of a commit shows that every snapshot is lost" {
    use_table pk-changelog
    rm "$TABLE"/snapshot/snapshot-*
    for witness in 5:LATEST 4:EARLIEST 4:changelog 1:manifest; do
        run_check 3 --orphans
        finds problems lost-snapshot "snapshot/snapshot-${witness%:*}" "every snapshot is lost.*${witness#*:}"
        holds "$RESULT" '.orphans == null and .newestReadableSnapshotId == null'
        rm -rf "${TABLE:?}"/{,snapshot/}"${witness#*:}"
    done
}

@test "the changelogs that a fast-forward leaves beyond the end show no loss" {
    use_table pk-changelog
    cp "$TABLE/snapshot/snapshot-5" "$TABLE/changelog/changelog-5"
    rm "$TABLE"/snapshot/{snapshot-5,LATEST}
    run_check 0
    finds_nothing
}

@test "a tag that a rollback is about to delete shows no loss" {
    rm "$TABLE"/snapshot/snapshot-[56] "$TABLE"/consumer/*
    printf 4 >"$TABLE/snapshot/LATEST"
    edit_json snapshot/snapshot-4 "d['timeMillis'] = $(date +%s)000"
    mount_table
    echo check --background --id racing >"$MNT/control"
    wait_until grep -q '"unit": "' "$MNT/jobs/racing.json"
    rm "$TABLE/tag/tag-month-end"
    wait_until grep -qE 'succeeded|failed' "$MNT/jobs/racing.json"
    RESULT=$(jq .result "$MNT/jobs/racing.json")
    finds_nothing
}

# without PATH NEWEST: once the file is lost, that is a problem, and snapshot NEWEST is the last to be readable.
without() {
    mv "$TABLE/$1" "$BATS_TEST_TMPDIR/lost"
    run_check 3
    holds "$RESULT" ".newestReadableSnapshotId == $2"
    mv "$BATS_TEST_TMPDIR/lost" "$TABLE/$1"
}

@test "newestReadableSnapshotId counts only what a batch read needs" {
    use_table pk-changelog
    without "manifest/$(snapshot_field 5 changelogManifestList)" 5
    without "manifest/$(expected snapshots/5/manifests.jsonl 'select(.list == "changelog") | .fileName')" 5
    without "$(expected snapshots/5/changes.jsonl 'select(.list == "changelog") | .path')" 5
    without "$(added_by 5)" 4

    use_table pk-dynamic-bucket
    without "manifest/$(snapshot_field 3 indexManifest)" 3
    without "$(expected snapshots/3/indexes.jsonl .path | sed -n 1p)" 3

    use_table pk-dv32
    without "$(expected snapshots/7/files.jsonl 'select(.level == 0) | .path')" 7
    without "$(expected snapshots/7/indexes.jsonl .path)" 5
    without "manifest/$(snapshot_field 7 indexManifest)" 5

    use_table pk-postpone
    without "$(added_by 3)" 3
}

# Java's AbstractBatchTableScan filters out level 0 only while batch-scan-mode is none.
@test "under batch-scan-mode=compact a batch read needs level 0" {
    use_table pk-dv32
    alter_option batch-scan-mode compact
    without "$(expected snapshots/7/files.jsonl 'select(.level == 0) | .path')" 6
}

@test "a file that may not be read is a problem of that file alone" {
    file=$(added_by 6)
    ln -sf /outside "$TABLE/$file"
    run_check 3
    finds problems unreadable "$file" "leads out of the table" main:6
}

@test "a stale or empty hint is a warning that gives the true range" {
    echo 4 >"$TABLE/snapshot/LATEST"
    run_check 0
    finds warnings stale-hint snapshot/LATEST "says 4, but the snapshots run from 1 to 6$"
    echo 6 >"$TABLE/snapshot/LATEST"
    truncate -s 0 "$TABLE/branch/branch-backfill/snapshot/EARLIEST"
    run_check 0
    finds warnings stale-hint branch/branch-backfill/snapshot/EARLIEST "empty.* from 2 to 3"
}

@test "a snapshot, tag or consumer that is empty or not JSON" {
    truncate -s 0 "$TABLE/snapshot/snapshot-6" "$TABLE/tag/tag-month-end"
    echo '{"id": 3' | tee "$TABLE/branch/branch-backfill/snapshot/snapshot-3" >"$TABLE/consumer/consumer-billing"
    run_check 3
    holds "$RESULT" '.newestReadableSnapshotId == 5 and
        ([.problems[] | [.path, .kind, .affects[].snapshots[], .affects[].tags[]]] | sort) == [
        ["branch/branch-backfill/snapshot/snapshot-3", "damaged", 3], ["consumer/consumer-billing", "damaged"],
        ["snapshot/snapshot-6", "empty", 6], ["tag/tag-month-end", "empty", "month-end"]]'
    run_check 3 --snapshot 6
    finds problems empty snapshot/snapshot-6 "snapshot is empty" main:6
}

@test "a consumer that points at an expired snapshot, or past the next" {
    use_table pk-expired-tag
    install -D <(echo '{"nextSnapshot": 3}') "$TABLE/consumer/consumer-late"
    run_check 3
    finds problems consumer-expired consumer/consumer-late "snapshot 3 next, which has expired.* from 4 to 5"
    echo '{"nextSnapshot": 7}' >"$TABLE/consumer/consumer-late"
    run_check 3
    finds problems consumer-ahead consumer/consumer-late "snapshot 7 next"

    use_table pk-changelog
    install -D <(echo '{"nextSnapshot": 2}') "$TABLE/consumer/consumer-from-changelog"
    echo '{"nextSnapshot": 6}' >"$TABLE/consumer/consumer-up-to-date"
    edit_json schema/schema-0 "d['options']['consumer.changelog-only'] = 'true'"
    run_check 0
    finds_nothing
}

@test "a consumer that holds back expiry, by count or by age" {
    echo '{"nextSnapshot": 2}' >"$TABLE/consumer/consumer-billing"
    edit_json schema/schema-0 "d['options'] |= {'snapshot.num-retained.min': '2', 'snapshot.time-retained': '99999 d'}"
    run_check 0
    finds_nothing
    edit_json schema/schema-0 "d['options']['snapshot.num-retained.max'] = '3'"
    run_check 0
    finds warnings consumer-holds-back consumer/consumer-billing "pins 5 snapshots, 2 to 6, of which 2 would"
    edit_json schema/schema-0 "d['options']['snapshot.time-retained'] = '1 s'"
    run_check 0
    finds warnings consumer-holds-back consumer/consumer-billing "of which 3 would"
}

@test "statistics that block every writer, and the command that mends them" {
    use_table java-statistics
    file=statistics/$(snapshot_field 5 statistics)
    breaks_in_each_way "$file" main:4,5 damaged damaged
    edit_json "$file" "d['colStats']['gone'] = {'colId': 9}"
    run_check 3
    finds problems damaged "$file" 'gone.*no Java writer can commit until you run `drop-statistics`' main:4,5
    holds "$RESULT" '.newestReadableSnapshotId == 5'
    paimonctl -o direct_commit "$TABLE" drop-statistics
    run_check 3
    finds problems damaged "$file" "blocks no writer" main:4,5
    holds "$RESULT" '.newestReadableSnapshotId == 6'
}

@test "a sidecar that is damaged, or gone" {
    use_table java-statistics
    sidecar=statistics/stat-sidecar-0
    blob='{"type": "other", "fileLocation": "stat-sidecar-0", "offset": 0, "length": 3}'
    edit_json "statistics/$(snapshot_field 5 statistics)" "d['blobMetadata'] = [$blob]"
    run_check 0
    finds warnings sidecar-gone $sidecar '`analyze` with -o direct_commit' main:4,5
    python3 -c 'import struct, sys
footer = sys.argv[1].encode()
sys.stdout.buffer.write(b"abc" + footer + struct.pack("<I", len(footer)) + b"1CTS")' \
        "{\"version\": 1, \"blobs\": [$blob]}" >"$TABLE/$sidecar"
    run_check 0 --orphans
    holds "$RESULT" '.warnings == [] and .orphans == []'
    truncate -s -1 "$TABLE/$sidecar"
    run_check 3
    finds problems damaged $sidecar 'magic.*`analyze` with -o direct_commit' main:4,5
    holds "$RESULT" '.newestReadableSnapshotId == 5'
}

@test "--snapshot reports on that snapshot alone, of any branch" {
    file=$(expected branches/backfill/snapshots/3/changes.jsonl .path)
    rm "$TABLE/$file" "$TABLE/$(added_by 6)"
    run_check 0 --snapshot 3
    holds "$RESULT" '.problems == [] and .newestReadableSnapshotId == 3'
    run_check 3 --snapshot 3 --branch backfill
    finds problems missing "$file" "data file is missing$" backfill:3
    holds "$RESULT" '.newestReadableSnapshotId == null'
    run_check 3 --branch backfill
    holds "$RESULT" '(.problems | length) == 2 and .newestReadableSnapshotId == 2'
    run -1 paimonctl "$TABLE" check --snapshot 7
    [[ $output == *"has no snapshot 7"* ]]
    run -2 paimonctl "$TABLE" check --snapshot latest
}

@test "a snapshot that is a copy of its neighbour" {
    cp "$TABLE/snapshot/snapshot-3" "$TABLE/snapshot/snapshot-4"
    cp "$TABLE/snapshot/snapshot-5" "$TABLE/snapshot/snapshot-6"
    run_check 3
    finds problems wrong-id snapshot/snapshot-6 "its id is 5, so the next commit" main:6
    finds warnings wrong-id snapshot/snapshot-4 "its id is 3$" main:4
}

@test "the files of a snapshot that is lost from the middle are no orphans, nor is a person's copy" {
    use_table append-overwritten
    mkdir "$TABLE/statistics"
    touch "$TABLE/statistics/stat-notes.txt"
    run_check 0 --orphans
    holds "$RESULT" '.orphans == [] and [.foreign[].path] == ["statistics/stat-notes.txt"]'
    rm "$TABLE/snapshot/snapshot-2"
    run_check 3 --orphans
    holds "$RESULT" '.orphans == null'
}
