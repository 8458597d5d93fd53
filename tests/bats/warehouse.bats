#!/usr/bin/env bats
# A warehouse: DATABASE/TABLE/ for each table, and tables.jsonl.

load helpers

setup() {
    TABLE=$BATS_TEST_TMPDIR/warehouse
    mkdir -p "$TABLE"/{sales,"odd name",empty}.db
    cp -r "$FIXTURES"/tables/{orders,pk-dv32,no-snapshot} "$TABLE/sales.db/"
    cp -r "$FIXTURES/tables/manifest-orc" "$TABLE/odd name.db/"
}

@test "each table has the tree that it has alone" {
    touch "$TABLE/notes.db" "$TABLE/sales.db/notes.txt"
    mount_table
    [ "$(cd "$MNT" && echo */*/)" = "odd name/manifest-orc/ sales/no-snapshot/ sales/orders/ sales/pk-dv32/" ]
    [ -d "$MNT/empty" ]
    [ ! -e "$MNT/notes" ]
    [ ! -e "$MNT/sales/absent" ]
    python3 "$BATS_TEST_DIRNAME/compare-expected.py" "$MNT/sales/orders" "$FIXTURES/expected/orders.json"
    python3 "$BATS_TEST_DIRNAME/compare-expected.py" "$MNT/sales/pk-dv32" "$FIXTURES/expected/pk-dv32.json"
    paimonctl "$TABLE" cat sales/orders/latest/files.jsonl | cmp - "$MNT/sales/orders/latest/files.jsonl"
}

@test "a broken table affects no other, and has its own error log" {
    rm "$TABLE"/sales.db/pk-dv32/manifest/*
    echo '{' >"$TABLE/odd name.db/manifest-orc/schema/schema-0"
    mkdir "$TABLE/sales.db/not-a-table"
    mount_table

    run -1 cat "$MNT/sales/pk-dv32/latest/summary.json"
    grep -q manifest-list "$MNT/sales/pk-dv32/errors.jsonl"
    [ ! -s "$MNT/sales/orders/errors.jsonl" ]
    [ "$(jq .rowCount "$MNT/sales/orders/latest/summary.json")" = 9000 ]

    run -0 jq -r '[.database, .table, (.error // "" | split(":")[0]) // .totalRecordCount] | @tsv' "$MNT/tables.jsonl"
    [ "${lines[0]}" = $'odd name\tmanifest-orc\tschema/schema-0' ]
    [ "${lines[1]}" = $'sales\tno-snapshot\t' ]
    [ "${lines[2]}" = $'sales\tnot-a-table\tschema/schema-0' ]
    [ "${lines[3]}" = $'sales\torders\t9000' ]
}

@test "what the tree cannot show has a line with an error" {
    mkdir -p "$BATS_TEST_TMPDIR/outside.db" "$TABLE/README.db"
    cp -r "$FIXTURES/tables/pk-dv32" "$BATS_TEST_TMPDIR/outside.db/"
    ln -s sales.db "$TABLE/alias.db"
    ln -s ../outside.db "$TABLE/outside.db"
    ln -s nowhere "$TABLE/dangling.db"
    ln -s orders "$TABLE/sales.db/alias"
    ln -s "$BATS_TEST_TMPDIR/outside.db/pk-dv32" "$TABLE/sales.db/outside"
    ln -s loop "$TABLE/sales.db/loop"
    mount_table
    run -0 jq -r 'select(.error) | "\(.database)/\(.table) \(.error | split(",")[0])"' "$MNT/tables.jsonl"
    diff - <(echo "$output") <<'END'
README/null README.db: the mount has a file of this name; mount each of its tables by itself
alias/null alias.db: it is a symbolic link
dangling/null dangling.db: it is a symbolic link
outside/null outside.db: it is a symbolic link
sales/alias sales.db/alias: it is a symbolic link
sales/loop sales.db/loop: it is a symbolic link
sales/outside sales.db/outside: it is a symbolic link
END
    [ "$(cd "$MNT/sales" && echo *)" = "no-snapshot orders pk-dv32" ]
    run ! cat "$MNT/outside/pk-dv32/table.json"
    run ! cat "$MNT/sales/outside/table.json"
    grep -q "sales.db/outside: it is a symbolic link" "$MNT/errors.jsonl"
}

@test "a warehouse of nothing but links, or of closed directories, says so" {
    chmod 0 "$TABLE/odd name.db" "$TABLE/sales.db/orders"
    # Root would read them all the same.
    local unprivileged=()
    ((EUID != 0)) || unprivileged=(setpriv --bounding-set '-dac_override,-dac_read_search')
    run -0 "${unprivileged[@]}" paimonctl "$TABLE" cat tables.jsonl
    chmod 755 "$TABLE/odd name.db" "$TABLE/sales.db/orders"
    [ "$(jq -c 'select(.error // "" | contains("Permission denied")) | [.database, .table]' <<<"$output")" = \
        $'["odd name",null]\n["sales","orders"]' ]

    mkdir "$BATS_TEST_TMPDIR/links"
    ln -s "$TABLE/sales.db" "$BATS_TEST_TMPDIR/links/"
    paimonctl "$BATS_TEST_TMPDIR/links" cat tables.jsonl | jq -e '.error | contains("symbolic link")'
}

@test "a command goes to its own table" {
    mount_table direct_commit
    echo 'drop-statistics --id mine' >"$MNT/sales/orders/control"
    [ "$(jq -r .state "$MNT/sales/orders/jobs/mine.json")" = succeeded ]
    [ ! -e "$MNT/sales/pk-dv32/jobs/mine.json" ]

    run -1 paimonctl "$TABLE" drop-statistics
    [[ $output == *"is a warehouse"* ]]
    run -1 paimonctl "$TABLE/sales.db" ls
    [[ $output == *"give one of its tables or the warehouse above it"* ]]
}

@test "tables come and go" {
    mount_table refresh=0
    [ -e "$MNT/sales/orders/latest" ]
    rm -r "$TABLE/sales.db/orders"
    [ ! -e "$MNT/sales/orders" ]
    cp -r "$FIXTURES/tables/pk-dv32" "$TABLE/sales.db/orders"
    cmp "$MNT"/sales/{orders,pk-dv32}/latest/files.jsonl
}

@test "a thousand tables share one small cache" {
    mkdir "$TABLE/many.db"
    python3 - "$TABLE/sales.db/orders" "$TABLE/many.db" <<'PYTHON'
import os, shutil, sys
for number in range(1000):
    shutil.copytree(sys.argv[1], f"{sys.argv[2]}/t{number}", copy_function=os.link,
                    ignore=shutil.ignore_patterns("dt=*", "branch", "tag"))
PYTHON
    mount_table cache_size=1M
    [ "$(jq .rowCount "$MNT"/many/*/latest/summary.json | uniq -c | xargs)" = "1000 9000" ]
    [ "$(wc -l <"$MNT/tables.jsonl")" = 1004 ]
    (($(find "/proc/$DAEMON_PID/fd" | wc -l) < 100))
}
