"""The top of the report: what memory did lately, and what a person can act on."""

from terra_mem.ageing.age import Age
from terra_mem.store.activity import KEPT_DAYS
from terra_mem.store.cards import Card, timestamp
from terra_mem.team.report.markup import ReportSection, action, article, quiet, safe_html, to_type
from terra_mem.team.status.outcomes import GOOD_OUTCOMES, Happening
from terra_mem.team.status.rule_use import (
    DAYS_TO_JUDGE,
    SESSIONS_TO_JUDGE,
    Overridden,
    Unfired,
)
from terra_mem.team.status.summary import Summary, Topic, act_words, outcome_words, said_words
from terra_mem.team.status.waiting import Task
from terra_mem.text.words import one_line, pluralise

MAX_EXAMPLES = 2  # of each topic
MAX_SAVED = 5
MAX_ITEMS = 50
MAX_NAMED = 10
_KIND_WORDS = {
    "blocked": "Blocked",
    "asked": "Blocked",
    "paused": "Paused",
    "check_failed": "Red check",
    "sent_back": "Sent back",
    "remedy": "Fix told",
    "failure": "Warned",
    "warned": "Warned",
    "procedure": "Procedure",
    "recalled": "Recalled",
}


def activity_section(summary: Summary, *, with_examples: bool) -> ReportSection:
    topics = [topic for topic in summary.topics if topic.happenings]
    said = ["What was really said to agents, and to people at a shell, in this clone."]
    said += [] if topics else ["Nothing was stopped or advised."]
    said += [f"It briefed {pluralise(summary.briefed, 'session')}."] if summary.briefed else []
    said += [] if summary.is_complete else ["A day's record filled up, so some counts are low."]
    lead = quiet(" ".join(said), classes="lead")
    if topics:
        lead += f'<div class="tiles">{"".join(map(_tile, summary.topics))}</div>'
    shown = topics if with_examples else []
    items = [_example(each) for topic in shown for each in topic.examples(MAX_EXAMPLES)]
    items += [_saved(summary)] if summary.saved else []
    return ReportSection(summary.period.capitalize(), items, layout="rows", lead=lead)


def waiting_section(tasks: list[Task]) -> ReportSection:
    items = [
        f'<div class="item"><p>{safe_html(task.text)}</p>{to_type("", task.command)}</div>'
        for task in tasks
    ]
    return ReportSection("Waiting for a person", items)


def stale_section(stale: list[tuple[Card, Age]]) -> ReportSection:
    items = []
    for card, age in stale[:MAX_ITEMS]:
        fate = "no longer told to agents" if age.silenced else "still told, with a note"
        inner = quiet(card.id, card.scope, fate) + f"<p>{safe_html(age.note)}</p>"
        inner += action("Still true:", "learn confirm", card.id)
        inner += action("No longer:", "forget", card.id)
        items.append(article(card.title, inner))
    lead = quiet("These name a file, script or identifier that is gone.", classes="lead")
    return ReportSection("Stale cards", items, len(stale), "grid", lead if items else "")


def overridden_section(found: list[Overridden], *, with_examples: bool) -> ReportSection:
    items = []
    for each in found[:MAX_ITEMS]:
        inner = quiet(each.id, f"overridden {each.times:,} of {each.stops:,} times")
        if with_examples:
            inner += f"<p><code>{safe_html(act_words(each.last))}</code></p>"
        if each.rule and each.rule.card:
            inner += action("Narrow it, or make it block:", "learn edit", each.id)
        elif each.rule:
            inner += to_type("Change it in:", each.rule.source)
        else:
            relax = f'[[guard.relax]]\nrule = "{each.id}"\nto = "warn"\nreason = "WHY"'
            inner += to_type("If that is fine here, add to .memory/config.toml:", relax)
        items.append(article(each.rule.title if each.rule else f"The guard's {each.id}", inner))
    lead = quiet(
        f"In this clone, in the last {KEPT_DAYS} days. Either the rule is too wide, or a pause is"
        " too weak for it.",
        classes="lead",
    )
    return ReportSection("Rules often overridden", items, len(found), "grid", lead if items else "")


def unfired_section(found: list[Unfired]) -> ReportSection:
    old = [each for each in found if each.can_be_judged]
    items = []
    for rule, days, sessions in old[:MAX_ITEMS]:
        inner = quiet(rule.id, f"{days:,} days old", f"silent in {pluralise(sessions, 'session')}")
        inner += f"<p>{safe_html(rule.idle or ' '.join(rule.effects))}</p>"
        inner += action("Try it on past work:", "rules test", rule.id)
        items.append(article(rule.title, inner))
    said = "This is only this clone's view: they may fire for a teammate, or simply be obeyed."
    if new := [one_line(each.rule.title, 80) for each in found if not each.can_be_judged]:
        more = f"; and {len(new) - MAX_NAMED:,} more" if len(new) > MAX_NAMED else ""
        said += (
            f" Not fired either, but too early to judge (that takes {DAYS_TO_JUDGE} days and"
            f" {SESSIONS_TO_JUDGE} sessions): {'; '.join(new[:MAX_NAMED])}{more}."
        )
    lead = quiet(said, classes="lead") if found else ""
    return ReportSection("Rules that never fired", items, len(old), "grid", lead)


def _tile(topic: Topic) -> str:
    count = len(topic.happenings)
    inner = f"<b>{count:,}</b> {topic.label}{quiet(topic.detail)}"
    return f'<div class="tile{"" if count else " none"}">{inner}</div>'


def _example(happening: Happening) -> str:
    said, outcome = happening.said, outcome_words(happening)
    colour = "healthy" if happening.outcome in GOOD_OUTCOMES else "degraded"
    head = f"<code>{safe_html(act_words(said))}</code>"
    head += f'<span class="status {colour}">{outcome}</span>' if outcome else ""
    head += f'<span class="quiet">{timestamp(said.at)[:10]} · {safe_html(said.host)}</span>'
    body = f'<p class="act">{head}</p>{quiet(said_words(said))}'
    return f'<div class="item example"><b>{_KIND_WORDS[said.kind]}</b><div>{body}</div></div>'


def _saved(summary: Summary) -> str:
    entries = "".join(f"<li>{safe_html(card.title)}</li>" for card in summary.saved[:MAX_SAVED])
    more = summary.saved_count - MAX_SAVED
    body = f"<ul>{entries}</ul>{quiet(f'and {more:,} more' if more > 0 else '')}"
    return f'<div class="item example"><b>Saved</b><div>{body}</div></div>'
