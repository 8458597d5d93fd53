#!/usr/bin/env bats
# deletions.jsonl, file-indexes.jsonl, and what file indexes rule out. The values are those that Java was given.

load helpers

show() {
    paimonctl "$TABLE" cat "$1"
}

# listed CONDITION: the commits, of the three, whose file where/ lists.
listed() {
    show "latest/where/$1.jsonl" | jq -r .path | while read -r path; do
        for id in 1 2 3; do
            if show "snapshots/$id/changes.jsonl" | grep -qF "$path"; then printf %s "$id"; fi
        done
    done
}

@test "deletions.jsonl has the deleted positions of each file, as ranges" {
    for name in append-dv32 append-dv64; do
        use_table "$name"
        mount_table
        run -1 grep -x 'deletions.jsonl\|file-indexes.jsonl' <(ls "$MNT/latest/")
        [ ! -s "$MNT/snapshots/1/deletions.jsonl" ]
        jq -se 'map({key: .path[:6], value: [.cardinality, .ranges]}) | from_entries == {
            "part=0": [61213, [[640, 39999], (range(65538; 131072; 3), range(132000; 140000; 1000) | [., .])]],
            "part=1": [4, [[0, 0], [5, 5], [10, 10], [15, 15]]],
            "part=2": [20, [[0, 19]]]}' "$MNT/latest/deletions.jsonl"
        unmount_table
    done
}

@test "file-indexes.jsonl says what each kind of index holds" {
    use_table file-indexes
    mount_table
    path=$(jq -r .path "$MNT/snapshots/2/changes.jsonl")
    jq -se --arg path "$path" 'length == 21 and (map(select(.embedded).path) | unique == [$path]) and
        (map(select(.path == $path) | {key: (.column + (.mapKey // "")), value: .}) | from_entries |
        (.id | [.type, .bits, .hashes, .fill == .bitsSet / .bits] == ["bloom-filter", 96, 3, true]) and
        .labelsnone.bitsSet == 0 and .labelsshop.bitsSet > 0 and
        (.state | [.nullCount, .values] == [2, [{value: "paid", count: 4}, {value: "shipped", count: 4}]]) and
        (.change | [.type, .min, .max] == ["bsi", -3, 6]) and
        (.price | [.type, .distinctCount, .min, .max] == ["range-bitmap", 10, 2.5, 4.75]))' "$MNT/latest/file-indexes.jsonl"
}

@test "file indexes rule files out where there are no statistics, also under a new column name" {
    use_table file-indexes
    for case in id=14:2 'id!=14:123' state=paid:12 'state>paid and state is not null:123' state=lost: 'change<-3:1' \
        'change between 6 and 7:23' price=5.25:3 price=5.3: 'name>=n29:1 3' 'state=paid and change=-2:' \
        'state=paid and change=-1:2' 'name is null:'; do
        echo "$case"
        want=${case##*:}
        [ "$(listed "${case%:*}")" = "${want// /}" ]
    done
    [ "$(PAIMONFS_NO_PRUNING=1 listed state=lost)" = 123 ]
    jq '.id = 1 | .fields[1].name = "name" | .fields[4].name = "state" | .options = {}' "$TABLE/schema/schema-0" >"$TABLE/schema/schema-1"
    [ "$(show 'latest/rows/select id where name=returned.jsonl' | jq -cs 'map(.id)')" = '[21,23,25,27]' ]
}

@test "a lost or damaged file index loses no row, and fails file-indexes.jsonl by name" {
    for damage in rm 'truncate -s 300' 'truncate -s 3'; do
        use_table file-indexes
        index=$(show snapshots/1/changes.jsonl | jq -r .path).index
        $damage "$TABLE/$index"
        [ "$(listed state=returned)" = 13 ]
        [ "$(show 'latest/rows/select id where state=placed.jsonl' | jq -cs 'map(.id)')" = '[0,2,6,8]' ]
        run -1 show latest/file-indexes.jsonl
        [[ $output == *"$index: "* ]]
    done
}
