"""Whether a prompt asks for a named job to be done, rather than merely mentioning its words."""

import re

MAX_PROMPT_CHARS = 3000
_SLACK = 4  # other words that may stand among those of a name

_FILLER = "a an and at for from in into it of on our the this that to up with my"
_LEAD_IN = (
    r"(?:(?:ok|okay|so|now|then|next|also|just|please|pls|and|finally|first|again|kindly|go ahead"
    r"|(?:can|could|would|will) (?:you|we)|let s|lets|let us|(?:it s )?time to|help me|try to"
    r"|(?:i|we|you) (?:need|want|have|d like|would like)(?: you)? to|(?:we|you) should"
    r"|(?:i|we) need|how (?:do|can|should) (?:i|we|you)|how to) )*"
)
_DOING = "run rerun do redo execute perform start trigger kick cut make replay follow ship push"
_ADVERBS = "again now please everything all first too then thanks off another new quick full"


def is_request_for(prompt: str, name: str, title: str) -> bool:
    """A request starts with a word of the name, or with a verb such as "run" and then the name."""
    names = [words for text in (name, title) if (words := _stems(text))]
    prose = re.sub(r"(?s)```.*?(?:```|$)|(?m:^\s*>.*?$)", "\n", prompt[:MAX_PROMPT_CHARS].lower())
    for clause in re.split(r"[.!?,;:](?:\s|$)|\n| (?:and then|and|then|but) ", prose):
        spaced = "".join(f"{word} " for word in re.findall(r"[^\W_]+(?:[./]\w+)*", clause))
        words = _stems(re.sub(f"^{_LEAD_IN}", "", spaced), split=False)
        if any(_is_request(words, wanted) for wanted in names):
            return True
    return False


def _is_request(words: list[str], wanted: list[str]) -> bool:
    if not words or (words[0] != wanted[0] and words[0] not in {*_stems(_DOING), wanted[-1]}):
        return False
    if len(wanted) == 1:  # "run the tests", but not "test whether the cache is warm"
        return set(words) - {*_stems(_DOING), *_stems(_ADVERBS)} - {*wanted} == set() and (
            wanted[0] in words
        )
    near = words[: len(wanted) + _SLACK]
    missing = set(wanted) - set(near)
    if words[0] != wanted[0]:  # then the name must be all of it: not "make the deploy log shorter"
        return not missing and not set(words) - {*wanted, *_stems(_DOING), *_stems(_ADVERBS)}
    stated = not {"is", "was", "are", "has", "fail", "brok", "broken", "keep"}.isdisjoint(near)
    return not stated and len(missing) <= (len(wanted) > 3)


def _stems(text: str, *, split: bool = True) -> list[str]:
    words = re.findall(r"[^\W_]+", text.lower()) if split else text.split()
    return [_stem(word) for word in words if word not in _FILLER.split()]


def _stem(word: str) -> str:
    if len(word) <= 3:
        return word
    return re.sub(r"(?<=\w{3})(?:ment|ed|e)?s?$", "", word)
