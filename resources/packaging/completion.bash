# Completes commands and options from the program's own help, and anything else as a file name.
_headgatectl() {
    local word commands=() pattern='s/^  \([a-z][a-z-]*\)  .*/\1/p'
    for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
        [[ $word == -* ]] && break
        commands+=("$word")
    done
    [[ $2 == -* ]] && pattern='s/^  \(-.,\)\?\(--[a-z-]*\).*/\2/p'
    mapfile -t COMPREPLY < <(compgen -W "$("$1" "${commands[@]}" --help 2>/dev/null | sed -n "$pattern")" -- "$2")
}
complete -o default -F _headgatectl headgatectl
