"""Cut a prompt or a card into sentences, and each sentence into the terms that are compared."""

import re
from collections.abc import Iterable
from functools import cache, lru_cache
from itertools import pairwise
from typing import NamedTuple

from terra_mem.memory import tokens
from terra_mem.memory.search_terms import STOP_WORDS
from terra_mem.memory.stems import Stemmer

_MAX_WORD_CHARS = 60  # a longer one is a hash or a blob
_SENTENCE_END = r"(?<=[.!?])(?<!\be\.g\.)(?<!\bi\.e\.)[ \t]+|\n"
# A flag, a word with what is said of it ("isn't", "C++"), or an identifier; then what follows it.
_TOKEN = r"(--[a-zA-Z][\w-]*|[a-zA-Z]+(?:n't|\+\+|#(?!\w))|\w+)((?:(?!--[a-zA-Z])\W)*)"
_JOINS = {".", "/", "::", ":", "\\", "+", "=", "@", "->"}  # as in `tax/calc.py` and `ctrl+c`
# Beside the stop words of a search: these fill out speech, and are never what it is about.
_FILLERS = """
actually already always another anything anymore around away back cannot cant currently didnt doesnt
dont either else even ever every everything get gets getting give got im instead isnt ive let lets
like look looked looking looks lot make makes many may maybe much must need needs never next nothing
ok okay one please pls probably put quite rather really right say says see seem seems since somehow
something sometimes still sure take takes thanks thats thing things think though use used uses using
via want wants way well whats whether without wont yes yet
"""
_SAYS_NOTHING = STOP_WORDS | frozenset(_FILLERS.split())
_HIRAGANA = "[\u3041-\u3096]"  # in Japanese, the grammar


class Term(NamedTuple):
    typed: str  # as the index is asked for it; for an identifier, its parts
    parts: dict[str, str]  # an identifier's words, by stem
    is_joined: bool  # it is only ever a piece of a path or a dotted name


class Sentence(NamedTuple):
    text: str
    terms: dict[str, Term]  # by stem, in order. `merge_carts` and `mergeCarts` have the same
    pairs: set[str]  # two stems that stand together, with a space between them
    names: set[str]  # the stems and pairs that are written as code: `reconcile()`, `Order.find`

    @property
    def stems(self) -> set[str]:
        """With the words inside its identifiers."""
        return {*self.terms, *(part for term in self.terms.values() for part in term.parts)}


class _Token(NamedTuple):
    word: str  # empty for one that says nothing
    parts: tuple[str, ...]
    gap: str


def split_sentences(text: str) -> list[str]:
    if not text.isascii():
        text = text.replace("。", "。\n")
    return list(dict.fromkeys(filter(None, map(str.strip, re.split(_SENTENCE_END, text)))))


def read_sentences(texts: Iterable[str]) -> list[Sentence]:
    tokenised = [(text, _tokens(text)) for text in texts]
    distinct = set().union(*(found for _, found in tokenised))
    words = (word for token in distinct for word in (token.word, *token.parts))
    stems = _stemmer().stems(filter(None, words))
    return [_sentence(text, found, stems) for text, found in tokenised]


def is_ideographic(word: str) -> bool:
    """Whether it is a pair of characters from a script that does not mark its words."""
    return word >= "\u3041" and bool(re.match(tokens.CJK, word))


@cache
def _stemmer() -> Stemmer:
    return Stemmer()


def _tokens(text: str) -> list[_Token]:
    if not text.isascii():
        text = tokens.normalise_unicode(text).replace("’", "'")
        text = re.sub(tokens.CJK, _to_bigrams, text) if max(text, default="") >= "\u3041" else text
    return [_token(typed, gap) for typed, gap in re.findall(_TOKEN, f"{text} ")]


def _to_bigrams(run: re.Match[str]) -> str:
    pairs = (pair for pair in tokens.bigrams(run[0]) if not re.search(_HIRAGANA, pair))
    return f", {', '.join(pairs)}, "


@lru_cache(maxsize=8192)
def _token(typed: str, gap: str) -> _Token:
    word = typed.lower()
    if word in _SAYS_NOTHING or word.endswith("n't") or not 1 < len(word) <= _MAX_WORD_CHARS:
        return _Token("", (), gap)
    if word.isalnum() and typed[1:] == word[1:]:
        return _Token(word, (), gap)
    if symbols := tokens.symbol_tokens(word.replace("_", "-")):
        return _Token(symbols[0], tuple(re.findall(r"[a-z0-9]{2,}", word)), gap)
    parts = " ".join(tokens.split_camel_case(typed)).replace("_", " ").lower().split()
    return _Token("".join(parts), tuple(parts) if len(parts) > 1 else (), gap)


def _sentence(text: str, found: list[_Token], stems: dict[str, str]) -> Sentence:
    terms: dict[str, Term] = {}
    pairs, names = set[str](), set[str]()
    for (last_word, _, last_gap), (word, parts, gap) in pairwise([_Token("", (), ""), *found]):
        if not word:
            continue
        stem, follows_join = stems[word], last_gap in _JOINS
        is_joined = follows_join or gap in _JOINS
        if not (is_joined and stem in terms):
            terms[stem] = _term(word, parts, stems, is_joined)
        if last_word and (follows_join or last_gap in (" ", "-")):
            pairs.add(pair := f"{stems[last_word]} {stem}")
            if follows_join:
                names.add(pair)
        if gap.startswith("()"):
            names.add(stem)
    return Sentence(text, terms, pairs, names)


def _term(word: str, parts: tuple[str, ...], stems: dict[str, str], is_joined: bool) -> Term:
    if not parts:
        return Term(word, {}, is_joined)
    typed = " ".join(parts) if "".join(parts) == word else word
    telling = {stems[part]: part for part in parts if part[1:] and part not in STOP_WORDS}
    return Term(typed, telling, is_joined)
