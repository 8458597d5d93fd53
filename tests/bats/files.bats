#!/usr/bin/env bats
# The mount's files behave as ordinary ones, and follow the table as it changes.

load helpers

setup() {
    use_table orders
    LAST=$(cat "$TABLE/snapshot/LATEST")
    cd "$BATS_TEST_TMPDIR" || return
}

# Gives the last snapshot's id to a copy of snapshot 1, as a rollback and new commits would.
reuse_last_id() {
    sed "s/\"id\" : 1,/\"id\" : $LAST,/" "$TABLE/snapshot/snapshot-1" >replacement
    mv replacement "$TABLE/snapshot/snapshot-$LAST"
}

@test "tar, rsync and cp copy a whole mount with no warning, and reading changes nothing" {
    for fixture in orders pk-changelog pk-expired-tag java-statistics manifest-sidecar odd-column-names no-snapshot; do
        use_table $fixture
        before=$(table_digest)
        mount_table
        mkdir -p $fixture.copies/tar
        tar -C "$MNT" -cf archive.tar . 2>warnings
        tar -C $fixture.copies/tar -xf archive.tar
        rsync -a "$MNT/" $fixture.copies/rsync 2>>warnings
        cp -a "$MNT" $fixture.copies/cp 2>>warnings
        diff -r --no-dereference $fixture.copies/tar $fixture.copies/rsync
        diff -r --no-dereference $fixture.copies/tar $fixture.copies/cp
        diff /dev/null warnings
        diff /dev/null "$MNT/errors.jsonl"
        unmount_table
        [ "$(table_digest)" = "$before" ]
    done
}

@test "after a remount rsync moves nothing, and inode numbers are the same and unique" {
    mount_table
    rsync -a "$MNT/" copy
    find "$MNT" -printf '%i %P\n' >first
    unmount_table
    mount_table
    [ -z "$(rsync -ai "$MNT/" copy)" ]
    find "$MNT" -exec stat -c '%i %n' {} + | sed -E "s|$MNT/?||" | diff first -
    [ -z "$(cut -d' ' -f1 first | sort | uniq -d)" ]
}

@test "sizes and blocks are exact, and times are the table's" {
    mount_table
    file=$MNT/snapshots/2/files.jsonl
    read -r size blocks time < <(stat -c '%s %b %.3Y' "$file")
    [ "$size" = "$(paimonctl "$TABLE" cat snapshots/2/files.jsonl | wc -c)" ]
    [ "$blocks" = $(((size + 511) / 512)) ]
    [ "${time/./}" = "$(jq .timeMillis "$TABLE/snapshot/snapshot-2")" ]
    [ "$(stat -c %.6Y "$MNT/schemas/0.json")" = "$(stat -c %.6Y "$TABLE/schema/schema-0")" ]
}

@test "mmap and sendfile see a whole file without a stat before them" {
    mount_table
    python3 - "$MNT/latest" >got <<'PYTHON'
import mmap, os, sys
os.sendfile(1, os.open(sys.argv[1] + "/files.jsonl", os.O_RDONLY), 0, 1 << 30)
os.write(1, mmap.mmap(os.open(sys.argv[1] + "/file-stats.jsonl", os.O_RDONLY), 0, prot=mmap.PROT_READ))
PYTHON
    paimonctl "$TABLE" cat latest/files.jsonl latest/file-stats.jsonl | cmp - got
}

@test "nothing but control can be written" {
    mount_table
    for attempt in 'touch new' 'mkdir new' 'rm README' 'mv README other' 'ln -s a b' 'echo >README' 'chmod 777 README'; do
        run ! bash -c "cd '$MNT' && $attempt"
        [[ $output == *"Read-only file system"* || $output == *"Permission denied"* ]]
    done
}

@test "a commit and an expiry show within refresh" {
    mv "$TABLE/snapshot/snapshot-$LAST" pending
    mount_table refresh=0.2
    [ "$(readlink "$MNT/latest")" = snapshots/$((LAST - 1)) ]
    cat "$MNT"/{snapshots.jsonl,snapshots/1/files.jsonl} >/dev/null
    mv pending "$TABLE/snapshot/snapshot-$LAST"
    rm "$TABLE/snapshot/snapshot-1"
    sleep 0.25
    [ "$(readlink "$MNT/latest")" = "snapshots/$LAST" ]
    [ ! -e "$MNT/snapshots/1/files.jsonl" ]
    [ "$(jq .id "$MNT/snapshots.jsonl")" = "$(seq 2 "$LAST")" ]
}

