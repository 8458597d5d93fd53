#!/usr/bin/env bats
# The verdicts that tests/bats/rejections.bats expects of us are Java's.

load ../bats/helpers
load ../bats/rejections
load java

@test "Java reads a table under just those schemas that pass" {
    cd "$BATS_TEST_TMPDIR"
    stage_rejections >cases
    java_tool read-verdicts "$WAREHOUSE" | sort -n >verdicts
    cut -c-250 verdicts
    diff <(cut -d' ' -f1,2 cases | sed s/doubted/fails/) <(cut -f1,2 verdicts | tr '\t' ' ')
}
