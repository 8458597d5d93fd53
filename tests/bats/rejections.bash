# Stages the cases of rejections.txt.

# Makes WAREHOUSE, with the table cases.db/LINE for each. Prints LINE, the verdict, and what a finding must name.
stage_rejections() {
    WAREHOUSE=$BATS_TEST_TMPDIR/warehouse
    local number=0 verdict fixture edit table schema filter culprit
    mkdir -p "$WAREHOUSE/cases.db"
    while read -r verdict fixture edit; do
        table=$WAREHOUSE/cases.db/$((++number))
        [[ $verdict == [a-z]* ]] || continue
        cp -r "$FIXTURES/tables/$fixture" "$table"
        schema=$(printf '%s\n' "$table"/schema/schema-* | sort -V | tail -1)
        if [[ $edit == .* ]]; then
            filter=$edit culprit=${edit##*# }
        else
            # shellcheck disable=SC2016
            filter='.options += ($edit | split(" ") | map(split("=") | {(.[0]): .[1]}) | add)' culprit=${edit%%=*}
        fi
        jq --arg edit "$edit" "$filter" "$schema" >"$table/edited"
        mv "$table/edited" "$schema"
        echo "$number $verdict $culprit"
    done <"$PROJECT/tests/bats/rejections.txt"
}
