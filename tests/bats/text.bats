#!/usr/bin/env bats
# What paimonctl prints for a person: results as text, status, and the nearest name after a mistake.
# shellcheck disable=SC2030,SC2031 # each test sets its own variables

load helpers
load terminal

setup() {
    use_table orders
    export LC_ALL=C.UTF-8 TERM=xterm NO_COLOR=1
    cd "$BATS_TEST_TMPDIR" || return
}

lose_data_file() {
    rm "$TABLE"/dt=2024-01-31/bucket-0/data-193418d2-*
}

@test "a terminal gets text and a pipe gets JSON, unless --json or --text says otherwise" {
    timeless='del(.startedAt, .finishedAt)'
    run -0 on_terminal paimonctl orders check
    [ "$output" = $'check: no problems\nThe newest readable snapshot is 6.' ]
    [ "$(paimonctl orders check --text)" = "$output" ]
    piped=$(paimonctl orders check | jq "$timeless")
    [ "$(jq -c '[.command, .state]' <<<"$piped")" = '["check","succeeded"]' ]
    [ "$(on_terminal paimonctl orders check --json | jq "$timeless")" = "$piped" ]
    [ "$(on_terminal paimonctl --json orders check | jq "$timeless")" = "$piped" ]
    run -2 paimonctl orders ls --json
}

@test "colour is for a terminal, unless NO_COLOR or TERM forbids it" {
    [[ $(NO_COLOR='' on_terminal paimonctl orders check) == $'\e[32mcheck: no problems\e[0m'* ]]
    [[ $(on_terminal paimonctl orders status) != *$'\e'* ]]
    [[ $(NO_COLOR='' TERM=dumb on_terminal paimonctl orders status) != *$'\e'* ]]
    [[ $(NO_COLOR='' paimonctl orders status --text) != *$'\e'* ]]
}

@test "a problem is shown once, and ends in a command that can be pasted" {
    lose_data_file
    name="it's \$(touch oops) *"
    mv orders "$name"
    run -3 on_terminal paimonctl -o refresh=2 "$name" check
    has_line 'check: 1 problem'
    has_line 'affects snapshot 6'
    [ "$(grep -c 'the data file is missing' <<<"$output")" = 1 ]
    [ "$(eval "printf '%s|' ${lines[-1]}")" = "paimonctl|-o|refresh=2|$name|repair|" ]
    [ ! -e oops ]
}

@test "a plan says what it loses, and the commands that it suggests apply it and take it back" {
    lose_data_file
    run -0 on_terminal paimonctl -o ro orders repair
    has_line 'repair: 1 step, 1 with loss; nothing was changed'
    has_line 'loses 1,500 records'
    has_line 'in partition dt=2024-01-31'
    has_line 'paimonctl -o ro orders repair --from BACKUP'
    run -0 eval "$(grep -e --accept-loss <<<"$output") --text"
    has_line 'Committed snapshot 7 of branch main.'
    run -0 eval "$(grep -e --undo <<<"$output") --text"
    [[ $output == 'repair: '*' is undone'* && ! -e orders/snapshot/snapshot-7 ]]

    # The copy stays in the command.
    mkdir sales.db && mv orders sales.db && cp -r "$FIXTURES/tables/orders" 'a copy'
    echo "warehouse: $PWD" >catalog.yaml
    run -0 paimonctl -o table=sales.orders catalog.yaml repair --from 'a copy' --text
    has_line 'repair: 1 step, with no loss; nothing was changed'
    eval "$(grep -e --apply <<<"$output")"
    paimonctl sales.db/orders check
}

@test "a failure on a lost file points to check, and wrong usage does not" {
    lose_data_file
    run -1 on_terminal paimonctl orders analyze
    [[ ${lines[0]} == "paimonctl: dt=2024-01-31/"*"No such file or directory" ]]
    [ "${lines[-1]}" = '  paimonctl orders check' ]
    run -2 on_terminal paimonctl orders cleanup --oops
    [ "${#lines[@]}" = 1 ]
}

