# Acting as other users. That needs root, or sudo; without either, the test fails.

# as_root [NAME=VALUE...] COMMAND...
as_root() {
    local become=()
    ((EUID == 0)) || become=(sudo)
    "${become[@]}" env -u ASAN_OPTIONS -u UBSAN_OPTIONS -u TSAN_OPTIONS LC_ALL=C PATH="$PATH" "$@"
}

# as UID COMMAND...: for root to call. The user is also in the group SHARED_GROUP, if that is set.
as() {
    setpriv --reuid "$1" --regid "$1" --groups "${SHARED_GROUP:-$1}" "${@:2}"
}
