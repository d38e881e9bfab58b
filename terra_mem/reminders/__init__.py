"""Cards that an agent is told unasked, because a prompt or a file bears on them.

Each moment has a handler that chooses its cards. All of them speak through `telling.tell`.
"""
