
# The guard at the prompt: Enter first hands the line to terra-mem, inside a project.
if [[ -o interactive && -o zle ]]; then

typeset -g __terra_mem_paused=

# Fails when the line must not run.
__terra_mem_vet() {
    emulate -L zsh
    local line=$PREBUFFER$BUFFER again= answer
    [[ $line == $__terra_mem_paused ]] && again=again
    __terra_mem_paused=
    [[ $BUFFER == *[^[:space:]]* ]] && __terra_mem_in_project "$PWD" || return 0
    answer=$(printf '%s\0' "$again" "$PWD" "$line" | __terra_mem_call hook shell proposed 2>&1)
    if [[ $answer == *$'\n'* ]]; then
        zle -I
        print -ru2 -- ${answer%$'\n'*}
    fi
    case ${answer##*$'\n'} in
    (pause) __terra_mem_paused=$line; return 1 ;;
    (block) return 1 ;;
    esac
}

__terra_mem_guard() {
    __terra_mem_vet || return 0
    zle __terra_mem_accept_line -- "$@"
}

if ! zle -l __terra_mem_accept_line; then
    zle -A accept-line __terra_mem_accept_line
    zle -N accept-line __terra_mem_guard
fi

fi
