# Completion for paimonfs, paimonctl and paimon-sketch. Commands and options are read from --help.

# Offers the lines of standard input that start with the word in hand. They are never expanded: some are a table's text.
_paimonfs_offer() {
    local line
    while IFS= read -r line; do
        [[ $line != "$1"* ]] || COMPREPLY+=("$line")
    done
}

_paimonfs_mount_options() {
    local before=${2%"${2##*,}"} option
    _paimonfs_offer "$2" < <("$1" --help | sed -n '/^Options for -o/,/^$/s/^  \([a-z_]*=\?\).*/\1/p' |
        cat - <([[ $1 != *paimonfs ]] || printf '%s\n' allow_other uid= gid= umask=) |
        while read -r option; do echo "$before$option"; done)
    compopt -o nospace 2>/dev/null
}

_paimonfs() {
    if [[ $3 == -o ]]; then
        _paimonfs_mount_options "$1" "$2"
    elif [[ $2 == -* ]]; then
        _paimonfs_offer "$2" < <(printf '%s\n' -f -o --help --version)
    fi
}

_paimonctl_paths() {
    local directory=${3%"${3##*/}"} name
    _paimonfs_offer "$3" < <("$1" "${2/#\~/$HOME}" ls "./$directory" 2>/dev/null |
        while IFS= read -r name; do echo "$directory$name"; done)
    compopt -o nospace -o filenames +o dirnames 2>/dev/null
}

_paimonctl() {
    # Split afresh, because COMP_WORDS breaks s3://bucket and refresh=5 apart.
    local typed words=() i
    read -ra typed <<<"${COMP_LINE:0:COMP_POINT}."
    for ((i = 1; i < ${#typed[@]} - 1; i++)); do
        if [[ ${typed[i]} == -o ]]; then ((i++)); else words+=("${typed[i]}"); fi
    done

    if [[ $3 == -o ]]; then
        _paimonfs_mount_options "$1" "$2"
    elif ((${#words[@]} == 0)); then
        [[ $2 != -* ]] || _paimonfs_offer "$2" < <(printf '%s\n' -o --help --version)
    elif ((${#words[@]} == 1)); then
        _paimonfs_offer "$2" < <(printf 'ls\ncat\n' &&
            "$1" --help | sed -n '/^Commands/,/^  any/{/^  any/d;s/^  \([a-z][a-z-]*\).*/\1/p}')
    elif [[ ${words[1]} == @(ls|cat) ]]; then
        _paimonctl_paths "$1" "${words[0]}" "$2"
    else
        _paimonfs_offer "$2" < <("$1" --help |
            awk -v command="${words[1]}" '/^  [a-z]/ { mine = $1 == command || $1 == "any" } mine && /^    --/ { print $1 }')
    fi
}

_paimon_sketch() {
    ((COMP_CWORD > 1)) || _paimonfs_offer "$2" < <(printf '%s\n' estimate union intersect --help --version)
}

complete -o dirnames -F _paimonfs paimonfs
complete -o dirnames -F _paimonctl paimonctl
complete -o default -F _paimon_sketch paimon-sketch
