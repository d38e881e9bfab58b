"""Compile cards and procedures into an Agent Skill, and notice when one has gone out of date."""

import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

from terra_mem.curation import ladder
from terra_mem.curation.agents import Agent
from terra_mem.curation.skills.skill_files import (
    SOURCES_KEY,
    SkillSource,
    compiled_skills,
    sources_of,
    write_skill,
)
from terra_mem.curation.skills.skill_text import agent_prose, default_prose, skill_body
from terra_mem.errors import BadFile, Refused
from terra_mem.memory.memory import Memory
from terra_mem.procedures import library
from terra_mem.procedures.health import health_of
from terra_mem.store.cards import PITFALL_TYPES, Card
from terra_mem.store.files import read_text
from terra_mem.store.front_matter import line_of
from terra_mem.store.procedures import Procedure
from terra_mem.store.project import checksum

_USAGE_SKILL = "terra-mem"


class CompiledSkill(NamedTuple):
    name: str
    paths: list[str]


def synthesize_skill(
    memory: Memory,
    wanted: Sequence[str],
    *,
    name: str = "",
    force: bool = False,
    author: Agent | None = None,
) -> CompiledSkill:
    cards, procedures = _resolve_sources(memory, wanted)
    if not force:
        _refuse_unproven(memory, cards, procedures)
    first = procedures[0].name if procedures else cards[0].title.removeprefix("Standard: ")
    name = _checked_name(name) if name else _name_from(first)
    pitfalls = _related_pitfalls(memory, cards, procedures)
    notes = [card for card in cards if card not in pitfalls and not card.text("procedure")]
    prose = default_prose(cards, procedures, pitfalls)
    if author:
        prose = agent_prose(author, prose, skill_body(prose, procedures, notes, pitfalls))
    sources = [*map(_card_source, cards), *map(_procedure_source, procedures)]
    body = skill_body(prose, procedures, notes, pitfalls)
    return CompiledSkill(name, write_skill(memory.project, name, prose.description, sources, body))


def skills_by_source(memory: Memory) -> dict[str, str]:
    """The skill that each card id and procedure name went into."""
    return {
        s.name: skill.name for skill in compiled_skills(memory.project) for s in sources_of(skill)
    }


def outdated_skills(memory: Memory) -> list[BadFile]:
    problems = []
    for skill in compiled_skills(memory.project):
        sources = sources_of(skill)
        again = (
            f"terra-mem skill synthesize {' '.join(s.name for s in sources)} --name {skill.name}"
        )
        for source in sources:
            if state := _why_outdated(memory, source):
                way_out = (
                    f"run `{again}`" if state == "has changed" else "mend it, or delete the skill"
                )
                cause = f"the skill's source {source.name} {state}; {way_out}"
                problems.append(
                    BadFile(skill.path, line_of(read_text(skill.path), SOURCES_KEY), cause)
                )
    return problems


def _why_outdated(memory: Memory, source: SkillSource) -> str:
    if source.kind == "procedure":
        try:
            procedure = library.find(memory.project, source.name)
        except Refused:
            return "is gone"
        if not health_of(memory.project, procedure).enabled:
            return "is disabled"
        return "" if _procedure_source(procedure) == source else "has changed"
    card = memory.index.get(source.name)
    if card is None:
        return "is gone" if source.kind == "card" else ""
    if card.state != "active":
        return f"is {card.state}"
    return "" if _card_source(card).digest == source.digest else "has changed"


def _card_source(card: Card) -> SkillSource:
    said = [card.title, card.body, *map(card.text, ("fix", "procedure", "avoid", "prefer"))]
    return SkillSource(
        "card" if card.scope == "team" else "own-card", card.id, checksum("\n".join(said))
    )


def _procedure_source(procedure: Procedure) -> SkillSource:
    return SkillSource("procedure", procedure.name, checksum(procedure.content))


def _resolve_sources(memory: Memory, wanted: Sequence[str]) -> tuple[list[Card], list[Procedure]]:
    cards: dict[str, Card] = {}
    names = []
    for item in wanted:
        if library.exists(memory.project, item):
            names.append(item)
            continue
        try:
            card = memory.index.resolve(item)
        except Refused as error:
            raise Refused(f"no procedure is named {item!r}, and {error}") from None
        for rung in ladder.lineage(memory, ladder.latest_promotion(memory, card)):
            if rung.state == "active" or rung.id == card.id:
                cards[rung.id] = rung
                names += rung.texts("procedure")
    found = (library.find(memory.project, name) for name in names)
    return list(cards.values()), list({procedure.name: procedure for procedure in found}.values())


def _refuse_unproven(memory: Memory, cards: list[Card], procedures: list[Procedure]) -> None:
    for card in cards:
        if card.state != "active":
            raise Refused(f"the card {card.id} is {card.state}; --force compiles it all the same")
    for procedure in procedures:
        health = health_of(memory.project, procedure)
        if health.status != "healthy" or not health.enabled:
            raise Refused(
                f"the procedure {procedure.name} is not proven: {health}. Replay it until it is"
                " healthy, or pass --force"
            )


def _related_pitfalls(memory: Memory, cards: list[Card], procedures: list[Procedure]) -> list[Card]:
    """Those given, and those that a step could meet: the team's only, as a skill is committed."""
    found = {card.id: card for card in cards}
    for part in (part for procedure in procedures for part in procedure.parts):
        met = memory.index.mentioned_by(part.command, "trigger")
        found |= {card.id: card for card in met if card.scope == "team"}
    return [card for card in found.values() if card.type in PITFALL_TYPES]


def _name_from(text: str) -> str:
    plain = unicodedata.normalize("NFKD", text.lower()).encode("ascii", "ignore").decode()
    name = "-".join(re.findall("[a-z0-9]+", plain))[:64].strip("-") or f"skill-{checksum(text)[:6]}"
    return f"{name}-skill" if name == _USAGE_SKILL else name


def _checked_name(name: str) -> str:
    if name != _name_from(name):
        raise Refused(f"{name!r} cannot name a skill; {_name_from(name)!r} can")
    return name
