#!/usr/bin/env bash
# follow.sh MOUNT [ID]: a line for each new commit, like tail -f. With ID, it starts after that snapshot.
set -euo pipefail
cd "${1:?usage: follow.sh MOUNT [ID]}"
seen=${2:-$(jq '.latestSnapshotId // 0' table.json)}

while true; do
    latest=$(jq '.latestSnapshotId // 0' table.json)
    ((latest >= seen)) || echo "rolled back to $latest"
    for ((id = seen + 1; id <= latest; id++)); do
        jq -r '[.id, (.timeMillis / 1000 | floor | todate), (.commitKind | @uri), "\(.deltaRecordCount) rows"] | @tsv' \
            "snapshots/$id/snapshot.json" || echo "$id has expired or cannot be read"
    done
    seen=$latest
    sleep 1
done
