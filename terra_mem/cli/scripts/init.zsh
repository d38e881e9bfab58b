# terra-mem for zsh. Save this file and source it from ~/.zshrc.
# It starts terra-mem only after a failure, or after a success that may have fixed one.
if [[ -o interactive ]]; then

typeset -g __terra_mem_program=@PROGRAM@
typeset -g __terra_mem_line= __terra_mem_cwd= __terra_mem_eager= __terra_mem_left=0
typeset -ga __terra_mem_failed __terra_mem_trail

__terra_mem_call() {
    emulate -L zsh
    if whence -p terra-mem >/dev/null; then
        command terra-mem "$@"
    elif [[ -x $__terra_mem_program ]]; then
        $__terra_mem_program "$@"
    fi
}

__terra_mem_in_project() {
    emulate -L zsh
    local folder=${1:A}
    until [[ -e $folder/.memory/config.toml ]]; do
        [[ $folder == ${folder:h} ]] && return 1
        folder=${folder:h}
    done
}

# Whether a command that worked could be one that failed, run again or changed.
__terra_mem_related() {
    local failed
    for failed in $__terra_mem_failed; do
        [[ $1 == *$failed* || ${1%% *} == ${failed%% *} || ${1#* } == ${failed#* } ]] && return 0
    done
    return 1
}

__terra_mem_finished() {
    local code=$1 folder=$2 line=$3 answer
    case ${line%% *} in (terra-mem | */terra-mem | tmr)
        # `run` records its own command, and must hear at once of what is done about a failure.
        [[ $line == tmr* || ${line#* } == run\ * ]] || return 0
        __terra_mem_eager=1 __terra_mem_left=$((code ? 8 : 0))
        return 0 ;;
    esac
    __terra_mem_trail+=("$code" "$folder" "$line")
    if ((code)); then
        __terra_mem_failed+=("$line")
        __terra_mem_left=8
    else
        __terra_mem_left=$((__terra_mem_left - 1))
        [[ -n $__terra_mem_eager ]] || __terra_mem_related "$line" || return 0
    fi
    answer=$(printf '%s\0' "${__terra_mem_trail[@]}" | __terra_mem_call hook shell finished)
    __terra_mem_trail=()
    [[ $answer == waiting ]] || __terra_mem_left=0
}

__terra_mem_preexec() {
    __terra_mem_line=$1 __terra_mem_cwd=$PWD
}

__terra_mem_precmd() {
    local code=$?
    emulate -L zsh
    local line=$__terra_mem_line
    __terra_mem_line=
    ((__terra_mem_left > 0)) || __terra_mem_failed=() __terra_mem_trail=() __terra_mem_eager=
    case $code in (130 | 141 | 146 | 148) line= ;; esac # interrupted or suspended
    if [[ $line == [^[:space:]]* ]] && ((code || __terra_mem_left > 0)) &&
        __terra_mem_in_project "$__terra_mem_cwd"; then
        __terra_mem_finished "$code" "$__terra_mem_cwd" "$line"
    fi
    return 0
}

# Runs once, at the first prompt, when the rest of the rc file has had its say.
__terra_mem_settle() {
    emulate -L zsh
    local pair
    for pair in 'tm=' 'tmr= run --' 'tmq= recall' 'tmx= procedure replay'; do
        whence ${pair%%=*} >/dev/null || alias "${pair%%=*}=terra-mem${pair#*=}"
    done
    (($+functions[compdef])) && compdef __terra_mem_complete terra-mem
    add-zsh-hook -d precmd __terra_mem_settle
}

__terra_mem_complete() {
    local -a found
    found=(${(f)"$(__terra_mem_call shell-init zsh --complete -- "${(@)words[2,CURRENT]}" 2>/dev/null)"})
    found=(${${found//:/\\:}/$'\t'/:})
    _describe terra-mem found || _files
}

autoload -Uz add-zsh-hook
add-zsh-hook preexec __terra_mem_preexec
add-zsh-hook precmd __terra_mem_precmd
add-zsh-hook precmd __terra_mem_settle

fi
