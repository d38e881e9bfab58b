# terra-mem for fish. Save this file as ~/.config/fish/conf.d/terra-mem.fish.
# It starts terra-mem only after a failure, or after a success that may have fixed one.
if status is-interactive

set -g __terra_mem_program @PROGRAM@
set -g __terra_mem_left 0

function __terra_mem_call
    if command -q terra-mem
        command terra-mem $argv
    else if test -x $__terra_mem_program
        $__terra_mem_program $argv
    end
end

function __terra_mem_in_project -a folder
    while not test -e "$folder/.memory/config.toml"
        test -n "$folder"; or return 1
        set folder (string split -r -m1 / -- $folder)[1]
    end
    return 0
end

# Whether a command that worked could be one that failed, run again or changed.
function __terra_mem_related -a line
    set -l words (string split -m1 ' ' -- $line)
    for failed in $__terra_mem_failed
        set -l other (string split -m1 ' ' -- $failed)
        if test "$words[1]" = "$other[1]"
            or test "$words[-1]" = "$other[-1]"
            or string replace -q -- $failed '' $line
            return 0
        end
    end
    return 1
end

function __terra_mem_finished -a code folder line
    if string match -qr '^(\S*/)?(terra-mem|tm[rqx]?)( |$)' -- $line
        # `run` records its own command, and must hear at once of what is done about a failure.
        string match -qr '^(tmr|\S+ run) ' -- $line; or return
        set -g __terra_mem_eager 1
        set -g __terra_mem_left 8
        test $code -eq 0; and set -g __terra_mem_left 0
        return
    end
    set -ga __terra_mem_trail $code $folder $line
    if test $code -ne 0
        set -ga __terra_mem_failed $line
        set -g __terra_mem_left 8
    else
        set -g __terra_mem_left (math $__terra_mem_left - 1)
        set -q __terra_mem_eager; or __terra_mem_related $line; or return
    end
    set -l reply (string join0 -- $__terra_mem_trail | __terra_mem_call hook shell finished)
    set -e __terra_mem_trail
    test "$reply" = waiting; or set -g __terra_mem_left 0
end

function __terra_mem_preexec --on-event fish_preexec
    set -g __terra_mem_cwd (pwd -P)
    set -g __terra_mem_generation $status_generation
end

function __terra_mem_postexec --on-event fish_postexec -a line
    set -l code $status
    if test $__terra_mem_left -le 0
        set -e __terra_mem_failed
        set -e __terra_mem_trail
        set -e __terra_mem_eager
    end
    # `set` and background jobs leave the status of the command before them.
    test "$status_generation" = "$__terra_mem_generation"; and set code 0
    contains $code 130 141 146 148; and return # interrupted or suspended
    if test $code -ne 0 -o $__terra_mem_left -gt 0
        and test -z "$fish_private_mode" -a -n "$__terra_mem_cwd"
        and string match -qr '\A\S' -- $line
        and __terra_mem_in_project $__terra_mem_cwd
        __terra_mem_finished $code $__terra_mem_cwd $line
    end
end

# Runs once, at the first prompt, when the rest of the configuration has had its say.
function __terra_mem_settle --on-event fish_prompt
    functions -e __terra_mem_settle
    for pair in 'tm=' 'tmr= run --' 'tmq= recall' 'tmx= procedure replay'
        set -l parts (string split = -- $pair)
        set -l words (string split -n ' ' -- $parts[2])
        type -q $parts[1]; or abbr -q $parts[1]; and continue
        function $parts[1] --wraps "terra-mem$parts[2]" --inherit-variable words
            terra-mem $words $argv
        end
    end
end

function __terra_mem_complete
    set -l words (commandline -opc)[2..]
    set -l current (commandline -ct)
    __terra_mem_call shell-init fish --complete -- $words "$current" 2>/dev/null | string match '*'
    or __fish_complete_path "$current"
end

complete -c terra-mem -e
complete -c terra-mem -f -a '(__terra_mem_complete)'

end
