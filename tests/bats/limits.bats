#!/usr/bin/env bats
# What is over a limit is refused, by name, within a cap on memory; what real tables reach is not.

load helpers
load audit
load ../interop/faults

setup() {
    use_table manifest-null
    LATEST=$(<"$TABLE/snapshot/LATEST")
    MANIFEST=manifest/$(manifest_of "$LATEST")
}

forge() {
    "$PROJECT/tests/bats/forge.py" "$TABLE/$1" "$2"
}

# refused PATH FILE MESSAGE-PATTERN: reading PATH fails for that reason, and the mount goes on.
# The daemon may map 256 MiB more than it has: a cap from zero would not let a sanitizer start.
refused() {
    ASAN_OPTIONS=$ASAN_OPTIONS:quarantine_size_mb=0 mount_table
    cat "$MNT/README" >/dev/null
    prlimit --pid "$DAEMON_PID" --data=$(($(awk '/^VmData:/ { print $2 }' "/proc/$DAEMON_PID/status") + (256 << 10) << 10))
    run -1 cat "$MNT/$1"
    [[ $output == *"Input/output error" ]]
    holds "$(tail -n 1 "$MNT/errors.jsonl")" ".file == \"$2\" and (.message | test(\"^$2: .*$3\"))"
    unmount_table
}

# refused_manifest EXPRESSION MESSAGE-PATTERN
refused_manifest() {
    cp "$FIXTURES/tables/manifest-null/$MANIFEST" "$TABLE/$MANIFEST"
    forge "$MANIFEST" "$1"
    refused latest/files.jsonl "$MANIFEST" "$2"
}

@test "a block that inflates beyond the limit is refused, in every codec" {
    for codec in zstandard deflate snappy bzip2 xz; do
        refused_manifest "bomb('$codec', 129 * MIB)" "inflates beyond the limit"
    done
}

@test "a claimed length or count is not believed" {
    refused_manifest 'header(schema()) + long(1) + long(1 << 40)' "a block claims 1099511627776 bytes"
    refused_manifest 'header(schema()) + long(1) + long(100 * MIB)' "cut short"
    refused_manifest 'header(schema()) + block(b"", 1 << 62)' "does not match"
    refused_manifest 'header(schema("bytes")) + block(long(1 << 40))' "does not match"
    refused_manifest 'header(schema(array("int"))) + block(long(1 << 40))' "does not match"
    refused_manifest 'header(schema(array("int"))) + block(sized(bytes(17 * MIB)))' "an array is over the limit"
    refused_manifest 'header(schema(), "snappy") + block(b"\xff\xff\xff\xff\x0f" + bytes(8))' "beyond the limit"
    refused_manifest 'b"Obj\x01" + long(1) + long(1 << 40)' "header is cut short"
}

@test "an Avro schema that is deep, explodes, or lets nothing stand for much is refused" {
    refused_manifest 'header(schema(array("int", 70)))' "over the limit of 64 levels"
    refused_manifest 'header("[" * 1000000)' "Avro schema is invalid"
    refused_manifest 'header(schema(doubling(40)))' "over the limit of"
    refused_manifest 'header(schema({"type": "record", "name": "r", "fields": [{"name": "a", "type": "r"}]}))' "over the limit"
    refused_manifest 'header(schema(array("null"))) + block(long(1 << 60))' "sequence of empty values"
    refused_manifest 'header(schema() + " " * 5 * MIB)' "over the limit of 4194304 bytes"
}

@test "a manifest list of very many rows is refused" {
    list=manifest/$(snapshot_field "$LATEST" deltaManifestList)
    forge "$list" 'flood(40000000)'
    refused latest/files.jsonl "$list" "beyond the limit"
}

@test "JSON that is too large, too deep or of too many values is refused" {
    for file in "snapshot/snapshot-$LATEST" schema/schema-0; do
        forge "$file" 'b"[" * MIB'
        refused latest/summary.json "$file" "nested deeper than the limit of 200"
        forge "$file" 'b"{\"a\": [" + b"0," * 20 * MIB + b"0]}"'
        refused latest/summary.json "$file" "more than the limit of 2000000 values"
        truncate -s 100G "$TABLE/$file"
        refused latest/summary.json "$file" "over the limit of 67108864"
        cp "$FIXTURES/tables/manifest-null/$file" "$TABLE/$file"
    done
}

