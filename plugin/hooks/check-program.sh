#!/bin/sh
# Tell the user that terra-mem is not on PATH: the plugin's other hooks are silent without it.
# A headless session may not show the notice, so it comes again after a day.

told=${CLAUDE_PLUGIN_DATA:+$CLAUDE_PLUGIN_DATA/told-missing}
message="[terra-mem fault] The terra-mem plugin cannot find the terra-mem command on PATH, so \
nothing is guarded or remembered. Install the command as its README says, then run \
\`terra-mem init\` in your project."

if command -v terra-mem >/dev/null; then
    [ -d "$told" ] && command -p rmdir "$told"
    echo '{}'
elif [ -d "$told" ] && [ -n "$(command -p find "$told" -mtime -1)" ]; then
    echo '{}'
else
    [ -n "$told" ] && command -p mkdir -p "$told" && command -p touch "$told"
    if [ "${COPILOT_PLUGIN_ROOT:-none}" = "$CLAUDE_PLUGIN_ROOT" ]; then
        printf '{"type": "progress", "message": "%s"}\n' "$message"
    else
        printf '{"systemMessage": "%s"}\n' "$message"
    fi
fi
