"""Whether each rule reaches the agent: by the briefing, or by a hook that is really installed."""

import time

from terra_mem.briefing.compose import budget_of, compose_briefing
from terra_mem.hosts import all_hosts
from terra_mem.hosts.host_health import Capability
from terra_mem.hosts.working_hooks import working_capabilities
from terra_mem.memory.memory import Memory
from terra_mem.store import config
from terra_mem.store.events import Event
from terra_mem.text.words import one_line, pluralise

_MAX_NAMED = 3


def check_briefing(memory: Memory) -> Capability:
    project, budget = memory.project, budget_of(memory)
    start = Event("started", "", "", project.root, time.time(), source="startup")
    briefing = compose_briefing(
        memory, start, lambda: working_capabilities(project, all_hosts()), exact=True
    )
    if not (lost := briefing.unreached):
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
