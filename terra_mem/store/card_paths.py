"""Which files a card is about: those of its `paths` key, or else those that its text names."""

import os
import re
from collections.abc import Iterator
from functools import lru_cache

from terra_mem.errors import InvalidInput, Refused
from terra_mem.store import file_keys
from terra_mem.store.cards import PITFALL_TYPES, Card
from terra_mem.store.rule_validation import check_path_pattern
from terra_mem.text.code_names import find_paths
from terra_mem.text.path_patterns import is_plain

MAX_PATTERNS = 100
MAX_NAMED = 8  # a body that names more is a list, and is about none of them
# A body points to these, and is not about them.
_GUIDES = {"README.md", "CONTRIBUTING.md", "CHANGELOG.md", "AGENTS.md", "CLAUDE.md", "GEMINI.md"}


def is_about_files(card: Card) -> bool:
    """Whether it was tied to files on purpose, and so is told when the agent comes to one."""
    return bool(card.texts("paths"))


def usable_patterns(card: Card) -> tuple[str, ...]:
    """A pattern that is invalid costs only itself."""
    return tuple(p for p in card.texts("paths")[:MAX_PATTERNS] if not _problem_of(p))


def path_problems(patterns: list[str]) -> list[str]:
    problems = []
    if len(patterns) > MAX_PATTERNS:
        problems.append(f"`paths` holds at most {MAX_PATTERNS} patterns; name their folder")
    if patterns and all(pattern[0] == "!" for pattern in patterns):
        problems.append("`paths` only leaves files out; name some that the card is about")
    for pattern in patterns[:MAX_PATTERNS]:
        problems += filter(None, [_problem_of(pattern)])
    return problems


def as_patterns(given: list[str], root: str) -> list[str]:
    """What a person or an agent gave for `paths`, who may well have pasted a file's name."""
    patterns = []
    for text in filter(None, map(str.strip, given)):
        # `/app/` may well mean that folder of a project which is itself at /app.
        if text.startswith(root + "/") and not os.path.lexists(root + text):
            text = text.removeprefix(root)
            text = text[1:] if "/" in text.strip("/") else text
        if "[" in text and os.path.lexists(f"{root}/{text}"):
            text = re.sub(r"[][]", r"\\\g<0>", text)
        patterns.append(text)
    if problems := path_problems(patterns):
        raise InvalidInput("; ".join(problems))
    return list(dict.fromkeys(patterns))


def is_history(card: Card) -> bool:
    """Whether it only reports what happened, and so stays true whatever becomes of the code."""
    return card.subtype == "session_summary"


def named_files(card: Card) -> list[str]:
    """The names in its text that stand in for `paths`.

    A global card is about no project's files. The files in a recorded error were only met there.
    """
    if "paths" in card.meta or card.scope == "global" or card.text("signature") or is_history(card):
        return []
    in_body = [name for name in find_paths(_prose(card)) if _is_telling(name)]
    if sum("." in name for name in in_body) > MAX_NAMED:
        in_body = []
    return list(dict.fromkeys([*find_paths(card.title), *in_body]))[: 4 * MAX_NAMED]


def lookup_keys(card: Card) -> Iterator[str]:
    yield from (file_keys.of_pattern(p) for p in card.texts("paths")[:MAX_PATTERNS] if p[0] != "!")
    yield from map(file_keys.of_name, named_files(card))


@lru_cache(maxsize=1024)
def _problem_of(pattern: str) -> str:
    try:
        if not is_plain(pattern):
            check_path_pattern("paths", pattern)
    except Refused as error:
        return str(error)
    return ""


def _prose(card: Card) -> str:
    """The body, without the error that a pitfall quotes."""
    if card.type not in PITFALL_TYPES:
        return card.body
    unfenced = " ".join(card.body.split("```")[::2])
    return unfenced.replace(card.text("error") or "\0", " ")


def _is_telling(name: str) -> bool:
    """A body's `src/` says where something lies, and not that the card is about all of it."""
    return name not in _GUIDES and not (name.endswith("/") and name.count("/") == 1)
