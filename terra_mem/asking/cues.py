"""Read a prompt by the word lists in `words.toml`. They give cheap signs; the agent judges."""

import re
from functools import cache, lru_cache
from itertools import filterfalse

from terra_mem.tables import load_table
from terra_mem.text.human_text import without_pastes

WORDS = "asking/words.toml"
MAX_CHARS = 2000  # at each end of a prompt; the middle of a longer one is mostly pasted
_QUOTED = r"(?s:```.*?(?:```|\Z))|(?m:^(?:>| {4}|\t).*)"


def has_cue(prompt: str) -> bool:
    """Whether it may state a lasting rule."""
    text = "\n".join(filterfalse(_is_plain_question, _sentences(prompt)))
    for phrase in _phrases("harmless"):
        text = text.replace(phrase, " - ")
    openings = _phrases("opening")
    return _holds(text, "rule") or any(line.startswith(openings) for line in text.split("\n"))


def may_take_back(prompt: str) -> bool:
    return _holds("\n".join(_sentences(prompt)), "taking_back")


def topic_words(text: str, *, without_cues: bool = False) -> set[str]:
    """The stems of the words that say what a text is about."""
    ignored = word_list("filler")
    if without_cues:
        ignored |= set("".join(_phrases("taking_back") + _phrases("vague")).split())
    return {_stem(word) for word in plain_words(text) if word not in ignored}


def plain_words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.lower().replace("'", "").replace("’", ""))


@cache
def word_list(name: str) -> frozenset[str]:
    return frozenset(load_table(WORDS)["requests"][name].split())


@lru_cache(maxsize=1)  # a prompt is asked for each kind of cue in turn
def _sentences(prompt: str) -> list[str]:
    """The person's own sentences, as plain words with a space on either side."""
    text = re.sub(_QUOTED, "\n", without_pastes(prompt))
    if len(text) > 2 * MAX_CHARS:
        text = f"{text[:MAX_CHARS]}\n{text[-MAX_CHARS:]}"
    text = text.replace(", not ", " rather than ")
    return [f" {' '.join(plain_words(part))} " for part in re.split(r"[.!?;:]\s|\n", text)]


def _is_plain_question(sentence: str) -> bool:
    """As against a reproach, such as "why do you keep...", or a sentence that starts "when"."""
    opening = sentence.lstrip().partition(" ")[0]
    return opening in word_list("questions") - {"when"} and not re.search(" (?:you|we) ", sentence)


def _holds(text: str, kind: str) -> bool:
    by_word = _phrases_by_first_word(kind)
    return any(phrase in text for word in by_word.keys() & text.split() for phrase in by_word[word])


@cache
def _phrases_by_first_word(kind: str) -> dict[str, list[str]]:
    by_word: dict[str, list[str]] = {}
    for phrase in _phrases(kind):
        by_word.setdefault(phrase.split()[0], []).append(phrase)
    return by_word


@cache
def _phrases(kind: str) -> tuple[str, ...]:
    return tuple(f" {phrase.strip()} " for phrase in load_table(WORDS)["cues"][kind].split(","))


def _stem(word: str) -> str:
    stem = re.sub(r"(?<=...)(?:ing|ed|e?s|e|er)$", "", word)
    return re.sub(r"(?<=..)([^\W\d])\1$", r"\1", stem)
