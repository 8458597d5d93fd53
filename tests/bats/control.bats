#!/usr/bin/env bats
# Writing to `control`: what a line means, and when it runs.

load helpers
load jobs

setup() {
    use_table orders
}

# wrong LINE MESSAGE
wrong() {
    run -1 write_control '%s\n' "$1"
    [ "$output" = EINVAL ]
    job_is last failed
    [[ $(job last .error) == *"$2"* ]]
}

@test "a command runs, and leaves a record" {
    mount_table
    [ -z "$(ls "$MNT/jobs")" ]
    mkdir -p "$TABLE/statistics"
    echo orphan >"$TABLE/statistics/stat-orphan"
    touch -d '2 days ago' "$TABLE/statistics/stat-orphan"
    echo cleanup >"$MNT/control"

    [ ! -e "$TABLE/statistics/stat-orphan" ]
    [ "$(readlink "$MNT/jobs/last.json")" = 1.json ]
    [ "$(job 1 'keys_unsorted | join(" ")')" = "id command state startedAt finishedAt progress result error" ]
    [ "$(job 1 '[.id, .command, .state, .error, .result.removed[].path, .startedAt <= .finishedAt] | @json')" = \
        '["1","cleanup","succeeded",null,"statistics/stat-orphan",true]' ]
}

@test "reading gives the usage, and writing that back does nothing" {
    mount_table
    usage=$(cat "$MNT/control")
    [[ $usage == *"# cleanup"*"--older-than"*"# cancel ID"*"--background"* ]]
    echo "$usage" >"$MNT/control"
    [ -z "$(ls "$MNT/jobs")" ]
}

@test "quotes, comments, stray spaces, CRLF and a byte order mark" {
    mount_table
    write_control '\xef\xbb\xbfcleanup --id=a\r\n\r\n \t\n  # it'\''s a comment \\\n'
    write_control '\t "cleanup"   --older-than '\''2d'\''\t--id b  # why\n'
    write_control 'cleanup --id c #\n'
    [ "$(all_jobs)" = "cleanup --id=a: succeeded; cleanup --older-than 2d --id b: succeeded; cleanup --id c: succeeded" ]
}

@test "a wrong command gets EINVAL, a record and a line in errors.jsonl, and changes nothing" {
    mount_table
    before=$(table_digest)
    wrong 'vacuum' 'there is no command "vacuum"; the commands are'
    wrong 'cleanup --dryrun' 'unknown option --dryrun; usage: cleanup ['
    wrong 'cleanup now' 'unexpected argument "now"'
    wrong 'cleanup --force=no' '--force takes no value'
    wrong 'cleanup --id --dry-run' '--id needs a value'
    wrong 'cleanup --older-than' '--older-than needs a value'
    wrong 'cleanup --older-than 9d --older-than 1d' 'given twice'
    wrong 'cleanup --background --older-than soon' 'soon'
    wrong 'cleanup --branch backfill' 'unknown option --branch'
    wrong "cleanup 'oops" 'a quote is not closed'
    wrong "cleanup \\" 'ends in a backslash'
    wrong $'# nightly\rcleanup' 'carriage return'
    wrong 'cleanup --id ../x' '--id takes'
    wrong 'cleanup --id last' '--id takes'
    wrong 'cancel' 'usage: cancel ID'
    wrong 'cancel nothing' 'there is no job "nothing"'
    wrong $'cleanup \xff' 'not UTF-8'
    run -1 write_control 'cleanup\0 --dry-run\n'
    [[ $(job last .error) == *"not UTF-8"* ]]
    [ "$(wc -l <"$MNT/errors.jsonl")" = 18 ]
    [ "$(tail -1 "$MNT/errors.jsonl" | jq -r .path)" = jobs/18.json ]
    [ "$(table_digest)" = "$before" ]
}

@test "--id names the record, even of a wrong command, and only once" {
    mount_table
    wrong 'cleanup --oops --id mine' 'unknown option'
    job_is mine failed
    echo 'cleanup --id 2' >"$MNT/control"
    wrong 'cleanup --id 2' 'there is a job "2" already'
    job_is 2 succeeded
    echo cleanup >"$MNT/control"
    [ "$(job last .id)" = 3 ]
}

