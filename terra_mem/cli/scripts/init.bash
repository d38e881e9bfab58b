# terra-mem for bash. Save this file and source it from ~/.bashrc.
# It starts terra-mem only after a failure, or after a success that may have fixed one.
if [[ $- == *i* ]]; then

__terra_mem_program=@PROGRAM@
__terra_mem_hook='__terra_mem_prompt && :' # `&& :` keeps the status away from ERR traps
# shellcheck disable=SC2016
__terra_mem_first='__terra_mem_settle "$(trap -p DEBUG)"'
# Notes the newest history entry. It runs no command, so that no DEBUG trap takes it for the user's.
# shellcheck disable=SC2016
__terra_mem_last='{ __terra_mem_idle() { :; }; } <<<"${__terra_mem_mark:=$(__terra_mem_newest)}"'
__terra_mem_reload='*history -[cnr]*' __terra_mem_shared=''
__terra_mem_modern=$((BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1] >= 501))
__terra_mem_failed=() __terra_mem_trail=() __terra_mem_left=0 __terra_mem_eager=
__terra_mem_cwd='' __terra_mem_mark='' __terra_mem_count='' __terra_mem_typed=''

__terra_mem_call() {
    if type -P terra-mem >/dev/null; then
        command terra-mem "$@"
    elif [[ -x $__terra_mem_program ]]; then
        "$__terra_mem_program" "$@"
    fi
}

__terra_mem_in_project() {
    local folder=$1
    until [[ -e $folder/.memory/config.toml ]]; do
        [[ -d $folder/.. && ! $folder -ef $folder/.. ]] || return 1
        folder+=/..
    done
}

