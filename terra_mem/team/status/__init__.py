"""What memory did lately and what waits for a person, for `status` and the report.

`outcomes` finds out what came of each thing said, `summary` counts and words that, and `waiting`
and `rule_use` list what a person can act on. Nothing here writes.
"""
