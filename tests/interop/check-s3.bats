#!/usr/bin/env bats
# check on S3: the answers that a disk gives, and a store that fails.
# shellcheck disable=SC2016,SC2030,SC2031 # jq has variables too, and each test sets its own TABLE

load s3/s3
load ../bats/audit

setup_file() {
    start_store
    export RENAMED=$BATS_FILE_TMPDIR/renamed
    cp -r "$FIXTURES/tables/partition-escaped-legacy" "$RENAMED"
    mv "$RENAMED/day=19724" "$RENAMED/day=2024-01-02"
    cp -r "$FIXTURES/tables/partition-escaped-legacy" "$BATS_FILE_TMPDIR/dropped"
    rm -r "$BATS_FILE_TMPDIR/dropped/day=-1"
    upload "$RENAMED" renamed "$BATS_FILE_TMPDIR/dropped" dropped "$FIXTURES/tables/pk-dv32" pk-dv32 \
        "$FIXTURES/tables/orders" house/shop.db/orders
}

@test "a partition under the other spelling gives the answers that it gives on disk" {
    TABLE=$RENAMED run_check 3 --orphans
    on_disk=$RESULT
    TABLE=s3://lake/renamed
    run_check 3 --orphans
    [ "$RESULT" = "$on_disk" ]
    holds "$RESULT" '.orphans == [] and ([.problems[].kind] | unique) == ["partition-directory"]'
    mount_table
    for view in latest/files.jsonl usage/all.jsonl; do
        cmp "$MNT/$view" <(paimonctl "$RENAMED" cat $view)
    done
    diff -r "$MNT/backup/2/day=2024-01-02" "$RENAMED/day=2024-01-02"
    holds "$(paimonctl "$TABLE" analyze --dry-run)" '.result.mergedRecordCount == $java[0].analyze.main.mergedRecordCount' \
        --slurpfile java "$FIXTURES/expected/partition-escaped-legacy.json"
}

@test "partitions that are spelled as usual are not searched, even if one is gone" {
    paimonctl s3://lake/dropped cat latest/files.jsonl | grep -F '"day=-1/label=early/'
    [ "$(requests 'prefix=dropped/$')" -gt 0 ]
    [ "$(requests bucket-)" = 0 ]
}

@test "a store that fails at any step ends check with one error" {
    export AWS_MAX_ATTEMPTS=1
    for step in orders:snapshot-3 orders:schema-0 orders:tag-month orders:manifest-list 'orders:manifest-[0-9a-f]{8}' \
        orders:prefix=.*bucket-0 orders:consumer-billing orders:LATEST pk-dv32:index-manifest pk-dv32:index/index-; do
        TABLE=s3://lake/${step%%:*}
        TABLE=${TABLE/orders/house/shop.db/orders}
        faults "{\"match\": \"${step#*:}\", \"status\": 503, \"code\": \"SlowDown\"}"
        run_check 1
        [ "$RESULT" = null ]
        # shellcheck disable=SC2154 # set by run
        [[ $stderr == *unavailable* ]]
    done
}

@test "one refused file is a problem, but keys that stop working are an error" {
    list=manifest/$(jq -r .deltaManifestList "$FIXTURES/tables/orders/snapshot/snapshot-6")
    faults "{\"match\": \"$list\", \"status\": 403}"
    run_check 3
    finds problems unreadable "$list" "access denied" main:6

    faults "{\"match\": \"$list\", \"hold\": \"revoked\", \"status\": 403}"
    paimonctl "$TABLE" check >"$BATS_TEST_TMPDIR/record" 3>&- &
    checker=$!
    wait_until test -e "$PROXY/revoked.reached"
    faults '{"status": 403}'
    touch "$PROXY/revoked"
    status=0
    wait $checker || status=$?
    [ $status = 1 ]
    holds "$(<"$BATS_TEST_TMPDIR/record")" '.result == null'
}
