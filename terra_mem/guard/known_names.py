"""The lists of `known_names.toml`, for the checks that are written in Python."""

from terra_mem.tables import load_table

KNOWN = load_table("guard/known_names.toml")
PROGRAMS: dict[str, list[str]] = KNOWN["programs"]
WRITERS: dict[str, list[str]] = KNOWN["writers"]
