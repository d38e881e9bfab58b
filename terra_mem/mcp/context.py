"""`mem_context`."""

import heapq
import time
from itertools import islice
from typing import NamedTuple

from terra_mem.briefing.compose import compose_briefing
from terra_mem.mcp import filters
from terra_mem.mcp.ages import notes_on_age
from terra_mem.mcp.parameters import ContextParams
from terra_mem.mcp.recall import format_hit
from terra_mem.mcp.replies import (
    NOT_INSTRUCTIONS,
    PREVIEW_CHARS,
    card_preview,
    format_shown,
    safe_echo,
    truncate,
)
from terra_mem.mcp.workspace import McpCall
from terra_mem.memory import continuity
from terra_mem.memory.chronology import oldest_first
from terra_mem.memory.continuity import SavedPrompt, SessionLog
from terra_mem.memory.memory import Memory
from terra_mem.store import journal
from terra_mem.store.cards import timestamp
from terra_mem.store.events import Event
from terra_mem.text.words import one_line, pluralise

MAX_SESSIONS, MAX_PROMPTS, MAX_RECALLED = 5, 10, 3
_SESSIONS_READ = 50
_SHORTEST_PREVIEW = 30


class _ContextSection(NamedTuple):
    heading: str
    items: list[str]


def mem_context(call: McpCall, given: ContextParams) -> str:
    memory, project = call.memory, call.memory.project
    if given.session_id:
        sessions = list(filter(None, [continuity.read_session_log(project, given.session_id)]))
    else:
        sessions = list(islice(continuity.session_logs(project), _SESSIONS_READ))
    sessions.sort(key=lambda session: -max((event.at for event in session.events), default=0))
    prompts = heapq.nlargest(
        MAX_PROMPTS, (p for s in sessions for p in s.prompts), key=lambda p: p.at
    )
    card_filter = filters.build_filter(session_id=given.session_id, scope=given.scope)
    limit = (
        min(given.limit, given.max_chars // _SHORTEST_PREVIEW + 1)
        if given.max_chars
        else given.limit
    )
    cards = oldest_first(memory.index.cards(card_filter, order="last_added", limit=limit))[::-1]
    notes = notes_on_age(call, cards)
    previews = [card_preview(card) + notes[card.id] for card in cards if card.id in notes]
    sections = [
        _ContextSection(
            "Recent sessions",
            [_format_session(memory, s, given.scope) for s in sessions[:MAX_SESSIONS]],
        ),
        _ContextSection("Recent prompts", [_format_prompt(prompt) for prompt in prompts]),
        _ContextSection("Recent observations", previews),
    ]
    if not (given.session_id or given.scope):
        sections += _from_briefing(memory)
    if given.recall_query.strip():
        found = call.workspace.searcher.find(memory, given.recall_query, MAX_RECALLED, card_filter)
        notes = notes_on_age(call, [hit.card for hit in found.hits])
        hits = [hit for hit in found.hits if hit.card.id in notes]
        lines = [format_hit(rank, hit) + notes[hit.card.id] for rank, hit in enumerate(hits, 1)]
        sections.append(_ContextSection(f"Recall: {safe_echo(given.recall_query, 80)}", lines))
        if found.degraded:
            call.notes.append(f"note: {found.degraded}")
    head = "\n".join([f"# Memory of {project.name}", NOT_INSTRUCTIONS, *call.notes])
    session_count = len(sessions) if given.session_id else len(journal.session_files(project))
    return _fit_sections(
        head, sections, memory.index.count(card_filter), session_count, given.max_chars
    )


def _from_briefing(memory: Memory) -> list[_ContextSection]:
    """Its rules and its last session, for an agent whose host has no hook to brief it."""
    start = Event("started", "", continuity.REPORTED_BY, memory.project.root, time.time())
    given = compose_briefing(memory, start, frozenset).given
    rules = [line for item, line in given if item.section in ("pinned", "rules")]
    last = [text for item, text in given if item.section == "last session"]
    sections = _ContextSection("Rules", rules), _ContextSection("Where work stood", last)
    return [section for section in sections if section.items]


def _format_session(memory: Memory, session: SessionLog, scope: str | None) -> str:
    last = max((event.at for event in session.events), default=0)
    counts = [
        pluralise(len(session.prompts), "prompt"),
        pluralise(len(session.checkpoints), "checkpoint"),
    ]
    lines = [
        f"- {one_line(session.id, 100)} ({session.host}, {timestamp(last)}, {', '.join(counts)})"
    ]
    topic = filters.build_filter(topic_key=continuity.summary_topic(session.id), scope=scope)
    summary, word = continuity.summary_of(memory, session.id), session.last_checkpoint
    if summary and memory.index.count(topic):
        lines.append(f"  summary obs:{summary.id}: {one_line(summary.body, PREVIEW_CHARS)}")
    if word and not (summary and word.text == continuity.summary_headline(summary.body).strip()):
        lines.append(f"  checkpoint: {one_line(word.text, PREVIEW_CHARS)}")
    return "\n".join(lines)


def _format_prompt(prompt: SavedPrompt) -> str:
    return f"- prompt:{prompt.id} ({timestamp(prompt.at)}) {one_line(prompt.text)}"


def _fit_sections(
    head: str, sections: list[_ContextSection], cards: int, sessions: int, max_chars: int
) -> str:
    """Drop items from whichever section takes the most room, until the whole fits."""
    offered = [len(section.items) for section in sections]

    def text() -> str:
        parts = [
            f"\n## {heading}\n" + ("\n".join(items) or ("(left out)" if count else "none"))
            for (heading, items), count in zip(sections, offered, strict=True)
        ]
        return "\n".join([head, *parts, "", foot()])

    def foot() -> str:
        others = (
            sum(offered) - offered[2] - sum(len(s.items) for s in sections) + len(sections[2].items)
        )
        dropped = f", and {pluralise(others, 'other item')} for lack of room" if others else ""
        totals = f"totals: {pluralise(cards, 'observation')}, {pluralise(sessions, 'session')}"
        return f"observations {format_shown(len(sections[2].items), cards)}{dropped}\n{totals}"

    sizes = [sum(map(len, section.items)) for section in sections]
    while max_chars and any(sizes) and (sum(sizes) > max_chars or len(text()) > max_chars):
        largest = sizes.index(max(sizes))
        sizes[largest] -= len(sections[largest].items.pop())
    if max_chars and len(text()) > max_chars:
        return truncate("\n".join([foot(), head]), max_chars)
    return text()
