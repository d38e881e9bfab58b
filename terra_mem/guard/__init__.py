"""The guard: it says whether a command would destroy something, and runs nothing.

Enter at `check.py`. A command goes through up to three stages, each slower than the last:
`prefilter.may_match` reads its words, `prefilter.invocation_may_match` its parsed calls, and
`apply_rules` holds those against the rules, git and the disk.
A file tool is checked in `file_tools.py`, and only if `prefilter.path_may_match` its path.

A rule is one row in `rules/*.toml`, in the language of `patterns.py`. A row without patterns is
reported by a check in Python, whose programs and files are listed in `known_names.toml`.
`triggers.py` derives the prefilter from both.
"""
