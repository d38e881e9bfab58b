"""Keeps a person's corrections as cards, and holds an agent's acts against their rules.

Its handlers are `corrections.learn`, on a prompt, and those in `enforce`. `acts.find_breach` says
whether one act breaks one rule; `command_acts` and `session_work` find the acts.
"""
