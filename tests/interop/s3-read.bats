#!/usr/bin/env bats
# Reading from S3: the answers, what they cost, and the configuration.
# shellcheck disable=SC2030,SC2031 # each test has its own environment

load s3/s3

# Sets FILE to one of TABLE's Parquet files.
choose_file() {
    RECORD=$(paimonctl "$TABLE" cat latest/files.jsonl | jq -cs 'map(select(.format == "parquet")) | first')
    FILE=$(jq -r .path <<<"$RECORD")
}

# set_in_entry KEY PYTHON-VALUE, for FILE.
set_in_entry() {
    python3 "$PROJECT/tests/bats/patch-manifest.py" "$TABLE" "$(jq -r .manifest <<<"$RECORD")" \
        "next(r['_FILE'] for r in records if r['_FILE']['_FILE_NAME'] == '${FILE##*/}')['$1'] = $2"
}

setup_file() {
    start_store
    # More snapshots than one page of a listing holds, and a data file of 20 MB.
    export LONG=$BATS_FILE_TMPDIR/long BIG=$BATS_FILE_TMPDIR/big
    cp -r "$FIXTURES/tables/orders" "$BIG"
    mkdir -p "$LONG/snapshot"
    cp -r "$BIG/schema" "$LONG"
    for id in {1..1010}; do echo "{}" >"$LONG/snapshot/snapshot-$id"; done
    echo 1010 >"$LONG/snapshot/LATEST"
    TABLE=$BIG choose_file
    TABLE=$BIG set_in_entry _FILE_SIZE 20000000
    export BIG_FILE=$FILE
    head -c 20000000 /dev/urandom >"$BIG/$BIG_FILE"
    upload "$FIXTURES/tables/orders" house/shop.db/orders "$FIXTURES/tables/partition-escaped" 'house/shop.db/a+b %41=é' \
        "$LONG" long "$BIG" big
}

@test "the mount shows what it shows for the same table on disk" {
    mount_table
    for view in snapshots.jsonl tags.jsonl latest/{files,file-stats,partitions,indexes}.jsonl latest/summary.json \
        latest/rows/all.{jsonl,parquet} tags/month-end/records/user_id=1361.jsonl \
        diff/1..6.jsonl branches/backfill/latest/files.jsonl usage/all.jsonl; do
        cmp "$MNT/$view" <(paimonctl "$FIXTURES/tables/orders" cat "$view")
    done
}

@test "check --data reads every record, and health and status find what they find on disk" {
    paimonctl "$TABLE" check --data | jq -e '.result | .problems == [] and .recordsRead >= 9000'
    kinds() { paimonctl "$1" cat health.json | jq -ce '[.findings[].kind]'; }
    [ "$(kinds "$TABLE")" = "$(kinds "$FIXTURES/tables/orders")" ]
    paimonctl "$TABLE" status --text | grep -q '4 files, 9,000 records'
}

