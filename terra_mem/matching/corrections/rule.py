"""Read what a rule is about: its kind, what it avoids and what it prefers."""

import re
from typing import NamedTuple

from terra_mem.matching.corrections.commands import command_in
from terra_mem.matching.corrections.features import wording_of
from terra_mem.matching.corrections.pricing import Features, price
from terra_mem.matching.corrections.sentences import MAX_SENTENCE_CHARS, clauses_of
from terra_mem.matching.corrections.sides import sides_of
from terra_mem.matching.corrections.vocabulary import TOOLS, WORDLIKE_TOOLS

TOOLING = "tool_preference"
SUBTYPES = (
    TOOLING,
    "code_pattern",
    "naming",
    "workflow_step",
    "fact_correction",
    "style_preference",
)

_CONDITION = (
    r"(?i)\b(?:without|before|after|unless|until|first|while|when(?:ever)? you|locally"
    r"|(?:to|on|against|in) (?:the )?"
    r"(?:main|master|trunk|prod|production|staging|release|shared|ci))\b"
)


class Rule(NamedTuple):
    text: str  # the person's words
    subtype: str
    avoid: tuple[str, ...] = ()  # for a tool preference, commands
    prefer: str = ""


def read_rule(text: str) -> Rule:
    """Any text is taken for a rule. Only its start is read."""
    said = opening_of(text)
    avoided, preferred = sides_of(said)
    features = subtype_features(said)
    subtype = max(SUBTYPES, key=lambda subtype: price("subtype", features[subtype]))
    commands = [command for phrase in avoided for command in _commands(phrase, said)]
    prefers_tool = bool(command_in(preferred))
    # A command that is banned only on a condition must not be paused everywhere.
    if re.search(_CONDITION, said) and not (prefers_tool or (preferred and subtype == TOOLING)):
        commands = []
    # "No node in the renderer" is about code, but `git stash` can only be a command.
    is_run = prefers_tool or subtype == "workflow_step" or any(" " in name for name in commands)
    if is_run and any(map(command_in, commands)):
        subtype = TOOLING
    if subtype == TOOLING:
        return Rule(text, subtype, tuple(commands), _spelled(preferred))
    return Rule(text, subtype, tuple(avoided), preferred)


def opening_of(text: str) -> str:
    return " ".join(text[: 2 * MAX_SENTENCE_CHARS].replace("’", "'").split())


def subtype_features(said: str) -> dict[str, Features]:
    """For each subtype."""
    wording = wording_of("\n".join(clauses_of(said)))
    names = [name for name in [*wording, "bias"] if not name.startswith("pair:")]
    return {subtype: {f"{subtype} {name}": 1 for name in names} for subtype in SUBTYPES}


def _commands(phrase: str, said: str) -> list[str]:
    """What a phrase names that could be run: `npm/yarn` is two, and "docker volumes" is none."""
    phrase = re.sub(r"(?i)^(?:plain|bare|raw|system|global) ", "", phrase)
    parts = [_spelled(part) for part in phrase.split("/")]
    if all(part and command_in(part) == part for part in parts):
        return parts
    return [phrase] if " " not in phrase or f"`{phrase}`" in said else []


def _spelled(phrase: str) -> str:
    """A program as it is typed: people write `Yarn` and `NPM INSTALL`."""
    program, space, rest = phrase.partition(" ")
    if program.lower() not in TOOLS | WORDLIKE_TOOLS:
        return phrase
    return program.lower() + space + (rest.lower() if program.isupper() else rest)
