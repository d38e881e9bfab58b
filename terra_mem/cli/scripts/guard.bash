
# The guard at the prompt: Enter first hands the line to terra-mem, inside a project.
if [[ $- == *i* ]] && ((BASH_VERSINFO[0] >= 4)) && [[ -o emacs || -o vi ]]; then

__terra_mem_guard() {
    local line=$__terra_mem_typed$READLINE_LINE again='' verdict='' action=accept-line keymap
    [[ $line != "${__terra_mem_paused-}" ]] || again=again
    if [[ $READLINE_LINE == *[![:space:]]* ]] && __terra_mem_in_project "$PWD"; then
        verdict=$(printf '%s\0' "$again" "$PWD" "$line" | __terra_mem_call hook shell proposed)
    fi
    __terra_mem_paused=''
    case $verdict in
    pause) action=redraw-current-line __terra_mem_paused=$line ;;
    block) action=redraw-current-line ;;
    *) __terra_mem_typed=$line$'\n' ;; # a continuation line is read with those before it
    esac
    for keymap in emacs vi-insert vi-command; do
        bind -m "$keymap" "\"\\e[9002~\": $action"
    done
}

for __terra_mem_keymap in emacs vi-insert vi-command; do
    bind -m "$__terra_mem_keymap" -x '"\e[9001~": __terra_mem_guard "$_"'
    bind -m "$__terra_mem_keymap" '"\e[9002~": accept-line'
    bind -m "$__terra_mem_keymap" '"\C-m": "\e[9001~\e[9002~"'
    bind -m "$__terra_mem_keymap" '"\C-j": "\e[9001~\e[9002~"'
done
unset __terra_mem_keymap

fi
