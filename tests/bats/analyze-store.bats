#!/usr/bin/env bats
# Where analyze keeps its results, and when it adds a snapshot.

load helpers
load analyze

setup() {
    use_table orders
}

# A digest of Paimon's own files.
paimon_digest() {
    (cd "$TABLE" && find . -path ./paimonfs -prune -o -type f -print0 | sort -z | xargs -0 sha256sum) | sha256sum
}

stored_count() {
    find "$TABLE/paimonfs" -type f | wc -l
}

@test "by default nothing of Paimon's changes, and the hint says how to publish" {
    local before
    before=$(paimon_digest)
    analyze
    result_is '[.committed, .snapshotId, (.hint | test("run analyze with -o direct_commit"))]' '[false, null, true]'
    [ "$(paimon_digest)" = "$before" ]
    [ "$(show latest/analysis.json | jq -c '[.snapshotId, .mergedRecordCount, .colStats.country.distinctCount]')" = \
        '[6,9000,8]' ]
    run ! show latest/statistics.json
    [ "$(paimonctl "$TABLE" check --orphans | jq -c '.result | [.problems, .warnings, .orphans]')" = '[[],[],[]]' ]
}

@test "stored figures are published without reading, and --no-commit holds that back" {
    analyze
    find "$TABLE" -name 'data-*' -delete
    publish --no-commit
    result_is '[.committed, (.hint | test("without --no-commit"))]' '[false, true]'
    [ "$(<"$TABLE/snapshot/LATEST")" = 6 ]
    publish
    result_is '[.committed, .snapshotId, .filesRead, .hint]' '[true, 7, 0, null]'
    cmp "$TABLE/statistics/$(sidecar_name)" "$TABLE/paimonfs/$(sidecar_name)"
    [ "$(show latest/statistics.json | jq -r '.blobMetadata[0].fileLocation')" = "$(sidecar_name)" ]
}

@test "drop-statistics needs the option, and names it" {
    publish
    local before
    before=$(table_digest)
    run -1 paimonctl "$TABLE" drop-statistics
    [[ $output == *"needs -o direct_commit"* ]]
    mount_table
    run ! bash -c "echo drop-statistics >'$MNT/control'"
    [[ $output == *"Operation not permitted"* ]]
    [ "$(table_digest)" = "$before" ]
}

@test "tables that cannot be committed to get sketches, and the hint says why not" {
    local option
    for option in metadata.iceberg.storage=table-location manifest.format=orc; do
        use_table orders
        alter ".options[\"${option%=*}\"] = \"${option#*=}\""
        analyze
        result_is ".hint | test(\"${option%=*}\")" true
        [ "$(show latest/sketches/country.json | jq .estimate)" = 8 ]
    done
}

@test "a lost latest snapshot stops analyze, and no commit takes its id" {
    publish
    mv "$TABLE/snapshot/snapshot-7" "$TABLE/tag/tag-last"
    refuses 1 'snapshot/snapshot-7: the hint LATEST names this snapshot, and it is lost'
    refuses 1 snapshot-7 --dry-run
    OPTIONS=direct_commit refuses 1 snapshot-7 --full
    run -1 paimonctl -o direct_commit "$TABLE" drop-statistics
    run -1 "$PROJECT/examples/nightly.sh" "$TABLE"
    mv "$TABLE/tag/tag-last" "$BATS_TEST_TMPDIR"
    run -1 paimonctl "$TABLE" cleanup --older-than 0 --force
    [[ $output == *"nothing was deleted: snapshot/snapshot-7"* ]]
    mv "$BATS_TEST_TMPDIR/tag-last" "$TABLE/tag"
    rm "$TABLE/snapshot/LATEST"
    OPTIONS=direct_commit refuses 1 'snapshot-7: the tag last names'
    rm -r "$TABLE"/{snapshot/snapshot-*,tag}
    printf 6 >"$TABLE/snapshot/LATEST"
    refuses 1 snapshot-6
}

@test "sketches outlive the published sidecar, and the next run reads nothing and restores it" {
    publish
    rm "$TABLE"/statistics/stat-sidecar-*
    stale_columns_are ""
    [ "$(show "sidecars/$(sidecar_name)/footer.json" | jq '.blobs | length')" = 9 ]
    publish
    result_is '[.committed, .filesRead, .restartReason]' '[true, 0, null]'
}

