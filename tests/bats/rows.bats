#!/usr/bin/env bats
# Which rows analyze reads: the options that change them, what it refuses, and data files that are not as listed.

load helpers
load analyze

# set_option KEY VALUE, in the newest schema.
set_option() {
    local schema
    schema=$(find "$TABLE/schema" -name 'schema-*' | sort -V | tail -1)
    jq --arg key "$1" --arg value "$2" '.options[$key] = $value' "$schema" >"$BATS_TEST_TMPDIR/schema"
    mv "$BATS_TEST_TMPDIR/schema" "$schema"
}

# Sets FILE, and MANIFEST that adds it, for the first live file whose name ends in $1.
choose_file() {
    FILE=$(show latest/files.jsonl | jq -rs --arg suffix "$1" 'map(.path | select(endswith($suffix))) | first')
    MANIFEST=$(show latest/files.jsonl | jq -r --arg path "$FILE" 'select(.path == $path) | .manifest')
}

# patch_entry CODE: runs the Python CODE with `file` as the _FILE record of FILE.
patch_entry() {
    python3 "$BATS_TEST_DIRNAME/patch-manifest.py" "$TABLE" "$MANIFEST" \
        "file, = (r['_FILE'] for r in records if r['_FILE']['_FILE_NAME'] == '${FILE##*/}'); $1"
}

@test "an option that makes Java read other rows than the snapshot's is refused" {
    local option
    for option in scan.snapshot-id=1 scan.tag-name=month-end scan.timestamp-millis=5 scan.bucket=0 \
        scan.mode=compacted-full log.scan=compacted incremental-between=1,2 chain-table.enabled=TRUE query-auth.enabled=true \
        scan.fallback-branch=backfill scan.primary-branch=backfill; do
        use_table orders
        set_option "${option%=*}" "${option#*=}"
        refuses 1 "${option%=*}" --dry-run
    done
}

@test "a fallback branch that does not exist changes nothing, as in Java" {
    use_table orders
    set_option scan.fallback-branch gone
    set_option scan.mode LATEST-FULL
    analyze --dry-run
    result_is .mergedRecordCount "$(jq .analyze.main.mergedRecordCount "$FIXTURES/expected/orders.json")"
}

@test "field rules and unsorted files are refused where a merge is needed, and only there" {
    local option
    for option in fields.score.sequence-group=name fields.default-aggregate-function=last_non_null_value; do
        use_table pk-partial-update
        set_option "${option%=*}" "${option#*=}"
        refuses 1 "${option%=*}"
        use_table pk-aggregation-compacted
        set_option merge-engine partial-update
        set_option fields.name.aggregate-function last_non_null_value
        set_option fields.score.aggregate-function last_non_null_value
        set_option "${option%=*}" "${option#*=}"
        analyze --dry-run
        result_is .mergedRecordCount 30
    done
    use_table pk-deduplicate
    set_option pk-clustering-override true
    set_option clustering.columns score
    set_option deletion-vectors.enabled true
    set_option deletion-vectors.merge-on-read true
    refuses 1 "pk-clustering-override leaves them unsorted"
}

@test "postponed rows are refused once reads are to merge them" {
    use_table pk-postpone
    set_option postpone.merge-on-read true
    refuses 1 "wait for a bucket"
}

@test "retracts are ignored under every spelling of ignore-delete, and are an error where Java has one" {
    local option
    for option in ignore-delete deduplicate.ignore-delete; do
        use_table pk-thin # keys 0 to 39, of which eight are deleted
        set_option $option true
        analyze --dry-run
        result_is .mergedRecordCount 40
    done
    use_table pk-thin
    set_option merge-engine partial-update
    refuses 1 "retracts a row"
}

@test "a file with other rows than its entry says fails by name, in each format" {
    local format change
    for format in parquet orc avro; do
        for change in "+= 1" "-= 1" "= 0"; do
            use_table append-bucketed
            choose_file .$format
            patch_entry "file['_ROW_COUNT'] $change"
            refuses 1 "$FILE: it has"
        done
    done
}

@test "a file of the right size but other content fails by name, in each format" {
    local format
    for format in parquet orc avro; do
        use_table append-bucketed
        choose_file .$format
        dd if=/dev/zero of="$TABLE/$FILE" bs=1 count=40 seek=$(($(stat -c %s "$TABLE/$FILE") - 40)) conv=notrunc status=none
        refuses 1 "$FILE: "
    done
}

@test "a Parquet page that differs from its checksum fails by name" {
    use_table orders
    set_option parquet.page.verify-checksum.enabled false
    choose_file .parquet
    flip_byte "$TABLE/$FILE" 60
    refuses 1 "$FILE: not readable as Parquet: could not verify page integrity"
}

@test "an ORC decimal whose scale is damaged fails by name" {
    use_table types-orc
    local file
    file=$(show latest/files.jsonl | jq -rs 'max_by(.fileSize).path')
    # The header of a run of scales.
    python3 -c 'import sys; b = bytearray(open(sys.argv[1], "rb").read()); b[2022] ^= 4; open(sys.argv[1], "wb").write(b)' "$TABLE/$file"
    refuses 1 "$file: the scales of its decimals are malformed"
}

# set_bound NAME COLUMN PYTHON: in FILE's entry, sets the bytes at the start of that column's slot in the row NAME.
set_bound() {
    patch_entry "row = bytearray(file['_VALUE_STATS']['$1']); at = 4 + (row[3] + 71) // 64 * 8 + 8 * $(place_of "$2")
value = $3; row[at:at + len(value)] = value; file['_VALUE_STATS']['$1'] = bytes(row)"
}

