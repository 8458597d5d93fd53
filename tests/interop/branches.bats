#!/usr/bin/env bats
# The table option `branch`, and names with a slash, as Java takes them.

load ../bats/helpers
load java

@test "analyze counts the rows that Java reads and writes through the option branch" {
    local warehouse=$BATS_TEST_TMPDIR/warehouse id
    use_table orders
    mkdir -p "$warehouse/sales.db" "$TABLE/branch/branch-feature"
    mv "$TABLE/branch/branch-backfill" "$TABLE/branch/branch-feature/x"
    id=$(find "$TABLE/schema" -name 'schema-*' | wc -l)
    jq ".id = $id | .options.branch = \"feature/x\"" "$TABLE/schema/schema-$((id - 1))" >"$TABLE/schema/schema-$id"
    mv "$TABLE" "$warehouse/sales.db"
    TABLE=$warehouse/sales.db/orders

    # The new file has the id of main's schema, which the branch lacks.
    java_tool commit "$TABLE"
    paimonctl "$TABLE" cat latest/files.jsonl | jq -se "any(.schemaId == $id)"
    paimonctl -o direct_commit "$TABLE" analyze >"$BATS_TEST_TMPDIR/job"
    [ "$(java_tool read-verdicts "$warehouse")" = \
        "$(jq -r '["orders", "reads", .result.mergedRecordCount] | @tsv' "$BATS_TEST_TMPDIR/job")" ]
    paimonctl "$TABLE" check
}