@test "sketches come from whichever copy is left, for a tag too, and past a cached listing" {
    publish
    mount_table refresh=3600
    cat "$MNT"/latest/sketches/dt.json
    analyze --full
    analyze --full
    [ "$(jq .estimate "$MNT/latest/sketches/country.json")" = 8 ]
    unmount_table
    rm "$TABLE"/paimonfs/stat-sidecar-*
    [ "$(show latest/sketches/country.json | jq .estimate)" = 8 ]

    publish --full
    cp "$TABLE/snapshot/snapshot-8" "$TABLE/tag/tag-kept"
    publish --full
    rm "$TABLE"/statistics/stat-sidecar-* "$TABLE"/snapshot/snapshot-[1-8]
    [ "$(show tags/kept/sketches/country.json | jq -c '[.estimate, .stale]')" = '[8,false]' ]
}

@test "figures that a rollback made void do not outrank later statistics once they have expired" {
    analyze
    rm "$TABLE"/snapshot/{snapshot-6,LATEST}
    paimonctl -o "direct_commit,state=$BATS_TEST_TMPDIR/other" "$TABLE" analyze
    sed 's/"id": 6/"id": 7/' "$TABLE/snapshot/snapshot-6" >"$TABLE/snapshot/snapshot-7"
    rm "$TABLE"/snapshot/{snapshot-[1-6],LATEST}
    [ "$(show latest/analysis.json | jq .mergedRecordCount)" = 7500 ]
}

@test "sketches follow a schema that no snapshot has yet" {
    alter '.fields[2].name = "nation" | .fields += [{id: 8, name: "added", type: "INT"}]'
    analyze
    [ "$(show latest/sketches/nation.json | jq -c '[.estimate, .stale]')" = '[8,false]' ]
    [ "$(show latest/sketches/added.json | jq -c '[.estimate, .stale]')" = '[0,false]' ]
    # As a fast-forward does.
    sed -i s/nation/other/ "$TABLE/schema/schema-1"
    run ! show latest/analysis.json
}

