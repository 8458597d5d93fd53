# What the tests of analyze share.

# analyze [ARG...]: runs it on TABLE with -o $OPTIONS, and leaves the job's result in RESULT.
analyze() {
    local job
    job=$(paimonctl -o "${OPTIONS:-}" "$TABLE" analyze "$@")
    RESULT=$(jq -c .result <<<"$job")
    echo "analyze $*: $RESULT"
}

publish() {
    OPTIONS=direct_commit,${OPTIONS:-} analyze "$@"
}

# result_is FILTER JSON
result_is() {
    jq -e "($1) == ($2)" <<<"$RESULT" >/dev/null || { echo "$1 is not $2" && return 1; }
}

# refuses STATUS TEXT ARG...: analyze ends with STATUS, says TEXT, and leaves the table as it was.
refuses() {
    local before said status=0
    before=$(table_digest)
    said=$(paimonctl -o "${OPTIONS:-}" "$TABLE" analyze "${@:3}" 2>&1 >/dev/null) || status=$?
    echo "$said"
    [[ $status == "$1" && $said == *"$2"* && $(table_digest) == "$before" ]]
}

show() {
    paimonctl -o "${OPTIONS:-}" "$TABLE" cat "$1"
}

sidecar_name() {
    show "${1:-latest}/analysis.json" | jq -r '.blobMetadata[0].fileLocation'
}

# figures [SNAPSHOT-DIRECTORY]: the newest analysis with all its blobs, but for the sidecar's name.
# shellcheck disable=SC2120 # the tests pass arguments
figures() {
    local sidecar analysis
    analysis=$(show "${1:-latest}/analysis.json")
    sidecar=$(sidecar_name "$@")
    jq -c 'del(.blobMetadata[].fileLocation)' <<<"$analysis"
    head -c "$(jq '.blobMetadata[-1] | .offset + .length' <<<"$analysis")" "$TABLE/paimonfs/$sidecar" | sha256sum
}

# Makes snapshot ID of the fixture the latest, with the schemas of its time. Those that are put back name the
# statistics that were published last, as Java's commits would have. Unset REPLAYED to start.
replay_to() {
    local id schema statistics='' statistics_schema='' original=$FIXTURES/tables/${TABLE##*/}
    if [[ -n ${REPLAYED:-} ]]; then
        statistics=$(show latest/snapshot.json | jq -r '.statistics // empty')
        statistics_schema=$(show latest/snapshot.json | jq .schemaId)
    fi
    for id in $(seq "$((${REPLAYED:-0} + 1))" 20); do
        rm -f "$TABLE/snapshot/snapshot-$id"
        ((id <= $1)) || continue
        cp "$original/snapshot/snapshot-$id" "$TABLE/snapshot"
        schema=$(jq .schemaId "$TABLE/snapshot/snapshot-$id")
        [[ -z $statistics || $schema != "$statistics_schema" ]] ||
            sed -i "1s/{/{\"statistics\":\"$statistics\",/" "$TABLE/snapshot/snapshot-$id"
    done
    rm "$TABLE"/schema/*
    for id in $(seq 0 "$schema"); do cp "$original/schema/schema-$id" "$TABLE/schema"; done
    printf %s "$1" >"$TABLE/snapshot/LATEST"
    REPLAYED=$1
}

# start FIXTURE ID: a table as it was at that snapshot, analyzed.
start() {
    use_table "$1"
    REPLAYED=
    replay_to "$2"
    analyze
}

# reads FILES COLUMNS: an incremental run reads just that, and stores the very bytes of a full run.
reads() {
    local table=$TABLE full
    rm -rf "$table.full"
    cp -r "$table" "$table.full"
    TABLE=$table.full
    analyze --full
    full=$(figures)
    TABLE=$table
    analyze
    result_is '[.filesRead, .columnsRead]' "[$1, $2]"
    [ "$(figures)" = "$full" ]
}

goes_on() {
    reads "$@"
    result_is .restartReason null
}

# stale_columns_are NAMES, in order and with spaces between them.
stale_columns_are() {
    local stale
    mount_table "${OPTIONS:-}"
    stale=$(cd "$MNT/latest/sketches" && jq -r 'select(.stale) | input_filename[:-5]' -- *.json | xargs)
    unmount_table
    [[ $stale == "$1" ]] || { echo "stale: $stale" && return 1; }
}

# Adds a schema that is the latest one, changed by a jq filter.
alter() {
    local id
    id=$(show schemas/latest.json | jq '.id + 1')
    jq ".id = $id | $1" "$TABLE/schema/schema-$((id - 1))" >"$TABLE/schema/schema-$id"
}

# flip_byte FILE OFFSET
flip_byte() {
    python3 -c 'import sys
with open(sys.argv[1], "r+b") as file:
    file.seek(int(sys.argv[2]))
    byte = file.read(1)[0]
    file.seek(-1, 1)
    file.write(bytes([byte ^ 1]))' "$@"
}
