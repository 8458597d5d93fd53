#!/usr/bin/env bats
# repair, and its journal. tests/interop/repair.bats has Java judge the results.

load helpers
load audit
load repair

@test "a sound table needs nothing, and gets no journal" {
    use_table orders
    before=$(table_digest)
    run_ctl 0 repair --apply
    holds "$RESULT" '.steps == [] and .applied == false and .unmended == [] and .leftInHistory == []'
    [[ $(table_digest) == "$before" ]]
}

@test "a lost data file: the plan names the loss, which must be accepted, and an undo restores every byte" {
    use_table pk-deduplicate
    last=$(<"$TABLE/snapshot/LATEST")
    file=$(added_by "$last")
    rm "$TABLE/$file"
    before=$(table_digest) damaged=$(paimon_digest)
    run -0 --separate-stderr paimonctl -o ro "$TABLE" repair
    # shellcheck disable=SC2016 # jq's variables
    holds "$output" '.result.steps | length == 1 and (.[0] | .path == $java.path and (.reason | test("older versions")) and
        .loses == {partitions: [$java.partition], minKey: $java.minKey, maxKey: $java.maxKey, records: $java.rowCount, unreferenced: []})' \
        --argjson java "$(expected "snapshots/$last/files.jsonl" "select(.path == \"$file\")")"
    run -1 paimonctl "$TABLE" repair --apply --accept-loss
    [[ $output == *"needs -o direct_commit"* ]]
    run -1 paimonctl -o ro,direct_commit "$TABLE" repair --apply --accept-loss
    run_ctl 3 repair --apply
    holds "$RESULT" '.applied == false'
    [[ $(table_digest) == "$before" ]]

    run_ctl 0 repair --apply --accept-loss --plan "$PLAN"
    holds "$RESULT" ".applied and .commits == [{branch: \"main\", snapshotId: $((last + 1))}] and (.leftInHistory | length) == 1"
    latest_is_sound "$TABLE"
    run_ctl 0 repair --undo "$PLAN"
    [[ $(paimon_digest) == "$damaged" ]]
}

@test "under query-auth.enabled a loss names no keys" {
    use_table pk-deduplicate
    rm "$TABLE/$(added_by "$(<"$TABLE/snapshot/LATEST")")"
    edit_json schema/schema-0 "d['options']['query-auth.enabled'] = 'true'"
    run_ctl 0 repair
    holds "$RESULT" '.steps[0].loses | .records > 0 and .minKey == null and .maxKey == null'
}

@test "a plan that no longer holds is refused" {
    use_table orders
    rm "$TABLE/manifest/$(snapshot_field 6 deltaManifestList)"
    run_ctl 0 repair
    rm "$TABLE/manifest/$(snapshot_field 6 baseManifestList)"
    before=$(table_digest)
    run -1 paimonctl -o direct_commit "$TABLE" repair --apply --plan "$PLAN"
    [[ $output == *"no longer holds"* && $(table_digest) == "$before" ]]
}

@test "files come from the first copy that has them sound, and what they replace is kept" {
    use_table orders
    file=$(added_by 6)
    cp -r "$TABLE" "$BATS_TEST_TMPDIR/bad"
    cp -r "$TABLE" "$BATS_TEST_TMPDIR/good"
    sound=$(paimon_digest)
    head -c "$(stat -c %s "$TABLE/$file")" /dev/zero >"$BATS_TEST_TMPDIR/bad/$file"
    echo torn >"$TABLE/$file"
    rm "$TABLE/manifest/$(manifest_of 6)" "$TABLE/schema/schema-0"
    run_ctl 0 repair --apply --from "$BATS_TEST_TMPDIR/bad" --from "$BATS_TEST_TMPDIR/good"
    takes restore restore restore
    [[ $(paimon_digest) == "$sound" && $(cat "$TABLE/paimonfs/repairs/$PLAN/${file##*/}".*) == torn ]]

    run_ctl 0 cleanup --older-than 0 --force
    holds "$RESULT" '.removed == []'
    run_check 0 --orphans
    holds "$RESULT" '.orphans == [] and .foreign == []'
    holds "$(paimonctl "$TABLE" cat usage/all.jsonl)" 'map(select(.holder == "paimonfs").fileCount) == [3]' -s
}

@test "a file with bytes added to its end, and one in the wrong bucket, need no copy" {
    use_table orders
    sound=$(paimon_digest) moved=$(added_by 6)
    echo more >>"$TABLE/$(added_by 1)"
    mkdir "$TABLE/${moved%/*/*}/bucket-7"
    mv "$TABLE/$moved" "$TABLE/${moved%/*/*}/bucket-7"
    run_ctl 0 repair --apply
    takes restore restore
    rm -r "$TABLE/${moved%/*/*}/bucket-7"
    [[ $(paimon_digest) == "$sound" ]]
}