@test "when an id is reused, an open file keeps its version and a new one has the other" {
    mount_table refresh=0
    paimonctl "$TABLE" cat latest/files.jsonl >old
    cd "$MNT/snapshots/$LAST"
    exec 7<files.jsonl
    head -c 100 <&7 >"$BATS_TEST_TMPDIR/kept"
    (cd "$BATS_TEST_TMPDIR" && reuse_last_id)
    cmp files.jsonl ../1/files.jsonl
    cat <&7 >>"$BATS_TEST_TMPDIR/kept"
    exec 7<&-
    cmp "$BATS_TEST_TMPDIR"/{old,kept}
}

@test "a schema that is replaced renames the columns" {
    mount_table refresh=0
    grep -q '"user_id"' "$MNT/latest/file-stats.jsonl"
    sed -i 's/"user_id"/"buyer_x"/' "$TABLE/schema/schema-0"
    [ "$(jq -c '.columns | [has("user_id"), has("buyer_x")]' "$MNT/latest/file-stats.jsonl" | uniq)" = '[false,true]' ]
}

@test "hints are only reported, however they were saved; stray files are ignored" {
    printf ' 2\r\n' >"$TABLE/snapshot/LATEST"
    : >"$TABLE/snapshot/EARLIEST"
    uuid=0b1e3a52-7c1d-4c0e-9d57-2f4f6a8b9c10
    touch "$TABLE"/snapshot/{.snapshot-99.$uuid.tmp,snapshot-99$uuid.tmp,snapshot-99.bak} "$TABLE/tag/tag-x$uuid.tmp"
    mkdir "$TABLE/tag/tag-success-file"
    sed -i 's/$/\r/; 1s/^/\xef\xbb\xbf/' "$TABLE/snapshot/snapshot-$LAST" "$TABLE/schema/schema-0"
    mount_table
    [ "$(jq -c '[.earliestSnapshotId, .latestSnapshotId, .hints]' "$MNT/table.json")" = "[1,$LAST,{\"earliest\":null,\"latest\":2}]" ]
    [ "$(jq -r .name "$MNT/tags.jsonl" | xargs)" = "before-sale month-end" ]
    [ "$(jq .rowCount "$MNT/latest/summary.json")" = 9000 ]
}

@test "snapshots.jsonl keeps 64-bit integers, and consumers show their lag" {
    mount_table
    [ "$(grep -c '"commitIdentifier":9223372036854775807,' "$MNT/snapshots.jsonl")" = "$(grep -l 9223372036854775807 "$TABLE"/snapshot/snapshot-* | wc -l)" ]
    millis=$(jq .timeMillis "$TABLE/snapshot/snapshot-1")
    [ "$(head -1 "$MNT/snapshots.jsonl" | jq -r .commitTime)" = "$(date -u -d "@${millis%???}.${millis: -3}" +%FT%T.%3NZ)" ]
    [ "$(jq -c '[.id, .nextSnapshot, .lag]' "$MNT/consumers.jsonl")" = "[\"billing\",4,$((LAST - 3))]" ]
}

@test "the summary adds up the files" {
    use_table pk-deduplicate
    mount_table
    jq -e --slurpfile files "$MNT/latest/files.jsonl" --slurpfile buckets "$MNT/latest/buckets.jsonl" '
        ($files | group_by([.partition, .bucket])) as $groups | ($groups | map(map(.fileSize) | add)) as $sizes
        | .fileCount == ($files | length) and .fileSize == ($sizes | add) and .bucketCount == ($groups | length)
        and .partitionCount == ($files | map(.partition) | unique | length)
        and (.skew - ($sizes | max) / ($sizes | add / length) | fabs) < 1e-9
        and ($buckets | map(.sortedRuns)) == ($groups | map(map(if .level == 0 then .path else .level end) | unique | length))
    ' "$MNT/latest/summary.json"
}

@test "a table with no snapshot has no latest" {
    use_table no-snapshot
    mount_table
    [ ! -L "$MNT/latest" ]
    [ ! -s "$MNT/snapshots.jsonl" ]
    [ "$(jq .latestSnapshotId "$MNT/table.json")" = null ]
    cmp "$MNT/schemas/latest.json" "$TABLE/schema/schema-0"
}

# Gives snapshot 1 so many files that its views do not stay in memory.
enlarge_first_snapshot() {
    manifest=$(paimonctl "$TABLE" cat snapshots/1/manifests.jsonl | jq -r .fileName)
    python3 "$BATS_TEST_DIRNAME/patch-manifest.py" "$TABLE" "$manifest" '
first = records[0]
records = [first | {"_FILE": first["_FILE"] | {"_FILE_NAME": f"data-{n}.parquet"}} for n in range(20000)]'
    mkdir spill
}

