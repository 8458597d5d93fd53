#!/usr/bin/env bash
# small-files.sh MOUNT: how many files are small, how uneven the buckets are, and the ten buckets to compact first.
set -euo pipefail
# `latest` can move; entering it holds on to one snapshot.
cd -P "${1:?usage: small-files.sh MOUNT}/latest"

jq -r '"\(.smallFileCount) of \(.fileCount) files are small",
       "the largest of \(.bucketCount) buckets is \((.skew // 1) * 100 | round / 100) times the mean"' summary.json

printf '\nsmall\tfiles\tbytes\tbucket\tpartition\n'
jq -rs 'map(select(.smallFileCount > 0)) | sort_by(-.smallFileCount, -.fileSize)[:10][]
        | "\(.smallFileCount)\t\(.fileCount)\t\(.fileSize)\t\(.bucket)\t\(.partition | tojson | gsub("(?<control>\\p{Cc})"; .control | @uri))"' buckets.jsonl
