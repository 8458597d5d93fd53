#!/usr/bin/env bats
# statistics/, sidecars/, statistics.json and drop-statistics. Sidecars are put together here, byte by byte.

load helpers

le32() {
    local shift
    for shift in 0 8 16 24; do
        printf %b "\\x$(printf %02x $(($1 >> shift & 255)))"
    done
}

# sidecar NAME PAYLOADS FOOTER [FOOTER-LENGTH]
sidecar() {
    { printf %b "$2" && printf %s "$3" && le32 "${4:-${#3}}" && le32 0x53544331; } >"$TABLE/statistics/stat-sidecar-$1"
}

# footer RANGE...: a blob for each argument.
footer() {
    local blobs
    printf -v blobs '{"type":"other-writer-v9","fileLocation":"elsewhere","later":9223372036854775807,%s},' "$@"
    echo "{\"version\":1,\"blobs\":[${blobs%,}]}"
}

statistics_of() {
    jq -r .statistics "$TABLE/snapshot/snapshot-$1"
}

# unreadable PATH PATTERN: it is there, gives EIO, and errors.jsonl says why.
unreadable() {
    [ -e "$MNT/$1" ]
    run -1 cat "$MNT/$1"
    [[ $output == *"Input/output error" ]]
    # shellcheck disable=SC2053
    [[ $(tail -n 1 "$MNT/errors.jsonl" | jq -r .message) == $2 ]]
}

@test "statistics are shown as stored, by name and in each snapshot that has them" {
    use_table java-statistics
    touch "$TABLE/statistics/.stat-1.tmp"
    mount_table
    diff <(ls -A "$MNT/statistics") <(cd "$TABLE/statistics" && printf '%s.json\n' *)
    for id in 2 3 4 5; do
        cmp "$MNT/snapshots/$id/statistics.json" "$TABLE/statistics/$(statistics_of $id)"
        cmp "$MNT/snapshots/$id/statistics.json" "$MNT/statistics/$(statistics_of $id).json"
    done
    [ ! -e "$MNT/snapshots/1/statistics.json" ]
    [[ $(ls "$MNT/snapshots/1") != *statistics.json* ]]
    [ -z "$(ls "$MNT/sidecars")" ]
}

@test "damaged statistics are still shown, and missing ones are an error" {
    use_table java-statistics
    echo '{"cut' >"$TABLE/statistics/$(statistics_of 2)"
    rm "$TABLE/statistics/$(statistics_of 4)"
    mount_table
    [ "$(cat "$MNT/snapshots/2/statistics.json")" = '{"cut' ]
    unreadable latest/statistics.json "*statistics/$(statistics_of 4): No such file*"
}

@test "a changelog has statistics until they expire" {
    use_table pk-changelog
    mkdir "$TABLE/statistics"
    echo '{}' >"$TABLE/statistics/stats-of-old-0"
    sed -i 's/^{/{"statistics":"stats-of-old-0",/' "$TABLE/changelog/changelog-1"
    mount_table refresh=0
    [ "$(cat "$MNT/changelogs/1/statistics.json")" = '{}' ]
    rm "$TABLE/statistics/stats-of-old-0"
    [ ! -e "$MNT/changelogs/1/statistics.json" ]
}

@test "another writer's sidecar shows its footer and each payload" {
    use_table java-statistics
    sidecar a 'one\0\xfftwo' "$(footer '"offset":0,"length":5' '"offset":5,"length":3' '"offset":8,"length":0')"
    mount_table
    cd "$MNT/sidecars/stat-sidecar-a"
    [ "$(echo *)" = "0.bin 1.bin 2.bin footer.json" ]
    cmp 0.bin <(printf 'one\0\xff')
    [ "$(cat 1.bin)" = two ]
    [ "$(stat -c %s 0.bin 1.bin 2.bin | xargs)" = "5 3 0" ]
    [ "$(jq -r '.blobs[1].type' footer.json)" = other-writer-v9 ]
    grep -q '"later": 9223372036854775807' footer.json
    [[ ! -e 3.bin && ! -e 01.bin && ! -e $MNT/statistics/stat-sidecar-a.json ]]
    [ "$(paimonctl "$TABLE" cat sidecars/stat-sidecar-a/1.bin)" = two ]
}

