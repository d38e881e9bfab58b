"""`mem_project`."""

from collections.abc import Callable
from typing import NamedTuple

from terra_mem.ageing.ages import age_of
from terra_mem.errors import Refused
from terra_mem.hosts.health import all_capabilities
from terra_mem.mcp import filters, navigation
from terra_mem.mcp.ages import notes_on_age
from terra_mem.mcp.parameters import ProjectParams
from terra_mem.mcp.replies import (
    NOT_INSTRUCTIONS,
    card_label,
    card_preview,
    fit_reply,
    format_shown,
    paginate,
    safe_echo,
    scope_label,
)
from terra_mem.mcp.workspace import McpCall
from terra_mem.memory import card_writes, queries
from terra_mem.memory.card_writes import revision_number
from terra_mem.memory.index import CardFilter
from terra_mem.memory.memory import Memory
from terra_mem.procedures.catalogue import procedure_summaries
from terra_mem.store import journal
from terra_mem.store.cards import timestamp
from terra_mem.text.words import one_line, pluralise, strip_controls

MIN_CHARS = 200


class ProjectView(NamedTuple):
    show: Callable[
        [McpCall, ProjectParams], tuple[list[str], navigation.Lines]
    ]  # the head, and the items
    limit: int
    max_chars: int = 6000


def mem_project(call: McpCall, given: ProjectParams) -> str:
    view = _VIEWS[given.navigation if given.action == "graph" else given.action]
    max_chars = view.max_chars if given.max_chars is None else given.max_chars
    if given.action in ("graph", "topic") and max_chars < MIN_CHARS:
        raise Refused(f"max_chars must be at least {MIN_CHARS} for {given.action}")
    given.limit = given.limit or view.limit
    (title, *head), lines = view.show(call, given)
    head = [title, *call.notes, *head]
    if given.action in ("graph", "topic", "topics"):
        return paginate(head, lines, given.limit, max_chars, given.continuation)
    items = list(lines)
    total = call.memory.index.count() if given.action == "summary" else len(items)
    return fit_reply(
        head, items[: given.limit], max_chars, lambda shown: format_shown(shown, total)
    )


def _list(call: McpCall, given: ProjectParams) -> tuple[list[str], list[str]]:
    return ["# Projects"], [f"- {call.memory.project.name}: {_format_totals(call.memory)}"]


def _summary(call: McpCall, given: ProjectParams) -> tuple[list[str], list[str]]:
    memory, index = call.memory, call.memory.index
    types = queries.counts_by_type(index).items()
    procedures = [
        f"{e.name} ({e.status.replace('insufficient', 'new') if e.enabled else 'disabled'})"
        for e in procedure_summaries(memory)
    ]
    head = [
        f"# Summary of {memory.project.name}",
        _format_totals(memory),
        "types: " + (", ".join(f"{kind} {count}" for kind, count in types) or "none"),
        f"procedures: {one_line(', '.join(procedures), 600) or 'none'}",
        f"## Recent cards\n{NOT_INSTRUCTIONS}",
    ]
    cards = index.cards(order="last_added", limit=given.limit or 0)
    notes = notes_on_age(call, cards)
    return head, [card_preview(card) + notes[card.id] for card in cards if card.id in notes]


def _format_totals(memory: Memory) -> str:
    drafts = memory.index.count(CardFilter(scope="local", status="draft"))
    sessions = pluralise(len(journal.session_files(memory.project)), "session")
    cards = f"{pluralise(memory.index.count(), 'card')} ({drafts} not yet reviewed)"
    return f"{cards}, {pluralise(len(procedure_summaries(memory)), 'procedure')}, {sessions}"


def _topics(call: McpCall, given: ProjectParams) -> tuple[list[str], navigation.Lines]:
    cards = queries.cards_with_topic(call.memory.index, inactive=given.include_superseded)
    lines = (
        f"- {one_line(c.text('topic_key'))}: {card_label(c)} ({scope_label(c)})" for c in cards
    )
    return [f"# Topics of {call.memory.project.name}"], lines


def _topic(call: McpCall, given: ProjectParams) -> tuple[list[str], list[str]]:
    if not given.topic_key:
        raise Refused("topic_key is needed for topic; the action topics lists the keys")
    memory, items = call.memory, []
    card_filter = filters.build_filter(topic_key=given.topic_key)
    for card in memory.index.cards(card_filter, inactive=given.include_superseded):
        facts = (
            f"revision {revision_number(memory, card)}, {scope_label(card)}, {timestamp(card.at)}"
        )
        items.append(f"## {card_label(card)} ({facts})\n{strip_controls(card.body)}")
        if note := age_of(memory, card).note:
            items[-1] += f"\n{note}"
        if given.include_superseded:
            items += navigation.revision_lines(card, card_writes.card_revisions(memory, card))[::-1]
    return [f"# Topic {safe_echo(given.topic_key)}", NOT_INSTRUCTIONS], items


def _health(call: McpCall, given: ProjectParams) -> tuple[list[str], list[str]]:
    # What is degraded comes first, so that a cap never hides it.
    order = ("degraded", "supported", "unsupported")
    found = sorted(all_capabilities(call.memory), key=lambda item: order.index(item.state))
    lines = [
        f"- {name}: {state}. {one_line(detail)}" + (f"; to recover: {recovery}" if recovery else "")
        for name, state, detail, recovery in found
    ]
    return [f"# Health of {call.memory.project.name}"], lines


_VIEWS = {
    "list": ProjectView(_list, 100),
    "summary": ProjectView(_summary, 10, 8000),
    "topics": ProjectView(_topics, 100),
    "topic": ProjectView(_topic, 10),
    "health": ProjectView(_health, 100, 4000),
    "ledger": ProjectView(navigation.ledger_view, 100),
    "neighborhood": ProjectView(navigation.neighborhood_view, 25),
    "lineage": ProjectView(navigation.lineage_view, 25),
    "community": ProjectView(navigation.community_view, 10),
    "superseded": ProjectView(navigation.superseded_view, 100),
}
