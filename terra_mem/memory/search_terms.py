"""Turn pasted text into search terms. Nothing in it is ever read as syntax."""

import re
from typing import NamedTuple

from terra_mem.memory import tokens
from terra_mem.text.words import strip_controls

MAX_CHARS = 20_000  # of a longer text the start and the end count, which is where errors are
MAX_WORDS = 200
MAX_PHRASES = 16

_STOP_WORDS = """
a about above after again against all also am an and any are as at be because been before being
below between both but by can could d did do does doing done during each few for from further had
has have having he her here hers herself him himself his how i if in into is it its itself just ll
m me might more most my myself no nor not of off on once only or other our ours ourselves out over
own re s same shall she should so some such t than that the their theirs them themselves then there
these they this those through to too under until up us ve very was we were what when where which
while who whom whose why will with would you your yours yourself yourselves
"""
STOP_WORDS = frozenset(_STOP_WORDS.split())
_NEGATED = r"\b[a-zA-Z]{1,8}n['’][tT]\b"
_COMPOUND = r"(?<![^\W_])[^\W_]++(?:(?:[-_./\\@=]|::?)[^\W_]++)++"


class Query(NamedTuple):
    text: str
    words: list[str]
    phrases: list[str]  # of names such as `src/a.py:12` and `getUser`, beside their single words

    @property
    def terms(self) -> list[str]:
        return self.words + self.phrases


def parse_query(text: str) -> Query:
    if len(text) > MAX_CHARS:
        text = f"{text[: MAX_CHARS // 2]}\n{text[-MAX_CHARS // 2 :]}"
    text = spaced = strip_controls(text.replace("\r", "\n").replace("\0", " "))
    if not text.isascii():
        spaced = re.sub(tokens.CJK, _to_bigrams, tokens.normalise_unicode(text))
    split = [" ".join(tokens.split_camel_case(name)) for name in tokens.camel_names(spaced)]
    said = " ".join([re.sub(_NEGATED, " ", spaced), *split, *tokens.symbol_tokens(spaced)])
    words = [word for word in words_in(said) if word not in STOP_WORDS]
    if not words:
        typed = words_in(spaced)
        whole = [" ".join(typed)] if 1 < len(typed) < 20 else []
        return Query(text, _first_and_last(typed, MAX_WORDS), whole)
    names = re.findall(_COMPOUND, spaced)
    names += [re.sub(r"(?::\d{1,9}){1,2}$", "", name) for name in names if ":" in name]
    phrases = [" ".join(parts) for name in names + split if 1 < len(parts := words_in(name)) < 20]
    return Query(text, _first_and_last(words, MAX_WORDS), _first_and_last(phrases, MAX_PHRASES))


def words_in(text: str) -> list[str]:
    return [word.lower() for word in re.findall(tokens.WORD, text)]


def fts_any_of(terms: list[str]) -> str:
    """An FTS5 expression. Terms hold only letters, digits and spaces, so quoting them is enough."""
    return " OR ".join(map(_fts_phrase, terms))


def _fts_phrase(term: str) -> str:
    phrase = f'"{tokens.to_base_forms(term)}"'
    return f"{phrase}*" if _is_single_cjk_char(term) else phrase


def _is_single_cjk_char(term: str) -> bool:
    return len(term) == 1 and not term.isascii() and bool(re.match(tokens.CJK, term))


def _to_bigrams(run: re.Match[str]) -> str:
    return f" {' '.join(tokens.bigrams(run[0])) or run[0]} "


def _first_and_last(items: list[str], limit: int) -> list[str]:
    unique = list(dict.fromkeys(items))
    return unique if len(unique) <= limit else unique[: limit // 2] + unique[-limit // 2 :]
