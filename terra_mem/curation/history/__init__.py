"""Past sessions: list them, import them, and replay them to see what memory would have caught.

Enter at `sessions`, `session_import` or `backtest`.
"""
