"""What waits for a person, each with the command that attends to it."""

import time
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from terra_mem.ageing.age import Age
from terra_mem.curation.review import ReviewItem, pending_items
from terra_mem.hosts import HOST_NAMES, all_hosts
from terra_mem.hosts.health import memory_capabilities
from terra_mem.hosts.host_health import HostHealth, check_host
from terra_mem.hosts.installed import read_last_seen
from terra_mem.memory.memory import Memory
from terra_mem.store.activity import DAY
from terra_mem.store.cards import Card
from terra_mem.store.events import AT_SHELL
from terra_mem.team.approval import find_unapproved
from terra_mem.text.words import one_line, pluralise

SILENT_DAYS = 7
MAX_NAMED = 3


class Task(NamedTuple):
    kind: str  # review, stale, trust, approval, fault, hooks or next
    text: str
    command: str


class Waiting(NamedTuple):
    tasks: list[Task]  # what keeps the memory from working comes first
    to_review: int
    stale: list[tuple[Card, Age]]
    heard: dict[str, float | None]  # when each host that is wired up, or has called, last did
    next_step: Task | None  # for a project that is not under way yet


def find_waiting(memory: Memory) -> Waiting:
    items = pending_items(memory)
    stale = [(item.card, item.age) for item in items if item.card and item.age.stale]
    hosts = [check_host(memory.project, host) for host in all_hosts()]
    heard = {}
    for health in hosts:
        last = read_last_seen(memory.project, health.host.name)
        if last or health.installation:
            heard[health.host.title] = last
    if last := read_last_seen(memory.project, AT_SHELL):
        heard["your shell"] = last
    is_in_use = any(at and at > time.time() - SILENT_DAYS * DAY for at in heard.values())
    tasks = [*_approvals(memory), *_faults(memory)]
    for health in hosts:
        tasks += _hooks(health, heard.get(health.host.title), is_in_use=is_in_use)
    tasks += [*_review([item for item in items if item.proposal != "stale"]), *_stale(stale)]
    is_wired_up = is_in_use or any(health.installation for health in hosts)
    return Waiting(tasks, len(items), stale, heard, _next_step(memory, is_wired_up=is_wired_up))


def _next_step(memory: Memory, *, is_wired_up: bool) -> Task | None:
    if not is_wired_up:
        text = f"No agent is wired up. HOST is one of {', '.join(HOST_NAMES)}"
        return Task("next", text, "terra-mem install HOST")
    if not memory.index.count():
        text = "Work as usual, and it learns from failures and corrections. Or give it a first rule"
        return Task("next", text, 'terra-mem remember "Never push to main"')
    return None


def _approvals(memory: Memory) -> Iterator[Task]:
    unapproved, command = find_unapproved(memory), "terra-mem trust"
    if unapproved.clone:
        text = "This clone is not trusted, so agents get none of the team's cards, rules or checks"
        yield Task("trust", text, command)
        return
    if unapproved.relaxing:
        yield Task("approval", "A setting that relaxes the guard is not approved", command)
    checks = [procedure.name for procedure in unapproved.checks]
    if checks:
        text = f"{pluralise(len(checks), 'check')} not approved, and so not run: {_named(checks)}"
        yield Task("approval", text, command)
    if others := [each.name for each in unapproved.procedures if each.name not in checks]:
        text = f"{pluralise(len(others), 'procedure')} new or changed, and not approved"
        yield Task("approval", f"{text}: {_named(others)}", command)


def _faults(memory: Memory) -> Iterator[Task]:
    """What `doctor` finds wrong with the memory, apart from approvals."""
    for item in memory_capabilities(memory):
        is_approval = item.name == "trust" or "not approved" in item.detail
        if item.state == "degraded" and not is_approval:
            about = f"{item.name}: " if item.name.startswith("check ") else ""
            yield Task("fault", about + item.detail, _command(item.recovery))


def _hooks(health: HostHealth, heard: float | None, *, is_in_use: bool) -> Iterator[Task]:
    title, installation = health.host.title, health.installation
    if broken := next((item for item in health.capabilities if item.state == "degraded"), None):
        text = broken.detail if broken.detail.startswith(title) else f"{title}: {broken.detail}"
        yield Task("hooks", text, _command(broken.recovery))
        return
    # A host that is wired up for every project need not be the one that is used in this one.
    if installation is None or (installation.scope != "project" and is_in_use):
        return
    silent = f"{title}'s hooks have not been heard from"
    if heard is None:
        yield Task("hooks", f"{silent} yet. Start a session; if this stays:", "terra-mem doctor")
    elif (days := int((time.time() - heard) // DAY)) >= SILENT_DAYS:
        yield Task("hooks", f"{silent} in {days:,} days", "terra-mem doctor")


def _review(items: list[ReviewItem]) -> Iterator[Task]:
    kinds = Counter("draft" if item.proposal == "share" else "proposal" for item in items)
    if kinds:
        counted = " and ".join(pluralise(count, kind) for kind, count in sorted(kinds.items()))
        yield Task("review", f"{counted} to review", "terra-mem review")


def _stale(stale: list[tuple[Card, Age]]) -> Iterator[Task]:
    if stale:
        titles = _named([f'"{one_line(card.title, 50)}"' for card, _ in stale])
        text = f"{pluralise(len(stale), 'card')} about code that is gone: {titles}"
        yield Task("stale", text, "terra-mem review")


def _command(recovery: str) -> str:
    """Where the way out is more than a command, `doctor` spells it out."""
    return recovery if recovery.startswith("terra-mem ") else "terra-mem doctor"


def _named(names: list[str]) -> str:
    more = f" and {len(names) - MAX_NAMED:,} more" if len(names) > MAX_NAMED else ""
    return ", ".join(names[:MAX_NAMED]) + more
