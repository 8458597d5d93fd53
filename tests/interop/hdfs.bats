#!/usr/bin/env bats
# Tables on a real HDFS with two NameNodes.
# shellcheck disable=SC2030,SC2031,SC2153 # each test has variables of its own, and setup sets NAME

load catalogs/catalogs
load java

SAMPLES=(orders partition-escaped manifest-orc)

setup_file() {
    start_hdfs
    mkdir -p "$SERVERS/house/shop.db"
    cp -r "${SAMPLES[@]/#/$FIXTURES/tables/}" "$SERVERS/house/shop.db"
    mkdir "$SERVERS/house/many.db"
    seq 1100 | (cd "$SERVERS/house/many.db" && xargs mkdir)
    hdfs put "$SERVERS/house" /house flink
}

own_table() {
    TABLE=hdfs://lake/house/shop.db/$NAME
    hdfs put "$FIXTURES/tables/pk-deduplicate" "/house/shop.db/$NAME" flink
}

# owners_in DIRECTORY: each distinct owner, group and mode of its entries, by WebHDFS itself.
owners_in() {
    curl -fsS "http://$(name_node 1 http)/webhdfs/v1/house/shop.db/$NAME/$1?op=LISTSTATUS&user.name=flink" |
        jq -r '[.FileStatuses.FileStatus[] | "\(.owner):\(.group):\(.permission)"] | unique | join(" ")'
}

@test "the tree, the rows and a backup are as on a disk" {
    TABLE=hdfs://lake/house
    mount_table
    for name in "${SAMPLES[@]}"; do
        python3 "$PROJECT/tests/bats/compare-expected.py" "$MNT/shop/$name" "$FIXTURES/expected/$name.json"
        paimonctl "$FIXTURES/tables/$name" cat latest/rows/all.jsonl | cmp - "$MNT/shop/$name/latest/rows/all.jsonl"
        paimonctl -o "table=shop.$name" "$TABLE" check --orphans --data | jq -e '.result.orphans == []'
    done
    jq -es 'any(.table == "orders") and all(.error == null)' <(grep '"shop"' "$MNT/health.jsonl")
    cp -r "$MNT/shop/orders/backup/6" "$BATS_TEST_TMPDIR/copy"
    paimonctl "$BATS_TEST_TMPDIR/copy" check
    diff <(ls "$SERVERS/house/many.db") <(ls "$MNT/many")
}

