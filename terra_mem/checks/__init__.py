"""Checks: procedures that hooks run before a turn ends, or before a commit or push.

`gate` decides what the agent hears, and `running` replays one. See docs/checks.md.
"""
