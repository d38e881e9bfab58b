"""The lists of `checks.toml`, for the checks that are written in Python."""

from terra_mem.tables import load_table

CHECKS = load_table("guard/checks.toml")
PROGRAMS: dict[str, list[str]] = CHECKS["programs"]
WRITERS: dict[str, list[str]] = CHECKS["writers"]
