# shellcheck shell=bash
_muster() {
    mapfile -t COMPREPLY < <(muster complete -- "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null | cut -f1)
}
complete -o default -F _muster muster