@test "a sidecar's footer and an ORC manifest are not read past their limits" {
    mkdir "$TABLE/statistics"
    truncate -s 3G "$TABLE/statistics/stat-sidecar-large"
    printf '\xff\xff\xff\x7f1CTS' >>"$TABLE/statistics/stat-sidecar-large"
    refused sidecars/stat-sidecar-large/footer.json statistics/stat-sidecar-large "over the limit"
    printf ORC >"$TABLE/$MANIFEST"
    truncate -s 100G "$TABLE/$MANIFEST"
    refused latest/files.jsonl "$MANIFEST" "over the limit of 1073741824"
}

@test "a command without end is refused, and the next one runs" {
    mount_table
    run ! dd if=/dev/zero of="$MNT/control" bs=1M count=1000
    [[ $output == *"Invalid argument"* ]]
    holds "$(<"$MNT/jobs/last.json")" '.error | test("longer than 122880 bytes")'
    echo check >"$MNT/control"
}

@test "3,000 columns, 3,000 schemas and their statistics are accepted" {
    edit_json schema/schema-0 '
for id in range(1, 3000):
    json.dump(d | {"id": id}, open(sys.argv[1][:-1] + str(id), "w"))
added = [{"id": id, "name": f"c{id}", "type": "INT", "description": "x" * 200} for id in range(100, 3100)]
json.dump(d | {"id": 3000, "highestFieldId": 3099, "fields": d["fields"] + added}, open(sys.argv[1][:-1] + "3000", "w"))'
    mount_table
    echo analyze >"$MNT/control"
    echo check >"$MNT/control"
    [[ $(find "$MNT/schemas" -type f | wc -l) == 3001 ]]
    holds "$(<"$MNT/latest/analysis.json")" '(.colStats | length) > 3000 and .colStats.c3099.nullCount == .mergedRecordCount'
    holds "$(<"$MNT/latest/sketches/c3099.json")" '.estimate == 0'
}

@test "a statistics file of 50 MB is accepted" {
    use_table java-statistics
    edit_json "statistics/$(snapshot_field 4 statistics)" 'd["note"] = ["x" * 50] * 1000000'
    run_check 0
    finds_nothing
}

@test "a damaged ORC or Parquet manifest fails alone" {
    for format in orc parquet; do
        use_table "manifest-$format"
        sound=$(manifest_of 1)
        for ((seed = 0; seed < ${MUTATIONS:-8}; seed++)); do
            cp "$TABLE/manifest/$sound" "$TABLE/manifest/mutant-$seed"
            forge "manifest/mutant-$seed" "mutated($seed)"
        done
        # A crash of Arrow in the converter is no finding.
        ASAN_OPTIONS=$ASAN_OPTIONS:handle_segv=0 mount_table
        for mutant in "$MNT"/manifests/mutant-*; do
            name=${mutant##*/}
            cat "$mutant" >/dev/null || holds "$(tail -n 1 "$MNT/errors.jsonl")" ".file == \"manifest/${name%.jsonl}\""
        done
        [[ -s $MNT/errors.jsonl ]]
        [[ $(jq -r .path "$MNT/snapshots/1/files.jsonl" | sort) == "$(expected snapshots/1/files.jsonl .path | sort)" ]]
        run ! grep -F libarrow "/proc/$DAEMON_PID/maps"
        unmount_table
    done
}

@test "a converter that dies fails its file, and the mount goes on" {
    use_table manifest-orc
    # Of the two programs, only the converter reads its own status.
    with_fault kill 'fstat64 /proc/*/status' 1 mount_table
    run -1 cat "$MNT/snapshots/1/files.jsonl"
    holds "$(tail -n 1 "$MNT/errors.jsonl")" '.message | test("^manifest/.*Arrow crashed on it.*Killed")'
    cmp "$MNT/snapshots/1/snapshot.json" "$TABLE/snapshot/snapshot-1"
}

@test "a converter that has died between two files is replaced" {
    use_table manifest-orc
    mount_table
    cat "$MNT/snapshots/1/files.jsonl" >/dev/null
    pgrep -P "$DAEMON_PID" | xargs -r kill -KILL
    [[ $(jq -r .path "$MNT/snapshots/2/files.jsonl" | sort) == "$(expected snapshots/2/files.jsonl .path | sort)" ]]
}
