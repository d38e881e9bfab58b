"""The face that hosts and shells call at each event.

A spawned hook enters at `entry.main`. `responder.HookResponder` turns a host's payload into its
reply, for the MCP server too, and `shell` answers the scripts of `shell-init`.
"""
