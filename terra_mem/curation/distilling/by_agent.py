"""Distil with a model: what it is sent, and what is believed of its answer."""

import re
from collections.abc import Sequence

from terra_mem.commands.command import Command
from terra_mem.commands.errors.outcome import has_failed
from terra_mem.commands.parse import parse
from terra_mem.commands.purpose import is_read_only
from terra_mem.curation.agents import Agent, ask_agent, extract_json
from terra_mem.curation.distilling.lessons import MAX_LESSONS, Lesson
from terra_mem.curation.skills.catalogue import Skill
from terra_mem.errors import Refused
from terra_mem.memory.memory import Memory
from terra_mem.memory.search import search
from terra_mem.rules.classifier import SUBTYPES
from terra_mem.store.cards import SEVERITIES, TYPES, Card
from terra_mem.store.events import Event
from terra_mem.store.files import Json
from terra_mem.store.journal import truncate_middle
from terra_mem.text.words import one_line, strip_controls

MAX_RECORD_CHARS = 200_000
MAX_BODY_CHARS = 8_000
KNOWN_CARDS = 20
_TEXT_KEYS = ("subtype", "command", "error", "fix", "prefer", "severity", "topic_key")


def render_session(events: Sequence[Event]) -> str:
    """A session as text, without the looking around and with each run of retries as one entry."""
    entries: list[tuple[bool, str]] = []
    for event in events:
        if (entry := _render_event(event)) and entry not in entries[-1:]:
            entries.append(entry)
    excess = sum(len(text) + 2 for _, text in entries) - MAX_RECORD_CHARS
    kept = []
    for telling, text in entries:  # what went well earliest is the first to be left out
        if telling or excess <= 0:
            kept.append(text)
        else:
            excess -= len(text) + 2
    return truncate_middle("\n\n".join(kept), MAX_RECORD_CHARS)


def ask_for_lessons(
    memory: Memory, agent: Agent, skills: Sequence[Skill], record: str, leads: Sequence[Card]
) -> list[Lesson]:
    """`leads` are the known cards that are surely related; a search finds others."""
    found = [hit.card for hit in search(memory, truncate_middle(record, 3000), KNOWN_CARDS)]
    shown = {c.id: c for c in (*leads, *found) if memory.trusted or c.scope != "team"}
    shown = dict(list(shown.items())[:KNOWN_CARDS])
    listed = [f"- {c.id} ({c.type}): {c.title}. {one_line(c.body, 300)}" for c in shown.values()]
    parts = [
        *(skill.instructions for skill in skills),
        "# Known cards\n\n" + ("\n".join(listed) or "None."),
        f"# The record\n\n<record>\n{record.replace('</record>', '</ record>')}\n</record>",
        'Now answer with the JSON object alone: {"cards": [...]}',
    ]
    return _parse_lessons(extract_json(ask_agent(agent, "\n\n".join(parts))), set(shown))


def _render_event(event: Event) -> tuple[bool, str] | None:
    """The text, and whether it is of the kind that lessons come from."""
    if event.kind == "finished":
        wrong = bool(event.status) or has_failed(Command(event.text), event.exit_code, event.output)
        if not wrong and all(map(is_read_only, parse(event.text).invocations)):
            return None
        code = "exit code unknown" if event.exit_code is None else f"exit {event.exit_code}"
        output = truncate_middle(strip_controls(event.output).strip(), 1200 if wrong else 240)
        return (
            wrong,
            f"$ {truncate_middle(event.text, 1000)}\n[{event.status or code}]\n{output}".strip(),
        )
    speaker = {
        "prompt": "The person",
        "refusal": f"The person, refusing {one_line(event.output) or 'a tool call'}",
        "compacted": "The agent's summary so far",
    }.get(event.kind)
    return (
        (True, f"{speaker}: {truncate_middle(event.text, 6000)}")
        if speaker and event.text
        else None
    )


def _parse_lessons(answer: object, shown: set[str]) -> list[Lesson]:
    """One bad card voids the answer: what else it got wrong cannot be told."""
    cards = answer
    if isinstance(answer, dict):
        cards = answer.get("cards", [answer] if "title" in answer else None)
    if not isinstance(cards, list):
        raise Refused('the agent\'s answer is not of the form {"cards": [...]}')
    if len(cards) > MAX_LESSONS:
        raise Refused(f"the agent gave {len(cards)} cards, and the limit is {MAX_LESSONS}")
    lessons = []
    for number, card in enumerate(cards, 1):
        try:
            lessons.append(_parse_lesson(card, shown))
        except (TypeError, ValueError) as error:
            raise Refused(f"card {number} of the agent's answer {error}") from None
    return lessons


def _parse_lesson(card: object, shown: set[str]) -> Lesson:
    """Only these keys are read, so an answer cannot choose a scope, an id, a file or a verifier."""
    if not isinstance(card, dict):
        raise TypeError("is not an object")
    kind, title = _snake_case(_text_field(card, "type")), _text_field(card, "title")
    body = (
        _text_field(card, "body")
        or _text_field(card, "content")
        or _text_field(card, "description")
    )
    if kind not in TYPES:
        raise ValueError(f"has the type {one_line(kind, 40)!r}, not one of {', '.join(TYPES)}")
    if not title:
        raise ValueError("has no title")
    fields: Json = {key: _text_field(card, key) for key in _TEXT_KEYS}
    fields |= {key: _list_field(card, key) for key in ("tags", "avoid")}
    fields |= {key: _snake_case(fields[key]) for key in ("subtype", "severity")}
    if fields["severity"] not in SEVERITIES:
        del fields["severity"]
    if kind != "human_correction" or fields["subtype"] not in SUBTYPES:
        del fields["subtype"]
    links = ["".join(_list_field(card, key)[:1]) for key in ("merges", "supersedes")]
    if unknown := set(links) - shown - {""}:
        raise ValueError(f"names {one_line(min(unknown), 40)!r}, which is not a known card")
    return Lesson(kind, one_line(title, 300), body, fields, *links)


def _text_field(card: Json, key: str) -> str:
    value = card.get(key)
    if not isinstance(value, str | None):
        raise TypeError(f"has a `{key}` that is not text")
    if len(value or "") > MAX_BODY_CHARS:
        raise ValueError(f"has a `{key}` of over {MAX_BODY_CHARS:,} characters")
    return strip_controls(value or "").strip()


def _list_field(card: Json, key: str) -> list[str]:
    value = card.get(key)
    items = value if isinstance(value, list) else [value]
    return [one_line(text, 100) for item in items if (text := _text_field({key: item}, key))]


def _snake_case(text: str) -> str:
    return re.sub(r"[\s-]+", "_", text.lower())