# Whether a command that worked could be one that failed, run again or changed.
__terra_mem_related() {
    local failed
    for failed in ${__terra_mem_failed[@]+"${__terra_mem_failed[@]}"}; do
        [[ $1 == *"$failed"* || ${1%% *} == "${failed%% *}" || ${1#* } == "${failed#* }" ]] &&
            return 0
    done
    return 1
}

__terra_mem_finished() {
    local code=$1 folder=$2 line=$3 reply
    case ${line%% *} in terra-mem | */terra-mem | tmr)
        # `run` records its own command, and must hear at once of what is done about a failure.
        [[ $line == tmr* || ${line#* } == run\ * ]] || return 0
        __terra_mem_eager=1 __terra_mem_left=$((code ? 8 : 0))
        return 0 ;;
    esac
    __terra_mem_trail+=("$code" "$folder" "$line")
    if ((code)); then
        __terra_mem_failed+=("$line") __terra_mem_left=8
    else
        __terra_mem_left=$((__terra_mem_left - 1))
        [[ $__terra_mem_eager ]] || __terra_mem_related "$line" || return 0
    fi
    reply=$(printf '%s\0' "${__terra_mem_trail[@]}" | __terra_mem_call hook shell finished)
    __terra_mem_trail=()
    [[ $reply == waiting ]] || __terra_mem_left=0
}

# The newest history entry with its number, and without its time. Call it in a subshell.
__terra_mem_newest() {
    local entry text stamp='' shown
    if unset HISTTIMEFORMAT 2>/dev/null; then
        builtin history 1
        return 0
    fi
    # The format is read-only, so the time is cut off, if it has the shape of the present one.
    [[ ! ${HISTTIMEFORMAT-} ]] || printf -v stamp "%($HISTTIMEFORMAT)T" -1 2>/dev/null || return 0
    entry=$(builtin history 1)
    text=${entry#*[0-9][ *] }
    shown=${text:0:${#stamp}}
    [[ ${shown//[0-9]/0} != "${stamp//[0-9]/0}" ]] || printf %s "${entry%"$text"}${text:${#stamp}}"
}

__terra_mem_prompt() {
    local code=$? folder=$__terra_mem_cwd mark=${HISTCMD-} count='\#' entry='' new=1
    __terra_mem_cwd=$PWD __terra_mem_typed=''
    if ((__terra_mem_modern)); then
        count=${count@P}
        [[ $count != "$__terra_mem_count" ]] || new='' # Enter on an empty line
        __terra_mem_count=$count
    fi
    # Prompt commands that load other terminals' history must run between our two.
    [[ ${PROMPT_COMMAND[*]-} != $__terra_mem_reload ]] || __terra_mem_shared=1
    if [[ $__terra_mem_shared && ${PROMPT_COMMAND[*]-} != "$__terra_mem_hook"*"$__terra_mem_last" ]]
    then
        new=''
        __terra_mem_join first "$__terra_mem_hook"
    elif [[ $__terra_mem_modern == 0 && ${PROMPT_COMMAND-} != "$__terra_mem_hook"* ]]; then
        __terra_mem_join first "$__terra_mem_hook"
    fi
    # The command is read from the history, which leaves the DEBUG trap to others. Where its
    # number cannot tell whether an entry is new, its text must.
    if [[ $__terra_mem_shared ]]; then
        mark=$(__terra_mem_newest)
    elif [[ $__terra_mem_modern == 0 || ${HISTCONTROL-} == *erasedups* ]]; then
        __terra_mem_in_project "$PWD" && mark=$(__terra_mem_newest)
    elif [[ $__terra_mem_mark != "$((mark - 1))" ]]; then
        new='' # no entry was added, or more than the one that was typed
    fi
    [[ $mark != "$__terra_mem_mark" && -o history ]] || new=''
    __terra_mem_mark=$mark
    [[ ! $__terra_mem_shared ]] || __terra_mem_mark='' # for $__terra_mem_last to set
    ((__terra_mem_left > 0)) || __terra_mem_failed=() __terra_mem_trail=() __terra_mem_eager=''
    case $code in 130 | 141 | 146 | 148) new='' ;; esac # interrupted or suspended
    if [[ $new && $folder ]] && ((code || __terra_mem_left > 0)) &&
        __terra_mem_in_project "$folder"; then
        entry=$(__terra_mem_newest)
        entry=${entry#*[0-9][ *] }
        [[ $entry == [![:space:]]* ]] && __terra_mem_finished "$code" "$folder" "$entry"
    fi
    return "$code"
}

# Make $2 the first or the last prompt command. With a shared history, $__terra_mem_last ends them.
__terra_mem_join() {
    local other ours others=()
    for other in ${PROMPT_COMMAND[@]+"${PROMPT_COMMAND[@]}"}; do
        for ours in "$__terra_mem_hook" "$__terra_mem_first" "$__terra_mem_last"; do
            [[ $other == "$ours" ]] && continue 2
            other=${other//"$ours"$'\n'/}
            other=${other//"$ours"/:}
        done
        others+=("$other")
    done
    if ((!__terra_mem_modern)); then
        PROMPT_COMMAND=$2${others[0]:+$'\n'}${others[0]-}
        [[ ! $__terra_mem_shared ]] || PROMPT_COMMAND+=$'\n'$__terra_mem_last
    elif [[ $1 == first ]]; then
        PROMPT_COMMAND=("$2" "${others[@]}" ${__terra_mem_shared:+"$__terra_mem_last"})
    else
        # Each element is given the command's own $?, and PROMPT_COMMAND=... sets only the first.
        PROMPT_COMMAND=("${others[0]-}" "${others[@]:1}" "$2")
    fi
}

# Runs once, at the first prompt, when the rest of the rc file has had its say.
__terra_mem_settle() {
    local pair other
    for pair in 'tm=' 'tmr= run --' 'tmq= recall' 'tmx= procedure replay'; do
        type "${pair%%=*}" >/dev/null 2>&1 && continue
        # shellcheck disable=SC2139
        alias "${pair%%=*}=terra-mem${pair#*=}"
        complete -o default -F __terra_mem_complete "${pair%%=*}"
    done
    [[ $(declare -f) != $__terra_mem_reload ]] || __terra_mem_shared=1
    if [[ $1 && $__terra_mem_modern == 1 ]]; then
        # Hooks built on a DEBUG trap take whatever follows their prompt command for the user's.
        __terra_mem_join first "$__terra_mem_hook"
        for other in "${PROMPT_COMMAND[@]:1}"; do eval "$other"; done
    else
        __terra_mem_join last "$__terra_mem_hook"
    fi
    __terra_mem_cwd=''
    __terra_mem_prompt
    [[ ! $__terra_mem_shared ]] || __terra_mem_mark=$(__terra_mem_newest)
}

__terra_mem_complete() {
    local word words IFS=$' \t\n'
    read -ra words <<<"${BASH_ALIASES[$1]-terra-mem}"
    COMPREPLY=()
    while IFS=$'\t' read -r word _; do
        printf -v word %q "$word"
        COMPREPLY+=("$word")
    done < <(__terra_mem_call shell-init bash --complete -- \
        "${words[@]:1}" "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
}

complete -o default -F __terra_mem_complete terra-mem
__terra_mem_join last "$__terra_mem_first"

fi