@test "analyze and cleanup have tables of their own, a long list is cut, and any other result is an outline" {
    run -0 paimonctl -o direct_commit orders analyze --text
    has_line 'analyze: 9,000 rows in snapshot 6, 4 files read, published as snapshot 7'
    has_line 'user_id 5,953'
    for i in {10..34}; do head -c 2048 /dev/zero >"orders/statistics/stat-orphan-$i"; done
    run -0 paimonctl orders cleanup --older-than 0 --force --dry-run --text
    [[ ${lines[0]} == 'cleanup: would delete 25 files, 50.0 KiB; '* ]]
    has_line '2.0 KiB statistics/stat-orphan-10'
    has_line 'and 5 more; --json lists them'
    run -0 paimonctl -o direct_commit orders drop-statistics --text
    has_line 'committed yes'
    has_line 'snapshot id 8'
}

@test "status is one screen, with the figures of the tree" {
    echo '{"nextSnapshot": 6}' >orders/consumer/consumer-billing
    edit_json orders/snapshot/snapshot-6 '.timeMillis = (now - 3.5 * 3600 | floor) * 1000'
    before=$(table_digest)
    WIDTH=80 run -0 on_terminal paimonctl orders status
    has_line 'Keys no primary key; partitioned by dt; 8 columns'
    has_line 'Size 100.1 KiB in 4 files, 9,000 records, 3 partitions, 3 buckets'
    has_line 'Consumers billing (1 snapshot behind)'
    has_line 'Commits 6 APPEND 3 h ago +1,500 records paimonfs-tests'
    has_line 'Partitions dt=2024-01-31 2 files 40.2 KiB ▇▇▇▇▇▇▇▇▇▇▇▇▇▇▇▇▇▇▇▇'
    has_line 'dt=2024-01-29 1 file 22.5 KiB ▇▇▇▇▇▇▇▇▇▇▇▇'
    (($(wc -l <<<"$output") <= 24 && $(tail -n +2 <<<"$output" | wc -L) <= 80))
    LC_ALL=C run -0 paimonctl orders status --text
    has_line 'dt=2024-01-29 1 file 22.5 KiB ############'

    paimonctl orders status >status.json
    [ "$(jq .summary status.json)" = "$(paimonctl orders cat latest/summary.json | jq .)" ]
    [ "$(jq -c '[.commits[].id], .errors' status.json)" = $'[2,3,4,5,6]\n[]' ]
    [ "$(paimonctl orders status --branch backfill | jq .summary)" = "$(paimonctl orders cat branches/backfill/latest/summary.json | jq .)" ]
    [ "$(table_digest)" = "$before" ]
}

@test "status shows levels, and each finding of health with its cure" {
    use_table pk-dv32
    run -0 paimonctl pk-dv32 status --text
    has_line 'Keys primary key id (deduplicate); 3 columns'
    has_line 'Levels 0 1 file ▇▇▇▇▇▇▇▇▇▇▇▇▇▇▇▇▇▇▇▇'
    use_table pk-postpone
    run -0 paimonctl pk-postpone status --text
    has_line "$(paimonctl pk-postpone cat health.json | jq -er '.findings[0] | "Health \(.severity): \(.kind)"')"
    has_line "$(paimonctl pk-postpone cat health.json | jq -er '.findings[0].cure[0]')"
}

@test "status and report work on an empty table, and on one that has lost any kind of metadata" {
    run -0 paimonctl "$FIXTURES/tables/no-snapshot" status --text
    has_line 'Snapshots none'
    [[ $output != *Unreadable* ]]
    paimonctl "$FIXTURES/tables/no-snapshot" report | grep -F 'There are no snapshots.'
    list=$(jq -r .baseManifestList orders/snapshot/snapshot-6)
    for file in schema/schema-0 snapshot/snapshot-6 "manifest/$list" consumer/consumer-billing; do
        use_table orders
        : >"orders/$file"
        run -0 paimonctl orders status --text
        has_line 'Snapshots 6, from 1 to 6'
        [[ $output == *Unreadable*"$file"* && ${lines[-1]} == '  paimonctl orders check' ]]
    done
    use_table orders
    rm "orders/manifest/$list"
    run -0 paimonctl orders report
    [[ $output == *"problem: missing</b> manifest/$list"*'This could not be read.'*'</html>' ]]
}

