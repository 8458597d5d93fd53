#!/usr/bin/env bats
# Java Paimon after our commits on tables that are damaged, of mixed releases, or someone else's.
# shellcheck disable=SC2153 # use_table sets TABLE

load ../bats/helpers
load java
load root

latest_key() {
    jq -r ".$2" "$1/snapshot/snapshot-$(<"$1/snapshot/LATEST")"
}

@test "drop-statistics mends a table whose statistics stop Java's writers" {
    use_table java-statistics
    file=statistics/$(latest_key "$TABLE" statistics)
    TABLES=("$TABLE".{missing,cut,no-directory})
    for each in "${TABLES[@]}"; do
        cp -r "$TABLE" "$each"
    done
    rm -r "$TABLE.missing/$file" "$TABLE.no-directory/statistics"
    truncate -s 100 "$TABLE.cut/$file"
    run -1 java_tool commit "${TABLES[@]}"
    [[ $output == *"failed for ${TABLES[0]}, ${TABLES[1]}, ${TABLES[2]}"* ]]

    on_each_table drop-statistics
    java_tool commit "$TABLE" "${TABLES[@]}"
    java_tool expire "${TABLES[@]}"
    [ "$(java_tool rows "$TABLE" "${TABLES[@]}" | uniq | wc -l)" -eq 1 ]
}

@test "check finds fault with exactly the statistics that stop Java" {
    use_table types-avro
    paimonctl -o direct_commit "$TABLE" analyze
    file=statistics/$(latest_key "$TABLE" statistics)
    TABLES=()
    while IFS='|' read -r type text; do
        TABLES+=("$TABLE.${#TABLES[@]}.")
        cp -r "$TABLE" "${TABLES[-1]}"
        column=$(jq -er --arg type "$type" 'first(.fields[] | select(.type | strings | test($type))).name' "$TABLE/schema/schema-0")
        jq -n --arg column "$column" --argjson text "$text" \
            '{snapshotId: 1, schemaId: 0, colStats: {($column): {colId: "1", nullCount: 1.5, min: $text}}}' >"${TABLES[-1]}/$file"
    done <<'END'
^BOOLEAN|"maybe"
^TINYINT|"+127"
^TINYINT|"128"
^INT|7
^INT|" 7"
^INT|[]
^BIGINT|"1.0"
^DATE|"2024-01-02"
^DOUBLE|" -1.e5d "
^DOUBLE|"0x1.8p1"
^DOUBLE|"inf"
^FLOAT|"NaN"
^DECIMAL|"1e2"
^DECIMAL|"NaN"
^STRING|true
^BYTES|"a"
^TIMESTAMP|"2024-2-31"
^TIMESTAMP|"2024-01-02T03:04"
^TIMESTAMP|"2024-01-02 03:04"
^TIMESTAMP|"2024-01-02 03:04:05.123456789"
^TIMESTAMP|"2024-01-02 03:04:05Z"
^TIMESTAMP|"0000-01-01 00:00:00"
^TIMESTAMP|"10000-01-01 00:00:00"
END
    faulted=$(for each in "${TABLES[@]}"; do paimonctl "$each" check &>/dev/null || echo "$each"; done)
    run -1 java_tool commit "${TABLES[@]}"
    diff <(echo "$faulted") <(sed -n 's/^commit: failed for //p' <<<"$output" | sed 's/, /\n/g')
}

@test "Java reads our list when the base and delta lists were written by different releases" {
    use_table release-0.8-append
    TABLES=("$TABLE".{old,new})
    cp -r "$TABLE" "$TABLE.old"
    cp -r "$TABLE" "$TABLE.new"
    java_tool commit "$TABLE.old" --release 0.8.2
    java_tool commit "$TABLE.new"
    rows=$(java_tool rows "${TABLES[@]}")
    # Both base lists name the same manifests, so they can change places.
    old=$TABLE.old/manifest/$(latest_key "$TABLE.old" baseManifestList)
    new=$TABLE.new/manifest/$(latest_key "$TABLE.new" baseManifestList)
    mv "$old" "$old.swap" && mv "$new" "$old" && mv "$old.swap" "$new"
    sed -i /baseManifestListSize/d "$TABLE.new/snapshot/snapshot-3"

    on_each_table analyze
    [ "$(java_tool rows "${TABLES[@]}")" = "$rows" ]
    java_tool commit "${TABLES[@]}"
    java_tool expire "${TABLES[@]}"
    [ "$(java_tool rows "${TABLES[@]}" | cut -d ' ' -f 1 | xargs)" = "22 22" ]
}

# handed_over MODE FUNCTION: root runs the function beside `table`, which has that mode and belongs to the user
# 4001 and the group 4000, and beside copies of the programs that those can reach.
handed_over() {
    use_table manifest-zstd
    java_tool rows "$TABLE"
    cd "$BATS_TEST_TMPDIR" || return
    mv "$TABLE" table
    cp -a "$PROJECT/tests/java" "$(command -v paimonctl)" .
    chmod -R "$1" table
    chmod -R a+rX java paimonctl
    chmod o+x "$BATS_RUN_TMPDIR" .. .
    as_root TABLE="$PWD/table" SHARED_GROUP=4000 bash -euxo pipefail -O extglob -c "$(declare -f as table_digest "$2")
        trap 'chown -R $EUID table java' EXIT
        chown -R 4001:4000 table java
        $2" 3>&-
}

commit_after_root() {
    (umask 777 && ./paimonctl -o direct_commit "$TABLE" analyze)
    [[ -z $(find "$TABLE" -not -user 4001 -o -not -group 4000 -o -perm /077) ]]
    as 4001 java/run commit "$TABLE"
    [[ $(<"$TABLE/snapshot/LATEST") == 4 ]]
    as 4001 ./paimonctl -o direct_commit "$TABLE" drop-statistics
    as 4001 java/run expire "$TABLE"
    [[ $(ls "$TABLE/statistics") == stat-sidecar-+([-0-9a-f]) ]]
}

@test "after root runs analyze, the table's owner still commits and expires" {
    handed_over u=rwX,go= commit_after_root
}

commit_as_member() {
    local before message
    chmod g-w "$TABLE/snapshot/LATEST"
    before=$(table_digest)
    message=$(as 4002 ./paimonctl -o direct_commit "$TABLE" analyze 2>&1) && return 1
    [[ $message == *"would lose access"* && $(table_digest) == "$before" ]]

    chmod g-w "$TABLE"/snapshot/snapshot-*
    as 4002 ./paimonctl "$TABLE" analyze
    as 4001 ./paimonctl "$TABLE" analyze --full

    chmod g+w "$TABLE/snapshot/LATEST"
    as 4002 ./paimonctl -o direct_commit "$TABLE" analyze
    as 4001 java/run commit "$TABLE"
    [[ $(<"$TABLE/snapshot/LATEST") == 4 ]]
}

@test "a member of the table's group may commit only if the owner can then rewrite the hint" {
    handed_over ug=rwX,o= commit_as_member
}
