"""`mem_recall`."""

import html
import re
import time
from itertools import islice

from terra_mem.errors import Refused
from terra_mem.matching.words import one_line, printable
from terra_mem.mcp import filters
from terra_mem.mcp.parameters import Recall
from terra_mem.mcp.replies import RECORDED, cut, echoed, label, origin
from terra_mem.mcp.workspace import Call
from terra_mem.recall import facts
from terra_mem.recall.query import parse
from terra_mem.recall.search import Hit
from terra_mem.recall.searcher import Found

CONTEXT_CHARS = 6000
FACTS_A_HIT = 3
_FILTERS = ("session_id", "scope", "topic_key", "type", "time_from", "time_to")
_LEAST_TEXT = 200
_FOOT_CHARS = 150


def mem_recall(call: Call, given: Recall) -> str:
    if not given.query.strip():
        raise Refused("query is empty; give some words, a question or an error's text")
    chosen = {name: value for name in _FILTERS if (value := getattr(given, name))}
    began = time.perf_counter()
    found = call.workspace.searcher.find(
        call.memory, given.query, given.limit + 1, filters.among(**chosen)
    )
    hits = found.hits[: given.limit]
    head = [
        f"query: {echoed(given.query)}",
        "filters: "
        + " ".join(
            f"{k}={echoed(v, 80)}"
            for k, v in ({"project": call.memory.project.name} | chosen).items()
        ),
        *call.notes,
        *_status(given, found, time.perf_counter() - began),
        f"evidence: {RECORDED if hits else 'none'}",
    ]
    if given.mode == "context":
        room = CONTEXT_CHARS - len("\n".join(head)) - _FOOT_CHARS
        items = _contexts(call, given, hits, room)
    else:
        items = [hit_line(rank, hit, debug=given.debug) for rank, hit in enumerate(hits, 1)]
    left_out = []
    if len(items) < len(hits):
        left_out.append(
            f"{len(hits) - len(items)} hits that did not fit in {CONTEXT_CHARS} characters"
        )
    if len(found.hits) > given.limit:
        left_out.append(f"more matches beyond limit={given.limit}")
    return "\n".join([*head, *items, *[f"omitted: {'; '.join(left_out)}"] * bool(left_out)])


def hit_line(rank: int, hit: Hit, *, debug: bool = False) -> str:
    parts = "".join(f" {name}={value:.2f}" for name, value in hit.parts.items()) * debug
    return f"{rank}. {label(hit.card)} ({hit.lane}/{origin(hit.card)}) score={hit.score:.2f}{parts}"


def _status(given: Recall, found: Found, seconds: float) -> list[str]:
    lanes = dict.fromkeys(hit.lane for hit in found.hits[: given.limit])
    meaning = "and meaning" if found.by_meaning else "only"
    enriched = f"up to {FACTS_A_HIT} facts a hit" if given.mode == "context" else "in context mode"
    lines = [
        f"pending: {f'{found.pending} cards to embed' if found.pending else 'none'}",
        f"degraded_fallback: {one_line(found.degraded, 400) or 'none'}",
        f"evidence_lanes: {', '.join(lanes) or 'none'} (searched by words {meaning})",
        f"graph_enrichment: {enriched}",
        f"measurement: {min(len(found.hits), given.limit)} hits in {seconds * 1000:.0f} ms",
    ]
    if given.hyde:
        lines.append("hyde: unsupported, as it needs a language model; searched as typed")
    if given.debug:
        lines.append(
            f"debug: terms {one_line(', '.join(parse(echoed(given.query, 2000)).terms), 400)}"
        )
    return lines


def _contexts(call: Call, given: Recall, hits: list[Hit], room: int) -> list[str]:
    """Each hit gets an even share of what is left, and one that needs less leaves more."""
    items = []
    for rank, hit in enumerate(hits, 1):
        line = hit_line(rank, hit, debug=given.debug)
        share = min(max(room // (len(hits) - rank + 1), 3 * _LEAST_TEXT), room) - len(line) - 2
        stated = _facts(hit, max(share // 12, 40))
        spare = share - len(_element(call, hit, "", stated)) - len(str(share))
        if spare < min(_LEAST_TEXT // 2, len(hit.card.body)):
            stated, spare = [], spare + sum(len(fact) + 1 for fact in stated)
        if spare < min(_LEAST_TEXT // 2, len(hit.card.body)):
            break
        items.append(f"{line}\n{_element(call, hit, _excerpt(hit, given.query, spare), stated)}")
        room -= len(items[-1]) + 1
    return items


def _facts(hit: Hit, limit: int) -> list[str]:
    card = hit.card
    found = [*facts.fields(card), *(("MENTIONS", f"concept:{c}") for c in card.texts("entities"))]
    return [_inert(f"fact: {r} {one_line(v, limit)}") for r, v in islice(found, FACTS_A_HIT)]


def _excerpt(hit: Hit, query: str, limit: int) -> str:
    """The whole body if it fits, else the best passage, from near the first word that matched."""
    card = hit.card
    keyed = [f"{k}: {v}" for k in ("error", "fix") if (v := card.text(k)) and v not in card.body]
    whole = _inert("\n".join([*keyed, card.body]).strip())
    if len(whole) <= limit:
        return whole
    text = _inert(hit.text)
    lowered = text.lower()
    starts = [at for word in parse(query).words if (at := lowered.find(word)) >= 0]
    start = max(min(min(starts, default=0) - limit // 4, len(text) - limit + 1), 0)
    return cut("…" * bool(start) + text[start:], limit)


def _element(call: Call, hit: Hit, text: str, stated: list[str]) -> str:
    card = hit.card
    attributes = {
        "project": call.memory.project.name,
        "type": facts.kind_of(card),
        "topic_key": card.text("topic_key"),
        "full_chars": len(card.body),
        "shown_chars": len(text),
    }
    opening = " ".join(f'{k}="{html.escape(one_line(str(v), 100))}"' for k, v in attributes.items())
    return "\n".join([f"<retrieved_context {opening}>", text, *stated, "</retrieved_context>"])


def _inert(text: str) -> str:
    """A card cannot close the element that marks it as data."""
    return re.sub(r"<(?=/?retrieved_context)", "&lt;", printable(text), flags=re.IGNORECASE)
