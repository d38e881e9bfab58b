#!/bin/sh
# Tell the user that terra-mem is not on PATH: once, and again only after it has been seen there.
# The plugin's other hooks are silent without it.

told=${CLAUDE_PLUGIN_DATA:+$CLAUDE_PLUGIN_DATA/told-missing}
message="[terra-mem fault] The terra-mem plugin cannot find the terra-mem command on PATH, so \
nothing is guarded or remembered. Install the command as its README says, then run \
\`terra-mem init\` in your project."

if command -v terra-mem >/dev/null; then
    [ -d "$told" ] && command -p rmdir "$told"
    echo '{}'
elif [ -d "$told" ]; then
    echo '{}'
else
    [ -n "$told" ] && command -p mkdir -p "$told"
    if [ "${COPILOT_PLUGIN_ROOT:-none}" = "$CLAUDE_PLUGIN_ROOT" ]; then
        printf '{"type": "progress", "message": "%s"}\n' "$message"
    else
        printf '{"systemMessage": "%s"}\n' "$message"
    fi
fi
