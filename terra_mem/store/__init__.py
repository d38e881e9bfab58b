"""The files that are the truth: their places, their formats, and the one way to write them.

Enter at `project` for where things lie and at `files` for the write path. Each kind of file has
its module: `card_file`, `procedure_file`, `runs`, `journal`, `evidence`, `trust` and so on.
"""