@test "a line may have 120 KiB" {
    mount_table
    run -1 write_control 'cleanup %122873s\n' ''
    [[ $(job last .error) == *"longer than 122880 bytes" ]]
    write_control 'cleanup %122872s\n' ''
}

@test "a line may be split across writes, and a write may hold several" {
    mount_table
    { printf 'clean' && printf 'up --id a\ncleanup --id b\nclean' && printf 'up --id c\n'; } >"$MNT/control"
    write_control 'cleanup --id d\ncleanup --id e\n'
    [ "$(all_jobs)" = "$(printf 'cleanup --id %s: succeeded; ' a b c d)cleanup --id e: succeeded" ]
}

@test "the first line that fails ends its write, and the rest of a line that it cuts never runs" {
    mount_table
    python3 - "$MNT/control" <<'PYTHON'
import os, sys
control = os.open(sys.argv[1], os.O_WRONLY)
for cut in (b"cleanup --id a\noops\ncleanup --id b\n# never: ", b"#" * 122881):
    try:
        os.write(control, cut)
        sys.exit("the write succeeded")
    except OSError:
        os.write(control, b"cleanup --id cut\ncleanup\n")
PYTHON
    [[ $(all_jobs) == "cleanup --id a: succeeded; oops: failed; cleanup: succeeded; ###"*": failed; cleanup: succeeded" ]]
}

@test "an unfinished line runs at close, which waits for it and reports its failure" {
    mount_table
    printf 'cleanup --id a' >"$MNT/control"
    job_is a succeeded
    run -1 bash -c "env printf oops >'$MNT/control'"
    [[ $output == *"write error"* ]]
}

@test "closing a duplicate does not end a line" {
    mount_table
    exec {fd}>"$MNT/control"
    printf 'cleanup' >&"$fd"
    env printf ' --id a' >&"$fd"
    printf ' --dry-run' >&"$fd"
    [ -z "$(ls "$MNT/jobs")" ]
    exec {fd}>&-
    [ "$(all_jobs)" = "cleanup --id a --dry-run: succeeded" ]
}

@test "the unfinished line of a writer that is killed does not run" {
    mount_table
    run -137 bash -c "exec >'$MNT/control'; printf cleanup; kill -KILL \$\$"
    echo 'cleanup --dry-run' >"$MNT/control"
    [ "$(all_jobs)" = "cleanup --dry-run: succeeded" ]
}

@test "appending, truncating, tee, dd and cp all work, and nothing else can be written" {
    mount_table
    echo cleanup >"$BATS_TEST_TMPDIR/script"
    echo cleanup >>"$MNT/control"
    echo cleanup 1<>"$MNT/control"
    tee "$MNT/control" <"$BATS_TEST_TMPDIR/script"
    dd if="$BATS_TEST_TMPDIR/script" of="$MNT/control"
    cp "$BATS_TEST_TMPDIR/script" "$MNT/control"
    truncate -s 0 "$MNT/control"
    [ "$(job last '[.id, .state] | @tsv')" = $'5\tsucceeded' ]
    [ -s "$MNT/control" ]
    run ! tee "$MNT/jobs/1.json" </dev/null
    run ! rm "$MNT/control"
}

@test "under ro, commands that write get EROFS, while --dry-run and check work" {
    mount_table ro
    before=$(table_digest)
    for command in analyze drop-statistics cleanup 'cleanup --background'; do
        run -1 write_control '%s\n' "$command"
        [ "$output" = EROFS ]
    done
    write_control 'cleanup --dry-run\nanalyze --dry-run\ncheck\n'
    [ "$(table_digest)" = "$before" ]
}

@test "only the mount's owner may write" {
    mount_table
    [ "$(stat -c '%a %u' "$MNT/control")" = "644 $UID" ]
    # Only root can become someone else, or may count on allow_other.
    ((UID == 0)) || return 0
    unmount_table
    chmod a+x "$BATS_RUN_TMPDIR"
    mount_table allow_other
    cd "$MNT"
    as_nobody=(setpriv --reuid 65534 --regid 65534 --clear-groups)
    "${as_nobody[@]}" grep -q cleanup control
    run ! "${as_nobody[@]}" sh -c 'echo cleanup >control'
    [[ $output == *"Permission denied"* ]]
    [ -z "$(ls jobs)" ]
}
