"""`mem_project`."""

from collections.abc import Callable
from typing import NamedTuple

from terra_mem.errors import Refused
from terra_mem.learning import keep
from terra_mem.matching.words import counted, one_line, printable
from terra_mem.mcp import filters, navigation
from terra_mem.mcp.parameters import Overview
from terra_mem.mcp.replies import RECORDED, echoed, fitted, label, origin, paged, preview, tally
from terra_mem.mcp.save import revision_of
from terra_mem.mcp.workspace import Call
from terra_mem.procedures.catalogue import entries
from terra_mem.recall import queries
from terra_mem.recall.index import CardFilter
from terra_mem.recall.memory import Memory
from terra_mem.store import journal
from terra_mem.store.cards import timestamp

LEAST_CHARS = 200


class View(NamedTuple):
    show: Callable[[Call, Overview], tuple[list[str], navigation.Lines]]  # the head, and the items
    limit: int
    max_chars: int = 6000


def mem_project(call: Call, given: Overview) -> str:
    view = _VIEWS[given.navigation if given.action == "graph" else given.action]
    max_chars = view.max_chars if given.max_chars is None else given.max_chars
    if given.action in ("graph", "topic") and max_chars < LEAST_CHARS:
        raise Refused(f"max_chars must be at least {LEAST_CHARS} for {given.action}")
    given.limit = given.limit or view.limit
    (title, *head), lines = view.show(call, given)
    head = [title, *call.notes, *head]
    if given.action in ("graph", "topic", "topics"):
        return paged(head, lines, given.limit, max_chars, given.continuation)
    items = list(lines)
    total = call.memory.index.count() if given.action == "summary" else len(items)
    return fitted(head, items[: given.limit], max_chars, lambda shown: tally(shown, total))


def _list(call: Call, given: Overview) -> tuple[list[str], list[str]]:
    return ["# Projects"], [f"- {call.memory.project.name}: {_holdings(call.memory)}"]


def _summary(call: Call, given: Overview) -> tuple[list[str], list[str]]:
    memory, index = call.memory, call.memory.index
    types = queries.counts_by_type(index).items()
    procedures = [f"{e.name} ({e.status if e.enabled else 'disabled'})" for e in entries(memory)]
    head = [
        f"# Summary of {memory.project.name}",
        _holdings(memory),
        "types: " + (", ".join(f"{kind} {count}" for kind, count in types) or "none"),
        f"procedures: {one_line(', '.join(procedures), 600) or 'none'}",
        f"## Recent cards\n{RECORDED}",
    ]
    cards = index.cards(order="last_added", limit=given.limit or 0)
    return head, [preview(card) for card in cards]


def _holdings(memory: Memory) -> str:
    drafts = memory.index.count(CardFilter(scope="local", status="draft"))
    sessions = counted(len(journal.session_files(memory.project)), "session")
    cards = f"{counted(memory.index.count(), 'card')} ({drafts} not yet reviewed)"
    return f"{cards}, {counted(len(entries(memory)), 'procedure')}, {sessions}"


def _topics(call: Call, given: Overview) -> tuple[list[str], navigation.Lines]:
    cards = queries.cards_with_topic(call.memory.index, inactive=given.include_superseded)
    lines = (f"- {one_line(c.text('topic_key'))}: {label(c)} ({origin(c)})" for c in cards)
    return [f"# Topics of {call.memory.project.name}"], lines


def _topic(call: Call, given: Overview) -> tuple[list[str], list[str]]:
    if not given.topic_key:
        raise Refused("topic_key is needed for topic; the action topics lists the keys")
    memory, items = call.memory, []
    among = filters.among(topic_key=given.topic_key)
    for card in memory.index.cards(among, inactive=given.include_superseded):
        facts = f"revision {revision_of(memory, card)}, {origin(card)}, {timestamp(card.at)}"
        items.append(f"## {label(card)} ({facts})\n{printable(card.body)}")
        if given.include_superseded:
            items += navigation.revisions(card, keep.earlier_texts(memory, card))[::-1]
    return [f"# Topic {echoed(given.topic_key)}", RECORDED], items


def _health(call: Call, given: Overview) -> tuple[list[str], list[str]]:
    from terra_mem.hosts.health import capabilities

    # What is degraded comes first, so that a cap never hides it.
    order = ("degraded", "supported", "unsupported")
    found = sorted(capabilities(call.memory), key=lambda item: order.index(item.state))
    lines = [
        f"- {name}: {state}. {one_line(detail)}" + f"; to recover: {recovery}" * bool(recovery)
        for name, state, detail, recovery in found
    ]
    return [f"# Health of {call.memory.project.name}"], lines


_VIEWS = {
    "list": View(_list, 100),
    "summary": View(_summary, 10, 8000),
    "topics": View(_topics, 100),
    "topic": View(_topic, 10),
    "health": View(_health, 100, 4000),
    "ledger": View(navigation.ledger, 100),
    "neighborhood": View(navigation.neighborhood, 25),
    "lineage": View(navigation.lineage, 25),
    "community": View(navigation.community, 10),
    "superseded": View(navigation.superseded, 100),
}