place_of() {
    jq --arg name "$1" '.fields | map(.name) | index($name)' "$TABLE/schema/schema-0"
}

@test "values beyond the bounds of their manifest entry fail by file and column, in each format" {
    local format
    for format in parquet orc avro; do
        use_table types-$format
        choose_file .$format
        set_bound _MAX_VALUES c_int "(-1 << 31).to_bytes(4, 'little', signed=True)"
        refuses 1 "$FILE: the column c_int has a value above the maximum that its manifest entry gives"
        use_table types-$format
        set_bound _MIN_VALUES c_string "b'zzzzzzz\x87'"
        refuses 1 "$FILE: the column c_string has a value below the minimum that its manifest entry gives"
    done
}

@test "other nulls than the manifest entry counts fail by file and column, unless it does not know" {
    local format
    for format in parquet orc avro; do
        use_table types-$format
        choose_file .$format
        patch_entry "file['_VALUE_STATS']['_NULL_COUNTS'][$(place_of c_date)] += 1"
        refuses 1 "$FILE: the column c_date has "
        patch_entry "file['_VALUE_STATS']['_NULL_COUNTS'][$(place_of c_date)] = -1"
        analyze --dry-run
    done
}

@test "the statistics of a file that was given another schema, as by sys.copy, are not held against it" {
    local format
    for format in parquet orc avro; do
        use_table types-$format
        jq '.fields |= reverse' "$FIXTURES/tables/types-$format/schema/schema-0" >"$TABLE/schema/schema-0"
        analyze --dry-run
        result_is .mergedRecordCount "$(jq .analyze.main.mergedRecordCount "$FIXTURES/expected/types-$format.json")"
    done
}

@test "a file of another type than its column is refused where Java would change a value" {
    local format change
    for format in parquet orc; do
        for change in 'BIGINT/INT/does not fit' 'INT/TINYINT/does not fit' 'DECIMAL(38, 10)/DECIMAL(20, 10)/does not fit' \
            'BIGINT/DATE/is not stored in a form'; do
            use_table types-$format
            sed -i "s/\"${change%%/*}\"/\"$(cut -d/ -f2 <<<"$change")\"/" "$TABLE/schema/schema-0"
            refuses 1 "${change##*/}"
        done
    done
}

@test "old ORC dates are refused if the table asks for the proleptic calendar" {
    use_table types-orc
    set_option orc.proleptic.gregorian true
    refuses 1 "before 1582-10-15"
}

@test "a format that is not read is refused" {
    use_table append-bucketed
    choose_file .orc
    patch_entry "file['_FILE_NAME'] = 'data-0.lance'"
    refuses 1 "data-0.lance is not a Parquet, ORC or Avro file"
}

@test "an external file is read only where that is allowed" {
    use_table append-bucketed
    choose_file .parquet
    mkdir "$BATS_TEST_TMPDIR/elsewhere"
    mv "$TABLE/$FILE" "$BATS_TEST_TMPDIR/elsewhere/"
    patch_entry "file['_EXTERNAL_PATH'] = 'file:$BATS_TEST_TMPDIR/elsewhere/${FILE##*/}'"
    refuses 1 "-o external=PREFIX"
    run -0 paimonctl -o "external=$BATS_TEST_TMPDIR/elsewhere" "$TABLE" analyze --dry-run
    [ "$(jq .result.mergedRecordCount <<<"$output")" = "$(jq .analyze.main.mergedRecordCount "$FIXTURES/expected/append-bucketed.json")" ]
}

@test "a damaged deletion vector fails by name" {
    local index
    use_table pk-dv32
    index=$(show latest/indexes.jsonl | jq -rs 'first.path')
    flip_byte "$TABLE/$index" 20
    refuses 1 "$index: the deletion vector at offset 1: its checksum"
}

@test "blob files are never opened" {
    use_table evolution-blob
    [ "$(find "$TABLE" -name '*.blob' -print -delete | wc -l)" -gt 0 ]
    analyze --dry-run
    result_is .mergedRecordCount "$(jq .analyze.main.mergedRecordCount "$FIXTURES/expected/evolution-blob.json")"
}

@test "a program outside its build takes nothing from a build directory beside or above it" {
    local top=$BATS_TEST_TMPDIR/top directory
    mkdir -p "$top"/{bin,meson-private,meta/data/arrow}
    echo planted >"$top/meta/data/arrow/paimonfs-arrow.so"
    printf '#!/bin/sh\ntouch "%s"\n' "$top/ran" >"$top/paimonfs-convert"
    chmod +x "$top/paimonfs-convert"
    for directory in "$top" "$top/bin"; do
        cp "$(command -v paimonctl)" "$directory"
        # Either may succeed, where paimonfs is installed.
        run "$directory/paimonctl" "$FIXTURES/tables/orders" analyze --dry-run
        [[ $output == *mergedRecordCount* || $output == *paimonfs/paimonfs-arrow.so* ]]
        run "$directory/paimonctl" "$FIXTURES/tables/manifest-orc" cat latest/files.jsonl
        [ ! -e "$top/ran" ]
    done
}

@test "without Arrow, Avro is still read and the rest says what is missing" {
    local module
    module=$(dirname "$(command -v paimonctl)")/meta/data/arrow/paimonfs-arrow.so
    touch "$BATS_TEST_TMPDIR/$(readelf --dynamic "$module" | grep -o 'libparquet[^]]*')"
    export LD_LIBRARY_PATH=$BATS_TEST_TMPDIR
    use_table pk-avro
    analyze --dry-run
    use_table orders
    refuses 1 "built with Apache Arrow"
    use_table manifest-orc
    run -1 show latest/files.jsonl
    [[ $output == *"built with Apache Arrow"* ]]
}
