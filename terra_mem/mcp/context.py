"""`mem_context`."""

import heapq
from itertools import islice
from typing import NamedTuple

from terra_mem.learning import continuity
from terra_mem.learning.continuity import Prompt, Session
from terra_mem.matching.words import counted, one_line
from terra_mem.mcp import filters
from terra_mem.mcp.parameters import Context
from terra_mem.mcp.recall import hit_line
from terra_mem.mcp.replies import PREVIEW_CHARS, RECORDED, cut, echoed, preview, tally
from terra_mem.mcp.workspace import Call
from terra_mem.recall.chronology import oldest_first
from terra_mem.recall.memory import Memory
from terra_mem.store import journal
from terra_mem.store.cards import timestamp

SESSIONS, PROMPTS, RECALLED = 5, 10, 3
_SESSIONS_READ = 50
_SHORTEST_PREVIEW = 30


class Section(NamedTuple):
    heading: str
    items: list[str]


def mem_context(call: Call, given: Context) -> str:
    memory, project = call.memory, call.memory.project
    if given.session_id:
        sessions = list(filter(None, [continuity.session_named(project, given.session_id)]))
    else:
        sessions = list(islice(continuity.sessions(project), _SESSIONS_READ))
    sessions.sort(key=lambda session: -max((event.at for event in session.events), default=0))
    prompts = heapq.nlargest(PROMPTS, (p for s in sessions for p in s.prompts), key=lambda p: p.at)
    among = filters.among(session_id=given.session_id, scope=given.scope)
    limit = (
        min(given.limit, given.max_chars // _SHORTEST_PREVIEW + 1)
        if given.max_chars
        else given.limit
    )
    cards = oldest_first(memory.index.cards(among, order="last_added", limit=limit))[::-1]
    sections = [
        Section("Recent sessions", [_session(memory, s, given.scope) for s in sessions[:SESSIONS]]),
        Section("Recent prompts", [_prompt(prompt) for prompt in prompts]),
        Section("Recent observations", [preview(card) for card in cards]),
    ]
    if given.recall_query.strip():
        found = call.workspace.searcher.find(memory, given.recall_query, RECALLED, among)
        lines = [hit_line(rank, hit) for rank, hit in enumerate(found.hits, 1)]
        sections.append(Section(f"Recall: {echoed(given.recall_query, 80)}", lines))
        call.notes.extend([f"note: {found.degraded}"] * bool(found.degraded))
    head = "\n".join([f"# Memory of {project.name}", RECORDED, *call.notes])
    session_count = len(sessions) if given.session_id else len(journal.session_files(project))
    return _laid_out(head, sections, memory.index.count(among), session_count, given.max_chars)


def _session(memory: Memory, session: Session, scope: str | None) -> str:
    last = max((event.at for event in session.events), default=0)
    counts = [
        counted(len(session.prompts), "prompt"),
        counted(len(session.checkpoints), "checkpoint"),
    ]
    lines = [
        f"- {one_line(session.id, 100)} ({session.host}, {timestamp(last)}, {', '.join(counts)})"
    ]
    topic = filters.among(topic_key=continuity.summary_topic(session.id), scope=scope)
    summary, word = continuity.summary_of(memory, session.id), session.last_word
    if summary and memory.index.count(topic):
        lines.append(f"  summary obs:{summary.id}: {one_line(summary.body, PREVIEW_CHARS)}")
    if word and not (summary and word.text == continuity.headline(summary.body).strip()):
        lines.append(f"  checkpoint: {one_line(word.text, PREVIEW_CHARS)}")
    return "\n".join(lines)


def _prompt(prompt: Prompt) -> str:
    return f"- prompt:{prompt.id} ({timestamp(prompt.at)}) {one_line(prompt.text)}"


def _laid_out(head: str, sections: list[Section], cards: int, sessions: int, max_chars: int) -> str:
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
        dropped = f", and {counted(others, 'other item')} for lack of room" * bool(others)
        totals = f"totals: {counted(cards, 'observation')}, {counted(sessions, 'session')}"
        return f"observations {tally(len(sections[2].items), cards)}{dropped}\n{totals}"

    sizes = [sum(map(len, section.items)) for section in sections]
    while max_chars and any(sizes) and (sum(sizes) > max_chars or len(text()) > max_chars):
        largest = sizes.index(max(sizes))
        sizes[largest] -= len(sections[largest].items.pop())
    if max_chars and len(text()) > max_chars:
        return cut("\n".join([foot(), head]), max_chars)
    return text()
