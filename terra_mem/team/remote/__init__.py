"""Share memory through another git repository. Enter at `exchange.push` and `exchange.pull`.

`registry` keeps the names of the remotes.
"""
