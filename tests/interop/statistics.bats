#!/usr/bin/env bats
# Java Paimon goes on working with a table that we have committed to.

load ../bats/helpers
load java

# Left out: what analyze refuses, and what has a test of its own below.
ANALYZABLE='!(no-snapshot|manifest-orc|manifest-parquet|release-0.[47]-*|schema-casts|types-orc-zone*)'

# Java commits a row to each of TABLES and to an untouched twin, expires the former, and reads the same in both.
java_goes_on() {
    local twins=("${TABLES[@]/%/.twin}")
    java_tool commit "${TABLES[@]}" "${twins[@]}"
    java_tool expire "${TABLES[@]}"
    same_rows_as_twins
}

make_twins() {
    for each in "${TABLES[@]}"; do
        cp -r "$each" "$each.twin"
    done
}

same_rows_as_twins() {
    local rows
    rows=$(java_tool rows "${TABLES[@]}" "${TABLES[@]/%/.twin}")
    diff <(head -n "${#TABLES[@]}" <<<"$rows") <(tail -n "${#TABLES[@]}" <<<"$rows")
}

@test "Java reads our statistics and the same rows, commits on top and expires, on every kind of table" {
    use_tables "$ANALYZABLE"
    make_twins
    on_each_table analyze
    java_tool check-statistics "${TABLES[@]}"
    same_rows_as_twins
    java_goes_on

    on_each_table analyze
    java_tool check-statistics "${TABLES[@]}"
}

@test "Java goes on after cleanup has removed the sidecars that its expiry left behind" {
    use_tables orders types-parquet java-statistics pk-dv32 pk-changelog evolution-sequences
    make_twins
    on_each_table analyze
    java_goes_on
    on_each_table analyze
    java_tool expire "${TABLES[@]}"

    before=$(find "${TABLES[@]}" -name 'stat-sidecar-*' | wc -l)
    on_each_table cleanup --older-than 0 --force
    [ "$(find "${TABLES[@]}" -name 'stat-sidecar-*' | wc -l)" -lt "$before" ]
    java_tool check-statistics "${TABLES[@]}"
    java_goes_on
}

@test "Java goes on after drop-statistics" {
    use_tables orders java-statistics pk-dv64 pk-dynamic-bucket evolution-sequences
    make_twins
    on_each_table analyze
    on_each_table drop-statistics
    run java_tool check-statistics "${TABLES[@]}"
    [ "$(grep -c 'has no statistics' <<<"$output")" -eq "${#TABLES[@]}" ]
    same_rows_as_twins
    java_goes_on
    on_each_table cleanup --older-than 0 --force
    java_goes_on
}

@test "Java reads the statistics of a branch, and commits to it" {
    use_table orders
    paimonctl -o direct_commit "$TABLE" analyze --branch backfill
    java_tool check-statistics "$TABLE" --branch backfill
    java_tool commit "$TABLE" --branch backfill
    [[ $(java_tool rows "$TABLE" --branch backfill) == "4501 "* ]]
}

@test "files on external paths are analyzed, but only when the prefix is allowed" {
    external=$BATS_TEST_TMPDIR/external
    use_tables orders pk-dv32
    java_tool commit "${TABLES[@]}" --external "$external"
    for each in "${TABLES[@]}"; do
        run paimonctl "$each" analyze
        [[ $status -eq 1 && $output == *"$external"* ]]
        paimonctl -o "direct_commit,external=$external" "$each" analyze
    done
    java_tool check-statistics "${TABLES[@]}"
}

@test "ORC timestamps are those that Java reads in the zone where they were written" {
    use_tables 'types-orc-zone*'
    on_each_table analyze
    TZ=America/New_York java_tool check-statistics "${TABLES[@]}"
}

@test "each changed type that we analyze is cast as Java casts it" {
    use_table schema-casts
    paimonctl -o direct_commit "$TABLE" analyze | jq -e '.result.ndv | has("int_bigint") and has("decimal_narrower")'
    java_tool check-statistics "$TABLE" --some-columns
}

@test "earlier releases commit on top of our snapshot" {
    for release in 0.8.0 0.8.2 1.0.1; do
        rm -rf "$BATS_TEST_TMPDIR"/release-*
        use_tables "release-${release%.*}-append"
        on_each_table analyze
        java_tool commit "${TABLES[@]}" --release "$release"
        [[ $(java_tool rows "${TABLES[@]}") == "21 "* ]]
    done
}
