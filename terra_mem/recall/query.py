"""Turn pasted text into search terms. Nothing in it is ever read as syntax."""

import re
from typing import NamedTuple

from terra_mem.matching.words import printable
from terra_mem.recall import tokens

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


def parse(text: str) -> Query:
    if len(text) > MAX_CHARS:
        text = f"{text[: MAX_CHARS // 2]}\n{text[-MAX_CHARS // 2 :]}"
    text = spaced = printable(text.replace("\r", "\n").replace("\0", " "))
    if not text.isascii():
        spaced = re.sub(tokens.CJK, _paired, tokens.folded(text))
    split = [" ".join(tokens.humps(name)) for name in tokens.camel_names(spaced)]
    said = " ".join([re.sub(_NEGATED, " ", spaced), *split, *tokens.signed_words(spaced)])
    words = [word for word in words_in(said) if word not in STOP_WORDS]
    if not words:
        typed = words_in(spaced)
        return Query(text, _ends(typed, MAX_WORDS), [" ".join(typed)] * (1 < len(typed) < 20))
    names = re.findall(_COMPOUND, spaced)
    names += [re.sub(r"(?::\d{1,9}){1,2}$", "", name) for name in names if ":" in name]
    phrases = [" ".join(parts) for name in names + split if 1 < len(parts := words_in(name)) < 20]
    return Query(text, _ends(words, MAX_WORDS), _ends(phrases, MAX_PHRASES))


def words_in(text: str) -> list[str]:
    return [word.lower() for word in re.findall(tokens.WORD, text)]


def any_of(terms: list[str]) -> str:
    """An FTS5 expression. Terms hold only letters, digits and spaces, so quoting them is enough."""
    return " OR ".join(f'"{tokens.regular(term)}"' + "*" * _is_half_a_pair(term) for term in terms)


def _is_half_a_pair(term: str) -> bool:
    return len(term) == 1 and not term.isascii() and bool(re.match(tokens.CJK, term))


def _paired(run: re.Match[str]) -> str:
    return f" {' '.join(tokens.pairs(run[0])) or run[0]} "


def _ends(items: list[str], limit: int) -> list[str]:
    unique = list(dict.fromkeys(items))
    return unique if len(unique) <= limit else unique[: limit // 2] + unique[-limit // 2 :]
