"""Everything that CI should know about a project's memory. It runs nothing and needs no trust."""

import os
from collections.abc import Iterator
from contextlib import suppress
from itertools import groupby
from typing import NamedTuple

from terra_mem.curation.skills.synthesis import outdated_skills
from terra_mem.errors import BadFile, Refused
from terra_mem.guard import settings as guard_settings
from terra_mem.memory import card_writes
from terra_mem.memory.index import CardFilter
from terra_mem.memory.memory import Memory
from terra_mem.memory.supersession import supersession_chain
from terra_mem.procedures import library
from terra_mem.procedures.checks import check_procedures
from terra_mem.store import config, front_matter, published_evidence
from terra_mem.store.cards import RESERVED_NAMES, TYPES, Card
from terra_mem.store.files import escapes_store, read_text
from terra_mem.store.project import Project
from terra_mem.store.runs import MAX_PUBLISHED_BYTES
from terra_mem.team.rule_checks import invalid_rules, rule_warnings
from terra_mem.team.stale_checks import stale_warnings
from terra_mem.text.redaction import find_secrets
from terra_mem.text.spelling import closest_name


class CheckReport(NamedTuple):
    problems: list[BadFile]
    warnings: list[BadFile]


def check_project(project: Project) -> CheckReport:
    try:
        memory = Memory(project).refresh()
    except config.NewerFormat as problem:
        return CheckReport([problem], [])
    cards = memory.index.cards(CardFilter(scope="team"), order="id", inactive=True)
    skipped = [*memory.problems(), *invalid_rules(memory)]
    own = [problem for problem in skipped if not problem.path.startswith(project.team + os.sep)]
    unknown = [(key, f"{key!r} is not a setting") for key in memory.config.keys() - config.KEYS]
    problems, warnings = check_procedures(memory)
    problems = [
        *(problem for problem in skipped if problem not in own),
        *_config_problems(project, guard_settings.find_config_problems(memory.config)),
        *_card_problems(memory, cards),
        *problems,
        *published_evidence.find_problems(project),
        *_file_problems(project),
        *outdated_skills(memory),
    ]
    warnings = [
        *own,
        *_config_problems(project, unknown),
        *_card_warnings(memory, cards),
        *rule_warnings(memory),
        *stale_warnings(memory),
        *warnings,
    ]
    return CheckReport(_sorted_unique(problems), _sorted_unique(warnings))


def _sorted_unique(found: list[BadFile]) -> list[BadFile]:
    distinct = {(problem.path, problem.line, problem.cause): problem for problem in found}
    return [distinct[place] for place in sorted(distinct)]


def _config_problems(project: Project, causes: list[tuple[str, str]]) -> list[BadFile]:
    path = project.folder("team", "config.toml")
    return [BadFile(path, config.line_of(read_text(path), key), cause) for key, cause in causes]


def _card_problems(memory: Memory, cards: list[Card]) -> Iterator[BadFile]:
    for _, sharing in groupby(cards, lambda card: card.id):
        first, *others = sharing
        for card in others:
            yield _problem_at(
                card, "id", f"{memory.project.relative(first.path)} has the id {card.id!r} too"
            )
    for card in cards:
        try:
            card_writes.refuse_failure_as_fact(card.type, f"{card.title}\n{card.body}")
        except Refused as error:
            yield _problem_at(card, "type", str(error))
        if card.superseded_by and all(
            link.superseded_by for link in supersession_chain(memory, card)
        ):
            yield _problem_at(
                card, "supersedes", "these cards supersede each other, so none gives advice"
            )


def _card_warnings(memory: Memory, cards: list[Card]) -> Iterator[BadFile]:
    for card in cards:
        typed = card.text("type").lower()
        unknown = card.type == "reference_doc" and card.subtype.lower() == typed
        if unknown and (near := closest_name(typed, TYPES, cutoff=75)):
            yield _problem_at(
                card, "type", f"{typed!r} is read as a reference_doc; did you mean {near}?"
            )
        for old in card.texts("supersedes"):
            if not memory.index.get(old):
                yield _problem_at(card, "supersedes", f"no card has the id {old!r}")
        if (name := card.text("procedure")) and not library.exists(memory.project, name):
            yield _problem_at(card, "procedure", f"no procedure is named {name!r}")


def _problem_at(card: Card, key: str, cause: str) -> BadFile:
    return BadFile(card.path, front_matter.line_of(read_text(card.path), key), cause)


def _file_problems(project: Project) -> Iterator[BadFile]:
    """Links and secrets, in every file: git commits it whether or not we can use it."""
    for folder, subfolders, names in os.walk(project.team):
        for path in (os.path.join(folder, name) for name in subfolders + names):
            if os.path.islink(path) and escapes_store(path):
                yield BadFile(path, 1, "a link leads outside .memory/, and is not followed")
            elif os.path.isfile(path):
                yield from _secret_problems(path)
                if os.path.basename(path) in RESERVED_NAMES and "learnings" in path.removeprefix(
                    project.team
                ):
                    yield from _card_under_reserved_name(path)


def _secret_problems(path: str) -> Iterator[BadFile]:
    with open(path, encoding="utf-8", errors="replace") as file:
        text = file.read(MAX_PUBLISHED_BYTES)
    for line, kind in find_secrets(text):
        yield BadFile(
            path, line, f"holds a secret ({kind}); remove it, and rotate it if it was pushed"
        )


def _card_under_reserved_name(path: str) -> Iterator[BadFile]:
    with suppress(BadFile):
        if "type" in front_matter.load(path, front_matter.split(path, read_text(path))[0]):
            yield BadFile(
                path, 1, "OKF reserves this file name, so the card is not read; rename it"
            )
