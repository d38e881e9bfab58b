"""Choose the patterns worth trying on a text, by the words that it holds."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any, Generic, TypeVar

T = TypeVar("T")

_CHARS_WORTH_AN_AUTOMATON = 20_000


class KeywordIndex(Generic[T]):
    """A hook reads one short text, and tests each word. An import is worth an automaton."""

    def __init__(self, by_word: Iterable[tuple[str, T]]) -> None:
        self._by_word = list(by_word)
        self._chars_read = 0

    def candidates_for(self, text: str) -> list[T]:
        """In the order given. A word counts inside a longer one too."""
        self._chars_read += len(text)
        if self._chars_read < _CHARS_WORTH_AN_AUTOMATON:
            return [item for word, item in self._by_word if word in text]
        found = {place for _, places in self._automaton.iter(text) for place in places}
        return [self._by_word[place][1] for place in sorted(found)]

    @cached_property
    def _automaton(self) -> Any:
        import ahocorasick

        automaton = ahocorasick.Automaton()
        for place, (word, _) in enumerate(self._by_word):
            automaton.add_word(word, (*automaton.get(word, ()), place))
        automaton.make_automaton()
        return automaton