@test "keys with =, %, +, spaces and non-ASCII are listed and read" {
    TABLE='s3a://lake/house/shop.db/a+b %41=é/'
    paimonctl "$TABLE" check --orphans | jq -e '.result | .problems == [] and .orphans == []'
    analysis() { paimonctl "$1" analyze --dry-run | jq -ce .result.ndv; }
    [[ $(analysis "$TABLE") == "$(analysis "$FIXTURES/tables/partition-escaped")" ]]
    [[ $(paimonctl oss://lake/house cat tables.jsonl | jq -cs 'map([.table, .error])') == '[["a+b %41=é",null],["orders",null]]' ]]
}

@test "every request is signed as botocore signs it" {
    key='a+b %2B=é~*'
    upload "$FIXTURES/tables/partition-escaped" "$key"
    TABLE=s3://lake/$key
    paimonctl -o direct_commit "$TABLE" analyze
    printf '[default]\nregion = eu-west-3\ns3 =\n  addressing_style = virtual\n' >"$HOME/virtual"
    AWS_CONFIG_FILE=$HOME/virtual AWS_ENDPOINT_URL=http://LocalHost:$PORT paimonctl "$TABLE" check
    logged 'map(.request[:3]) | unique == ["DEL", "GET", "PUT"]'
    logged 'any(.headers.range) and any(.headers["if-none-match"]) and any(.headers.host | startswith("lake."))'
    (($(python3 "$S3_TOOLS/signatures.py" "$PROXY/requests") > 30))

    # What this store would not take.
    faults '{"match": "continuation-token", "status": 403}' \
        '{"match": "long/snapshot/", "edit": ["(<NextContinuationToken>)[^<]*", "\\1a+b//c d%2Bé~&amp;=="]}' \
        '{"match": "//base", "status": 403}'
    TABLE=s3://lake/long fails_with 'access denied' ls snapshots
    AWS_ENDPOINT_URL=$AWS_ENDPOINT_URL/the//base AWS_SESSION_TOKEN='token-secret+/  ==' fails_with 'access denied' ls /
    logged 'any(.request | contains("token=a+b//c d%2Bé~&==&")) and any(.headers["x-amz-security-token"])'
    python3 "$S3_TOOLS/signatures.py" "$PROXY/requests"
}

@test "a redirect is not followed" {
    faults "{\"status\": 307, \"headers\": {\"Location\": \"http://localhost:$PORT/elsewhere\"}}"
    AWS_SESSION_TOKEN=token-secret fails_with 'wrong region or endpoint' ls /
    [[ $(requests) == 1 ]]
}

@test "listings are paged, and latest needs none" {
    [[ $(paimonctl s3://lake/long ls snapshots | wc -l) == 1010 ]]
    [[ $(requests prefix=long/snapshot/) == 2 ]]
    faults
    [[ $(paimonctl -o refresh=60 s3://lake/long cat latest/snapshot.json) == "{}" ]]
    [[ $(requests prefix=long/snapshot/) == 0 && $(requests) -le 5 ]]
    logged 'map(.connection) | unique | length == 1'
}

@test "an idle mount makes no request, and nothing is fetched twice" {
    mount_table refresh=60
    cat "$MNT"/latest/{files.jsonl,summary.json,file-stats.jsonl} "$MNT/table.json" >/dev/null
    logged 'map([.request, .headers.range]) | length == (unique | length)'
    unmount_table
    mount_table refresh=0
    cat "$MNT/latest/files.jsonl" >/dev/null
    faults
    sleep 2
    [[ $(requests) == 0 ]]
}

@test "check lists directories instead of asking for each data file" {
    paimonctl "$TABLE" check
    [[ $(requests '/bucket-[0-9]+/.') == 0 && $(requests 'prefix=.*/bucket-') -gt 0 ]]
}

@test "a large file is copied in a few requests" {
    TABLE=s3://lake/big
    mount_table refresh=60
    cmp "$MNT/backup/6/$BIG_FILE" "$BIG/$BIG_FILE"
    (($(requests "/big/$BIG_FILE") < 20))
}

@test "an open file never mixes two versions" {
    TABLE=s3://lake/big
    mount_table refresh=60
    exec {fd}<"$MNT/backup/6/$BIG_FILE"
    head -c 1000 <&"$fd" >/dev/null
    mkdir -p "$BATS_TEST_TMPDIR/new/${BIG_FILE%/*}"
    head -c 20000000 /dev/zero >"$BATS_TEST_TMPDIR/new/$BIG_FILE"
    upload "$BATS_TEST_TMPDIR/new" big
    run -1 bash -c 'cat >/dev/null' <&"$fd"
    exec {fd}<&-
    grep -q 'replaced while it was being read' "$MNT/errors.jsonl"
}

@test "denied access, a wrong region and a missing bucket each say so, at once" {
    AWS_SECRET_ACCESS_KEY=wrong-secret fails_with 'the secret key is wrong' ls /
    AWS_ACCESS_KEY_ID=stranger fails_with 'does not know the access key' ls /
    AWS_ACCESS_KEY_ID='' fails_with 'no AWS credentials' ls /
    TABLE=s3://nowhere/t fails_with 'the bucket does not exist' ls /
    TABLE=s3://writer:$SECRET@lake/t fails_with 'with no keys' ls /
    faults '{"status": 400, "code": "AuthorizationHeaderMalformed", "region": "eu-west-3"}'
    AWS_SESSION_TOKEN=token-secret fails_with 'wrong region: the bucket is in eu-west-3' ls /
    logged 'length == 1 and (.[0].headers | .["x-amz-security-token"] == "token-secret" and
        (.authorization | contains("x-amz-security-token")))'
}

@test "a failed or partial listing is an error" {
    TABLE=s3://lake/long
    for fault in '"status": 403' '"status": 404, "code": "NoSuchKey"' '"status": 200' '"cut": "body"' \
        '"edit": ["</ListBucketResult>", ""]' '"edit": ["<IsTruncated>false", "<IsTruncated>true"]'; do
        faults "{\"match\": \"continuation-token\", $fault}"
        AWS_MAX_ATTEMPTS=1 fails_with 'snapshot: ' ls snapshots
    done
}

@test "a daemon and its jobs follow a profile: virtual hosts, and a credential_process that is renewed" {
    cd "$HOME"
    cat >keys <<END
#!/bin/sh
if [ -e "$HOME/later" ]; then set -- renewed renewed-secret '1 hour'; else set -- writer $SECRET '4 seconds'; fi
printf '{"Version": 1, "AccessKeyId": "%s", "SecretAccessKey": "%s", "Expiration": "%s"}' \$1 \$2 "\$(date -Iseconds -d "\$3")"
END
    chmod +x keys
    printf '%s\r\n' '[profile lake]' 'region = eu-west-3' "credential_process = $HOME/keys" 's3 =' \
        '  addressing_style = virtual' >config
    unset AWS_ACCESS_KEY_ID AWS_SECRET_ACCESS_KEY
    export AWS_CONFIG_FILE=config AWS_PROFILE=lake AWS_ENDPOINT_URL=http://localhost:$PORT
    MNT=$BATS_TEST_TMPDIR/mnt
    mkdir "$MNT"
    paimonfs "$TABLE" "$MNT" 3>&-
    touch later
    sleep 2
    faults
    cat "$MNT/latest/files.jsonl" >/dev/null
    echo check >"$MNT/control"
    logged "all(.headers | .host == \"lake.localhost:$PORT\" and (.authorization | test(\"=renewed/.*/eu-west-3/\")))"
}

@test "when the profile is turned to another store, no job goes there and none of its keys comes here" {
    profile() {
        printf '[default]\nendpoint_url = %s\naws_access_key_id = %s\naws_secret_access_key = %s\n' "$@" >"$HOME/.aws/config"
    }
    unset "${!AWS_@}"
    profile "http://127.0.0.1:$PORT" writer "$SECRET"
    mount_table refresh=0
    profile "http://localhost:$PORT" renewed renewed-secret
    faults
    run -1 tee "$MNT/control" <<<check
    jq -e '.error | contains("mount it again")' "$MNT/jobs/last.json"
    faults '{"status": 403, "code": "InvalidAccessKeyId"}'
    run -1 cat "$MNT/table.json"
    logged 'length > 0 and all(.headers.authorization | contains("=writer/"))'
}

@test "a store's certificate must be trusted" {
    cd "$HOME"
    openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=store \
        -addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out ca.pem
    cat key.pem ca.pem >both.pem
    kill "$PROXY_PID"
    start_proxy both.pem
    fails_with AWS_CA_BUNDLE ls /
    AWS_CA_BUNDLE=ca.pem paimonctl "$TABLE" cat table.json | jq -e '.latestSnapshotId == 6'
}

@test "an external path matches its prefix in any spelling" {
    use_table append-bucketed
    choose_file
    mkdir "$HOME/outside"
    mv "$TABLE/$FILE" "$HOME/outside"
    set_in_entry _EXTERNAL_PATH "'s3a://lake/outside/${FILE##*/}'"
    upload "$HOME/outside" outside
    run -1 paimonctl -o external=s3://lake/out "$TABLE" analyze --dry-run
    [[ $output == *external=PREFIX* && $(requests) == 0 ]]
    for scheme in s3 S3A oss; do
        paimonctl -o "external=$scheme://lake/outside/" "$TABLE" analyze --dry-run
    done
}

@test "analyze fetches only the columns that it needs" {
    use_table append-bucketed
    choose_file
    # A megabyte before the footer keeps the columns out of the tail that comes with the open.
    python3 - "$TABLE/$FILE" <<'END'
import pathlib, sys
file = pathlib.Path(sys.argv[1])
stored = file.read_bytes()
footer = len(stored) - 8 - int.from_bytes(stored[-8:-4], "little")
file.write_bytes(stored[:footer] + bytes(1 << 20) + stored[footer:])
END
    set_in_entry _FILE_SIZE "$(stat -c %s "$TABLE/$FILE")"
    upload "$TABLE" padded
    fetched() {
        faults
        paimonctl s3://lake/padded analyze --dry-run --columns "$1" >/dev/null &&
            logged "map(select(.request | endswith(\"$FILE\")).size) | add"
    }
    one=$(fetched id)
    both=$(fetched id,name)
    ((one < both && both < 100000))
}
