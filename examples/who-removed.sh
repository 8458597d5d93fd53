#!/usr/bin/env bash
# who-removed.sh MOUNT FILE: what happened to a file. FILE is its name, or its whole path from a stack trace.
set -euo pipefail
mount=${1:?usage: who-removed.sh MOUNT FILE}
file=${2:?usage: who-removed.sh MOUNT FILE}

jq -r '(.events[] | "\(.action) by snapshot \(.snapshotId) of \(.branch): \(.commitKind), user \(.commitUser), \(.commitTime)"),
       (.heldBy[] | "still needed on \(.branch) by snapshots \(.snapshots) and tags \(.tags)"),
       if .exists then "it exists" elif .exists == false then "it is gone" else "it may or may not exist" end,
       if .historyComplete then empty else "some of its history has expired or cannot be read" end
       | gsub("(?<control>\\p{Cc})"; .control | @uri)' \
    "$mount/history/${file##*/}.json"
