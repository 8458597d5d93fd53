#!/usr/bin/env bats
# The JDBC catalog, on PostgreSQL, MariaDB and SQLite, beside Java Paimon's.
# shellcheck disable=SC2030,SC2031 # each test has variables of its own

load catalogs/catalogs

setup_file() {
    start_postgresql
    start_mariadb
}

# use_database KIND [LINE...]: sets SAYS, a command that runs SQL there.
use_database() {
    local uri
    case $1 in
    postgresql) uri=jdbc:postgresql://127.0.0.1:$POSTGRESQL_PORT/postgres ;;
    mariadb) uri=jdbc:mysql://localhost:$MARIADB_PORT/lake ;;
    sqlite) uri=jdbc:sqlite:$SERVERS/catalog.db ;;
    esac
    SAYS=$1_says
    catalog_file 'metastore: jdbc' "uri: $uri" 'jdbc.user: paimon' 'jdbc.password: sql-secret' "warehouse: $SERVERS/$1-house" \
        'lock.enabled: true' 'lock-acquire-timeout: 16 s' 'lock-check-max-sleep: 200 ms' "${@:2}"
}

sqlite_says() {
    python3 -c 'import sqlite3, sys
for row in sqlite3.connect(sys.argv[1], timeout=30, isolation_level=None).execute(sys.argv[2]): print(*row)' "$SERVERS/catalog.db" "$1"
}

# A commit that is killed with the lock in its hands stops the writer for a moment at most.
race_and_die() {
    use_database "$1"
    begin_race
    commit_often "${RACE_COMMITS:-10}"
    hold_commit
    kill_commit
    commit_often 2
    end_race "${RACE_COMMITS:-10}"
    [ "$("$SAYS" 'SELECT count(*) FROM paimon_distributed_locks')" = 0 ]
}

@test "PostgreSQL: our commits race Java's under its lock" {
    race_and_die postgresql
}

@test "MariaDB: our commits race Java's under its lock" {
    race_and_die mariadb
}

@test "SQLite: a running Java job, which never lets go of the file, is left alone, and our dead lock stops none" {
    use_database sqlite
    begin_race
    refused 'another program keeps it locked' on_table analyze
    end_writer
    commit_often 2
    hold_commit
    kill_commit
    begin_race
    end_race 2
}

