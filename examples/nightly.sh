#!/usr/bin/env bash
# nightly.sh TABLE...: refreshes statistics and deletes stale ones. For cron: it needs no mount, goes on past a
# table that fails, and then exits with 1. OPTIONS is given to -o: OPTIONS=direct_commit publishes the statistics.
set -uo pipefail
: "${1:?usage: nightly.sh TABLE...}"

status=0
for table; do
    if analyzed=$(paimonctl -o "${OPTIONS:-}" "$table" analyze) &&
        cleaned=$(paimonctl -o "${OPTIONS:-}" "$table" cleanup); then
        jq -rs --arg table "$table" 'map(.result) as [$analyze, $cleanup]
            | "\($table): \($analyze.mergedRecordCount) rows, \($analyze.filesRead) files read, \($cleanup.removed | length) orphans deleted"' \
            <<<"$analyzed$cleaned"
    else
        echo "$table: failed" >&2
        status=1
    fi
done
exit $status
