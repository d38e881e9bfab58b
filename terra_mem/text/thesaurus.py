"""Find the project's concepts in text, with one automaton."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any, NamedTuple

from terra_mem.text.words import command_words


class Concept(NamedTuple):
    name: str
    synonyms: list[str]  # the project says `name` for these, and running one is paused
    related: list[str]  # these only tag and widen searches
    origin: str  # team or starter
    file: str = ""

    @property
    def terms(self) -> list[str]:
        return [normalise_term(self.name), *self.synonyms, *self.related]


class ConceptMatch(NamedTuple):
    term: str
    concept: Concept

    @property
    def kind(self) -> str:
        if self.term in self.concept.synonyms:
            return "synonym"
        return "name" if self.term == normalise_term(self.concept.name) else "related"


class Thesaurus:
    def __init__(self, concepts: Iterable[Concept]) -> None:
        self._given = list(concepts)

    @cached_property
    def concepts(self) -> list[Concept]:
        """A later concept extends an earlier one of the same name."""
        by_name: dict[str, Concept] = {}
        for concept in self._given:
            if earlier := by_name.pop(normalise_term(concept.name), None):
                concept = concept._replace(
                    synonyms=list(dict.fromkeys(concept.synonyms + earlier.synonyms)),
                    related=list(dict.fromkeys(concept.related + earlier.related)),
                )
            by_name[normalise_term(concept.name)] = concept
        return list(by_name.values())

    def files(self, origin: str) -> list[Concept]:
        """Each concept as its own file has it, before those of one name are merged."""
        return [concept for concept in self._given if concept.origin == origin]

    def matches(self, text: str) -> list[ConceptMatch]:
        """Whole-word matches, leftmost and longest first, none overlapping."""
        found, covered = [], 0
        for start, end, match in sorted(self._spans(text), key=lambda s: (s[0], -s[1])):
            if start >= covered:
                found.append(match)
                covered = end
        return found

    def entities(self, text: str) -> list[str]:
        return list(dict.fromkeys(match.concept.name for match in self.matches(text)))

    def synonyms_among(self, words: set[str]) -> list[ConceptMatch]:
        """Those whose words all occur, in any order: options may come between them in a command."""
        found = [
            ConceptMatch(synonym, concept)
            for word in sorted(words & self._by_first_word.keys())
            for synonym, concept in self._by_first_word[word]
        ]
        return [match for match in found if words.issuperset(command_words(match.term))]

    def synonym_starts(self) -> list[str]:
        """Without one of these words, `synonyms_among` finds nothing."""
        return list(self._by_first_word)

    @cached_property
    def _by_first_word(self) -> dict[str, list[tuple[str, Concept]]]:
        table: dict[str, list[tuple[str, Concept]]] = {}
        for concept in self._given:
            for synonym in concept.synonyms:
                first = synonym if synonym.isalnum() else "".join(command_words(synonym)[:1])
                table.setdefault(first, []).append((synonym, concept))
        return table

    def _spans(self, text: str) -> list[tuple[int, int, ConceptMatch]]:
        if not self.concepts:
            return []
        text = normalise_term(text)
        spans = []
        for last, (term, concept) in self._automaton.iter(text):
            start, end = last + 1 - len(term), last + 1
            if _is_boundary(text, start) and _is_boundary(text, end):
                spans.append((start, end, ConceptMatch(term, concept)))
        return spans

    @cached_property
    def _automaton(self) -> Any:
        import ahocorasick

        # A later claim on a term wins: the team's over the starter's, and a synonym over the rest.
        claims = {term: concept for concept in self.concepts for term in concept.terms}
        claims |= {term: concept for concept in self.concepts for term in concept.synonyms}
        automaton = ahocorasick.Automaton()
        for term, concept in claims.items():
            automaton.add_word(term, (term, concept))
        automaton.make_automaton()
        return automaton


def normalise_term(text: str) -> str:
    return " ".join(text.lower().split())


def _is_boundary(text: str, position: int) -> bool:
    # Scripts from U+2E80 up, such as Chinese and Japanese, put no spaces between words.
    around = text[max(position - 1, 0) : position + 1]
    return len(around) < 2 or not all((c.isalnum() or c == "_") and c < "\u2e80" for c in around)
