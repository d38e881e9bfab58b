"""Whether each rule reaches the agent: by the briefing, or by a hook that is really installed."""

import os
import time
from contextlib import suppress
from functools import cache

from terra_mem.briefing.compose import budget_of, compose_briefing
from terra_mem.curation.instructions.files import instruction_paths, project_files
from terra_mem.errors import Refused
from terra_mem.hosts import all_hosts
from terra_mem.hosts.host_health import Capability
from terra_mem.hosts.working_hooks import working_capabilities
from terra_mem.memory.memory import Memory
from terra_mem.store import config
from terra_mem.store.card_paths import is_about_files, named_files
from terra_mem.store.cards import Card
from terra_mem.store.events import Event
from terra_mem.store.files import read_text
from terra_mem.store.rule_format import rules_of
from terra_mem.text.words import one_line, pluralise

_MAX_NAMED = 3


def check_briefing(memory: Memory) -> Capability:
    project, budget = memory.project, budget_of(memory)
    start = Event("started", "", "", project.root, time.time(), source="startup")
    hooks = cache(lambda: working_capabilities(project, all_hosts()))
    briefing = compose_briefing(memory, start, hooks, exact=True)
    lost = [card for card in briefing.unreached if not _has_its_moment(card, hooks())]
    if lost:
        instructions = _instruction_text(project.root)
        lost = [card for card in lost if _plain(card.title).rstrip(".") not in instructions]
    if not lost:
        detail = f"the briefing takes {len(briefing.text):,} of {budget:,} characters"
        return Capability("rules", "supported", f"none is lost; {detail}")
    named = ", ".join(f'{card.id} "{one_line(card.title, 60)}"' for card in lost[:_MAX_NAMED])
    more = f" and {len(lost) - _MAX_NAMED:,} more" if lost[_MAX_NAMED:] else ""
    detail = (
        f"{pluralise(len(lost), 'rule')} reach{'' if lost[1:] else 'es'} nobody, with no room in"
        f" the briefing and no hook to raise {'them' if lost[1:] else 'it'}: {named}{more}"
    )
    ways = [
        "drop some with `terra-mem forget ID`",
        "give one `paths` or `rules` with `terra-mem learn edit ID`, so that a hook tells it",
        "move some to AGENTS.md",
    ]
    if budget < config.MAX_BRIEFING:
        setting = f"{config.BRIEFING_CHARS} (up to {config.MAX_BRIEFING})"
        ways.insert(0, f"raise {setting} at the top of .memory/config.toml")
    return Capability("rules", "degraded", detail, "; or ".join(ways))


def _has_its_moment(card: Card, hooks: frozenset[str] | None) -> bool:
    """Where no host is wired up, `doctor` says that, and the card is not at fault."""
    is_about_a_file = is_about_files(card) or bool(named_files(card))
    if hooks is None:
        return is_about_a_file or bool(rules_of(card))
    return is_about_a_file and "edits" in hooks


def _instruction_text(root: str) -> str:
    texts = []
    for name in instruction_paths(root, project_files(root)):
        with suppress(Refused):
            texts.append(read_text(os.path.join(root, name)))
    return _plain(" ".join(texts))


def _plain(text: str) -> str:
    return " ".join(text.lower().replace("`", "").replace("*", "").split())
