"""Sequences of commands that worked: keep them, replay them, and notice when they stop working.

Enter at `library` to find or change one, at `replay` to run it, and at `health` for how well it
works. Hooks enter at `handlers`.
"""
