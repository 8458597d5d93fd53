#!/usr/bin/env bats
# A catalog's YAML file, and -o table=, with the catalog that needs no server.
# shellcheck disable=SC2030,SC2031 # each test has variables of its own

load helpers

setup() {
    HOUSE=$BATS_TEST_TMPDIR/house
    TABLE=$BATS_TEST_TMPDIR/paimon.yaml
    mkdir -p "$HOUSE/shop.db" "$HOUSE/a.b.db"
    cp -r "$FIXTURES/tables/orders" "$HOUSE/shop.db/"
    cp -r "$FIXTURES/tables/manifest-orc" "$HOUSE/a.b.db/c.d"
    printf '%s\n' 'metastore: filesystem' "warehouse: $HOUSE" >"$TABLE"
}

# refuses TEXT LINE...
refuses() {
    printf '%s\n' "${@:2}" >"$TABLE"
    run -1 paimonctl "$TABLE" ls
    [[ $output == *"$1"* && $output != *-secret* ]]
}

@test "the file is read as people save it" {
    cd "$BATS_TEST_TMPDIR"
    for text in "warehouse: $HOUSE" "\xef\xbb\xbfmetastore: FileSystem \r\nwarehouse: 'file://$HOUSE/'\r\n" \
        "---\n# ours\nwarehouse: ./house # here\nuri: ~\ncache-enabled: false\ntable-default:\n  bucket: 4\n" \
        "{\"type\": \"paimon\", \"warehouse\": \"file:$HOUSE\"}" "warehouse: ~/house" "---\nwarehouse: house\n---\n" \
        "usual: &usual {warehouse: elsewhere}\nwarehouse: house\n<<: *usual\n"; do
        printf %b "$text" >"$TABLE"
        HOME=$BATS_TEST_TMPDIR paimonctl "$TABLE" cat shop/orders/latest/summary.json | jq -e '.rowCount == 9000'
    done
    paimonctl <(echo "warehouse: $HOUSE") -o table=shop.orders analyze | jq -e '.result.mergedRecordCount == 9000'
}

@test "one table is mounted by itself, from a file or from a warehouse" {
    for TABLE in "$TABLE" "$HOUSE"; do
        mount_table table=shop.orders
        python3 "$BATS_TEST_DIRNAME/compare-expected.py" "$MNT" "$FIXTURES/expected/orders.json"
        echo analyze >"$MNT/control"
        jq -e '.result | .committed == false and (.hint | test("direct_commit"))' "$MNT/jobs/last.json"
        unmount_table
    done
    # shellcheck disable=SC2016 # they quote names
    paimonctl -o 'table=`a.b`.`c.d`' "$HOUSE" cat table.json | jq -e '.location | endswith("/a.b.db/c.d")'
}

@test "a table that is not there, or is named by half, is an error" {
    for name in shop.absent absent.orders orders shop. shop.../shop.db/orders; do
        run ! paimonctl -o "table=$name" "$TABLE" ls
        [[ $output == *"${name%%.*}"* || $output == *"${name#*.}"* ]]
    done
    run -1 paimonctl -o table=shop.orders "$HOUSE/shop.db/orders" ls
}

@test "what cannot be honoured is refused by its key, and no value is quoted" {
    refuses 'line 2' "warehouse: $HOUSE" 'token: "a-secret" b'
    refuses 'no key metastore or warehouse' 'token: a-secret'
    refuses 'no metastore' "warehouse: $HOUSE" 'uri: http://127.0.0.1:1'
    refuses 'filesystem, rest, jdbc or hive' 'metastore: glue'
    refuses 'warehouse' 'metastore: filesystem'
    refuses 'hadoop-conf-dir is /absent' 'warehouse: hdfs://127.0.0.1:1/house' 'hadoop-conf-dir: /absent'
    for line in 's3.encryption.algorithm: SSE-C' 'fs.s3a.assumed.role.arn: a-secret' 's3.bucket.lake.endpoint: a-secret' \
        'security.kerberos.login.keytab: a-secret' 'fs.oss.server-side-encryption: KMS'; do
        refuses "${line%%:*} is not supported" "warehouse: $HOUSE" "$line"
    done
    refuses 's3.encryption.algorithm is not supported' "warehouse: $HOUSE" 'fs.s3a.encryption.algorithm: AES256' \
        's3.encryption.algorithm: SSE-C'
    refuses 'line 3: a second document' "warehouse: $HOUSE" --- 'metastore: rest'
    refuses 'too long' 'a: &a [xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx]' "b: &b {$(seq -s , -f 'k%g: *a' 99)}" "c: {$(seq -s , -f 'k%g: *b' 99)}"
    refuses 'at most 32768 bytes' "$(seq -f 'key%g: value' 9999)"
}

# The catalog is refused for the first unsafe setting that it has read, and without one for having no uri.
@test "Hadoop's XML follows xi:include, and an empty value overrides nothing" {
    local conf=$BATS_TEST_TMPDIR/conf
    local tls='<property><name>hive.metastore.use.SSL</name><value>true</value></property>'
    local spark='<property><name>metastore.catalog.default</name><value>spark</value></property>'
    mkdir -p "$conf/more"
    echo "$tls" >"$conf/more/tls.xml"
    echo '<configuration><xi:include href="tls.xml"/></configuration>' >"$conf/more/outer.xml"
    echo '<configuration/>' >"$conf/empty.xml"
    echo '<configuration>' >"$conf/cut.xml"
    site_gives() {
        echo "<configuration xmlns:xi='http://www.w3.org/2001/XInclude'>$2</configuration>" >"$conf/hive-site.xml"
        refuses "$1" 'metastore: hive' "hive-conf-dir: $conf" 'hadoop-conf-loader: option'
    }
    for href in more/outer.xml "$conf/more/tls.xml" "file://$conf/more/tls.xml"; do
        site_gives 'use.SSL is not supported' "${tls/true/false}<xi:include href='$href'/>"
    done
    site_gives 'needs a uri' "<xi:include href='more/tls.xml'/>${tls/true/false}"
    site_gives 'use.SSL is not supported' "$tls${tls/true/}"
    site_gives 'use.SSL is not supported' '<property name="hive.metastore.use.SSL" value="true"/>'

    site_gives 'absent.xml' "<xi:include href='absent.xml'/>"
    site_gives 'needs a uri' "<xi:include href='absent.xml'><xi:fallback/></xi:include>"
    site_gives 'catalog.default is not supported' "<xi:include href='absent.xml'><xi:fallback>$spark</xi:fallback></xi:include>"
    site_gives 'catalog.default is not supported' "<xi:include href='empty.xml'><xi:fallback>$tls</xi:fallback></xi:include>$spark"
    site_gives 'lost.xml' "<xi:include href='absent.xml'><xi:fallback><xi:include href='lost.xml'/></xi:fallback></xi:include>"

    site_gives 'cut.xml is not well-formed' "<xi:include href='cut.xml'><xi:fallback/></xi:include>"
    site_gives 'includes itself' "<xi:include href='hive-site.xml'/>"
    site_gives 'only local files' "<xi:include href='other://me:a-secret@127.0.0.1/site.xml'/>"
}