@test "a sidecar that is no sidecar is refused with the reason" {
    use_table java-statistics
    printf 1CTS >"$TABLE/statistics/stat-sidecar-small"
    printf 'not a sidecar' >"$TABLE/statistics/stat-sidecar-magic"
    sidecar long '' '{}' 3
    sidecar negative '' '{}' -1
    sidecar version '' '{"version":2,"blobs":[]}'
    mount_table
    unreadable sidecars/stat-sidecar-small/footer.json '*stat-sidecar-small: too small*'
    unreadable sidecars/stat-sidecar-magic/footer.json '*stat-sidecar-magic: *magic number'
    unreadable sidecars/stat-sidecar-long/footer.json '*stat-sidecar-long: the footer length 3 is outside*'
    unreadable sidecars/stat-sidecar-negative/footer.json '*the footer length -1 is outside*'
    unreadable sidecars/stat-sidecar-version/footer.json '*version 2 is not supported*'
    run ! ls "$MNT/sidecars/stat-sidecar-magic"
}

@test "a blob with a bad range spoils no other" {
    use_table java-statistics
    sidecar a abc "$(footer '"offset":0,"length":3' '"length":1' '"offset":1' '"offset":-1,"length":1' \
        '"offset":1,"length":9999' '"offset":1,"length":9223372036854775807')"
    mount_table
    [ "$(cat "$MNT/sidecars/stat-sidecar-a/0.bin")" = abc ]
    unreadable sidecars/stat-sidecar-a/1.bin '*has no offset'
    unreadable sidecars/stat-sidecar-a/2.bin '*has no length'
    unreadable sidecars/stat-sidecar-a/3.bin '*range is negative*'
    unreadable sidecars/stat-sidecar-a/4.bin '*ends past the file*'
    unreadable sidecars/stat-sidecar-a/5.bin '*ends past the file*'
}

@test "drop-statistics commits once, shows at once, and changes no file of the table" {
    use_table java-statistics
    mount_table refresh=3600 direct_commit
    files=$(cat "$MNT/latest/files.jsonl")
    echo drop-statistics >"$MNT/control"
    jq -e '.result == {committed: true, snapshotId: 6}' "$MNT/jobs/last.json"
    jq -e '.id == 6 and .commitKind == "ANALYZE"' "$MNT/latest/snapshot.json"
    [ ! -e "$MNT/latest/statistics.json" ]
    [ "$(cat "$MNT/latest/files.jsonl")" = "$files" ]
    [ -s "$MNT/snapshots/5/statistics.json" ]

    before=$(table_digest)
    paimonctl -o direct_commit "$TABLE" drop-statistics | jq -e '.result == {committed: false, snapshotId: null}'
    [ "$(table_digest)" = "$before" ]
}

@test "drop-statistics on a branch leaves main alone" {
    use_table orders
    branch=$TABLE/branch/branch-backfill/snapshot
    latest=$(<"$branch/LATEST")
    sed -i 's/^{/{"statistics":"stat-lost-0",/' "$branch/snapshot-$latest"
    main=$(cat "$TABLE"/snapshot/*)
    paimonctl -o direct_commit "$TABLE" drop-statistics --branch backfill
    [ "$(<"$branch/LATEST")" -eq $((latest + 1)) ]
    [ "$(cat "$TABLE"/snapshot/*)" = "$main" ]
    jq -e 'has("statistics") | not' "$branch/snapshot-$((latest + 1))"
}

@test "a read-only mount commits nothing" {
    use_table java-statistics
    before=$(table_digest)
    mount_table ro direct_commit
    run -1 tee "$MNT/control" <<<drop-statistics
    [[ $output == *"Read-only file system"* ]]
    [ "$(table_digest)" = "$before" ]
}

@test "new files take the table's modes, whatever the umask" {
    use_table java-statistics
    rm -r "$TABLE/statistics"
    find "$TABLE" -type d -exec chmod 2775 {} + -o -exec chmod 664 {} +
    chmod 666 "$TABLE/snapshot/LATEST"
    (umask 077 && paimonctl -o direct_commit "$TABLE" drop-statistics)
    [ "$(stat -c %a "$TABLE"/{statistics,snapshot/snapshot-6,snapshot/LATEST} | xargs)" = "2775 664 666" ]
    [ "$(stat -c %a "$TABLE"/manifest/* | sort -u)" = 664 ]
}
