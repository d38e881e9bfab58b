"""The command line: it parses arguments, calls the packages below, and prints.

Enter at `commands`, which names the module of each command. `main` has the one error boundary,
and `output` the ways to print and to ask.
"""
