"""The MCP face: it parses a tool call, asks the packages below, and words the reply.

Enter at `tools`, which lists the tools; `parameters` has what they take. `server` speaks the
protocol, and `stdio` runs it as a process.
"""
