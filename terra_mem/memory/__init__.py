"""What is known in a project: the index of its files, every write of a card, and search.

Enter at `memory.Memory`. Cards change through `card_writes`, are looked up through `index` and
`queries`, and are ranked by `search`. All SQL on the index is in this package.
"""
