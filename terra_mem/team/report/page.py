"""One HTML page about a project's memory, which needs nothing but itself."""

import base64
import hashlib
import time
from html import escape
from importlib.resources import files
from typing import NamedTuple

from terra_mem.curation import ladder
from terra_mem.curation.skills.synthesis import skills_by_source
from terra_mem.failures.pitfall import load_pitfalls
from terra_mem.memory.describe import concepts_of, count_occurrences
from terra_mem.memory.index import CardFilter
from terra_mem.memory.memory import Memory
from terra_mem.procedures import library
from terra_mem.procedures.health import health_history, health_of
from terra_mem.store.cards import PITFALL_TYPES, Card, timestamp
from terra_mem.store.files import redacted
from terra_mem.team.report.charts import concept_graph, health_chart
from terra_mem.text.words import one_line, pluralise, strip_controls

MAX_PITFALLS = 25
MAX_CARDS = 2_000
MAX_BODY_CHARS = 2_000


class ReportSection(NamedTuple):
    title: str
    items: list[str]  # HTML
    total: int = 0
    layout: str = "list"


def render(memory: Memory, *, team_only: bool = False) -> str:
    cards = memory.index.cards(CardFilter(scope="team" if team_only else None))
    procedures = _procedures_section(memory)
    concepts = {card.id: concepts_of(memory, card) for card in cards}
    mentions = [
        *concepts.values(),
        *(list(p.entities) for p in library.load_all(memory.project)[0]),
    ]
    graph = concept_graph([[redacted(name) for name in names] for names in mentions])
    sections = [
        procedures,
        _pitfalls_section(memory, cards),
        _corrections_section(cards),
        _ladder_section(memory, cards),
        ReportSection("Concepts", [graph] if graph else []),
        ReportSection(
            "All cards", [_card(c, concepts[c.id]) for c in cards[:MAX_CARDS]], len(cards)
        ),
    ]
    facts = [pluralise(len(cards), "card"), pluralise(len(procedures.items), "procedure")]
    facts += ["team scope only" if team_only else "all scopes", timestamp(time.time())[:10]]
    return _document(memory.project.name, " · ".join(facts), sections)


def _document(name: str, facts: str, sections: list[ReportSection]) -> str:
    style, script = (
        files(__package__).joinpath(f"page.{kind}").read_text("utf-8") for kind in ("css", "js")
    )
    policy = f"default-src 'none'; style-src '{_digest(style)}'; script-src '{_digest(script)}'"
    links = "".join(f'<a href="#s{n}">{section.title}</a>' for n, section in enumerate(sections))
    return f"""<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{_safe_html(name)}: terra-mem</title><style>{style}</style></head>
<body><header><div><h1>{_safe_html(name)}</h1><p>{facts}</p></div>
<input id="search" type="search" placeholder="Search this page" aria-label="Search this page">
<button id="theme" type="button">Light or dark</button></header>
<nav>{links}</nav><main>{"".join(map(_render_section, range(len(sections)), sections))}
<p id="nothing" hidden>Nothing matches.</p></main><script>{script}</script></body></html>
"""


def _render_section(number: int, section: ReportSection) -> str:
    left_out = section.total - len(section.items)
    more = f'<p class="quiet">{left_out:,} more are not shown.</p>' if left_out > 0 else ""
    items = "\n".join(section.items) or '<p class="quiet">None yet.</p>'
    body = f'<h2>{section.title}</h2><div class="{section.layout}">{items}</div>{more}'
    return f'<section id="s{number}">{body}</section>\n'


def _procedures_section(memory: Memory) -> ReportSection:
    items = []
    for procedure in library.load_all(memory.project)[0]:
        health = health_of(memory.project, procedure)
        status = (
            f'<p>{_safe_html(procedure.title)}</p><p class="status {health.status}">{health}</p>'
        )
        chart = health_chart(health_history(memory.project, procedure))
        items.append(_article(procedure.name, status + chart))
    return ReportSection("Procedure health", items, layout="grid")


def _pitfalls_section(memory: Memory, cards: list[Card]) -> ReportSection:
    found = load_pitfalls(memory, [card for card in cards if card.type in PITFALL_TYPES])
    found.sort(key=lambda pitfall: count_occurrences(pitfall.card, pitfall.tallies), reverse=True)
    items = []
    for pitfall in found[:MAX_PITFALLS]:
        card = pitfall.card
        times, last = count_occurrences(card, pitfall.tallies)
        note = f"seen {pluralise(times, 'time')}, last on {timestamp(last)[:10]}"
        unsolved = (
            "" if card.type == "error_resolution" else '<p class="quiet">No fix is known.</p>'
        )
        fix = _labelled("Fix", pitfall.fix) or unsolved or _labelled("Fix", card.body)
        items.append(_item(card, note, _labelled("Error", card.text("error")) + fix))
    return ReportSection("Top pitfalls", items, len(found))


def _corrections_section(cards: list[Card]) -> ReportSection:
    found = [card for card in cards if card.type == "human_correction"]
    items = [
        _item(
            card,
            card.subtype,
            "".join(_labelled(k.title(), ", ".join(card.texts(k))) for k in ("avoid", "prefer")),
        )
        for card in found[:MAX_CARDS]
    ]
    return ReportSection("Corrections", items, len(found), "grid")


def _ladder_section(memory: Memory, cards: list[Card]) -> ReportSection:
    rungs = {rung: [c.title for c in cards if ladder.rung_of(c) == rung] for rung in ladder.RUNGS}
    rungs["skill"] = sorted(set(skills_by_source(memory).values()))
    items = []
    for number, (rung, titles) in enumerate(rungs.items(), 1):
        shown = [_safe_html(one_line(title, 90)) for title in titles[:5]]
        shown += [f"and {len(titles) - 5:,} more"] if len(titles) > 5 else []
        entries = "".join(f"<li>{title}</li>" for title in shown)
        items.append(
            _article(f"Rung {number}: {pluralise(len(titles), rung)}", f"<ul>{entries}</ul>")
        )
    return ReportSection("The ladder", items, layout="rungs")


def _card(card: Card, concepts: list[str]) -> str:
    about = " · ".join([card.type, card.scope, card.id, *card.texts("tags"), *concepts])
    return (
        f'<details class="item"><summary>{_safe_html(card.title)} <span class="quiet">'
        f"{_safe_html(about)}</span></summary><pre>{_safe_html(card.body)}</pre></details>"
    )


def _item(card: Card, note: str, inner: str) -> str:
    about = " · ".join(filter(None, [card.id, "draft" if card.draft else card.scope, note]))
    return _article(card.title, f'<p class="quiet">{_safe_html(about)}</p>{inner}')


def _article(title: str, inner: str) -> str:
    return f'<article class="item"><h3>{_safe_html(title)}</h3>{inner}</article>'


def _labelled(label: str, value: str) -> str:
    return (
        f'<p class="labelled"><b>{label}</b><code>{_safe_html(value)}</code></p>' if value else ""
    )


def _safe_html(text: str) -> str:
    """Redacted again, since a card written by hand never passed the write path."""
    safe = redacted(strip_controls(text))
    if len(safe) > MAX_BODY_CHARS:
        safe = safe[:MAX_BODY_CHARS] + "…"
    return escape(safe)


def _digest(text: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()
