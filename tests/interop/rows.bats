#!/usr/bin/env bats
# Tables that are larger than the fixtures: many pages, stripes and runs, every codec, every cast.

load ../bats/helpers
load java

# agree_on CASES COUNT [OPTION...]: Java writes COUNT tables, we analyze them, and Java checks the result.
agree_on() {
    java_tool reading-cases "$BATS_TEST_TMPDIR/$1"
    TABLES=("$BATS_TEST_TMPDIR/$1"/*)
    [ "${#TABLES[@]}" -eq "$2" ]
    TZ=UTC on_each_table analyze
    java_tool check-statistics "${TABLES[@]}" "${@:3}"
}

@test "every codec, with deletion vectors over several row groups" {
    agree_on formats 13
}

@test "files whose types are not quite their columns', as migration leaves them" {
    TZ=America/New_York agree_on migrated 2
}

@test "merges of many runs, of long runs and under each order" {
    agree_on merges 11
}

@test "stored options that name another snapshot, some of the files or a second branch" {
    [ "$(TZ=America/New_York java_tool scope-cases "$BATS_TEST_TMPDIR/scopes" | grep -c ': right$')" -eq 21 ]
}

@test "every cast that is not skipped" {
    agree_on casts 1 --some-columns
    run -0 paimonctl "${TABLES[0]}" analyze --dry-run
    [ "$(jq '.result.ndv | length' <<<"$output")" -eq 139 ] # or a cast has come to be skipped
}

@test "ORC timestamps are read in their writer's zone, whatever ours is" {
    for zone in GMT+08:00 Australia/Lord_Howe; do
        TZ=$zone agree_on zones 1
        rm -r "$BATS_TEST_TMPDIR/zones"
    done
}

@test "sound files whose statistics miss some of their values are read" {
    TZ=America/Sao_Paulo java_tool reading-cases "$BATS_TEST_TMPDIR/bounds"
    for format in parquet orc avro; do
        run -0 paimonctl "$BATS_TEST_TMPDIR/bounds/$format" analyze --dry-run
        [ "$(jq -c '.result | [.mergedRecordCount, (.ndv | length)]' <<<"$output")" = '[6000,9]' ]
    done
}

@test "instants in ORC files without a zone count once, though our zone changes under one name" {
    local table=$BATS_TEST_TMPDIR/instants/orc zone=$BATS_TEST_TMPDIR/localtime
    TZ=Asia/Tokyo java_tool reading-cases "${table%/*}"
    for step in Asia/Tokyo:1 Asia/Tokyo:0 America/Denver:1; do
        cp "/usr/share/zoneinfo/${step%:*}" "$zone"
        TZ=:$zone run -0 paimonctl "$table" analyze
        [ "$(jq -c '.result | [.filesRead, .ndv.sent]' <<<"$output")" = "[${step#*:},24]" ]
    done
}
