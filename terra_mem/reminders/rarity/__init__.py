"""How surprising a word is in a prompt. A store is too small to tell: there every word is rare.

A word's rarity is minus the natural logarithm of its share of all words: about 7 for "fix", 10 for
"cart" and 12 for "misspelling". `training/word_rarity.py` writes the tables.
"""

import os
from bisect import bisect_left
from collections.abc import Collection
from functools import cache, lru_cache

UNLISTED = 15.5  # a name, most likely


class RarityTable:
    """Its sorted lines are searched as they are: making a dictionary would take a hook too long."""

    def __init__(self, name: str) -> None:
        with open(os.path.join(os.path.dirname(__file__), name), "rb") as file:
            self._lines = file.read().split(b"\n")
        self.get = lru_cache(maxsize=4096)(self._search)

    def _search(self, term: str) -> float:
        """Of a stem, or of two with a space between them."""
        key = f"{term}\t".encode(errors="replace")
        line = self._lines[bisect_left(self._lines, key, hi=len(self._lines) - 2)]
        return float(line[len(key) :]) if line.startswith(key) else UNLISTED


@cache
def english() -> RarityTable:
    """English, as it is written to a coding agent."""
    return RarityTable("english.tsv")


@cache
def other_languages() -> RarityTable:
    """Only the commonest words of each."""
    return RarityTable("other_languages.tsv")


def is_foreign(stems: Collection[str]) -> bool:
    """Whether more of these are everyday words of another language than of English."""
    rare = [stem for stem in stems if english().get(stem) > 9]
    everyday = sum(other_languages().get(stem) < 8 for stem in rare) if len(rare) > 1 else 0
    return everyday > max(1, (len(stems) - len(rare)) / 2)
