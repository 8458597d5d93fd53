#!/usr/bin/env bats
# Nested columns, pruning and the history of rows, on tables that Java writes and reads for the test.

load ../bats/helpers
load java

# agree TOOL PATTERN COUNT: the tool passes, and prints so many lines that match.
agree() {
    run -0 java_tool "$1" "$BATS_TEST_TMPDIR"
    [ "$(grep -cE "$2" <<<"$output")" -eq "$3" ]
}

@test "nested types, variants, blobs and vectors have Java's values in every format, also once altered" {
    TZ=America/New_York agree nested-cases ': right$' 23
}

@test "each kind of file index is shown as Java wrote it, and rules out just the files without a match" {
    agree index-cases ': [1-9][0-9]{2,} files were ruled out$' 5
}

@test "a key is looked for only in the bucket that Java's writer gives it" {
    agree bucket-cases ': right$' 6
}

@test "a limit gives Java's first rows, also where they need the end of a dictionary" {
    agree limit-cases ': right$' 3
}

@test "log/ and diff/rows/ follow equal rows, keys that move between buckets, and a fast-forward" {
    agree row-history-cases ': [1-9][0-9]+ changes are right$' 5
}
