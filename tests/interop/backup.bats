#!/usr/bin/env bats
# Copies of backup/ are tables to Java Paimon: it reads the same rows from them, and commits to them.
# shellcheck disable=SC2030,SC2031,SC2153 # each test sets its own variables, TABLES with use_tables

load ../bats/helpers
load java

KINDS=(orders append-bucketed pk-dv32 pk-dv64 pk-changelog evolution-sequences evolution-blob schema-columns java-statistics)

copy_with_tar() {
    mkdir "$2"
    tar -C "$1" -cf "$2.tar" .
    tar -C "$2" -xf "$2.tar"
}

copy_with_rsync() {
    rsync -a "$1/" "$2"
}

copy_with_restic() {
    local -x RESTIC_PASSWORD=test RESTIC_REPOSITORY=$BATS_TEST_TMPDIR/restic
    [ -e "$RESTIC_REPOSITORY" ] || restic --no-cache --quiet init
    (cd "$1" && restic --no-cache --quiet backup .)
    restic --no-cache --quiet restore latest --target "$2"
}

# back_up DIRECTORY: copies that of the mount with each tool, and adds the copies to COPIES.
back_up() {
    local tool
    for tool in tar rsync restic; do
        COPIES+=("$BATS_TEST_TMPDIR/copy-${#COPIES[@]}-$tool")
        "copy_with_$tool" "$MNT/$1" "${COPIES[-1]}"
    done
}

# same_rows ROWS-ARGUMENT...: each line that `rows` prints for these is what it prints for the three copies.
same_rows() {
    java_tool rows "$@" | sed 'p;p' >"$BATS_TEST_TMPDIR/expected"
    [ "$(wc -l <"$BATS_TEST_TMPDIR/expected")" = "${#COPIES[@]}" ]
    java_tool rows "${COPIES[@]}" | diff "$BATS_TEST_TMPDIR/expected" -
}

@test "the latest snapshot of each kind of table, before and after Java commits to both" {
    use_tables "${KINDS[@]}"
    COPIES=()
    for TABLE in "${TABLES[@]}"; do
        mount_table ro
        back_up "backup/$(jq .latestSnapshotId "$MNT/table.json")"
        unmount_table
    done
    same_rows "${TABLES[@]}"
    java_tool commit "${TABLES[@]}" "${COPIES[@]}"
    java_tool expire "${COPIES[@]}"
    same_rows "${TABLES[@]}"
}

@test "a branch, once analyzed, becomes the main branch of its copy" {
    use_table orders
    mount_table direct_commit
    echo 'analyze --branch backfill' >"$MNT/control"
    COPIES=()
    back_up "branches/backfill/backup/$(jq .latestSnapshotId "$MNT/branches/backfill/table.json")"
    java_tool check-statistics "${COPIES[@]}" --some-columns
    java_tool commit "$TABLE" --branch backfill
    java_tool commit "${COPIES[@]}"
    same_rows "$TABLE" --branch backfill
}

@test "a table whose manifests have lost their sidecars" {
    use_tables manifest-sidecar
    TABLE=${TABLES[0]}
    rm "$TABLE"/manifest/*.sidecar
    mount_table
    copy_with_tar "$MNT/backup/2" "$TABLE.copy"
    [ "$(java_tool rows "$TABLE.copy" "$FIXTURES/tables/manifest-sidecar" | uniq | wc -l)" -eq 1 ]
    java_tool commit "$TABLE.copy"
}

@test "a tag whose snapshot has expired" {
    use_table pk-expired-tag
    mount_table ro
    COPIES=()
    back_up backup/tag-kept
    same_rows "$TABLE" --tag kept
    java_tool commit "${COPIES[@]}"
}

@test "files that Java expires under a copy fail it" {
    use_table orders
    rm -r "$TABLE"/{tag,branch,consumer}
    mount_table refresh=0
    file=$(jq -rs 'map(select(.kind == "DELETE"))[0].path' "$MNT/snapshots/5/changes.jsonl")
    cd "$MNT/backup/4"
    [ -s "$file" ]
    java_tool expire "$TABLE"
    run -23 rsync -a "$file" "$BATS_TEST_TMPDIR/"
    [[ $output == *"Input/output error"* ]]
}

@test "external files are refused, or with partial_backup left where Java finds them" {
    use_table orders
    java_tool commit "$TABLE" --external "$BATS_TEST_TMPDIR/outside"
    external=$(find "$BATS_TEST_TMPDIR/outside" -type f)
    mount_table "external=$BATS_TEST_TMPDIR/outside"
    backup=backup/$(jq .latestSnapshotId "$MNT/table.json")
    run ! ls "$MNT/$backup"
    [[ $(jq -r .message "$MNT/errors.jsonl") == *"would not stand alone"*"$external" ]]
    unmount_table

    mount_table partial_backup
    [[ $(jq -r '"\(.fileSize) \(.externalPath)"' "$MNT/$backup/external-files.jsonl") == "$(stat -c %s "$external") file:"*"$external" ]]
    [ -z "$(find "$MNT/$backup" -name "${external##*/}")" ]
    COPIES=()
    back_up "$backup"
    same_rows "$TABLE"
}
