"""Keeps a person's corrections as cards, and holds commands against them.

Its handlers are `corrections.learn`, on a prompt, and `preferences.check`, before a command.
"""
