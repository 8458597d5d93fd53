#!/usr/bin/env bash
# restore.sh BACKUP TABLE: makes the new table TABLE from a backup, such as STORE/newest.
set -euo pipefail
backup=${1:?usage: restore.sh BACKUP TABLE}
table=$(realpath -m "${2:?usage: restore.sh BACKUP TABLE}")
[[ ! -e $table ]] || { echo "$table exists; move it away first" >&2 && exit 1; }

# A real copy: backups share their files, and must not share them with a table in use.
partial=$(mktemp -d "${table%/*}/.partial-XXXXXX")
trap 'rm -rf "$partial"' EXIT
cp -a "$backup/." "$partial"
paimonctl "$partial" check | jq -r '.result.problems[]? | "\(.path): \(.message)"
    | gsub("(?<control>\\p{Cc})"; .control | @uri)' >&2
mv -T "$partial" "$table"
