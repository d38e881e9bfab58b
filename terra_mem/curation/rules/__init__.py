"""Rules as a person sees them: `listing` has all that hold, and `trial` tries them on the past.

`in_changes` holds git's history against them, for `check --since` too.
"""