@test "a relative TMPDIR still works once the daemon has left its directory, and a wrong one is refused" {
    enlarge_first_snapshot
    mkdir -p mnt/below
    TMPDIR=nowhere run -1 paimonfs "$TABLE" mnt
    [[ $output == *"TMPDIR nowhere: No such file"* ]]
    TMPDIR=mnt/below run -1 paimonfs "$TABLE" mnt
    [[ $output == *"outside the mount point" ]]
    TMPDIR=spill paimonfs "$TABLE" mnt
    [ "$(wc -l <mnt/snapshots/1/files.jsonl)" = 20000 ]
}

@test "a limit on file size fails a view, a job or paimonctl with a message, and kills nothing" {
    enlarge_first_snapshot
    mount_table direct_commit
    prlimit --pid "$DAEMON_PID" --fsize=1000
    run -1 cat "$MNT/snapshots/1/files.jsonl"
    grep 'File too large' "$MNT/errors.jsonl"
    run -1 prlimit --fsize=1000 sh -c "paimonctl '$TABLE' cat snapshots/1/files.jsonl >cut"
    [[ $output == *"File too large" ]]

    use_table orders
    before=$(find "$TABLE" -type f | sort)
    run ! bash -c "echo analyze >'$MNT/control'"
    grep 'File too large' "$MNT/jobs/last.json"
    [ "$(find "$TABLE" -type f | sort)" = "$before" ]
}

@test "what a snapshot, a tag or a branch adds to a walk does not depend on the table's files" {
    mount_table
    before=$(find "$MNT" | wc -l)
    unmount_table
    enlarge_first_snapshot
    touch "$TABLE"/manifest/manifest-{1..50}
    mount_table
    [ "$(find "$MNT" | wc -l)" = $((before + 50)) ]
    [ "$(find "$MNT/snapshots/1/files" -type f | wc -l)" = 20000 ]
    [ "$(ls "$MNT/branches/backfill/manifests")" = "$(ls "$MNT/manifests")" ]
}

@test "a large view spills to a file that nobody else can see, and a tiny cache gives the same bytes" {
    enlarge_first_snapshot
    TMPDIR=$PWD/spill mount_table cache_size=1k,spill_size=1k
    jq -r .fileName "$MNT/snapshots/1/files.jsonl" | cmp - <(seq -f data-%g.parquet 0 19999)
    [ "$(jq -r .fileName "$MNT"/snapshots/1/files/*/bucket-0/data-12345.parquet.json)" = data-12345.parquet ]
    exec 7<"$MNT/snapshots/1/files.jsonl"
    find "/proc/$DAEMON_PID/fd" -lname "$PWD/spill/*" | grep -q .
    # The next view pushes this one out of the cache, so the later opens come with another temporary file.
    cat "$MNT/snapshots/1/file-stats.jsonl" >/dev/null
    paimonctl "$TABLE" cat snapshots/1/files.jsonl >direct
    cmp "$MNT/snapshots/1/files.jsonl" direct
    python3 -c 'import mmap, sys; sys.stdout.buffer.write(mmap.mmap(0, 0, prot=mmap.PROT_READ))' \
        <"$MNT/snapshots/1/files.jsonl" | cmp - direct
    cmp - direct <&7
    exec 7<&-
    cmp "$MNT/snapshots/1/files.jsonl" direct
    [ -z "$(ls -A spill)" ]
}

@test "a directory too large to keep in memory is listed whole, and from any offset" {
    use_table orders
    seq -f "manifest-$(printf %0220d 0)-%g" 20000 | (cd "$TABLE/manifest" && xargs touch)
    find "$TABLE/manifest" -type f -printf '%f.jsonl\n' | sort >"$BATS_TEST_TMPDIR/stored"
    mount_table
    find "$MNT/manifests" -mindepth 1 -printf '%f\n' | sort | cmp - "$BATS_TEST_TMPDIR/stored"
    paimonctl "$TABLE" ls manifests | sort | cmp - "$BATS_TEST_TMPDIR/stored"
    perl -e 'opendir my $d, shift or die; readdir $d for 1 .. 19000; my $at = telldir $d; my @rest = readdir $d;
        seekdir $d, 12345; readdir $d; seekdir $d, $at; @rest > 1000 && "@rest" eq join " ", readdir $d or die' \
        "$MNT/manifests"
}