@test "each way to name the cluster leads to it" {
    expected=$(paimonctl "$FIXTURES/tables/orders" cat latest/files.jsonl)
    for start in hdfs:// hdfs: "hdfs://$(name_node 0 rpc)" webhdfs://lake HDFS://lake/; do
        [ "$(paimonctl "$start/house/shop.db/orders/" cat latest/files.jsonl)" = "$expected" ]
    done
    active=$(name_node 1 http) standby=$(name_node 0 http) rpc=$(name_node 1 rpc)
    catalog_file 'warehouse: hdfs://lake/house' "hadoop-conf-dir: $HADOOP_CONF_DIR"
    unset HADOOP_CONF_DIR
    paimonctl "$CATALOG" ls shop/orders
    paimonctl "webhdfs://$active/house" ls shop/orders
    refused 'no NameNode is active' env PAIMONFS_TIMEOUT=1 paimonctl "webhdfs://$standby/house" ls
    refused 'WebHDFS port' paimonctl "webhdfs://$rpc/house" ls
    refused 'set HADOOP_CONF_DIR' paimonctl hdfs:///house ls
    refused 'No such file' paimonctl "webhdfs://$active/absent" ls
    # As a NameNode answers while it stops.
    PROXIED_PORT=${active#*:} start_proxy ""
    faults '{"status": 404}'
    catalog_file 'warehouse: hdfs://pair/house' 'hadoop.dfs.nameservices: pair' 'hadoop.dfs.ha.namenodes.pair: a,b' \
        "hadoop.dfs.namenode.http-address.pair.a: 127.0.0.1:$PORT" "hadoop.dfs.namenode.http-address.pair.b: $active"
    paimonctl "$CATALOG" ls shop/orders
    (($(requests) > 0))
}

@test "new files take the table's owners, and a user who may not write changes nothing" {
    own_table
    export HADOOP_USER_NAME=stranger
    refused 'Permission denied: user=stranger' paimonctl -o direct_commit "$TABLE" analyze
    hdfs chmod 777 /house
    paimonctl -o state=hdfs://lake/house/state/deep "$TABLE" analyze
    paimonctl -o ro,state=hdfs://lake/house/state/deep "$TABLE" cat latest/analysis.json
    # The superuser.
    unset HADOOP_USER_NAME
    refused 'direct_commit' paimonctl "$TABLE" drop-statistics
    paimonctl -o direct_commit "$TABLE" analyze
    [ "$(owners_in '')" = flink:writers:755 ]
    for directory in snapshot manifest statistics paimonfs; do
        [ "$(owners_in $directory)" = flink:writers:644 ]
    done
    paimonctl "$TABLE" cleanup --older-than 0 --force | jq -e '.result.removed == []'
    hdfs get "/house/shop.db/$NAME" "$BATS_TEST_TMPDIR/copy"
    java_tool check-statistics "$BATS_TEST_TMPDIR/copy"
}

@test "a repair, a rollback and their undoing leave a table that Java writes on" {
    catalog_file 'metastore: filesystem' 'warehouse: hdfs://lake/house'
    export HADOOP_USER_NAME=flink
    java_catalog write
    on_table tag first
    file=$(on_table cat latest/files.jsonl | jq -r .path)
    url="http://$(name_node 1 http)/webhdfs/v1/house/shop.db/$NAME"
    curl -fsS -X DELETE "$url/manifest/$(on_table cat snapshots/1/snapshot.json | jq -r .deltaManifestList)?op=DELETE&user.name=flink"
    on_table repair --apply | jq -e '[.result.steps[].action] == ["rebuild-list"]'
    curl -fsS -X PUT "$url/$file?op=RENAME&destination=/house/shop.db/$NAME/aside&user.name=flink"
    plan=$(on_table repair --apply --accept-loss | jq -r .result.id)
    on_table cat latest/summary.json | jq -e '.fileCount == 0'
    on_table repair --undo "$plan"
    on_table cat table.json | jq -e '.latestSnapshotId == 1'
    on_table repair --apply --accept-loss
    curl -fsS -X PUT "$url/aside?op=RENAME&destination=/house/shop.db/$NAME/$file&user.name=flink"
    on_table rollback 1 | jq -e '.result.commits[0].snapshotId == 3'
    on_table tag second
    on_table untag second
    [ "$(java_catalog write | tail -n 1)" = 2 ]
    on_table check
}

@test "a rename whose answer is lost stands, one that failed leaves nothing, and a loser builds on the winner" {
    own_table
    PROXIED_PORT=$(name_node 1 http | cut -d : -f 2) start_proxy ""
    TABLE=webhdfs://127.0.0.1:$PORT/house/shop.db/$NAME
    rename='"match": "op=RENAME&destination=.*/snapshot-[0-9]+&"'
    id=$(paimonctl "$TABLE" cat table.json | jq .latestSnapshotId)
    for fault in '"cut": "answer", "times": 1' '"forward": 2' '"status": 502, "times": 1'; do
        faults "{$rename, $fault}"
        id=$((id + 1))
        paimonctl -o direct_commit "$TABLE" analyze --full | jq -e ".result.snapshotId == $id"
    done
    faults "{$rename, \"status\": 403}"
    refused 'access denied' paimonctl -o direct_commit "$TABLE" drop-statistics
    faults "{$rename, \"hold\": \"go\", \"times\": 1}"
    paimonctl -o direct_commit "$TABLE" analyze --full >"$BATS_TEST_TMPDIR/job" 3>&- &
    wait_until test -e "$PROXY/go.reached"
    paimonctl -o direct_commit "$TABLE" drop-statistics
    touch "$PROXY/go"
    wait $!
    jq -e ".result.snapshotId == $id + 2" "$BATS_TEST_TMPDIR/job"
    paimonctl "$TABLE" check --orphans | jq -e '.result | .orphans == [] and .foreign == [] and .warnings == []'
}

@test "our commits race Java's by rename, while the active NameNode is killed" {
    catalog_file 'metastore: filesystem' 'warehouse: hdfs://lake/house'
    export HADOOP_USER_NAME=flink
    begin_race
    commit_often "${RACE_COMMITS:-6}"
    commit_often 4 3>&- &
    JOB=$!
    hdfs kill 1
    sleep 1
    hdfs activate 0
    wait "$JOB"
    end_race $((${RACE_COMMITS:-6} + 4))
    hdfs kill 0
    refused 'no answer from localhost' env PAIMONFS_TIMEOUT=1 paimonctl "$CATALOG" ls
}