@test "the entry of a column update is rebuilt with its row ids" {
    use_table evolution-sequences
    rm "$TABLE/manifest/$(manifest_of 11)"
    run_ctl 0 repair --apply
    takes rebuild-manifest
    has_rows_of latest
}

@test "another table's schema is no remedy, and nothing is guessed" {
    use_table pk-thin
    rm "$TABLE/schema/schema-0"
    run_ctl 3 repair --apply --accept-loss --from "$FIXTURES/tables/pk-orc"
    holds "$RESULT" '.steps == [] and .unmended[0].path == "schema/schema-0"'
}

@test "a list, a manifest and a snapshot are rebuilt together" {
    use_table pk-deduplicate
    last=$(<"$TABLE/snapshot/LATEST")
    rm "$TABLE/manifest/$(manifest_of "$last")" "$TABLE/manifest/$(snapshot_field "$last" baseManifestList)"
    run_ctl 0 repair --apply
    takes rebuild-list rebuild-manifest
    has_rows_of latest
    truncate -s 0 "$TABLE/snapshot/snapshot-$last"
    run_ctl 0 repair --apply
    takes rebuild-snapshot
    has_rows_of latest
    [[ $(snapshot_field "$last" totalRecordCount) == $(jq .totalRecordCount "$FIXTURES/tables/pk-deduplicate/snapshot/snapshot-$last") ]]
}

@test "the base list of a latest overwrite is rebuilt, unless row ids were given anew" {
    # Its last commits only delete rows, by deletion vectors.
    use_table append-dv32
    rm "$TABLE/manifest/$(snapshot_field 5 baseManifestList)"
    run_ctl 0 repair --apply
    takes rebuild-list
    has_rows_of latest

    use_table orders
    run_ctl 0 rollback 4
    rm "$TABLE/manifest/$(snapshot_field 7 baseManifestList)"
    run_ctl 0 repair --apply
    takes rebuild-list
    has_rows_of snapshots/4

    use_table evolution-partitioned
    edit_json snapshot/snapshot-6 "d['nextRowId'] += 30"
    rm "$TABLE/manifest/$(snapshot_field 6 baseManifestList)"
    run_ctl 3 repair
    takes
}

@test "a snapshot that two commits would fit is set aside, with its data files named" {
    use_table orders
    cp "$TABLE/manifest/$(snapshot_field 6 baseManifestList)" "$TABLE/manifest/manifest-list-$UUID-0"
    cp "$TABLE/manifest/$(snapshot_field 6 deltaManifestList)" "$TABLE/manifest/manifest-list-$UUID-1"
    truncate -s 0 "$TABLE/snapshot/snapshot-6"
    run_ctl 0 repair --apply --accept-loss
    takes 'set-aside!'
    holds "$RESULT" ".steps[0] | (.reason | test(\"several commits\")) and (.loses.unreferenced | index(\"$(added_by 6)\"))"
    has_rows_of snapshots/5
}

@test "a manifest that two data files would fit is not guessed at" {
    use_table orders
    file=$(added_by 6)
    cp "$TABLE/$file" "$TABLE/${file%/*}/data-$UUID-0.parquet"
    rm "$TABLE/manifest/$(manifest_of 6)"
    run_ctl 0 repair --apply --accept-loss
    takes 'drop-manifest!'
    holds "$RESULT" ".steps[0] | (.reason | test(\"more than one\")) and .loses.records == $(snapshot_field 6 deltaRecordCount)"
    has_rows_of snapshots/5
}

@test "the inputs of a compaction take the place of its lost output" {
    use_table orders
    rm "$TABLE/$(added_by 5)"
    run_ctl 0 repair --apply
    takes commit-inputs
    has_rows_of latest
}

@test "deletion vectors are recomputed to the byte, and rows that would come back are a loss" {
    for fixture in pk-dv32 pk-dv64; do
        use_table $fixture
        sound=$(paimon_digest)
        rm "$TABLE/$(expected snapshots/7/indexes.jsonl .path)"
        run_ctl 0 repair --apply
        [[ $(paimon_digest) == "$sound" ]]
    done
    use_table append-dv32
    rm "$TABLE/$(expected "snapshots/$(<"$TABLE/snapshot/LATEST")/indexes.jsonl" .path | tail -1)"
    run_ctl 0 repair --apply --accept-loss
    takes 'recompute-index!'
    before=$(paimonctl "$FIXTURES/tables/append-dv32" cat latest/rows/all.jsonl | wc -l)
    holds "$RESULT" ".steps[0].loses.records == $(paimonctl "$TABLE" cat latest/rows/all.jsonl | wc -l) - $before"
}

@test "entries that do not add up give way to a consistent commit" {
    for harm in add_twice delete_twice miscount overlap_keys dangle_vector; do
        $harm
        run_ctl 0 repair --apply
        holds "$RESULT" '[.steps[].action] | unique == ["commit-consistent"]'
        latest_is_sound "$TABLE"
        has_rows_of latest
    done
}

