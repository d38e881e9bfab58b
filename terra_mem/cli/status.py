"""`status`."""

import shutil
import sys
import textwrap
from collections import Counter
from typing import Any

import click

from terra_mem.cli.context import open_memory
from terra_mem.cli.output import json_option, print_json, print_line, styled
from terra_mem.memory.memory import Memory
from terra_mem.store.activity import KEPT_DAYS
from terra_mem.store.cards import Card, timestamp
from terra_mem.store.files import Json, redacted
from terra_mem.team.status.outcomes import GOOD_OUTCOMES, Happening
from terra_mem.team.status.summary import (
    DEFAULT_DAYS,
    Summary,
    act_words,
    outcome_words,
    said_words,
    summarise,
)
from terra_mem.team.status.waiting import Task, Waiting, find_waiting
from terra_mem.text.dates import ago
from terra_mem.text.words import one_line, pluralise

_EXAMPLES = 3
_JSON_EXAMPLES = 10
_SAVED_SHOWN = 5
_PIPED_WIDTH = 120


@click.command()
@click.option(
    "--days",
    type=click.IntRange(1, KEPT_DAYS),
    default=DEFAULT_DAYS,
    show_default=True,
    help="How far to look back.",
)
@click.option("--all", "show_all", is_flag=True, help="Show everything, and not only examples.")
@json_option
def status(days: int, show_all: bool, as_json: bool) -> None:
    """Show what memory did lately, and what waits for you.

    It counts only what was really said to an agent, or to a person at a shell, in this clone and
    its worktrees.

    \b
    Example:
      terra-mem status --days 30
    """
    memory = open_memory()
    summary, waiting = summarise(memory, days), find_waiting(memory)
    if as_json:
        print_json(_as_json(summary, waiting, sys.maxsize if show_all else _JSON_EXAMPLES))
        return
    _print_activity(memory, summary, waiting, sys.maxsize if show_all else _EXAMPLES)
    _print_saved(summary, None if show_all else _SAVED_SHOWN)
    _print_tasks("Waiting for you", waiting.tasks)
    if waiting.next_step:
        _print_tasks("Next", [waiting.next_step])
    elif not waiting.tasks:
        print_line("\nNothing waits for you.")


def _as_json(summary: Summary, waiting: Waiting, examples: int) -> Json:
    topics = {topic.key: topic.happenings for topic in summary.topics}
    pauses = Counter(each.outcome for each in topics["paused"])
    remedies = Counter(each.outcome for each in topics["advised"] if each.said.kind == "remedy")
    data = {
        "days": summary.days,
        "since": timestamp(summary.since),
        **{key: len(found) for key, found in topics.items()},
        "briefed": summary.briefed,
        "saved": summary.saved_count,
        "to_review": waiting.to_review,
        "stale": len(waiting.stale),
        "pauses": {name: pauses[name] for name in ("heeded", "overridden", "open")},
        "remedies": {
            "told": remedies.total(),
            "used": remedies.total() - remedies[""],
            "worked": remedies["worked"],
            "failed": remedies["failed"],
        },
        "complete": summary.is_complete,
        "examples": {
            topic.key: list(map(_example_json, topic.examples(examples)))
            for topic in summary.topics
        },
        "saved_cards": [
            {"id": card.id, "title": card.title, "scope": card.scope, "draft": card.draft}
            for card in summary.saved
        ],
        "waiting": [task._asdict() for task in waiting.tasks],
        "next": waiting.next_step._asdict() if waiting.next_step else None,
    }
    safe: Json = redacted(data)  # a card written by hand never passed the write path
    return safe


def _example_json(happening: Happening) -> Json:
    said = happening.said
    return {
        "at": timestamp(said.at),
        "kind": said.kind,
        "host": said.host,
        "session": said.session,
        "act": said.act,
        "ids": said.subjects,
        "message": said.text,
        "outcome": happening.outcome or None,
    }


def _print_activity(memory: Memory, summary: Summary, waiting: Waiting, examples: int) -> None:
    topics = [topic for topic in summary.topics if topic.happenings]
    heard = [f"{host} {ago(at)}" for host, at in waiting.heard.items() if at]
    heading = f"{one_line(memory.project.name, 60)}, {summary.period}"
    print_line(heading if topics else f"{heading}: nothing was stopped or advised.", bold=True)
    facts = [f"Briefed {pluralise(summary.briefed, 'session')}."] if summary.briefed else []
    facts += [f"Last heard from {', '.join(heard)}."] if heard else []
    facts += [] if summary.is_complete else ["A day's record filled up, so some counts are low."]
    _print_wrapped(" ".join(facts), 0, dim=True)
    for topic in topics:
        count = styled(f"{len(topic.happenings):,} {topic.label}", bold=True)
        click.echo(f"\n{count}" + (f": {topic.detail}" if topic.detail else ""))
        for happening in topic.examples(examples):
            _print_example(happening)


def _print_example(happening: Happening) -> None:
    said, outcome = happening.said, outcome_words(happening)
    ending = f"  -> {outcome}" if outcome else ""
    act = one_line(redacted(act_words(said)), max(_width() - len(ending) - 2, 30))
    click.echo(f"  {act}{styled(ending, fg=_colour(happening)) if ending else ''}")
    about = ", ".join([ago(said.at), said.host, *said.subjects[:2]])
    _print_wrapped(f"{said_words(said)} ({about})", 6, dim=True)


def _colour(happening: Happening) -> str:
    return "green" if happening.outcome in GOOD_OUTCOMES else "yellow"


def _print_saved(summary: Summary, most: int | None) -> None:
    if not summary.saved:
        return
    print_line(f"\n{pluralise(summary.saved_count, 'card')} saved", bold=True)
    for card in summary.saved[:most]:
        title = one_line(redacted(card.title), max(_width() - 22, 40))
        click.echo(f"  {styled(one_line(card.id, 40), dim=True)}  {_scope_label(card):6}  {title}")
    if more := summary.saved_count - len(summary.saved[:most]):
        print_line(f"  and {more:,} more: terra-mem learn list", dim=True)


def _scope_label(card: Card) -> str:
    return "draft" if card.draft else card.scope


def _print_tasks(heading: str, tasks: list[Task]) -> None:
    if tasks:
        print_line(f"\n{heading}", bold=True)
    for task in tasks:
        _print_wrapped(task.text, 2)
        print_line(f"      {one_line(task.command)}", fg="cyan")


def _print_wrapped(text: str, indent: int, **style: Any) -> None:
    margin = " " * indent
    lines = textwrap.wrap(
        one_line(redacted(text), 800),
        _width(),
        initial_indent=margin,
        subsequent_indent=margin,
        break_on_hyphens=False,
        break_long_words=False,
    )
    for line in lines:
        print_line(line, **style)


def _width() -> int:
    return max(shutil.get_terminal_size().columns, 40) if sys.stdout.isatty() else _PIPED_WIDTH
