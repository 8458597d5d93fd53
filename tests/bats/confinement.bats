#!/usr/bin/env bats
# Whatever metadata names, nothing outside the table is read, written or deleted. The files outside are sound
# ones, so following a name there would succeed.

load helpers
load audit

setup() {
    use_table manifest-null
    OUTSIDE=$BATS_TEST_TMPDIR/outside
    cp -r "$TABLE" "$OUTSIDE"
    DATA=$(added_by 1)
    LATEST=$(<"$TABLE/snapshot/LATEST")
}

outside_digest() {
    TABLE=$OUTSIDE table_digest
}

# refuses MESSAGE-PART WORD...: paimonctl fails on TABLE, saying that.
refuses() {
    run ! paimonctl "$TABLE" "${@:2}"
    [[ $output == *"$1"* ]]
}

# Makes a path of the table a link to its twin outside.
link_out() {
    rm -r "${TABLE:?}/$1"
    ln -s "${2:-$OUTSIDE}/$1" "$TABLE/$1"
}

set_external_path() {
    patch_manifest "$(manifest_of 1)" "
for r in records:
    if r['_FILE']['_FILE_NAME'] == '${DATA##*/}':
        r['_FILE']['_EXTERNAL_PATH'] = '$1'"
}

@test "a snapshot's names must be plain" {
    list=$(snapshot_field "$LATEST" baseManifestList)
    for key in baseManifestList deltaManifestList changelogManifestList indexManifest statistics; do
        for name in "../../outside/manifest/$list" "$OUTSIDE/manifest/$list" ..; do
            cp "$OUTSIDE/snapshot/snapshot-$LATEST" "$TABLE/snapshot"
            edit_json "snapshot/snapshot-$LATEST" "d['$key'] = '$name'"
            refuses "is not a plain file name" cat latest/manifests.jsonl
        done
    done
}

@test "of a key that a snapshot has twice, the last counts, as in Java" {
    sed -i 's|^}|, "baseManifestList": "../other"}|' "$TABLE/snapshot/snapshot-$LATEST"
    refuses "is not a plain file name" cat latest/files.jsonl
}

@test "the names in a list and in a manifest must be plain" {
    patch_manifest "$(manifest_of 1)" "records[0]['_FILE']['_FILE_NAME'] = '../../../outside/$DATA'"
    refuses "is not a plain file name" cat snapshots/1/files.jsonl
    refuses "is not a plain file name" analyze --dry-run
    refuses "is not a plain file name" ls backup/1
    patch_manifest "$(snapshot_field 1 deltaManifestList)" "records[0]['_FILE_NAME'] = '$OUTSIDE/manifest/$(manifest_of 1)'"
    refuses "is not a plain file name" cat snapshots/1/files.jsonl
}

@test "an extra file's name does not bring a file from outside into a backup" {
    patch_manifest "$(manifest_of 1)" "records[0]['_FILE']['_EXTRA_FILES'] = ['../../../outside/schema/schema-0']"
    refuses "is not a plain file name" ls backup/1
}

@test "options and partition names do not lead out" {
    for directory in ../outside "$OUTSIDE" "file:$OUTSIDE" a/../../outside; do
        edit_json schema/schema-0 "d['options']['data-file.path-directory'] = '$directory'"
        refuses "leads out of the table" analyze --dry-run
        refuses "leads out of the table" ls backup/1
    done
    edit_json schema/schema-0 "del d['options']['data-file.path-directory']
d['fields'][2]['name'] = d['partitionKeys'][0] = '../outside/part'"
    refuses "No such file" analyze --dry-run
}

@test "a link out of the table is followed for no file and no directory" {
    for path in "snapshot/snapshot-$LATEST" schema/schema-0 "manifest/$(manifest_of 1)" snapshot schema manifest \
        "$DATA" "${DATA%%/*}"; do
        for target in "$OUTSIDE" "$(realpath --relative-to "$(dirname "$TABLE/$path")" "$OUTSIDE")"; do
            link_out "$path" "$target"
            refuses "leads out of the table" analyze --dry-run
            refuses "" cat "backup/$LATEST/$path"
            use_table manifest-null
        done
    done
}

@test "a link that stays inside is followed" {
    mv "$TABLE/manifest" "$TABLE/moved"
    ln -s moved "$TABLE/manifest"
    paimonctl "$TABLE" analyze
}

@test "a mount gives an error for a link out, in the views and in a backup" {
    link_out "$DATA"
    link_out "manifest/$(manifest_of 2)"
    mount_table
    for path in "backup/1/$DATA" "manifests/$(manifest_of 2).jsonl" snapshots/2/files.jsonl; do
        run -1 cat "$MNT/$path"
        holds "$(tail -n 1 "$MNT/errors.jsonl")" '.message | test("leads out of the table")'
    done
}

@test "analyze and cleanup neither write nor delete through a link" {
    paimonctl -o direct_commit "$OUTSIDE" analyze
    before=$(outside_digest)
    ln -s "$OUTSIDE/statistics" "$TABLE/statistics"
    refuses "leads out of the table" -o direct_commit analyze
    refuses "leads out of the table" cleanup --older-than 0 --force

    rm "$TABLE/statistics"
    mkdir "$TABLE/statistics"
    ln -s "$OUTSIDE"/statistics/* "$TABLE/statistics"
    ln -s "$OUTSIDE/statistics" "$TABLE/statistics/stat-directory"
    paimonctl "$TABLE" cleanup --older-than 0 --force
    link_out snapshot/LATEST
    run paimonctl -o direct_commit "$TABLE" analyze
    [[ $(outside_digest) == "$before" ]]
}

@test "a sidecar's name must be plain, and cleanup then deletes nothing" {
    paimonctl -o direct_commit "$TABLE" analyze
    rm -r "$TABLE/paimonfs"
    cp -r "$TABLE/statistics" "$OUTSIDE"
    edit_json "statistics/$(snapshot_field $((LATEST + 1)) statistics)" "
for blob in d['blobMetadata']:
    blob['fileLocation'] = '../../outside/statistics/' + blob['fileLocation']"
    before=$(table_digest && outside_digest)
    refuses "is not a plain file name" cat latest/sketches/id.theta
    refuses "is not a plain file name" cleanup --older-than 0 --force
    [[ $(table_digest && outside_digest) == "$before" ]]
}

@test "an external prefix allows what is below it, and nothing beside it or linked from it" {
    allowed=$BATS_TEST_TMPDIR/out
    mkdir "$allowed"
    ln -s ../outside "$allowed/link"
    for path in "$OUTSIDE" "$allowed/../outside" "$TABLE/../outside"; do
        set_external_path "file:$path/$DATA"
        refuses "it is outside the table" -o "external=$allowed" analyze --dry-run
    done
    set_external_path "file:$allowed/link/$DATA"
    refuses "leads out of" -o "external=$allowed" analyze --dry-run
    set_external_path "file:$OUTSIDE/$DATA"
    paimonctl -o "external=$OUTSIDE" "$TABLE" analyze --dry-run
}

@test "a branch's or a warehouse's link does not lead out" {
    mkdir -p "$TABLE/branch" "$BATS_TEST_TMPDIR/warehouse/shop.db"
    ln -s "$OUTSIDE" "$TABLE/branch/branch-linked"
    refuses "leads out of the table" cat branches/linked/table.json
    refuses "has no branch" analyze --branch ../../../outside
    TABLE=$BATS_TEST_TMPDIR/warehouse
    ln -s "$OUTSIDE" "$TABLE/shop.db/linked"
    refuses "is a symbolic link" cat shop/linked/table.json
}
