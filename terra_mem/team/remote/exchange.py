"""Push to a remote, and pull from one."""

import os
import random
import time
from collections import Counter

from terra_mem.errors import Refused
from terra_mem.matching.words import counted
from terra_mem.procedures import library
from terra_mem.recall.memory import Memory
from terra_mem.store import testimony
from terra_mem.store.config import FORMAT
from terra_mem.store.files import replace_file
from terra_mem.team.remote import registry
from terra_mem.team.remote.cards import Cards
from terra_mem.team.remote.checkout import Checkout, checked_out
from terra_mem.team.remote.procedures import carry_procedures
from terra_mem.team.remote.registry import Remote
from terra_mem.team.remote.route import Choice, Route
from terra_mem.team.transfer import Item, skipped

ATTEMPTS = 20


def push(memory: Memory, remote: Remote, choice: Choice, *, dry_run: bool = False) -> list[Item]:
    """After a lost race all is worked out afresh, so the winner's cards are merged with too."""
    for attempt in range(ATTEMPTS):
        with checked_out(remote) as checkout:
            pushed = registry.pushed(memory.project, remote)
            route = Route(remote.name, memory, checkout.memory, True, choice, pushed)
            items = [*Cards(route).carry(), *carry_procedures(route)]
            if dry_run:
                return items
            if not checkout.stage() or _publish(checkout, memory, items):
                registry.note_pushed(memory.project, remote, route.notes)
                return items
        time.sleep(random.uniform(0, min(0.1 * 2**attempt, 2)))
    raise Refused(f"{remote.name} changed under each of {ATTEMPTS} attempts; nothing was pushed")


def pull(memory: Memory, remote: Remote, choice: Choice) -> list[Item]:
    with checked_out(remote) as checkout, memory.locked():
        pushed = registry.pushed(memory.refresh().project, remote)
        route = Route(remote.name, checkout.memory, memory, False, choice, pushed)
        items = [*Cards(route).carry(), *carry_procedures(route), *_unusable(checkout)]
        if pushed:
            registry.note_pushed(memory.project, remote, route.notes)
        memory.refresh()
    return items


def _publish(checkout: Checkout, memory: Memory, items: list[Item]) -> bool:
    config = checkout.memory.project.folder("team", "config.toml")
    if not os.path.lexists(config):
        replace_file(config, f"format = {FORMAT}\n")
        checkout.stage()
    kinds = Counter(i.kind for i in items if i.outcome in ("created", "updated", "merged"))
    what = ", ".join(counted(number, kind) for kind, number in kinds.items()) or "memory"
    return checkout.push(f"Share {what} from {memory.project.name}", memory.project)


def _unusable(checkout: Checkout) -> list[Item]:
    project, links = checkout.memory.project, checkout.links()
    problems = checkout.memory.index.problems() + library.load(project)[1]
    return [
        *(skipped(project.relative(link), "a link is not followed") for link in sorted(links)),
        *(
            skipped(f"{project.relative(problem.path)}:{problem.line}", problem.cause)
            for problem in problems + testimony.problems(project)
            if problem.path not in links
        ),
    ]
