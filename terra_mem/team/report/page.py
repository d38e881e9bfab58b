"""One HTML page about a project's memory, which needs nothing but itself."""

import base64
import hashlib
import time
from importlib.resources import files

from terra_mem.curation import ladder
from terra_mem.curation.rules.listing import ListedRule
from terra_mem.curation.skills.synthesis import skills_by_source
from terra_mem.failures.pitfall import load_pitfalls
from terra_mem.memory.describe import concepts_of, count_occurrences
from terra_mem.memory.index import CardFilter
from terra_mem.memory.memory import Memory
from terra_mem.procedures import library
from terra_mem.procedures.health import health_history, health_of
from terra_mem.store.cards import PITFALL_TYPES, RULE_TYPES, Card, timestamp
from terra_mem.store.files import redacted
from terra_mem.team.report import lead
from terra_mem.team.report.charts import concept_graph, health_chart
from terra_mem.team.report.markup import ReportSection, action, article, labelled, quiet, safe_html
from terra_mem.team.status.rule_use import RuleUse, rule_use
from terra_mem.team.status.summary import summarise
from terra_mem.team.status.waiting import find_waiting
from terra_mem.text.words import one_line, pluralise

MAX_PITFALLS = 25
MAX_CARDS = 2_000
_IMPERSONAL_TASKS = ("review", "trust", "approval")  # the others may name a local card or path


def render(memory: Memory, *, team_only: bool = False) -> str:
    """`team_only` is for a page that is handed on: it has no one's own cards or commands."""
    scope = "team" if team_only else None
    cards, use = memory.index.cards(CardFilter(scope=scope)), rule_use(memory, scope)
    procedures = _procedures_section(memory)
    concepts = {card.id: concepts_of(memory, card) for card in cards}
    newest = [_card(card, concepts[card.id]) for card in cards[:MAX_CARDS]]
    sections = [
        *_lead_sections(memory, use, scope),
        procedures,
        _pitfalls_section(memory, cards),
        _rules_section(memory, use.rules, cards),
        _ladder_section(memory, cards),
        _concepts_section(memory, list(concepts.values())),
        ReportSection("All cards", newest, len(cards)),
    ]
    facts = [pluralise(len(cards), "card"), pluralise(len(procedures.items), "procedure")]
    facts += ["team scope only" if team_only else "all scopes", timestamp(time.time())[:10]]
    shown = [section for section in sections if section.items or section.lead]
    return _document(memory.project.name, " · ".join(facts), shown)


