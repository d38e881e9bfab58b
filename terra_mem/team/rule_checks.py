"""The part of `check` that names rules which do not do what they seem to."""

import re
from collections.abc import Iterator

from terra_mem.commands.command import Command
from terra_mem.errors import BadFile
from terra_mem.memory.memory import Memory
from terra_mem.rules.effects import find_doubts, why_no_command
from terra_mem.rules.enforce import check_rules
from terra_mem.store import front_matter
from terra_mem.store.card_file import parse_as_written
from terra_mem.store.cards import RULE_TYPES, Card
from terra_mem.store.concepts import unread_lines
from terra_mem.store.files import line_at, read_text
from terra_mem.text.thesaurus import Concept


def rule_warnings(memory: Memory) -> Iterator[BadFile]:
    """Of every scope: a personal rule misleads its owner as much as a team's does."""
    for card in memory.index.cards():
        if card.type in RULE_TYPES or card.texts("avoid"):
            yield from _card_warnings(memory, card)
    for concept in memory.thesaurus.files("team"):
        yield from _concept_warnings(memory, concept)


def _card_warnings(memory: Memory, card: Card) -> Iterator[BadFile]:
    text = read_text(card.path)
    doubts = list(find_doubts(parse_as_written(card.path, card.scope, text)))
    for phrase in card.paused_commands:
        if fault := why_no_command(phrase, memory.project.root):
            advice = "or set `subtype: workflow_step` to keep it as advice"
            doubts.append(("avoid", f"{phrase!r} pauses nothing: {fault}; {advice}"))
        elif not doubts and not check_rules(memory, Command(phrase)):
            doubts.append(("avoid", _overruled(phrase)))
    for key, cause in doubts:
        line = front_matter.line_of(text, key)
        yield BadFile(card.path, line if line > 1 else _line_with(text, card.title), cause)


def _concept_warnings(memory: Memory, concept: Concept) -> Iterator[BadFile]:
    path = memory.project.folder("team", "kg", concept.file)
    text = read_text(path)
    for line, cause in unread_lines(text):
        yield BadFile(path, line, cause)
    start = re.search(r"(?i)synonyms?\W*::", text)
    if start and not concept.synonyms and text[start.end() :].partition("related")[0].strip():
        cause = "no synonym is read; list them after `synonyms::`, with commas between them"
        yield BadFile(path, line_at(text, start.start()), cause)
    for term in concept.synonyms:
        line = _line_with(text, term, start.start() if start else 0)
        if fault := why_no_command(term, memory.project.root):
            cause = f"{term!r} pauses nothing: {fault}; or list it under `related::`"
            yield BadFile(path, line, cause)
        elif not check_rules(memory, Command(term)):
            yield BadFile(path, line, _overruled(term))


def _overruled(command: str) -> str:
    return f"{command} is not paused, because a card or concept says the contrary; remove one"


def _line_with(text: str, words: str, start: int = 0) -> int:
    return line_at(text, max(text.lower().find(words.lower(), start), start))
