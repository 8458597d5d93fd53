#!/usr/bin/env bash
# updated-columns.sh MOUNT ID: in a data-evolution table, the columns of existing rows that were written after
# snapshot ID. Inserts and compactions do not count. Columns have their present names.
set -euo pipefail
cd "${1:?usage: updated-columns.sh MOUNT ID}/snapshots"
since=${2:?usage: updated-columns.sh MOUNT ID}
latest=$(jq .latestSnapshotId ../table.json)
[[ -e $since ]] || { echo "there is no snapshot $since" >&2 && exit 1; }

printf 'snapshot\trows\tcolumn\n'
for ((id = since + 1; id <= latest; id++)); do
    # A commit's id is the sequence number of what it writes, and new rows get row ids above all before them.
    first_new=$(jq -s 'map(.lastRowId + 1) | max // 0' "$((id - 1))/row-ranges.jsonl")
    jq -r --argjson id "$id" --argjson first_new "$first_new" --slurpfile schema ../schemas/latest.json '
        select(.firstRowId != null and .firstRowId < $first_new) | "\(.firstRowId)-\(.firstRowId + .rowCount - 1)" as $rows
        | (.columns[] | select(.sequenceNumber == $id).fieldId) as $field
        | [$id, $rows, ($schema[0].fields[] | select(.id == $field).name) // "(dropped)"]
        | .[2] |= gsub("(?<control>\\p{Cc})"; .control | @uri) | @tsv' \
        "$id/column-sequences.jsonl"
done
