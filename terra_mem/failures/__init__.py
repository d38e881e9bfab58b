"""Learns why commands fail and what fixes them, and says so when it matters.

Its handlers are `warning.warn`, before a command, and those of `learning`, after one.
"""
