"""A lesson is the difference between a command that failed and one that worked.

`changes.KINDS` lists the kinds of difference, `explain` picks those that account for a pass, and
`lesson.Lesson` applies them to another command. `lessons.toml` has what they know of tools.
"""
