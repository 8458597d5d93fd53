#!/usr/bin/env bats
# In java-statistics, snapshots 2 and 3 name the statistics FIRST, and 4 and 5 name SECOND.

load helpers
load audit

setup() {
    use_table java-statistics
    FIRST=$(snapshot_field 2 statistics)
    SECOND=$(snapshot_field 4 statistics)
    give_sidecar "$FIRST" stat-sidecar-first
    give_sidecar "$SECOND" stat-sidecar-second
    cp "$TABLE/statistics/$FIRST" "$TABLE/statistics/stat-lost"
    give_sidecar stat-lost stat-sidecar-lost
    touch -d '2 days ago' "$TABLE"/statistics/*
}

give_sidecar() {
    edit_json "statistics/$1" "d['blobMetadata'] = [{'type': 'other', 'fileLocation': '$2'}]"
    echo payload >"$TABLE/statistics/$2"
}

# remains NAME...: statistics/ has just these.
remains() {
    diff <(printf '%s\n' "$@" | sort) <(find "$TABLE/statistics" -mindepth 1 -printf '%P\n' | sort)
}

both_remain() {
    remains "$FIRST" "$SECOND" stat-sidecar-first stat-sidecar-second "$@"
}

# refuses TEXT: cleanup fails, names TEXT, and changes nothing.
refuses() {
    local before
    before=$(table_digest)
    run -1 paimonctl "$TABLE" cleanup
    [[ $output == *"nothing was deleted: "*"$1"* ]]
    [ "$(table_digest)" = "$before" ]
}

@test "cleanup deletes old orphans through control, and reports each" {
    size=$(stat -c %s "$TABLE/statistics/stat-lost")
    mount_table
    echo cleanup >"$MNT/control"
    holds "$(cat "$MNT/jobs/last.json")" ".result == {keptCount: 4, dryRun: false, removed: [
        {path: \"statistics/stat-lost\", size: $size}, {path: \"statistics/stat-sidecar-lost\", size: 8}]}"
    both_remain
    [ ! -e "$MNT/statistics/stat-lost.json" ]
}

@test "a dry run deletes nothing, and is all that -o ro allows" {
    before=$(table_digest)
    mount_table ro
    echo cleanup --dry-run >"$MNT/control"
    holds "$(cat "$MNT/jobs/last.json")" '.result | .dryRun and (.removed | length) == 2'
    run ! bash -c "echo cleanup >'$MNT/control'"
    [[ $output == *"Read-only file system"* ]]
    [ "$(table_digest)" = "$before" ]
}

@test "young files stay, and young statistics keep their old sidecar" {
    touch -d '23 hours ago' "$TABLE/statistics/stat-lost"
    echo new >"$TABLE/statistics/stat-sidecar-new"
    echo new >"$TABLE/statistics/stat-part-new"
    paimonctl "$TABLE" cleanup
    both_remain stat-lost stat-sidecar-lost stat-sidecar-new stat-part-new
    paimonctl "$TABLE" cleanup --older-than 22h
    both_remain stat-sidecar-new stat-part-new
}

@test "an age under one hour needs --force, and a wrong age is refused" {
    touch "$TABLE"/statistics/*
    for age in 0 59m 3599s; do
        run -2 paimonctl "$TABLE" cleanup --older-than "$age"
        [[ $output == *--force* ]]
    done
    for age in 5 -1d 1.5h 1w d 99999999999999999999d; do
        run -2 paimonctl "$TABLE" cleanup --force --older-than="$age"
        [[ $output == *"not "*"$age"* ]]
    done
    paimonctl "$TABLE" cleanup --older-than 60m
    both_remain stat-lost stat-sidecar-lost
    paimonctl "$TABLE" cleanup --older-than 0 --force
    both_remain
}

@test "a tag, a changelog or any root of a branch keeps statistics and their sidecar" {
    mv "$TABLE/snapshot/snapshot-2" "$BATS_TEST_TMPDIR/root"
    rm -f "$TABLE"/snapshot/{snapshot-[13],LATEST,EARLIEST}
    mkdir -p "$TABLE"/branch/branch-{b/snapshot,x.tmp} "$TABLE/tag/tag-success-file"
    cp "$TABLE"/snapshot/snapshot-* "$TABLE/branch/branch-b/snapshot"
    cp -r "$TABLE/schema" "$TABLE/branch/branch-b"
    cp -r "$TABLE/schema" "$TABLE/branch/branch-x.tmp"
    for root in tag/tag-t tag/tag-t.tmp changelog/changelog-2 branch/branch-x.tmp/snapshot/snapshot-2 \
        branch/branch-b/{snapshot/snapshot-2,tag/tag-t,changelog/changelog-2}; do
        install -D "$BATS_TEST_TMPDIR/root" "$TABLE/$root"
        paimonctl "$TABLE" cleanup
        both_remain
        rm "$TABLE/$root"
    done
    paimonctl "$TABLE" cleanup
    remains "$SECOND" stat-sidecar-second
}

@test "only stat-* files and the temporary files of a killed commit are deleted" {
    mkdir "$TABLE/statistics/stat-directory"
    touch -d '2 days ago' "$TABLE"/statistics/{notes,stat-directory/stat-inner,stat-directory,.stat-x.1.tmp} "$TABLE/stat-top"
    echo precious >"$BATS_TEST_TMPDIR/outside"
    ln -s "$BATS_TEST_TMPDIR/outside" "$TABLE/statistics/stat-link"
    touch -h -d '2 days ago' "$TABLE/statistics/stat-link"
    paimonctl "$TABLE" cleanup
    both_remain notes stat-directory stat-directory/stat-inner
    [ -e "$TABLE/stat-top" ]
    [ "$(cat "$BATS_TEST_TMPDIR/outside")" = precious ]
}

@test "a root that cannot be read stops it" {
    for root in snapshot/snapshot-9 tag/tag-t changelog/changelog-1 branch/branch-b/tag/tag-t; do
        install -D /dev/null "$TABLE/$root"
        refuses "$root"
        rm "$TABLE/$root"
    done
    refuses "branch/branch-b: the branch has no schema"
    rm -r "$TABLE/branch" "$TABLE/tag"
    touch "$TABLE/tag"
    refuses "tag: Not a directory"
}

@test "a root that is listed but never found stops it" {
    ln -s nowhere "$TABLE/snapshot/snapshot-6"
    refuses snapshot/snapshot-6
}

@test "kept statistics that cannot be read stop it" {
    echo '{' >"$TABLE/statistics/stat-young"
    refuses statistics/stat-young
    rm "$TABLE/statistics/stat-young"
    edit_json "statistics/$FIRST" "d['blobMetadata'][0]['fileLocation'] = '../schema/schema-0'"
    refuses "statistics/$FIRST"
    rm "$TABLE/statistics/$FIRST" "$TABLE/statistics/$SECOND"
    refuses "statistics/$SECOND"
}

@test "statistics that expiry has deleted ahead of their snapshots do not" {
    rm "$TABLE/statistics/$FIRST"
    paimonctl "$TABLE" cleanup
    remains "$SECOND" stat-sidecar-second
}

@test "it waits for the lock, and then sees what was committed meanwhile" {
    exec {lock}<"$TABLE/statistics"
    flock "$lock"
    mount_table {lock}<&-
    echo cleanup --background --id waiting >"$MNT/control"
    wait_until grep -q running "$MNT/jobs/waiting.json"
    cp "$TABLE/snapshot/snapshot-5" "$TABLE/snapshot/snapshot-6"
    edit_json snapshot/snapshot-6 "d.update(id=6, statistics='stat-lost')"
    flock -u "$lock"
    wait_until grep -q succeeded "$MNT/jobs/waiting.json"
    both_remain stat-lost stat-sidecar-lost
}

@test "a table without statistics/ has nothing to clean" {
    use_table orders
    before=$(table_digest)
    holds "$(paimonctl "$TABLE" cleanup)" '.result == {removed: [], keptCount: 0, dryRun: false}'
    [ "$(table_digest)" = "$before" ]
}

@test "statistics without ids, which Java reads, stop neither cleanup nor check" {
    edit_json "statistics/$SECOND" "del d['snapshotId'], d['schemaId']"
    echo '{}' >"$TABLE/statistics/stat-young"
    paimonctl "$TABLE" cleanup
    both_remain stat-young
    rm "$TABLE"/statistics/stat-sidecar-*
    run_check 0
}

@test "a branch with a slash in its name keeps its statistics, even inside another branch" {
    mkdir -p "$TABLE/branch/branch-fix"
    cp -r "$TABLE/schema" "$TABLE/branch/branch-fix"
    mv "$TABLE/snapshot/snapshot-2" "$BATS_TEST_TMPDIR"
    rm "$TABLE"/snapshot/snapshot-[13]
    for name in fix/keys fix/schema main/tag/v1; do
        install -D "$BATS_TEST_TMPDIR/snapshot-2" "$TABLE/branch/branch-$name/snapshot/snapshot-2"
        paimonctl "$TABLE" cleanup
        both_remain
        rm -r "$TABLE/branch/branch-$name/snapshot"
    done
}

@test "a branch that has lost its schemas still keeps its statistics" {
    install -D "$TABLE/snapshot/snapshot-2" "$TABLE/branch/branch-b/snapshot/snapshot-2"
    rm "$TABLE"/snapshot/snapshot-[123]
    paimonctl "$TABLE" cleanup
    both_remain
}

@test "what cleanup keeps for a changelog is no orphan to check, and no loss once it has expired" {
    install -D "$TABLE/snapshot/snapshot-3" "$TABLE/changelog/changelog-3"
    rm "$TABLE"/snapshot/snapshot-[123] "$TABLE/statistics/stat-sidecar-second"
    run_check 0 --orphans
    holds "$RESULT" '[.orphans[].path | select(startswith("statistics/"))] ==
        ["statistics/stat-lost", "statistics/stat-sidecar-lost"]'
    rm "$TABLE/statistics/$FIRST"
    run_check 0
}
