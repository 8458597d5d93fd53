#!/usr/bin/env bats
# A mount of an object store: who gets in, and what goes on while the store is silent.
# shellcheck disable=SC2030,SC2031 # each test sets its own variables

load ../bats/helpers
load ../bats/audit
load root

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    mkdir -p bucket/shop.db
    cp -r "$FIXTURES/tables/orders" bucket/shop.db
    python3 "$BATS_TEST_DIRNAME/silent-store.py" bucket . 3>&- &
    STORE_PID=$!
    wait_until test -s port
    unset "${!AWS_@}" {http,https,all}_proxy {HTTP,HTTPS,ALL}_PROXY
    export HOME=$PWD AWS_ACCESS_KEY_ID=key AWS_SECRET_ACCESS_KEY=secret AWS_EC2_METADATA_DISABLED=true \
        AWS_ENDPOINT_URL=http://127.0.0.1:$(($(<port))) PAIMONFS_S3_TIMEOUT=600
    TABLE=s3://lake/shop.db/orders
}

teardown() {
    local status=0
    rm -f "$BATS_TEST_TMPDIR/silent"
    common_teardown || status=1
    kill "$STORE_PID"
    return $status
}

# ends COMMAND...: it does, while the store stays silent. Its output is in `said`, and its status is returned.
ends() {
    "$@" >said 2>&1 3>&- &
    wait_until has_ended $! || return 124
    wait $!
}

has_threads() {
    (($(find "/proc/$DAEMON_PID/task" -mindepth 1 -maxdepth 1 | wc -l) > $1))
}

root_answers() {
    ends df "$MNT"
    ends stat "$MNT"
    ends ls "$MNT"
    diff names said
    ends ls -l "$MNT" || (($? == 1))
    grep ' snapshots.jsonl$' said
    ends cat "$MNT/errors.jsonl"
    grep 'does not answer' said
}

@test "the root answers while over a thousand readers wait, and they go on when the store does" {
    paimonctl "$TABLE" ls | sort >names
    mount_table
    touch silent
    python3 -c 'import sys, concurrent.futures as f
def read(_):
    return open(sys.argv[1] + "/latest/snapshot.json", "rb").read()
sys.stdout.buffer.write(b"".join(set(f.ThreadPoolExecutor(1100).map(read, range(1100)))))' "$MNT" >answers 3>&- &
    local readers=$!
    wait_until test -s waiting
    root_answers
    wait_until has_threads 1024
    root_answers
    rm silent
    wait "$readers"
    cmp answers bucket/shop.db/orders/snapshot/snapshot-6
    [ "$(find "$MNT" -maxdepth 1 -name snapshots.jsonl -printf %s)" = "$(paimonctl "$TABLE" cat snapshots.jsonl | wc -c)" ]
}

@test "a warehouse's root says that it cannot be listed" {
    TABLE=s3://lake
    mount_table refresh=0
    touch silent
    ends df "$MNT"
    ends ls "$MNT" || (($? == 2))
    ends cat "$MNT/errors.jsonl"
    grep 'does not answer' said
}

# Makes FILE a stored file of backup/1 that its open does not fetch whole.
enlarge_file() {
    FILE=$(TABLE=orders added_by 1)
    truncate -s 64M "bucket/shop.db/orders/$FILE"
    TABLE=bucket/shop.db/orders patch_manifest "$(TABLE=orders manifest_of 1)" "records[0]['_FILE']['_FILE_SIZE'] = 64 << 20"
}

# read_in_silence COUNT: that many threads read parts of FILE. Sets READER.
read_in_silence() {
    python3 -c 'import os, sys, concurrent.futures as f
files = [os.open(sys.argv[1], os.O_RDONLY) for _ in range(int(sys.argv[2]))]
open("silent", "w").close()
list(f.ThreadPoolExecutor(len(files)).map(lambda fd: os.pread(fd, 1, fd << 20), files))' "$MNT/backup/1/$FILE" "$1" 3>&- &
    READER=$!
}

has_lines() {
    [[ -e $2 ]] && (($(wc -l <"$2") >= $1))
}

@test "reads that wait hold up no other, and end with their reader or with the daemon" {
    enlarge_file
    mount_table
    read_in_silence 20
    wait_until has_lines 20 waiting
    ends cat "$MNT/README"
    kill "$READER"
    wait_until has_lines 20 abandoned

    rm silent waiting
    read_in_silence 1
    wait_until has_lines 1 waiting
    kill "$DAEMON_PID"
    wait_until has_ended "$DAEMON_PID"
}

@test "with allow_other only the owner enters, unless uid=, gid= or umask= say otherwise" {
    for pair in :- uid=4001:4001 gid=4002:4002 "uid=4001,gid=4002:4001 4002" "umask=022:4001 4002" gid=4002,umask=077:-; do
        # shellcheck disable=SC2016 # for the inner shell
        run -0 as_root HOME="$HOME" AWS_{ACCESS_KEY_ID=key,SECRET_ACCESS_KEY=secret,EC2_METADATA_DISABLED=true} \
            AWS_ENDPOINT_URL="$AWS_ENDPOINT_URL" unshare --mount bash -ec "$(declare -f as)"'
            paimonfs -o "allow_other,$2" "$1" /mnt
            trap "umount /mnt" EXIT
            for user in 4001 4002; do
                if as $user cat /mnt/backup/1/schema/schema-0 >/dev/null 2>&1; then echo $user; fi
            done' - "$TABLE" "${pair%:*}"
        entered=${lines[*]}
        [ "${entered:--}" = "${pair#*:}" ]
    done
    for option in uid=alice umask=9 gid=; do
        run -2 paimonfs -o $option "$TABLE" bucket
        [[ $output == *"-o $option: expected"* ]]
    done
}
