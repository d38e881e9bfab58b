"""Turn history and drafts into lasting memory. None of it is on a hook's path.

Enter at `review` for what waits for a person, and at `ladder` for promotions. `history` imports
past sessions, `distilling` makes cards of them, and `skills` compiles skills.
"""
