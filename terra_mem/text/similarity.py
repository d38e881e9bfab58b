"""Tell two wordings of one lesson from two lessons that are worded alike.

Merging the wrong pair loses knowledge, and keeping a duplicate only costs a line. So two texts
are the same only if one says all that the other does, in the same order, and hardly more.
"""

import re

from rapidfuzz.distance import OSA

MAX_ADDED_SHARE = 0.2
MAX_ADDED_WORDS = 4

_FILLER = frozenset(
    """a an the this that these those it its is are was were be been being am has have had do does
    did will would shall should must need needs can could please always just also very really
    simply you your we our us i they their them there here so then of on in at by for to as and
    with via because since when whenever which make sure ensure remember note otherwise
    else first""".split()  # noqa: SIM905
)
# One of these more or less turns a statement round, or narrows it.
_DECISIVE = frozenset(
    """not without except unless only avoid stop instead rather before after until if but or
    disable disabled enable enabled off skip drop remove forbid forbidden ban banned deprecated
    obsolete broken fails wrong bad unsafe rarely seldom less more least most under over above
    below old new longer formerly optional staging production prod dev test ci local linux macos
    windows zero one two three four five six seven eight nine ten twice half""".split()  # noqa: SIM905
)
RELATING = frozenset(("not", "instead", "before", "after", "over", "than", "from", "into"))
_NEGATION = r"\b(?:(?:do|does|did|is|are|was|must|should|ca|wo)n['’]?t|cannot|never|no)\b"
_WORD = r"[-~$@./]{0,3}\w+(?:[-./:@=]+\w+)*[+#%]{0,2}|[<>!=]=?"


def is_paraphrase(one: str, other: str) -> bool:
    """Whether two texts differ only in filler, inflection, typos and a few harmless words."""
    shorter, longer = sorted((content_words(one), content_words(other)), key=len)
    spare = len(longer) - len(shorter)
    if not shorter or spare > min(MAX_ADDED_WORDS, len(longer) * MAX_ADDED_SHARE):
        return False
    matched = 0
    for word in longer:
        if matched < len(shorter) and _is_same_word(word, shorter[matched]):
            matched += 1
        elif word in _DECISIVE or not _is_prose(word):
            return False
    return matched == len(shorter)


def is_redundant_title(title: str, text: str) -> bool:
    """Whether a title only picks words from a text. One whose order has a meaning never does."""
    wanted, known = content_words(title), set(content_words(text))
    return RELATING.isdisjoint(wanted) and all(
        any(_is_same_word(word, other) for other in known) for word in wanted
    )


def content_words(text: str) -> list[str]:
    """The words that carry a text's meaning, in order. Flags keep their case: `-d` is not `-D`."""
    plain = re.sub(r"(?i)\brather than\b", "instead of", re.sub(f"(?i){_NEGATION}", "not", text))
    words = re.findall(_WORD, plain)
    folded = (word if word[0] == "-" else word.casefold() for word in words)
    return [word for word in folded if word not in _FILLER]


def content_stems(text: str) -> list[str]:
    """The same without inflection. The words that relate two others stay whole."""
    words = content_words(text)
    return [_stem(word) if _is_prose(word) and word not in RELATING else word for word in words]


def _is_same_word(one: str, other: str) -> bool:
    if one == other:
        return True
    if not (_is_prose(one) and _is_prose(other)):
        return False
    if _stem(one) == _stem(other):
        return True
    # A slip drops, doubles or swaps a letter. Replacing one can make another name: mysql, mssql.
    slipped = len(one) != len(other) or sorted(one) == sorted(other)
    long_enough = min(len(one), len(other)) >= 6 and one[0] == other[0]
    return slipped and long_enough and OSA.distance(one, other, score_cutoff=1) <= 1


def _is_prose(word: str) -> bool:
    return word.isalpha() and word < "\u2e80" and word not in ("http", "https")


def _stem(word: str) -> str:
    stem = re.sub(r"(?<=...)(?:ing|ed|es|s|e)$", "", word)
    return re.sub(r"(?<=..)(.)\1$", r"\1", stem).removesuffix("e")
