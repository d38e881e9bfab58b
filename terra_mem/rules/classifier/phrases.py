"""Cut a rule into the phrases that could be one of its sides, each with what stands around it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from terra_mem.rules.classifier.features import word_tags
from terra_mem.rules.classifier.weights import Features
from terra_mem.rules.command_names import leading_command
from terra_mem.rules.tool_words import SUBCOMMANDS

MAX_WORDS = 5
_MAX_TOKENS = 100

_TOKEN = r"""[^\s,;:!?()`"—]*[^\s,;:!?()`"'—.](?::\w+)*(?:\(\))?|\S"""
# One thing set against another, however it is put.
_CONTRAST = (
    r"(?<!\bdo)(?<!does)(?<!\bis)(?<!\bare)(?<!its)(?<!\bto)(?<!must)(?<!should)"
    r"(?: ,| and)? (?:not(?! just)|instead of|rather than)(?: (?:an?|the))?"
)
_OTHER_JOINTS = r"(?i)\bin place of\b|(\bprefer (?!to |you )(?:[^\s,]+ ){1,3}?)(?:to|over)\b"
_BREAKS = frozenset(",;:!?()`\"'—.-") | {"but", "because", "so", "instead", "rather", "please"}
_NEVER_AT_AN_EDGE = frozenset(
    """the a an our and or not no never always dont use using is are its it to of in for with we i
    you that this than""".split()  # noqa: SIM905
)
_TURNS = frozenset(
    """not no never dont doesnt stop quit avoid instead rather over than without from off to use
    using uses prefer always only its with via through again used keep hate like""".split()  # noqa: SIM905
)


class Phrase(NamedTuple):
    text: str
    words: range
    features: Features


def candidate_phrases(rule: str) -> Iterator[Phrase]:
    rule = re.sub(_OTHER_JOINTS, lambda joint: f"{joint[1] or ''}instead of", rule)
    tokens = list(re.finditer(_TOKEN, rule))[:_MAX_TOKENS]
    words = [token[0].lower().replace("'", "") or "'" for token in tokens]
    for at, token in enumerate(tokens[1:], 1):
        if token[0] == "." and rule[token.start() - 1] == " " and words[at - 1] in SUBCOMMANDS:
            words[at] = "./"  # `git add .` ends no sentence
    ticks = [at for at, word in enumerate(words) if word == "`"]
    code = [range(a + 1, b) for a, b in zip(ticks[::2], ticks[1::2], strict=False) if b > a + 1]
    runs = [run for run in _word_spans(words) if not any(run[0] in span for span in code)]
    for span in code + runs:
        text = rule[tokens[span[0]].start() : tokens[span[-1]].end()]
        yield Phrase(text, span, _phrase_features(words, span.start, span.stop, text))


def _word_spans(words: list[str]) -> Iterator[range]:
    for start, first in enumerate(words):
        for at, last in enumerate(words[start : start + MAX_WORDS], start):
            if last in _BREAKS or first == "./":
                break
            if _NEVER_AT_AN_EDGE.isdisjoint((first, last)):
                yield range(start, at + 1)


def _phrase_features(words: list[str], start: int, end: int, text: str) -> Features:
    own = words[start:end]
    earlier = [word for word in words[:start] if word not in '`"']
    later = [word for word in words[end:] if word not in '`"']
    before, after = _clause(earlier[::-1]), _clause(later)
    left, right = [*before, "^", "^"], [*after, "$", "$"]
    edges = "".join(
        word for word in words[start - 1 : start] + words[end : end + 1] if word in '`"'
    )
    sort = "code" if edges == "``" else "command" if _is_command(text, right[0]) else "words"
    turns = [word for word in before if word in _TURNS][:2]
    tags = [word_tags(word)[0] for word in own]
    surroundings = [
        f"after {left[0]}",
        f"after {left[1]} {left[0]}",
        f"after {word_tags(left[1])[0]} {word_tags(left[0])[0]}",
        f"before {right[0]}",
        f"before {right[0]} {right[1]}",
        f"before {word_tags(right[0])[0]} {word_tags(right[1])[0]}",
        f"between {left[0]} {right[0]}",
        f"turn {' '.join(turns[:1])}",
        f"turns {' '.join(turns)}",
        f"tools {_has_tool(words[:start])} {_has_tool(words[end:])}",
        *(f"earlier {word}" for word in before[:6]),
        *(f"later {word}" for word in after[:6]),
    ]
    if re.search(f"{_CONTRAST}$", " ".join(earlier[-6:])):
        surroundings += ["set aside", f"set aside before {word_tags(right[0])[0]}"]
    if re.match(f".{_CONTRAST} ", " ".join([".", *later[:6]])):
        surroundings += ["set against", f"set against after {word_tags(left[0])[0]}"]
    wording = [
        f"length {len(own)} {edges}",
        f"shape {' '.join(tags[:3])}",
        f"first {own[0]}",
        f"last {own[-1]}",
        f"opens {word_tags(left[0])[0]} {tags[0]}",
        f"closes {tags[-1]} {word_tags(right[0])[0]}",
        *(f"has {word}" for word in own),
    ]
    if sort != "words":
        beyond = later[len(after) :] + earlier[: len(earlier) - len(before)]
        surroundings += ["is a tool", sort, *(f"{sort} {name}" for name in surroundings)]
        surroundings += [f"elsewhere {word}" for word in beyond if word in _TURNS]
    return dict.fromkeys([*surroundings, *wording, "bias"], 1)


def _is_command(text: str, next_word: str) -> bool:
    """All of one: `cargo` is none before `test`."""
    whole = f"{text} {next_word}" if next_word not in _BREAKS | {"$"} else text
    return leading_command(whole).lower() == text.lower() or (
        leading_command(text).lower() == text.lower() and not leading_command(whole)
    )


def _clause(words: list[str]) -> list[str]:
    """Up to the next mark, which is included."""
    end = next((at for at, word in enumerate(words) if word in ",;:!?.—-"), len(words))
    return words[: end + 1]


def _has_tool(words: list[str]) -> bool:
    return any(word_tags(word) == ("TOOL",) for word in words)
