
# The guard at the prompt: Enter first hands the line to terra-mem, inside a project.
if status is-interactive

function __terra_mem_guard
    set -l line (commandline -b | string collect)
    set -l folder (pwd -P)
    set -l again ''
    set -l answer
    test "$line" = "$__terra_mem_paused"; and set again again
    set -e __terra_mem_paused
    if string match -qr '\S' -- "$line"; and __terra_mem_in_project $folder
        set answer (string join0 -- $again $folder $line | __terra_mem_call hook shell proposed 2>&1)
    end
    if set -q answer[2]
        printf '%s\n' '' $answer[..-2] >&2
        commandline -f repaint
    end
    test "$answer[-1]" = pause; and set -g __terra_mem_paused $line
    contains -- "$answer[-1]" pause block; or commandline -f execute
end

for __terra_mem_mode in default insert
    bind -M $__terra_mem_mode \r __terra_mem_guard
    bind -M $__terra_mem_mode \n __terra_mem_guard
end
set -e __terra_mem_mode

end