@test "statistics come back from paimonfs/, or are dropped, on any branch" {
    use_table orders
    paimonctl -o direct_commit "$TABLE" analyze --branch backfill >/dev/null
    cp -r "$TABLE/statistics" "$BATS_TEST_TMPDIR"
    rm "$TABLE"/statistics/*
    run_ctl 0 repair --apply
    takes restore restore
    name=$(jq -r .statistics "$TABLE/branch/branch-backfill/snapshot/snapshot-4")
    figures='del(.colStats[].min, .colStats[].max)'
    diff <(jq "$figures" "$TABLE/statistics/$name") <(jq "$figures" "$BATS_TEST_TMPDIR/statistics/$name")
    rm -r "$TABLE"/statistics/* "$TABLE/paimonfs"
    run_ctl 0 repair --apply
    takes drop-statistics
    holds "$(<"$TABLE/branch/branch-backfill/snapshot/snapshot-5")" '.commitKind == "ANALYZE" and .statistics == null'
}

@test "a gap takes the snapshots before it, and the plan says what a stream will miss" {
    use_table orders
    rm "$TABLE/manifest/$(snapshot_field 3 deltaManifestList)" "$TABLE/snapshot/snapshot-3"
    : >"$TABLE/tag/tag-torn"
    echo '{"nextSnapshot": 2}' >"$TABLE/consumer/consumer-billing"
    echo 5 >"$TABLE/snapshot/LATEST"
    run_ctl 0 repair --apply --accept-loss
    takes set-aside set-aside set-aside 'reset-consumer!' rewrite-hint rewrite-hint
    holds "$RESULT" '.steps[3].reason | test("misses the changes of 2 to 3")'
    run_check 0
    holds "$(<"$TABLE/consumer/consumer-billing")" '.nextSnapshot == 4'
}

@test "an undo is refused once others have committed, and trusts no path in a journal" {
    add_twice
    run_ctl 0 repair --apply
    first=$PLAN
    echo '{"path": "../outside", "before": null, "after": null, "size": 5}' >>"$TABLE/paimonfs/repairs/$first/journal.jsonl"
    echo 1234 >"$BATS_TEST_TMPDIR/outside"
    run_ctl 1 repair --undo "$first"
    [[ -e $BATS_TEST_TMPDIR/outside && -e $TABLE/snapshot/snapshot-7 ]]
    paimonctl -o direct_commit "$TABLE" analyze >/dev/null
    run -1 paimonctl -o direct_commit "$TABLE" repair --undo "$first"
    [[ $output == *"snapshot/snapshot-8 has been committed since"* ]]
    run -2 paimonctl "$TABLE" repair --undo ../..
    run -2 paimonctl "$TABLE" repair --accept-loss
}

@test "a rollback is a new commit, whose tag stays while expiry could take its files" {
    use_table orders
    sound=$(paimon_digest)
    run_ctl 0 rollback 4
    takes tag rollback
    first=$PLAN tag=$(jq -r '.steps[0].path | ltrimstr("tag/tag-")' <<<"$RESULT")
    has_rows_of snapshots/4
    run_check 0
    run -1 paimonctl -o direct_commit "$TABLE" untag "$tag"
    [[ $output == *"until snapshot 5 is the earliest"* ]]
    run_ctl 0 repair --undo "$first"
    [[ $(paimon_digest) == "$sound" ]]
    run_ctl 0 rollback before-sale
    has_rows_of tags/before-sale
}

@test "a rollback gets past a lost list, but not to a snapshot that lacks a file" {
    use_table orders
    rm "$TABLE/manifest/$(snapshot_field 6 baseManifestList)" "$TABLE/$(added_by 3)"
    run -1 paimonctl -o direct_commit "$TABLE" rollback 4
    [[ $output == *"$(added_by 3)"* ]]
    run_ctl 0 rollback 5
    has_rows_of snapshots/5
    latest_is_sound "$TABLE"
}

@test "tag and untag" {
    use_table orders
    run -1 paimonctl "$TABLE" tag pinned
    run_ctl 0 tag pinned
    cmp "$TABLE/tag/tag-pinned" "$TABLE/snapshot/snapshot-6"
    run_ctl 1 tag pinned --snapshot 3
    run_ctl 1 tag ../snapshot/snapshot-7
    run_ctl 1 untag x/../../snapshot/snapshot-6
    run_ctl 0 tag old --snapshot 2 --branch backfill
    cmp "$TABLE/branch/branch-backfill/tag/tag-old" "$TABLE/branch/branch-backfill/snapshot/snapshot-2"
    run_ctl 0 untag pinned
    [[ ! -e $TABLE/tag/tag-pinned ]]
    run_ctl 0 repair --undo "$PLAN"
    cmp "$TABLE/tag/tag-pinned" "$TABLE/snapshot/snapshot-6"
}
