#!/usr/bin/env bats
# diff/ and where/.

load helpers

answers_as_java() {
    local what=$1 table failed=0
    for table in "${@:2}"; do
        TABLE=$table
        mount_table ro
        python3 "$BATS_TEST_DIRNAME/check-queries.py" "$what" "$MNT" "$FIXTURES/expected/${table##*/}.json" || failed=1
        unmount_table
    done
    return $failed
}

where() {
    paimonctl "$TABLE" cat "latest/where/$1.jsonl"
}

# finds COUNT CONDITION
finds() {
    run -0 where "$2"
    [ "${#lines[@]}" = "$1" ]
}

# refused CONDITION MESSAGE
refused() {
    run -1 where "$1"
    [[ $output == *"$2"* ]]
}

@test "diff/ between any two snapshots or tags of any branch is the difference of Java's file lists" {
    answers_as_java diff "$FIXTURES"/tables/{orders,append-overwritten,append-truncated,pk-deduplicate,pk-dv32,pk-expired-tag,evolution-sequences,schema-columns}
}

@test "diff/ lists only its README, and has no name that is not two snapshots" {
    use_table orders
    cp "$TABLE/tag/tag-month-end" "$TABLE/tag/tag-a..b"
    mount_table
    [ "$(ls "$MNT/diff")" = README ]
    [ "$(ls "$MNT/branches/backfill/diff")" = README ]
    [ -s "$MNT/diff/1..tag-month-end.jsonl" ]
    cmp "$MNT/diff/tag-a..b..1.jsonl" "$MNT/diff/tag-month-end..1.jsonl"
    for name in 1..99 99..1 1.. ..1 1 01..2 1...2 1..2..3 1..tag-nothing 1..month-end; do
        run -1 cat "$MNT/diff/$name.jsonl"
        [[ $output == *"No such file"* ]]
    done
}

@test "diff/ follows a snapshot id that is used again, and fails on a damaged side" {
    use_table orders
    mount_table refresh=0
    [ -s "$MNT/diff/1..2.jsonl" ]
    jq '.id = 2' "$TABLE/snapshot/snapshot-1" >"$TABLE/snapshot/snapshot-2"
    run -0 cat "$MNT/diff/1..2.jsonl"
    [ "$output" = "" ]

    list=$(jq -r .deltaManifestList "$TABLE/snapshot/snapshot-3")
    rm "$TABLE/manifest/$list"
    run -1 cat "$MNT/diff/1..3.jsonl"
    [[ $output == *"Input/output error" ]]
    [ "$(jq -r .file "$MNT/errors.jsonl")" = "manifest/$list" ]
}

@test "where/ agrees with Java's partitions and bounds, for every type" {
    answers_as_java where "$FIXTURES"/tables/{orders,types-*,partition-types,partition-escaped,partition-binary,odd-column-names,stats-modes}
}

@test "where/ finds every key, and every value that was read through a changed schema" {
    answers_as_java where "$FIXTURES"/tables/{pk-deduplicate,pk-thin,pk-postpone,schema-*,evolution-sequences,evolution-partitioned,release-0.4-pk,release-1.3-row-ids}
}

@test "where/ tells apart integers and decimals that are one double" {
    TABLE=$FIXTURES/tables/types-parquet
    finds 1 'c_bigint<-9223372036854775807'
    finds 0 'c_bigint<-9223372036854775808'
    finds 2 'c_decimal38>9999999999999999999999999999.9999999998'
    finds 0 'c_decimal38>9999999999999999999999999999.9999999999'
}

@test "where/ uses the whole least and greatest key where each column's bounds would keep the file" {
    TABLE=$FIXTURES/tables/pk-deduplicate
    # Two files: keys (30, n0) to (35, n2), and (32, n2) to (39, n0); in both, names run from n0 to n2.
    finds 2 'region=west,id=33,name=n0'
    finds 1 'region=west,id=32,name=n0'
    finds 1 'region=west,id=39,name=n0'
    finds 0 'region=west,id=39,name>n0'
}

@test "where/ keeps a file with unknown bounds, but not one written before the column was added" {
    TABLE=$FIXTURES/tables/stats-modes
    finds 1 'id=999'
    finds 3 'counted=999'
    TABLE=$FIXTURES/tables/schema-columns
    finds 1 'city=Lima'
    finds 2 'city>A,id<=4'
}

@test "where/ does not trust bounds that leave out a row group" {
    # Java reads "short" and a long run of x from the first file, and stored "short" as its greatest.
    run -0 paimonctl "$FIXTURES/tables/release-1.3-row-ids" cat 'snapshots/1/where/text>w.jsonl'
    [ "$(jq .rowCount <<<"$output")" = 150 ]
}

@test "where/ takes a condition as people type it" {
    TABLE=$FIXTURES/tables/pk-deduplicate
    for condition in region=west ' region = west ' "region='west'" 'region="west"' region=we%73t 'region=west, id>=+030'; do
        finds 2 "$condition"
    done
    TABLE=$FIXTURES/tables/partition-types
    run -0 where 'c_ltz9=2024-07-01T12:00:00.123456789Z'
    [ -n "$output" ]
    [ "$(where 'c_ltz9=2024-07-01 20:00:00.123456789+08:00')" = "$output" ]
    finds 0 'c_ltz9=2024-07-01T12:00:00.123456788Z'
}

@test "where/ refuses what it could only answer by guessing" {
    TABLE=$FIXTURES/tables/types-parquet
    refused nothing=1 'schema 0 has no column "nothing"'
    for condition in id 'id==1' 'id!=1' 'id<>1' 'c_string=>a' 'id=1,'; do
        refused "$condition" 'expected a column, one of = < <= > >=, and a value'
    done
    refused id= 'is not a 64-bit integer'
    refused id=1.5 'is not a 64-bit integer'
    refused c_bigint=9223372036854775808 'is not a 64-bit integer'
    refused c_decimal9=1.005 "within the column's scale"
    refused c_decimal38=100000000000000000000000000000 "within the column's scale"
    refused c_double=1x 'is not a number'
    refused c_boolean=1 'is not true or false'
    refused c_date=2023-02-29 'is not a date'
    refused c_time3=24:00 'is not a time'
    refused c_timestamp0=2024-01-31T10:00Z 'is not a timestamp like'
    refused c_ltz9=2024-01-31T10:00 'is not a timestamp with a zone'
    refused c_bytes=abc 'is not base64'
    refused c_string=100% 'write %25'
    refused "c_string='a,b'" 'a quote is not closed'
    refused c_array=1 'cannot be compared'
}

@test "where/ lists only its README, in tags and branches too, and errors.jsonl explains a wrong condition" {
    use_table orders
    mount_table
    for directory in latest tags/month-end branches/backfill/latest; do
        [ "$(ls "$MNT/$directory/where")" = README ]
        cmp "$MNT/$directory/where/user_id>=0.jsonl" "$MNT/$directory/files.jsonl"
    done
    run -1 cat "$MNT/latest/where/user=1.jsonl"
    [[ $(jq -r .message "$MNT/errors.jsonl") == *'no column "user"' ]]
}
