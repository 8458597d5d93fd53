#!/usr/bin/env bats
# Java changes a table at random. After each step an incremental analyze equals a full one, and both equal
# a sketch of the rows that Java reads. WALK_SEED and WALK_STEPS choose another or a longer walk.

load ../bats/helpers
load java

@test "incremental analyze stays exact on every kind of table, and reads fewer files" {
    totals=$(java_tool random-walk "$BATS_TEST_TMPDIR/walk" --seed "${WALK_SEED:-1}" --steps "${WALK_STEPS:-30}")
    echo "$totals"
    [ "$(awk '$2 > 0 && $7 < $NF' <<<"$totals" | wc -l)" -eq 7 ]
}

@test "stored state is not fooled by a rollback, a fast-forward, purge_files or expiry" {
    [ "$(java_tool histories "$BATS_TEST_TMPDIR/histories" | grep -c ': right$')" -eq 6 ]
}
