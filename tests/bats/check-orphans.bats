#!/usr/bin/env bats
# check --orphans, whose list people delete.
# shellcheck disable=SC2016,SC2030,SC2031 # jq has variables too, and each test sets its own TABLE

load helpers
load audit

setup() {
    use_table orders
}

@test "--orphans lists Paimon's files that nothing holds, and deletes none" {
    strays=("branch/branch-backfill/schema/.schema-1.$UUID.tmp" "dt=2024-01-28/bucket-0/data-$UUID-0.managed.blob"
        "dt=2024-01-28/bucket-0/data-$UUID-0.parquet" "index/index-$UUID-0" "manifest/manifest-$UUID-0"
        "snapshot/.snapshot-7.$UUID.tmp" "statistics/stat-$UUID-0")
    plant "${strays[@]}" dt=2024-01-28/_SUCCESS
    (cd "$TABLE" && touch -d '2024-01-31 10:00:00.25 UTC' "${strays[@]}")
    before=$(table_digest)
    run_check 0 --orphans
    holds "$RESULT" '.foreign == [] and
        .orphans == [$paths | split(" ")[] | {path: ., size: 5, modifiedAt: "2024-01-31T10:00:00.250Z"}]' \
        --arg paths "${strays[*]}"
    [ "$(table_digest)" = "$before" ]
    run_check 0 --orphans --snapshot 1
    lists orphans "${strays[@]}"
    run_check 0
    holds "$RESULT" '.orphans == null and .foreign == null'
}

@test "every kind of name that Java has written is an orphan's once nothing holds it" {
    for name in append-bucketed evolution-blob evolution-sequences java-statistics manifest-sidecar odd-column-names \
        partition-escaped path-directory pk-changelog pk-changelog-packed pk-column-index pk-postpone release-0.4-pk; do
        use_table $name
        mapfile -t twins < <(twin_files)
        ((${#twins[@]} > 0))
        run_check 0 --orphans
        lists orphans "${twins[@]}"
        lists foreign
    done
}

@test "another name, or another directory, is foreign; paimonfs/ is neither" {
    others=(NOTES.txt manifest/manifest-notes.txt "manifest/manifest-$UUID-0.bak" "manifest/old/manifest-$UUID-0"
        snapshot/LATEST.bak index/index-of-things "bucket-0/data-$UUID-0.parquet" "day=1/bucket-0/data-$UUID-0.parquet"
        "dt=2024-01-31/data-$UUID-0.parquet" "old/dt=2024-01-31/bucket-0/data-$UUID-0.parquet"
        "dt=2024-01-31/bucket-0/"{data-export.csv,"data-$UUID-0.parquet.bak","part-00000-$UUID-c000.snappy.parquet"}
        "dt=2024-01-31/bucket-0/data-$UUID-0.parquet"$'\n' dt=2024-01-31/paimonfs/x)
    plant "${others[@]}" paimonfs/state "paimonfs/statistics/stat-$UUID-0" paimonfs/main/snapshot/1
    run_check 0 --orphans
    lists orphans
    lists foreign "${others[@]}"
}

@test "another table is foreign, even where its directories look like this one's" {
    cp -r "$FIXTURES/tables/pk-dv32" "$TABLE/dt=2023-12-31"
    cp -r "$FIXTURES/tables/orders" "$TABLE/copy"
    plant copy/dt=2024-01-31/_SUCCESS
    mapfile -t others < <(cd "$TABLE" && find dt=2023-12-31 copy -type f)
    file=$(added_by 6)
    rm "$TABLE/$file"
    run_check 3 --orphans
    finds problems missing "$file" "is missing$" main:6
    lists orphans
    lists foreign "${others[@]}"
}

@test "the prefixes and the data directory are those of any schema" {
    use_table path-directory
    bucket=$(dirname "$(added_by 1)")
    alter_option data-file.prefix 'a+b.'
    alter_option changelog-file.prefix log-
    plant "$bucket/"{part-,a+b.,log-,aab.}"$UUID-0.parquet" "${bucket#data/files/}/part-$UUID-0.parquet"
    run_check 0 --orphans
    lists orphans "$bucket/"{part-,a+b.,log-}"$UUID-0.parquet"
    lists foreign "$bucket/aab.$UUID-0.parquet" "${bucket#data/files/}/part-$UUID-0.parquet"
}

@test "a live file is no orphan when a link leads to it" {
    mv "$TABLE/dt=2024-01-31" "$TABLE/dt=moved"
    ln -s dt=moved "$TABLE/dt=2024-01-31"
    run_check 0 --orphans
    finds_nothing
    lists orphans
}

@test "a file that only a dropped branch held is an orphan" {
    file=$(expected branches/backfill/snapshots/3/changes.jsonl .path)
    rm -r "$TABLE/branch"
    run_check 0 --orphans
    holds "$RESULT" '[.orphans[].path | select(startswith("manifest/") | not)] == [$file]' --arg file "$file"
}

@test "no orphans are listed while damage hides what is held" {
    rm "$TABLE/manifest/$(manifest_of 6)"
    run_check 3 --orphans
    holds "$RESULT" '.orphans == null'
    finds warnings orphans-unknown "manifest/$(manifest_of 6)" "would pass for orphans"
}
