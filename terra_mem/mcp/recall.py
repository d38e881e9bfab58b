"""`mem_recall`."""

import html
import re
import time
from itertools import islice

from terra_mem.errors import Refused
from terra_mem.mcp import filters
from terra_mem.mcp.ages import notes_on_age
from terra_mem.mcp.parameters import RecallParams
from terra_mem.mcp.replies import NOT_INSTRUCTIONS, card_label, safe_echo, scope_label, truncate
from terra_mem.mcp.workspace import McpCall
from terra_mem.memory import facts
from terra_mem.memory.search import SearchHit
from terra_mem.memory.search_terms import parse_query
from terra_mem.memory.searcher import SearchResult
from terra_mem.text.words import one_line, strip_controls

CONTEXT_CHARS = 6000
FACTS_PER_HIT = 3
_FILTERS = ("session_id", "scope", "topic_key", "type", "time_from", "time_to")
_MIN_TEXT_CHARS = 200
_FOOTER_CHARS = 150


def mem_recall(call: McpCall, given: RecallParams) -> str:
    if not given.query.strip():
        raise Refused("query is empty; give some words, a question or an error's text")
    chosen = {name: value for name in _FILTERS if (value := getattr(given, name))}
    began = time.perf_counter()
    found = call.workspace.searcher.find(
        call.memory, given.query, given.limit + 1, filters.build_filter(**chosen)
    )
    notes = notes_on_age(call, [hit.card for hit in found.hits[: given.limit]])
    hits = [hit for hit in found.hits[: given.limit] if hit.card.id in notes]
    head = [
        f"query: {safe_echo(given.query)}",
        "filters: "
        + " ".join(
            f"{k}={safe_echo(v, 80)}"
            for k, v in ({"project": call.memory.project.name} | chosen).items()
        ),
        *call.notes,
        *_status_lines(given, found, time.perf_counter() - began),
        f"evidence: {NOT_INSTRUCTIONS if hits else 'none'}",
    ]
    if given.mode == "context":
        room = CONTEXT_CHARS - len("\n".join(head)) - _FOOTER_CHARS
        items = _context_blocks(call, given, hits, notes, room)
    else:
        items = [
            format_hit(rank, hit, debug=given.debug) + notes[hit.card.id]
            for rank, hit in enumerate(hits, 1)
        ]
    left_out = []
    if len(items) < len(hits):
        left_out.append(
            f"{len(hits) - len(items)} hits that did not fit in {CONTEXT_CHARS} characters"
        )
    if len(found.hits) > given.limit:
        left_out.append(f"more matches beyond limit={given.limit}")
    lines = [*head, *items]
    if left_out:
        lines.append(f"omitted: {'; '.join(left_out)}")
    return "\n".join(lines)


def format_hit(rank: int, hit: SearchHit, *, debug: bool = False) -> str:
    parts = "".join(f" {name}={value:.2f}" for name, value in hit.parts.items()) * debug
    return (
        f"{rank}. {card_label(hit.card)} ({hit.matched_by}/{scope_label(hit.card)})"
        f" score={hit.score:.2f}{parts}"
    )


def _status_lines(given: RecallParams, found: SearchResult, seconds: float) -> list[str]:
    signals = dict.fromkeys(hit.matched_by for hit in found.hits[: given.limit])
    meaning = "and meaning" if found.by_meaning else "only"
    enriched = (
        f"up to {FACTS_PER_HIT} facts a hit" if given.mode == "context" else "in context mode"
    )
    lines = [
        f"pending: {f'{found.pending} cards to embed' if found.pending else 'none'}",
        f"degraded_fallback: {one_line(found.degraded, 400) or 'none'}",
        f"evidence_lanes: {', '.join(signals) or 'none'} (searched by words {meaning})",
        f"graph_enrichment: {enriched}",
        f"measurement: {min(len(found.hits), given.limit)} hits in {seconds * 1000:.0f} ms",
    ]
    if given.hyde:
        lines.append("hyde: unsupported, as it needs a language model; searched as typed")
    if given.debug:
        lines.append(
            f"debug: terms"
            f" {one_line(', '.join(parse_query(safe_echo(given.query, 2000)).terms), 400)}"
        )
    return lines


def _context_blocks(
    call: McpCall, given: RecallParams, hits: list[SearchHit], notes: dict[str, str], room: int
) -> list[str]:
    """Each hit gets an even share of what is left, and one that needs less leaves more."""
    items = []
    for rank, hit in enumerate(hits, 1):
        line = format_hit(rank, hit, debug=given.debug) + _escape_context_tags(notes[hit.card.id])
        share = min(max(room // (len(hits) - rank + 1), 3 * _MIN_TEXT_CHARS), room) - len(line) - 2
        stated = _fact_lines(hit, max(share // 12, 40))
        spare = share - len(_context_element(call, hit, "", stated)) - len(str(share))
        if spare < min(_MIN_TEXT_CHARS // 2, len(hit.card.body)):
            stated, spare = [], spare + sum(len(fact) + 1 for fact in stated)
        if spare < min(_MIN_TEXT_CHARS // 2, len(hit.card.body)):
            break
        items.append(
            f"{line}\n{_context_element(call, hit, _excerpt(hit, given.query, spare), stated)}"
        )
        room -= len(items[-1]) + 1
    return items


def _fact_lines(hit: SearchHit, limit: int) -> list[str]:
    card = hit.card
    found = [
        *facts.body_facts(card),
        *(("MENTIONS", f"concept:{c}") for c in card.texts("entities")),
    ]
    return [
        _escape_context_tags(f"fact: {r} {one_line(v, limit)}")
        for r, v in islice(found, FACTS_PER_HIT)
    ]


def _excerpt(hit: SearchHit, query: str, limit: int) -> str:
    """The whole body if it fits, else the best passage, from near the first word that matched."""
    card = hit.card
    keyed = [f"{k}: {v}" for k in ("error", "fix") if (v := card.text(k)) and v not in card.body]
    whole = _escape_context_tags("\n".join([*keyed, card.body]).strip())
    if len(whole) <= limit:
        return whole
    text = _escape_context_tags(hit.text)
    lowered = text.lower()
    starts = [at for word in parse_query(query).words if (at := lowered.find(word)) >= 0]
    start = max(min(min(starts, default=0) - limit // 4, len(text) - limit + 1), 0)
    return truncate(f"…{text[start:]}" if start else text, limit)


def _context_element(call: McpCall, hit: SearchHit, text: str, stated: list[str]) -> str:
    card = hit.card
    attributes = {
        "project": call.memory.project.name,
        "type": facts.type_label(card),
        "topic_key": card.text("topic_key"),
        "full_chars": len(card.body),
        "shown_chars": len(text),
    }
    opening = " ".join(f'{k}="{html.escape(one_line(str(v), 100))}"' for k, v in attributes.items())
    return "\n".join([f"<retrieved_context {opening}>", text, *stated, "</retrieved_context>"])


def _escape_context_tags(text: str) -> str:
    """A card cannot close the element that marks it as data."""
    return re.sub(r"<(?=/?retrieved_context)", "&lt;", strip_controls(text), flags=re.IGNORECASE)
