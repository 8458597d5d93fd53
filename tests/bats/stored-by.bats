#!/usr/bin/env bats
# What earlier releases stored in a table still opens, and still saves the reading that it saved then.

load helpers
load analyze

# use_stored DIRECTORY: the fixture of that name, with what the release added to it.
use_stored() {
    use_table "${1##*/}"
    cp -r "$1/." "$TABLE"
}

matches_java() {
    local job
    job=$(paimonctl "$TABLE" analyze "$@")
    [ "$(jq -c '.result | [.filesRead, .restartReason]' <<<"$job")" = '[0,null]' ]
    mount_table ro
    python3 "$BATS_TEST_DIRNAME/compare-analysis.py" "$job" "$MNT/latest" "$FIXTURES/expected/${TABLE##*/}.json" main
    [ "$(jq -s 'map(.stale) | unique == [false]' "$MNT"/latest/sketches/*.json)" = true ]
    unmount_table
    paimonctl "$TABLE" check
}

@test "statistics, sidecars and the state of analyze" {
    for stored in "$FIXTURES"/stored-by/*/{orders,pk-deduplicate,pk-dv64,evolution-sequences,types-orc}; do
        use_stored "$stored"
        matches_java
    done
}

@test "the parts of shards" {
    for stored in "$FIXTURES"/stored-by/*/pk-orc; do
        use_stored "$stored"
        matches_java --merge
    done
}
