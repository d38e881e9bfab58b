"""Keep what the instruction files say as local drafts, and keep those in step with the files."""

import hashlib
import os
from dataclasses import dataclass, field

from terra_mem.curation.agents import Agent
from terra_mem.curation.instructions.by_agent import ask_for_rules
from terra_mem.curation.instructions.files import (
    instruction_paths,
    project_files,
    read_instructions,
)
from terra_mem.curation.instructions.found_rules import FoundRule, read_lock_files, read_plain_forms
from terra_mem.errors import BadFile, Refused
from terra_mem.memory import card_writes
from terra_mem.memory.memory import Memory
from terra_mem.reading.package_managers import LOCK_FILES
from terra_mem.rules.stated_in import lost_source, source_fields
from terra_mem.store.cards import Card, content_key, id_from
from terra_mem.store.evidence import content_subject
from terra_mem.store.files import redacted
from terra_mem.store.rule_format import read_rule, written_rules
from terra_mem.text.words import one_line

_TYPE = "preference"


@dataclass
class Imported:
    files: list[str] = field(default_factory=list)
    # Each card with `created`, `updated`, `unchanged`, `removed` or `lapsed`.
    cards: list[tuple[Card, str]] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)


def importable_files(root: str) -> list[str]:
    files = project_files(root)
    return instruction_paths(root, files) + [rule.file for rule in read_lock_files(root, files)]


def import_rules(memory: Memory, named: list[str], agent: Agent | None = None) -> Imported:
    """Import these files, given from the project's root, or else all that there are."""
    root, result = memory.project.root, Imported()
    files = project_files(root)
    found: list[FoundRule] = []
    for path in named or instruction_paths(root, files):
        if os.path.basename(path) not in LOCK_FILES:
            found += _read_file(memory, path, agent, result, is_named=bool(named))
    locks = [rule for rule in read_lock_files(root, files) if not named or rule.file in named]
    result.files += [rule.file for rule in locks]
    found += [rule for rule in locks if not _is_overruled(rule, found)]
    with memory.locked():
        memory.index.refresh()
        wanted = set(map(_card_id, found))
        for card in _imported_cards(memory):
            file = card.text("stated_in")
            is_read = file in result.files or (os.path.basename(file) in LOCK_FILES and not named)
            is_dropped = is_read and card.id not in wanted and not card.text("written_by")
            if card.draft and (is_dropped or lost_source(card, root)):
                card_writes.delete_card(memory, card)
                result.cards.append((card, "removed"))
            elif card.state == "active" and lost_source(card, root):
                result.cards.append((card, "lapsed"))
        _save_all(memory, found, result)
    return result


def _read_file(
    memory: Memory, path: str, agent: Agent | None, result: Imported, *, is_named: bool
) -> list[FoundRule]:
    try:
        file = read_instructions(memory.project.root, path)
    except BadFile as error:
        result.problems.append(memory.project.format_problem(error))
        return []
    if file.is_on_request and not is_named:
        return []
    result.files.append(path)
    found = list(read_plain_forms(file))
    if agent:
        done = {rule.line for rule in found}
        done |= {
            p.line
            for p in file.passages
            if memory.index.get(_card_id(FoundRule(path, 0, "", [], [p.written])))
        }
        try:
            written, problems = ask_for_rules(agent, file, done)
        except Refused as error:
            written, problems = [], [f"{path}: {error}"]
        found += written
        result.problems += problems
    return sorted(found, key=lambda rule: rule.line)


def _is_overruled(lock: FoundRule, stated: list[FoundRule]) -> bool:
    """Words that ban a package manager outrank a lock file that was left behind."""
    manager = LOCK_FILES[os.path.basename(lock.file)]
    banned = (name for each in stated for rule in each.rules for name in rule.get("command", ()))
    return not {manager, f"{manager} install"}.isdisjoint(banned)


def _imported_cards(memory: Memory) -> list[Card]:
    return [card for card in memory.index.cards(inactive=True) if card.text("stated_in")]


def _save_all(memory: Memory, found: list[FoundRule], result: Imported) -> None:
    seen = []  # CLAUDE.md is often a copy of AGENTS.md
    # One that has a card comes first, so that a copy never gets a second.
    for each in sorted(found, key=lambda each: not memory.index.get(_card_id(each))):
        if each.rules in seen:
            continue
        seen.append(each.rules)
        try:
            if saved := _save(memory, each):
                result.cards.append(saved)
        except BadFile as error:
            result.problems.append(f"{each.file}:{each.line}: {error.cause}")
    result.cards.sort(key=lambda pair: (pair[0].text("stated_in"), _line_of(pair[0])))


def _save(memory: Memory, found: FoundRule) -> tuple[Card, str] | None:
    source = source_fields(found.file, found.line, found.words)
    title = one_line(redacted(found.title), card_writes.MAX_TITLE_CHARS)
    if card := memory.index.get(_card_id(found)):
        changes = {"stated_at": found.line} if found.line != _line_of(card) else {}
        is_same = written_rules(card) == [read_rule(rule) for rule in redacted(found.rules)]
        if card.draft and not is_same:
            return card_writes.update_card(
                memory, card, changes | {"rules": found.rules}
            ), "updated"
        if card.scope == "local" and changes:
            card = card_writes.update_card(memory, card, changes)
        return card, "unchanged"
    if memory.index.was_rejected(content_subject(content_key(_TYPE, title, ""))):
        return None
    fields = {"type": _TYPE, "id": _card_id(found), "title": title, "rules": found.rules}
    fields |= {"status": "draft", "written_by": found.by, **source}
    return card_writes.create_card(
        memory, "local", {k: v for k, v in fields.items() if v}, ""
    ), "created"


def _line_of(card: Card) -> int:
    return int(line) if (line := card.text("stated_at")).isdecimal() else 0


def _card_id(found: FoundRule) -> str:
    """The same in every clone and on every line, so that no import repeats a shared card."""
    words = " ".join([found.file, *found.words]).split()
    return id_from(hashlib.sha256(" ".join(words).encode(errors="replace")).digest())
