"""Reading and running command lines.

Enter at `command.Command`, which parses a line into the programs that it would run. For each,
`layers.layers` says what runs inside what and `purpose.purpose` says what it is for; both know
only what `tools.toml` tells them. `errors.diagnose` finds why a command failed, and `runner` runs
one.
"""
