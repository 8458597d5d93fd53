#!/usr/bin/env bats
# Partition directories that are not where Java looks. partition-escaped and its -legacy twin have the same
# rows, so Java itself has given each directory in both spellings.
# shellcheck disable=SC2016,SC2030,SC2031 # jq has variables too, and each test sets its own TABLE

load helpers
load audit

# misplaced FOUND WANTED OPTION: every problem is a directory's, one is this, and no file is up for deletion.
misplaced() {
    run_check 3 --orphans
    holds "$RESULT" '.orphans == [] and .foreign == [] and all(.problems[]; .kind == "partition-directory") and
        any(.problems[]; .path == $found and (.message | contains($found) and contains($wanted) and contains($option)))' \
        --arg found "$1" --arg wanted "$2" --arg option "$3"
}

paths_exist() {
    run -0 paimonctl "$TABLE" cat latest/files.jsonl
    jq -r .path <<<"$output" | (cd "$TABLE" && xargs -d '\n' ls)
}

@test "partition.legacy-name is altered, until the directories follow" {
    use_table partition-escaped-legacy
    alter_option partition.legacy-name false
    misplaced day=-1/label=early day=1969-12-31/label=early partition.legacy-name=false
    holds "$RESULT" '.newestReadableSnapshotId == null'
    mv "$TABLE/day=-1" "$TABLE/day=1969-12-31"
    mv "$TABLE/day=19724" "$TABLE/day=2024-01-02"
    run_check 0
    finds_nothing
    paths_exist
}

@test "a partition that has files under both spellings" {
    use_table partition-escaped-legacy
    usage=$(paimonctl "$TABLE" cat usage/all.jsonl)
    bucket=label=__DEFAULT_PARTITION__/bucket-0
    files=("$TABLE/day=19724/$bucket"/*)
    ((${#files[@]} > 1))
    mkdir -p "$TABLE/day=2024-01-02/$bucket"
    mv "${files[0]}" "$TABLE/day=2024-01-02/$bucket"
    misplaced "day=2024-01-02/${bucket%/*}" "day=19724/${bucket%/*}" partition.legacy-name=true
    holds "$RESULT" '.problemCount == 1'
    paths_exist
    [ "$(paimonctl "$TABLE" cat usage/all.jsonl)" = "$usage" ]
}

@test "partition.default-name is altered" {
    use_table partition-escaped
    alter_option partition.default-name none
    misplaced day=__DEFAULT_PARTITION__/label=undated day=none/label=undated partition.default-name=none
    holds "$RESULT" '.problemCount == 2'
    edit_json snapshot/snapshot-2 "d['schemaId'] = 1"
    paths_exist
}

@test "a binary key under legacy names" {
    use_table partition-binary
    edit_json schema/schema-0 "d['options'] = {}"
    mv "$TABLE/fixed=ab" "$TABLE/fixed=%5BB@7d5e5fe4"
    misplaced 'fixed=%5BB@7d5e5fe4/free=a%2Fb' address partition.legacy-name=true
    holds "$RESULT" '.newestReadableSnapshotId == null'
}

@test "a renamed directory is one problem, and its files are still judged" {
    use_table orders
    usage=$(paimonctl "$TABLE" cat usage/all.jsonl)
    mv "$TABLE/dt=2024-01-31" "$TABLE/january-31"
    misplaced january-31 dt=2024-01-31 renamed
    holds "$RESULT" '.problemCount == 1'
    [ "$(paimonctl "$TABLE" cat usage/all.jsonl)" = "$usage" ]
    file=$(added_by 6)
    truncate -s -1 "$TABLE/january-31/${file#*/}"
    run_check 3
    holds "$RESULT" '[.problems[].kind] == ["partition-directory", "cut-short"]'
}

@test "a file in another bucket is missing, and no orphan" {
    use_table pk-dynamic-bucket
    file=$(added_by 3)
    mkdir "$TABLE/bucket-9"
    mv "$TABLE/$file" "$TABLE/bucket-9"
    run_check 3 --orphans
    finds problems missing "$file" "lies at bucket-9/" main:3
    lists orphans
}

@test "files from Hive, with one name in several partitions, are each found in their own" {
    use_table partition-escaped-legacy
    for id in 1 2; do
        patch_manifest "$(manifest_of $id)" "
from pathlib import Path
for record in records:
    found = next(Path('$TABLE').glob('day=*/label=*/bucket-0/' + record['_FILE']['_FILE_NAME']))
    if 'DEFAULT' not in found.parts[-3]:
        record['_FILE']['_FILE_NAME'] = found.rename(found.with_name('000000_$id.parquet')).name"
    done
    wanted=$(paimonctl "$TABLE" cat latest/files.jsonl | jq -r '.path | sub("19724"; "2024-01-02")')
    (($(grep -c /000000_1.parquet <<<"$wanted") > 1))
    mv "$TABLE/day=19724" "$TABLE/day=2024-01-02"
    [ "$(paimonctl "$TABLE" cat latest/files.jsonl | jq -r .path)" = "$wanted" ]
    misplaced day=2024-01-02/label=.. day=19724/label=.. partition.legacy-name=true
}

@test "a difference of time zone alone is a warning" {
    use_table partition-types
    utc=$(find "$TABLE" -name 'c_ltz9=1969-12-31 23%3A59%3A58.999999999')
    kathmandu="${utc%/*}/c_ltz9=1970-01-01 05%3A29%3A58.999999999"
    mv "$utc" "$kathmandu"
    run_check 0 --orphans
    holds "$RESULT" '.orphans == [] and .newestReadableSnapshotId != null and
        [.warnings[] | [.kind, .path, (.message | contains($utc))]] == [["partition-zone", $found, true]]' \
        --arg found "${kathmandu#"$TABLE"/}" --arg utc "${utc#"$TABLE"/}"
    mv "$kathmandu" "${kathmandu/1970/1971}"
    run_check 3
    holds "$RESULT" '.warnings == [] and [.problems[].kind] == ["partition-directory"]'
}
