# What the tests against a live Java Paimon share. A JVM is slow to start, so each tool takes many tables.

java_tool() {
    "$BATS_TEST_DIRNAME/../java/run" "$@"
}

# Copies the fixtures that match any of the (extended) patterns, and lists the copies in TABLES.
use_tables() {
    local fixture pattern
    TABLES=()
    for fixture in "$BATS_TEST_DIRNAME"/../fixtures/tables/*; do
        for pattern in "$@"; do
            # shellcheck disable=SC2053
            if [[ ${fixture##*/} == $pattern ]]; then
                cp -r "$fixture" "$BATS_TEST_TMPDIR"
                TABLES+=("$BATS_TEST_TMPDIR/${fixture##*/}")
                break
            fi
        done
    done
    ((${#TABLES[@]} > 0))
}

# Runs a paimonctl command on each of TABLES with the authority to commit, and names every one on which it fails.
on_each_table() {
    local table failed=0
    for table in "${TABLES[@]}"; do
        if ! paimonctl -o direct_commit "$table" "$@" >/dev/null; then
            echo "paimonctl ${table##*/} $* failed"
            failed=1
        fi
    done
    return "$failed"
}
