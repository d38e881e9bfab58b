"""Add a card in a person's name."""

from collections.abc import Iterable

from terra_mem.curation.fix_approval import approve_fix
from terra_mem.engine.prose_cards import save_prose_card
from terra_mem.memory.card_writes import SaveResult
from terra_mem.memory.memory import Memory
from terra_mem.store.people import current_person


def add_card(
    memory: Memory,
    title: str,
    *,
    kind: str,
    body: str | None,
    tags: Iterable[str],
    topic_key: str | None,
    supersedes: Iterable[str],
    severity: str | None,
    paths: Iterable[str],
    pin: bool,
    scope: str,
) -> SaveResult:
    fields = {
        "type": kind,
        "title": title,
        "tags": list(dict.fromkeys(tags)),
        "topic_key": topic_key,
        "supersedes": list(supersedes),
        "severity": severity,
        "pinned": pin or None,
        "paths": list(paths),
    }
    saved = save_prose_card(memory, scope, fields, body, by=current_person(memory.project))
    if saved.outcome == "created":
        approve_fix(memory, saved.card)
    return saved
