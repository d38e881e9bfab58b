"""The face that hosts and shells call at each event.

A hook first tries `terra_mem.relay`, which asks the `listener` of a running MCP server, and else
enters at `entry.main`. For both, `responder.HookResponder` turns a host's payload into its reply.
`shell` answers the scripts of `shell-init`.
"""
