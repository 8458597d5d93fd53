#!/usr/bin/env bats
# The source keeps to the order of folders in docs/architecture.md.

load helpers

@test "a folder includes only itself and those below it in the table of folders" {
    cd "$PROJECT"
    # shellcheck disable=SC2016 # the backticks are Markdown
    sed -n 's/^| `\(\(fs\|sketch\|meta\)\/[a-z]*\)` |.*/\1/p' docs/architecture.md >"$BATS_TEST_TMPDIR/order"
    sort "$BATS_TEST_TMPDIR/order" | diff - <(find fs sketch meta -mindepth 1 -maxdepth 1 -type d | sort)
    grep -rE '^#include "(fs|sketch|meta)/[a-z]+/' fs sketch meta | awk -F '[/"]' '
        NR == FNR { place[$0] = NR; next }
        { split($0, quoted, "\""); split(quoted[2], included, "/"); count++ }
        place[included[1] "/" included[2]] < place[$1 "/" $2] { print; upward++ }
        END { exit upward || count < 100 }' "$BATS_TEST_TMPDIR/order" -
}
