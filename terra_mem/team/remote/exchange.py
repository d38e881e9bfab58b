"""Push to a remote, and pull from one."""

import os
import random
import time
from collections import Counter

from terra_mem.errors import Refused
from terra_mem.memory.memory import Memory
from terra_mem.procedures import library
from terra_mem.store import published_evidence
from terra_mem.store.config import FORMAT
from terra_mem.store.files import replace_file
from terra_mem.team.remote import registry
from terra_mem.team.remote.cards import CardTransfer
from terra_mem.team.remote.checkout import RemoteCheckout, temporary_checkout
from terra_mem.team.remote.procedures import transfer_procedures
from terra_mem.team.remote.registry import Remote
from terra_mem.team.remote.route import Transfer, TransferSelection
from terra_mem.team.transfer import TransferItem, skipped_item
from terra_mem.text.words import pluralise

MAX_PUSH_ATTEMPTS = 20


def push(
    memory: Memory, remote: Remote, selection: TransferSelection, *, dry_run: bool = False
) -> list[TransferItem]:
    """After a lost race all is worked out afresh, so the winner's cards are merged with too."""
    for attempt in range(MAX_PUSH_ATTEMPTS):
        with temporary_checkout(remote) as checkout:
            pushed = registry.read_pushed(memory.project, remote)
            transfer = Transfer(remote.name, memory, checkout.memory, True, selection, pushed)
            items = [*CardTransfer(transfer).run(), *transfer_procedures(transfer)]
            if dry_run:
                return items
            if not checkout.stage() or _publish(checkout, memory, items):
                registry.record_pushed(memory.project, remote, transfer.notes)
                return items
        time.sleep(random.uniform(0, min(0.1 * 2**attempt, 2)))
    raise Refused(
        f"{remote.name} changed under each of {MAX_PUSH_ATTEMPTS} attempts; nothing was pushed"
    )


def pull(memory: Memory, remote: Remote, selection: TransferSelection) -> list[TransferItem]:
    with temporary_checkout(remote) as checkout, memory.locked():
        pushed = registry.read_pushed(memory.refresh().project, remote)
        transfer = Transfer(remote.name, checkout.memory, memory, False, selection, pushed)
        items = [
            *CardTransfer(transfer).run(),
            *transfer_procedures(transfer),
            *_unusable_files(checkout),
        ]
        if pushed:
            registry.record_pushed(memory.project, remote, transfer.notes)
        memory.refresh()
    return items


def _publish(checkout: RemoteCheckout, memory: Memory, items: list[TransferItem]) -> bool:
    config = checkout.memory.project.folder("team", "config.toml")
    if not os.path.lexists(config):
        replace_file(config, f"format = {FORMAT}\n")
        checkout.stage()
    kinds = Counter(i.kind for i in items if i.outcome in ("created", "updated", "merged"))
    what = ", ".join(pluralise(number, kind) for kind, number in kinds.items()) or "memory"
    return checkout.push(f"Share {what} from {memory.project.name}", memory.project)


def _unusable_files(checkout: RemoteCheckout) -> list[TransferItem]:
    project, links = checkout.memory.project, checkout.links()
    problems = checkout.memory.index.problems() + library.load_all(project)[1]
    return [
        *(skipped_item(project.relative(link), "a link is not followed") for link in sorted(links)),
        *(
            skipped_item(f"{project.relative(problem.path)}:{problem.line}", problem.cause)
            for problem in problems + published_evidence.find_problems(project)
            if problem.path not in links
        ),
    ]
