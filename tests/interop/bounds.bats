#!/usr/bin/env bats
# where/ on files whose stored bounds miss some of the values that Java reads from them.

load ../bats/helpers
load java

# finds_every_value RELEASE
finds_every_value() {
    local format condition missed=0
    cd "$BATS_TEST_TMPDIR" || return
    java_tool edges tables "$1" >conditions
    (($(wc -l <conditions) > 200))
    while read -r format condition; do
        if [[ -z $(paimonctl "tables/$format" cat "latest/where/$condition.jsonl") ]]; then
            echo "no $format file for $condition"
            missed=1
        fi
    done <conditions
    return $missed
}

@test "Paimon 0.7" {
    finds_every_value 0.7.0-incubating
}

@test "Paimon 1.3, which takes Parquet's bounds from the footer" {
    TZ=America/New_York finds_every_value 1.3.1
}

@test "Paimon 2.0" {
    TZ=Asia/Shanghai finds_every_value 2.0.0
}
