#!/usr/bin/env bats
# The merge engines against Java's read, on random records. FOLD_SEED chooses other ones.

load ../bats/helpers
load java

@test "every aggregate function and sequence groups give Java's rows, and fail where Java does" {
    run -0 java_tool fold-cases "$BATS_TEST_TMPDIR" --seed "${FOLD_SEED:-1}"
    [ "$(grep -c ' agrees$' <<<"$output")" -eq 14 ]
}
