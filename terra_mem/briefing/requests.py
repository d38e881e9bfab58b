"""Tell a request from a "yes", a question and a "carry on", by the word lists in `words.toml`."""

import re
from functools import cache
from itertools import dropwhile

from terra_mem.asking.cues import plain_words
from terra_mem.tables import load_table

_WORDS = "briefing/words.toml"
_HOST_COMMAND = r"/[\w:-]+(?:\s|$)|!"
_UNSPACED = r"[\u0e00-\u0e7f\u3040-\u30ff\u4e00-\u9fff]"  # Thai, Japanese, Chinese
_UNSPACED_CHARS_A_WORD = 4


def is_host_command(prompt: str) -> bool:
    return re.match(_HOST_COMMAND, prompt) is not None


def says_something(prompt: str) -> bool:
    """Whether it would mean anything to a reader who has not seen what it answers."""
    return not is_host_command(prompt) and _weight(prompt) >= 2


def is_task(prompt: str) -> bool:
    """Whether it sets work that is worth carrying on, even before a file has changed."""
    if is_host_command(prompt) or is_question(prompt):
        return False
    if takes_up_work(prompt):  # it names the work, and must say more than that
        return _weight(prompt) >= 5
    return _weight(prompt) >= (2 if _asks_for_work(prompt) else 3)


def is_question(prompt: str) -> bool:
    """As against a request that is put politely, such as "can you add a test?"."""
    if _asks_for_work(prompt):
        return False
    opening = _opening(prompt)
    if opening and opening[0] in _word_list("questions"):
        return True
    is_polite = re.match(r"(?i)\W*(?:\w+\W+){0,2}(?:can|could|would|will) (?:you|we)\b", prompt)
    return prompt.endswith(("?", "？")) and not is_polite and ". " not in prompt


def takes_up_work(prompt: str) -> bool:
    table, opening = load_table(_WORDS), " ".join(_opening(prompt)) + " "
    return any(opening.startswith(f"{phrase} ") for phrase in table["resuming"]) or any(
        f" {phrase} " in f" {opening}" for phrase in table["looking_back"]
    )


def _asks_for_work(prompt: str) -> bool:
    """In "how do I add and remove users?" the second verb is still part of the question."""
    joints = r"[.?!;:] |\bthen\b" + ("" if prompt.endswith("?") else r"|\band\b")
    openings = (_opening(clause)[:1] for clause in re.split(joints, prompt))
    return any(word in _word_list("working") for opening in openings for word in opening)


def _weight(prompt: str) -> int:
    """How many of its words say something."""
    words = plain_words(re.sub(_UNSPACED, " ", prompt))
    telling = [word for word in words if len(word) > 1 and word not in _word_list("empty")]
    return len(telling) + len(re.findall(_UNSPACED, prompt)) // _UNSPACED_CHARS_A_WORD


def _opening(prompt: str) -> list[str]:
    return list(dropwhile(_word_list("preamble").__contains__, plain_words(prompt)))


@cache
def _word_list(name: str) -> frozenset[str]:
    return frozenset(load_table(_WORDS)[name].split())
