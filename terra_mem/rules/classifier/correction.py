"""Read what a rule is about: its kind, what it avoids and what it prefers."""

import re
from typing import NamedTuple

from terra_mem.rules.classifier.avoid_prefer import find_avoid_prefer
from terra_mem.rules.classifier.features import ngram_features
from terra_mem.rules.classifier.sentences import MAX_SENTENCE_CHARS, split_clauses
from terra_mem.rules.classifier.weights import Features, score_features
from terra_mem.rules.command_names import leading_command
from terra_mem.rules.tool_words import TOOLS, WORDLIKE_TOOLS

TOOL_PREFERENCE = "tool_preference"
SUBTYPES = (
    TOOL_PREFERENCE,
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


class Correction(NamedTuple):
    text: str  # the person's words
    subtype: str
    avoid: tuple[str, ...] = ()  # for a tool preference, commands
    prefer: str = ""


def parse_correction(text: str) -> Correction:
    """Read a text as one rule, whatever it looks like. Only its start is read."""
    said = opening_text(text)
    avoided, preferred = find_avoid_prefer(said)
    features = subtype_features(said)
    subtype = max(SUBTYPES, key=lambda subtype: score_features("subtype", features[subtype]))
    commands = [command for phrase in avoided for command in _commands_in_phrase(phrase, said)]
    prefers_tool = bool(leading_command(preferred))
    # A command that is banned only on a condition must not be paused everywhere.
    if re.search(_CONDITION, said) and not (
        prefers_tool or (preferred and subtype == TOOL_PREFERENCE)
    ):
        commands = []
    # "No node in the renderer" is about code, but `git stash` can only be a command.
    is_run = prefers_tool or subtype == "workflow_step" or any(" " in name for name in commands)
    if is_run and any(map(leading_command, commands)):
        subtype = TOOL_PREFERENCE
    if subtype == TOOL_PREFERENCE:
        return Correction(text, subtype, tuple(commands), _as_typed(preferred))
    return Correction(text, subtype, tuple(avoided), preferred)


def opening_text(text: str) -> str:
    return " ".join(text[: 2 * MAX_SENTENCE_CHARS].replace("’", "'").split())


def subtype_features(said: str) -> dict[str, Features]:
    """The features of a rule's wording, for each subtype."""
    wording = ngram_features("\n".join(split_clauses(said)))
    names = [name for name in [*wording, "bias"] if not name.startswith("pair:")]
    return {subtype: {f"{subtype} {name}": 1 for name in names} for subtype in SUBTYPES}


def _commands_in_phrase(phrase: str, said: str) -> list[str]:
    """What a phrase names that could be run: `npm/yarn` is two, and "docker volumes" is none."""
    phrase = re.sub(r"(?i)^(?:plain|bare|raw|system|global) ", "", phrase)
    parts = [_as_typed(part) for part in phrase.split("/")]
    if all(part and leading_command(part) == part for part in parts):
        return parts
    return [phrase] if " " not in phrase or f"`{phrase}`" in said else []


def _as_typed(phrase: str) -> str:
    """A program as it is typed: people write `Yarn` and `NPM INSTALL`."""
    program, space, rest = phrase.partition(" ")
    if program.lower() not in TOOLS | WORDLIKE_TOOLS:
        return phrase
    return program.lower() + space + (rest.lower() if program.isupper() else rest)
