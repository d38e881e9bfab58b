"""The part of `check` that names rules which do not do what they seem to."""

import re
from collections.abc import Iterator
from contextlib import suppress

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from terra_mem.commands.command import Command
from terra_mem.curation.rules.listing import ListedRule, list_rules
from terra_mem.errors import BadFile
from terra_mem.memory.memory import Memory
from terra_mem.rules.effects import find_doubts, why_no_command
from terra_mem.rules.enforce import check_rules
from terra_mem.store import front_matter
from terra_mem.store.card_file import parse_as_written
from terra_mem.store.cards import RULE_TYPES, Card
from terra_mem.store.concepts import unread_lines
from terra_mem.store.files import line_at, read_text
from terra_mem.store.rule_validation import rule_problems
from terra_mem.team.contradictions import find_contradictions
from terra_mem.text.thesaurus import Concept
from terra_mem.text.words import one_line

_OVERRULED = "is not paused, because a card or concept says the contrary; remove one"


def invalid_rules(memory: Memory) -> Iterator[BadFile]:
    """Each on its own line. The other rules of its card still hold."""
    for card in memory.index.cards():
        for cause in rule_problems(card.meta.get("rules")):
            number = re.match(r"rule (\d+)", cause)
            yield BadFile(card.path, _line_of_rule(card, int(number[1]) if number else 1), cause)


def rule_warnings(memory: Memory) -> Iterator[BadFile]:
    """Of every scope: a personal rule misleads its owner as much as a team's does."""
    listed = list_rules(memory)
    contradictions = list(_contradictions(memory, listed))
    yield from (warning for warning, _ in contradictions)
    explained = {path for warning, other in contradictions for path in (warning.path, other.path)}
    for each in listed:
        if each.idle:
            cause = f"this rule no longer fires: {each.idle}; run `terra-mem rules import` again"
            yield BadFile(each.path, each.line, cause)
    warnings: list[BadFile] = []
    for card in memory.index.cards():
        if card.type in RULE_TYPES or card.texts("avoid"):
            warnings += _card_warnings(memory, card)
    for concept in memory.thesaurus.files("team"):
        warnings += _concept_warnings(memory, concept)
    yield from (w for w in warnings if not (w.path in explained and w.cause.endswith(_OVERRULED)))


def contradictions_with(memory: Memory, card: Card) -> list[str]:
    """For a rule that was just saved."""
    found = _contradictions(memory, list_rules(memory))
    return [warning.cause for warning, other in found if card.path in (warning.path, other.path)]


def _contradictions(
    memory: Memory, listed: list[ListedRule]
) -> Iterator[tuple[BadFile, ListedRule]]:
    """Each pair once: the warning, at the rule that asks, and the rule that stops."""
    named = set()
    for asking in listed:
        for other, wanted in [] if asking.idle else find_contradictions(asking, listed):
            if (other.id, asking.id) not in named:
                named.add((asking.id, other.id))
                place = f"{memory.project.relative(other.path)}:{other.line}"
                cause = (
                    f'two rules contradict each other: {asking.id} ("{one_line(asking.title, 80)}")'
                    f' asks for {wanted}, which {other.id} ("{one_line(other.title, 80)}", {place})'
                    " stops; remove or narrow one"
                )
                yield BadFile(asking.path, asking.line, cause), other


def _line_of_rule(card: Card, number: int) -> int:
    text = read_text(card.path)
    header = front_matter.split(card.path, text)[0]
    with suppress(YAMLError):  # the card was read by a parser that forgives more
        for key, value in YAML(typ="base", pure=True).compose(header).value:
            if front_matter.usual_key(str(key.value)) == "rules" and value.id == "sequence":
                return int(value.value[number - 1].start_mark.line) + 1
    return front_matter.line_of(text, "rules")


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
    return f"{command} {_OVERRULED}"


def _line_with(text: str, words: str, start: int = 0) -> int:
    return line_at(text, max(text.lower().find(words.lower(), start), start))
