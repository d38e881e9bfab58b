"""Reads the plainest forms of a rule from English, with no model.

Enter at `forms.read_plain_rule` for a sentence or two, and `passages.split_passages` for a file.
"""