def _lead_sections(memory: Memory, use: RuleUse, scope: str | None) -> list[ReportSection]:
    waiting = find_waiting(memory)
    tasks = [task for task in waiting.tasks if task.kind != "stale"]  # those have a section
    tasks += [waiting.next_step] if waiting.next_step else []
    return [
        lead.activity_section(summarise(memory, scope=scope), with_examples=not scope),
        lead.waiting_section([t for t in tasks if not scope or t.kind in _IMPERSONAL_TASKS]),
        lead.stale_section([pair for pair in waiting.stale if scope in (None, pair[0].scope)]),
        lead.overridden_section(use.overridden, with_examples=not scope),
        lead.unfired_section(use.unfired),
    ]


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
<title>{safe_html(name)}: terra-mem</title><style>{style}</style></head>
<body><header><div><h1>{safe_html(name)}</h1><p>{facts}</p></div>
<input id="search" type="search" placeholder="Search this page" aria-label="Search this page">
<button id="theme" type="button">Light or dark</button></header>
<nav>{links}</nav><main>{"".join(map(_render_section, range(len(sections)), sections))}
<p id="nothing" hidden>Nothing matches.</p></main><script>{script}</script></body></html>
"""


def _render_section(number: int, section: ReportSection) -> str:
    left_out = section.total - len(section.items)
    more = f'<p class="quiet">{left_out:,} more are not shown.</p>' if left_out > 0 else ""
    items = "\n".join(section.items)
    body = (
        f'<h2>{section.title}</h2>{section.lead}<div class="{section.layout}">{items}</div>{more}'
    )
    return f'<section id="s{number}">{body}</section>\n'


def _procedures_section(memory: Memory) -> ReportSection:
    items = []
    for procedure in library.load_all(memory.project)[0]:
        health = health_of(memory.project, procedure)
        status = (
            f'<p>{safe_html(procedure.title)}</p><p class="status {health.status}">{health}</p>'
        )
        if health.status in ("degraded", "critical"):
            status += action("See what changed:", "procedure why", procedure.name)
        chart = health_chart(health_history(memory.project, procedure))
        items.append(article(procedure.name, status + chart))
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
        fix = labelled("Fix", pitfall.fix) or unsolved or labelled("Fix", card.body)
        items.append(_item(card, note, labelled("Error", card.text("error")) + fix))
    return ReportSection("Top pitfalls", items, len(found))


def _rules_section(memory: Memory, rules: list[ListedRule], cards: list[Card]) -> ReportSection:
    """What can stop an act, and then the corrections that are only told."""
    tallies, items = memory.index.tallies(*(rule.id for rule in rules)), []
    for rule in rules[:MAX_CARDS]:
        fired = tallies[rule.id].get("fired")
        use = (
            f"fired {pluralise(fired.times, 'time')}, last on {timestamp(fired.last_at)[:10]}"
            if fired
            else ""
        )
        about = quiet(rule.id, "draft" if rule.card and rule.card.draft else rule.scope, use)
        items.append(article(rule.title, f"{about}<p>{safe_html(' '.join(rule.effects))}</p>"))
    enforced = {rule.id for rule in rules}
    told = [card for card in cards if card.type in RULE_TYPES and card.id not in enforced]
    for card in told[: MAX_CARDS - len(items)]:
        terms = (labelled(key.title(), ", ".join(card.texts(key))) for key in ("avoid", "prefer"))
        items.append(_item(card, "told, and not enforced", "".join(terms)))
    return ReportSection("Rules and corrections", items, len(rules) + len(told), "grid")


def _ladder_section(memory: Memory, cards: list[Card]) -> ReportSection:
    rungs = {rung: [c.title for c in cards if ladder.rung_of(c) == rung] for rung in ladder.RUNGS}
    rungs["skill"] = sorted(set(skills_by_source(memory).values()))
    items = []
    for number, (rung, titles) in enumerate(rungs.items(), 1):
        shown = [safe_html(one_line(title, 90)) for title in titles[:5]]
        shown += [f"and {len(titles) - 5:,} more"] if len(titles) > 5 else []
        entries = "".join(f"<li>{title}</li>" for title in shown)
        items.append(
            article(f"Rung {number}: {pluralise(len(titles), rung)}", f"<ul>{entries}</ul>")
        )
    return ReportSection("The ladder", items if any(rungs.values()) else [], layout="rungs")


def _concepts_section(memory: Memory, of_cards: list[list[str]]) -> ReportSection:
    of_procedures = [list(each.entities) for each in library.load_all(memory.project)[0]]
    mentions = [[redacted(name) for name in names] for names in (*of_cards, *of_procedures)]
    graph = concept_graph(mentions)
    return ReportSection("Concepts", [graph] if graph else [])


def _card(card: Card, concepts: list[str]) -> str:
    about = " · ".join([card.type, card.scope, card.id, *card.texts("tags"), *concepts])
    return (
        f'<details class="item"><summary>{safe_html(card.title)} <span class="quiet">'
        f"{safe_html(about)}</span></summary><pre>{safe_html(card.body)}</pre></details>"
    )


def _item(card: Card, note: str, inner: str) -> str:
    return article(card.title, quiet(card.id, "draft" if card.draft else card.scope, note) + inner)


def _digest(text: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()