@test "another writer's later figures show, and do not hide our sketches" {
    use_table java-statistics
    REPLAYED='' replay_to 1
    analyze
    rm "$TABLE"/schema/*
    cp -r "$FIXTURES"/tables/java-statistics/{snapshot,schema} "$TABLE"
    local theirs
    theirs=$(show snapshots.jsonl | jq -s 'map(select(.commitKind == "ANALYZE")) | last.id')
    sed -i -E 's/("snapshotId" *: *)[0-9]+/\12/' "$TABLE"/statistics/*
    [ "$(show "snapshots/$theirs/analysis.json")" = "$(show "snapshots/$theirs/statistics.json")" ]
    [ "$(show "snapshots/$theirs/sketches/id.json" | jq .snapshotId)" = 1 ]
}

@test "each branch has its own figures, and a branch inherits those of a snapshot that it shares" {
    analyze --branch backfill
    result_is .mergedRecordCount "$(jq .analyze.backfill.mergedRecordCount "$FIXTURES/expected/orders.json")"
    run ! show latest/analysis.json
    analyze
    [ "$(show branches/backfill/latest/analysis.json | jq .mergedRecordCount)" != 9000 ]

    mkdir -p "$TABLE/branch/branch-new/snapshot"
    cp -r "$TABLE/schema" "$TABLE/branch/branch-new"
    cp "$TABLE/snapshot/snapshot-6" "$TABLE/branch/branch-new/snapshot"
    [ "$(show branches/new/latest/sketches/dt.json | jq -c '[.estimate, .stale]')" = '[3,false]' ]
    analyze --branch new
    result_is .filesRead 0
    analyze --full
    analyze --full
    [ "$(show branches/new/latest/analysis.json | jq .mergedRecordCount)" = 9000 ]
}

@test "the directory stays bounded, and sweeping spares what is young or not ours" {
    local left=stat-sidecar-00000000-0000-4000-8000-000000000000-0
    analyze --branch backfill
    for _ in 1 2 3 4; do analyze --full; done
    [ "$(stored_count)" = 6 ]

    touch "$TABLE"/paimonfs/{"$left",".$left.paimonfs-1.tmp",NOTES.txt}
    rm -r "$TABLE/branch"
    [ "$(paimonctl "$TABLE" cleanup | jq -c '.result | [.removed, .keptCount]')" = '[[],9]' ]
    find "$TABLE/paimonfs" -type f -exec touch -d '2 days ago' {} +
    [ "$(paimonctl "$TABLE" cleanup --dry-run | jq -c '.result.removed | map(.path[:9]) | [length, unique]')" = \
        '[4,["paimonfs/"]]' ]
    analyze --full
    [ "$(stored_count)" = 5 ]
    [ -e "$TABLE/paimonfs/NOTES.txt" ]
    stale_columns_are ""
}

@test "runs at once leave whole figures, and a mount reads them throughout" {
    analyze
    local want runs
    want=$(figures)
    mount_table refresh=0
    seq 24 | xargs -P 4 -I{} paimonctl "$TABLE" analyze --full >/dev/null 3>&- &
    runs=$!
    until has_ended "$runs"; do
        [ "$(jq .estimate "$MNT/latest/sketches/country.json")" = 8 ]
    done
    wait "$runs"
    [ "$(figures)" = "$want" ]
    [ "$(stored_count)" = 4 ]
}

@test "it is owned like the table, whatever the umask" {
    chmod 750 "$TABLE/manifest"
    chmod 640 "$TABLE"/snapshot/*
    (umask 077 && analyze)
    [ "$(stat -c %a "$TABLE/paimonfs" "$TABLE"/paimonfs/* | xargs)" = '750 640 640' ]
}

@test "a link in place of the directory leads nowhere" {
    mkdir "$BATS_TEST_TMPDIR/outside"
    ln -s "$BATS_TEST_TMPDIR/outside" "$TABLE/paimonfs"
    refuses 1 'leads out of the table'
    [ -z "$(ls -A "$BATS_TEST_TMPDIR/outside")" ]
}

@test "with state=DIR a read-only table is analyzed, privately and incrementally" {
    local before
    before=$(table_digest)
    OPTIONS=ro refuses 1 '-o state=DIR'
    cd "$BATS_TEST_TMPDIR"
    mount_table ro direct_commit state=new/state/
    [ ! -e "$MNT/latest/sketches" ]
    echo analyze >"$MNT/control"
    [ "$(jq -c '[.estimate, .stale]' "$MNT/latest/sketches/country.json")" = '[8,false]' ]
    cmp "$MNT/latest/sketches/order_id.theta" "$MNT"/sidecars/*/0.bin
    [ "$(stat -c %a new/state/orders-*)" = 700 ]

    OPTIONS=ro,state=new/state
    analyze
    result_is .filesRead 0
    analyze --snapshot 6 --shard 1/1
    [ -f "$(jq -r .part <<<"$RESULT")" ]
    analyze --merge
    analyze --snapshot 6 --shard 1/2
    [ "$(paimonctl -o "$OPTIONS" "$TABLE" cleanup --older-than 0 --force | jq '.result.removed | length')" = 1 ]
    [ "$(table_digest)" = "$before" ]
    ln -s "$TABLE" link
    OPTIONS=ro,state=link/new/state refuses 1 'inside the table'
}

@test "tables that share a DIR never share figures" {
    OPTIONS=state=$BATS_TEST_TMPDIR/state
    analyze
    mkdir "$BATS_TEST_TMPDIR/twin"
    cp -r "$TABLE" "$BATS_TEST_TMPDIR/twin"
    TABLE=$BATS_TEST_TMPDIR/twin/orders run ! show latest/analysis.json

    # Dropped and made again, and grown past the snapshot that was analyzed.
    rm -r "$TABLE"
    cp -r "$FIXTURES/tables/evolution-sequences" "$TABLE"
    rm "$TABLE"/snapshot/snapshot-[1-9]
    run ! show latest/analysis.json
    analyze
    result_is '.filesRead > 0' true
}

@test "writers that may be on Paimon 0.8.0 are given no blobMetadata" {
    local fixture
    for fixture in "$FIXTURES"/tables/release-0.8-*; do
        use_table "${fixture##*/}"
        publish
        result_is '[.committed, (.hint | test("0.8.0"))]' '[true, true]'
        [ "$(show latest/statistics.json | jq 'has("blobMetadata")')" = false ]
        [ -z "$(find "$TABLE/statistics" -name 'stat-sidecar-*')" ]
        stale_columns_are ""
        publish
        result_is .committed false

        # A later release has altered the table, and the old job still writes.
        alter '.version = 3 | .options["file.format"] //= "orc"'
        publish
        result_is .committed true
        [ "$(show latest/statistics.json | jq 'has("blobMetadata")')" = false ]
    done
}