@test "only the catalog's own tables show, and their names stay text" {
    local number=0
    for kind in postgresql mariadb sqlite; do
        use_database $kind 'catalog-key: own'
        mkdir -p "$SERVERS/$kind-house/it's.db"
        cp -r "$FIXTURES/tables/orders" "$SERVERS/$kind-house/it's.db/Zürich?"
        cp -r "$FIXTURES/tables/orders" "$SERVERS/$kind-house/it's.db/unlisted"
        "$SAYS" "INSERT INTO paimon_tables VALUES ('own', 'it''s', 'Zürich?'), ('own', 'it''s', '../shop.db/t$((++number))'), ('own', 'it''s', 'lost')"
        "$SAYS" "INSERT INTO paimon_database_properties VALUES ('own', 'empty', 'exists', 'true')"
        mount_table
        [ "$(cd "$MNT" && echo */)" = "empty/ it's/" ]
        [ "$(cd "$MNT/it's" && echo *)" = "Zürich? lost" ]
        jq -e '.rowCount == 9000' "$MNT/it's/Zürich?/latest/summary.json"
        jq -se 'map(.error != null) == [true, false, true]' "$MNT/tables.jsonl"
        [[ ! -e "$MNT/it's/unlisted" && ! -e "$MNT/it's/' OR ''='" ]]
        echo check >"$MNT/it's/Zürich?/control"
        refused 'not a plain file name' paimonctl -o "table=\`it's\`.\`../shop.db/t$number\`" "$CATALOG" ls
        unmount_table
    done
}

@test "a lock of Java's is waited for, and is never taken early, in whatever zone" {
    use_database postgresql 'lock-acquire-timeout: 300 ms'
    NAME=t1
    for zone in UTC Asia/Shanghai America/Los_Angeles Asia/Kathmandu Etc/GMT+12 Pacific/Kiritimati; do
        postgresql_says "SET timezone = '$zone'; DELETE FROM paimon_distributed_locks;
            INSERT INTO paimon_distributed_locks VALUES ('jdbc.shop.t1', now() - interval '470 s', 480)"
        on_table unlock | jq -e '.result.locks | map(.released) == [false]'
        refused 'lock-acquire-timeout' on_table drop-statistics
        postgresql_says "UPDATE paimon_distributed_locks SET acquired_at = acquired_at - interval '20 s'"
        on_table unlock | jq -e '.result.locks | map(.released) == [true]'
    done
}

@test "a commit to a branch waits for the table's lock and for the branch's, and leaves neither" {
    for kind in postgresql mariadb sqlite; do
        use_database $kind 'catalog-key: branches' 'lock-acquire-timeout: 300 ms'
        mkdir -p "$SERVERS/$kind-house/shop.db"
        cp -r "$FIXTURES/tables/orders" "$SERVERS/$kind-house/shop.db/$NAME"
        "$SAYS" "INSERT INTO paimon_tables VALUES ('branches', 'shop', '$NAME')"
        for id in "branches.shop.$NAME"{,\$branch_backfill}; do
            "$SAYS" "INSERT INTO paimon_distributed_locks (lock_id, expire_time_seconds) VALUES ('$id', 480)"
            refused 'lock-acquire-timeout' on_table analyze --branch backfill
            [ "$("$SAYS" "SELECT lock_id FROM paimon_distributed_locks WHERE lock_id LIKE 'branches.%'")" = "$id" ]
            "$SAYS" "DELETE FROM paimon_distributed_locks WHERE lock_id = '$id'"
        done
        use_database $kind 'catalog-key: branches' 'lock-acquire-timeout: 8 min'
        on_table analyze --branch backfill | jq -e .result.committed
        [ "$("$SAYS" "SELECT count(*) FROM paimon_distributed_locks WHERE lock_id LIKE 'branches.%'")" = 0 ]
    done
}

@test "unlock also takes the dead locks of branches, and with --force those older than lock-acquire-timeout" {
    local -A ago=([postgresql]="now() - interval '30 s'" [mariadb]='NOW() - INTERVAL 30 SECOND' [sqlite]="datetime('now', '-30 seconds')")
    local id=sweep.shop.$NAME
    for kind in postgresql mariadb sqlite; do
        use_database $kind 'catalog-key: sweep' 'lock-acquire-timeout: 8 min'
        mkdir -p "$SERVERS/$kind-house/shop.db"
        cp -r "$FIXTURES/tables/orders" "$SERVERS/$kind-house/shop.db/$NAME"
        "$SAYS" "INSERT INTO paimon_tables VALUES ('sweep', 'shop', '$NAME')"
        for row in "$id 480" "$id\$branch_dead 5" "$id\$branch_long 480" "$id\$branch_ours 60" "${id}x 5"; do
            "$SAYS" "INSERT INTO paimon_distributed_locks VALUES ('${row% *}', ${ago[$kind]}, ${row#* })"
        done
        on_table unlock --force | jq -e '.result.locks | map(.released) == [false, true, false, false]'
        use_database $kind 'catalog-key: sweep' 'lock-acquire-timeout: 10 s'
        on_table unlock | jq -e '.result.locks | map(.released) == [false, false, false]'
        on_table unlock --force | jq -e '.result.locks | map(.released) == [true, true, false]'
        [ "$("$SAYS" "SELECT lock_id FROM paimon_distributed_locks WHERE lock_id LIKE 'sweep.%'" | LC_ALL=C sort | xargs)" = "$id\$branch_ours ${id}x" ]
        "$SAYS" "DELETE FROM paimon_distributed_locks WHERE lock_id LIKE 'sweep.%'"
    done
}

@test "a writer in a zone ahead of ours cannot take our lock" {
    use_database postgresql 'lock-acquire-timeout: 8 min'
    NAME=t1
    hold_commit
    # Java's two statements.
    refused 'lock timeout' postgresql_says "SET timezone = 'Pacific/Kiritimati'; SET lock_timeout = '300ms';
        DELETE FROM paimon_distributed_locks WHERE EXTRACT(EPOCH FROM AGE(NOW(), acquired_at)) > expire_time_seconds;
        INSERT INTO paimon_distributed_locks (lock_id, expire_time_seconds) VALUES ('jdbc.shop.t1', 480)"
    rm "$BATS_TEST_TMPDIR/gate"
    wait_until has_ended "$JOB"
    jq -e .result.committed "$BATS_TEST_TMPDIR/job"
}

@test "a lock that has expired in our hands is not released from under its next holder" {
    use_database mariadb
    NAME=t2
    hold_commit
    [ "$(mariadb_says 'SELECT lock_id, expire_time_seconds FROM paimon_distributed_locks')" = $'jdbc.shop.t2\t4' ]
    mariadb_says 'UPDATE paimon_distributed_locks SET expire_time_seconds = 480'
    rm "$BATS_TEST_TMPDIR/gate"
    wait_until has_ended "$JOB"
    [ "$(mariadb_says 'DELETE FROM paimon_distributed_locks RETURNING lock_id')" = jdbc.shop.t2 ]
}

@test "without Java's lock the catalog is no authority, and the hint says why" {
    NAME=t2
    for change in '/^lock.enabled/d' 's/jdbc:mysql/jdbc:mariadb/'; do
        use_database mariadb
        sed -i "$change" "$CATALOG"
        on_table analyze | jq -e '.result | .committed == false and (.hint | test("direct_commit.*take no lock"))'
        refused 'take no lock' on_table drop-statistics
    done
    on_table -o direct_commit drop-statistics | jq -e .result.committed
}

@test "a wrong password, another program's database, or no TLS is an error that keeps the password" {
    for kind in postgresql mariadb; do
        use_database $kind 'jdbc.password: wrong-secret'
        refused 'paimon' paimonctl "$CATALOG" ls
        sed -i '/^uri/s/$/?password=sql-secret/' "$CATALOG"
        paimonctl "$CATALOG" ls | grep -x shop
        sed -i '/^uri/s/$/\&sslmode=require\&sslMode=require/' "$CATALOG"
        run ! paimonctl "$CATALOG" ls
        [[ $output =~ SSL|TLS && $output != *-secret* ]]
    done
    touch "$BATS_TEST_TMPDIR/other.db"
    use_database sqlite "uri: jdbc:sqlite:$BATS_TEST_TMPDIR/other.db"
    refused 'no such table: paimon_tables' paimonctl "$CATALOG" ls
}

@test "a database that dies is an error and not an empty listing, and the mount outlives it" {
    local number=0
    for kind in postgresql mariadb; do
        use_database $kind
        NAME=t$((++number))
        mount_table refresh=0
        hold_commit
        [ -e "$MNT/shop/$NAME/latest" ]
        stop_server $kind "$([[ $kind == postgresql ]] && echo QUIT || echo KILL)"
        run ! ls "$MNT"
        run ! cat "$MNT/shop/$NAME/table.json"
        grep -i 'sql at' "$MNT/shop/$NAME/errors.jsonl"
        rm "$BATS_TEST_TMPDIR/gate"
        wait_until has_ended "$JOB"
        start_$kind
        echo 'analyze --full' >"$MNT/shop/$NAME/control"
        echo check >"$MNT/shop/$NAME/control"
        run ! grep -r sql-secret "$DAEMON_LOG" "$MNT/errors.jsonl" "$MNT/shop/$NAME/"{errors.jsonl,jobs/,table.json}
        unmount_table
    done
}