@test "a table's text cannot drive the terminal or become markup" {
    text=$'\e[2J\xc2\x9b<b>"&'
    # shellcheck disable=SC2016 # for jq
    edit_json orders/snapshot/snapshot-6 '.commitUser = $text' --arg text "$text"
    # shellcheck disable=SC2016
    edit_json orders/schema/schema-0 '.fields[2].description = $text' --arg text "$text"
    cp orders/tag/tag-month-end "orders/tag/tag-$text"
    touch "orders/$text"
    for command in status 'check --orphans'; do
        # shellcheck disable=SC2086 # two words
        run -0 on_terminal paimonctl orders $command
        [[ $output == *'\u001b[2J\u009b<b>"&'* && $output != *[$'\e\xc2\x9b']* ]]
    done
    run -0 paimonctl orders report
    [ "$(grep -cF '&lt;b&gt;&quot;&amp;' <<<"$output")" = 4 ]
    [[ $output != *'<b>"'* && $output != *$'\e'* ]]
}

@test "report refuses a terminal, a whole warehouse and a full disk" {
    run -2 on_terminal paimonctl orders report
    [[ $output == *'report > report.html'* ]]
    mkdir -p warehouse/sales.db
    run -1 paimonctl warehouse report
    [[ $output == *'report needs one of its tables, as -o table=DB.TABLE' ]]
    run -1 bash -c 'paimonctl orders report >/dev/full'
    [[ $output == *'standard output: No space left'* ]]
}

# suggests NAME ARGUMENT...
suggests() {
    run ! --separate-stderr paimonctl "${@:2}"
    # shellcheck disable=SC2154 # from run
    [[ $stderr == *"; did you mean $1?"* ]]
}

@test "a mistyped command, option, column, branch, tag, table or path suggests the nearest" {
    mkdir -p warehouse/sales.db/orders mnt
    suggests status orders stauts
    suggests analyze orders analyse
    suggests drop-statistics orders drop
    suggests --dry-run orders cleanup --dryrun
    suggests --force orders cleanup -force
    suggests --json orders check --jsno
    suggests --branch orders status --brnach=backfill
    suggests --version --verison
    suggests direct_commit -o direct-commit orders check
    suggests '"country"' orders analyze --columns status,county
    suggests '"amount"' orders cat 'latest/where/amuont>5.jsonl'
    suggests '"user_id"' orders cat 'latest/rows/select userid.jsonl'
    suggests '"backfill"' orders check --branch backfil
    suggests '"month-end"' -o direct_commit orders rollback month_end
    suggests '"month-end"' -o direct_commit orders untag MONTH-END
    suggests '"orders"' -o table=sales.order warehouse status
    suggests latest/summary.json orders cat lastest/sumary.json
    suggests usage/all.jsonl orders cat usgae/all.jsonl
    suggests warehouse/sales.db/orders warehouse/sale.db/ordres/ status
    run -2 paimonfs -o refesh=5 orders mnt
    [[ $output == *'did you mean refresh?'* ]]
}

@test "nothing is suggested where nothing is near, nor one number for another" {
    for arguments in 'orders vacuum' 'orders cat snapshots/66' 'orders check --everything' 'elsewhere status'; do
        # shellcheck disable=SC2086 # several words
        run ! paimonctl $arguments
        [[ $output != *'did you mean'* ]]
    done
    run -2 paimonctl status orders
    [[ $output == *'the TABLE comes first: paimonctl TABLE status'* ]]
}
