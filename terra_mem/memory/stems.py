"""A word's stem, exactly as the index has it. SQLite shows its stemmer only through a table."""

import _sqlite3 as sqlite3  # as in `cache`
from collections.abc import Iterable

from terra_mem.memory.cache import TOKENIZER
from terra_mem.memory.tokens import to_base_forms

MAX_KEPT = 50_000


class Stemmer:
    """One thread at a time."""

    def __init__(self) -> None:
        self._known: dict[str, str] = {}
        self._db = sqlite3.connect(":memory:", check_same_thread=False)
        self._db.executescript(
            f"CREATE VIRTUAL TABLE given USING fts5(word, content = '', tokenize = '{TOKENIZER}');"
            "CREATE VIRTUAL TABLE stems USING fts5vocab(given, instance);"
        )

    def stems(self, words: Iterable[str]) -> dict[str, str]:
        """Give many words at once: most of the cost is for the call."""
        if len(self._known) > MAX_KEPT:
            self._known.clear()
        wanted = set(words)
        if new := [word for word in wanted if word not in self._known]:
            self._known |= dict(zip(new, self._ask(new), strict=True))
        return {word: self._known[word] for word in wanted}

    def _ask(self, words: list[str]) -> list[str]:
        found = [""] * len(words)
        rows = enumerate(to_base_forms("\n".join(words)).split("\n"))
        try:
            self._db.executemany("INSERT INTO given (rowid, word) VALUES (?, ?)", rows)
            for number, stem in self._db.execute("SELECT doc, term FROM stems"):
                found[number] += stem
        finally:
            self._db.rollback()
        return [stem or word for stem, word in zip(found, words, strict=True)]
