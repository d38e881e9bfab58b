"""What each term of a prompt is worth, should a card share it."""

import re
from functools import cache, lru_cache
from typing import NamedTuple

from terra_mem.reminders import rarity
from terra_mem.reminders.prompt_terms import (
    Sentence,
    Term,
    is_ideographic,
    read_sentences,
    split_sentences,
)
from terra_mem.text.words import strip_controls

MAX_CHARS = 8_000  # of a longer prompt the start and the end count, where people say what they want
COMMON = 3.0  # the rarity at which a word is worth nothing
PART = 0.5  # the share for a word inside an identifier
JOINED = 0.6  # the share for one inside a path or a dotted name
IDENTIFIER = 18.0  # for one such as `merge_carts`, beside its words
WELL_KNOWN = 11.5  # the rarity up to which `GitHub` or `user_id` is a word like any other
PAIR = 7.0  # for two words that stand together in the card too
NAME = 12.0  # more, where both write a word or a pair as code, however many cards have its words
FOREIGN_UNLISTED = 10.0  # those tables are short, so a word that they lack may be ordinary
FOREIGN_EVERYDAY = 9.5

# A slash command, an address, and what a host puts in the place of an attachment.
_NOT_SAID = r"\A/[\w:-]+(?!\S)|https?://(?!localhost)\S+|\[(?:Image|Pasted text) #\d[^\]\n]{0,30}\]"
# The plain words that end a line such as "open a.txt: too many open files".
_MESSAGE = r"(?m): ((?:[A-Za-z]{1,20} ){3,11}[A-Za-z]{1,20})\.?\s*$"
MAX_MESSAGES = 4
# Work on wording, looks and git. It names many things of a project and depends on few.
_CHORES = """
align bigger blog branch button center color colour comment commit describe description diagram diff
docstring draft explain font footer git header heading icon indentation label link logo margin
misspelled padding placeholder pr readme rebase smaller spelling squash summarise summarize tooltip
typo wording
"""


class Clue(NamedTuple):
    """One sentence of a prompt."""

    text: str
    words: dict[str, float]  # by stem
    pairs: set[str]  # weighed only once a card shares them
    names: dict[str, float]
    chores: set[str]
    is_at_end: bool = False  # one of the first or the last two


class Prompt(NamedTuple):
    text: str
    clues: list[Clue]
    typed: dict[str, str]  # by stem, how to ask the index for it
    messages: list[str]  # what may be pasted errors
    identifiers: set[str]
    unlisted: set[str]  # words that no table has


def weigh_prompt(text: str) -> Prompt:
    if len(text) > MAX_CHARS:
        text = f"{text[: MAX_CHARS // 2]}\n{text[-MAX_CHARS // 2 :]}"
    text = strip_controls(text)
    sentences = read_sentences(split_sentences(re.sub(_NOT_SAID, " ", text)))
    terms = [item for sentence in sentences for item in sentence.terms.items()]
    is_foreign = rarity.is_foreign({stem for stem, _ in terms})
    clues = [_clue(sentence, is_foreign) for sentence in sentences if sentence.terms]
    for end in {*range(len(clues))[:2], *range(len(clues))[-2:]}:
        clues[end] = clues[end]._replace(is_at_end=True)
    typed = {stem: part for _, term in terms for stem, part in term.parts.items()}
    typed |= {stem: term.typed for stem, term in terms}
    identifiers = {stem for stem, term in terms if _is_identifier(stem, term)}
    unlisted = {stem for stem in typed if rarity.english().get(stem) == rarity.UNLISTED}
    messages = list(dict.fromkeys(re.findall(_MESSAGE, text)))[:MAX_MESSAGES]
    return Prompt(text, clues, typed, messages, identifiers, set() if is_foreign else unlisted)


def weigh_pair(pair: str) -> float:
    return PAIR * _surprise(pair)


@cache
def _chores() -> Sentence:
    return read_sentences([_CHORES])[0]


def _clue(sentence: Sentence, is_foreign: bool) -> Clue:
    words: dict[str, float] = {}
    for stem, term in sentence.terms.items():
        if _is_identifier(stem, term):
            words[stem] = IDENTIFIER
            for part in term.parts:
                words.setdefault(part, PART * _weight(part, is_foreign))
        else:
            words[stem] = _weight(stem, is_foreign) * (JOINED if term.is_joined else 1)
    # A pair of characters that overlaps an everyday word lies across two words.
    everyday = {c for stem in words if not words[stem] and is_ideographic(stem) for c in stem}
    words = {s: weight for s, weight in words.items() if weight > 0 and everyday.isdisjoint(s)}
    pairable = {stem for stem in words if not stem.isdigit()}
    pairs = {pair for pair in sentence.pairs if pairable.issuperset(pair.split(" "))}
    names = {name: NAME * _surprise(name) for name in sentence.names & {*pairs, *words}}
    return Clue(sentence.text, words, pairs, names, _chores().terms.keys() & sentence.terms.keys())


def _is_identifier(stem: str, term: Term) -> bool:
    return bool(term.parts) and rarity.english().get(stem) > WELL_KNOWN


@lru_cache(maxsize=4096)
def _weight(stem: str, is_foreign: bool) -> float:
    found = rarity.english().get(stem)
    if is_foreign or is_ideographic(stem):
        if rarity.other_languages().get(stem) < FOREIGN_EVERYDAY:
            return 0
        found = min(found, FOREIGN_UNLISTED)
    return found - COMMON


def _surprise(term: str) -> float:
    """From 1 for a word or pair that prompts seldom have, to 0 for "commit message"."""
    return min(max((rarity.english().get(term) - 7.5) / 5, 0), 1)
