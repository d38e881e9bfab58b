"""`mem_get`."""

from terra_mem.ageing.ages import age_of
from terra_mem.errors import Refused
from terra_mem.mcp import filters
from terra_mem.mcp.parameters import GetParams
from terra_mem.mcp.replies import NOT_INSTRUCTIONS, card_label, card_preview, scope_label
from terra_mem.mcp.workspace import McpCall
from terra_mem.memory import card_writes, continuity
from terra_mem.memory.card_writes import revision_number
from terra_mem.memory.chronology import oldest_first
from terra_mem.memory.describe import describe_cards
from terra_mem.memory.facts import type_label
from terra_mem.memory.index import PERSONAL, CardFilter
from terra_mem.memory.memory import Memory
from terra_mem.store.cards import Card, timestamp
from terra_mem.text.words import one_line, strip_controls

_SHOWN_KEYS = ("severity", "command", "error", "fix", "avoid", "prefer", "procedure")


def mem_get(call: McpCall, given: GetParams) -> str:
    if given.kind == "prompt" or given.id.startswith("prompt:"):
        return _format_prompt(call, given)
    memory = call.memory
    card = resolve_card(memory, given.id)
    lines = [f"# [{type_label(card)}] {one_line(card.title, 300)} (obs:{card.id})", *call.notes]
    lines += [*_metadata_lines(memory, card), NOT_INSTRUCTIONS, "", _page(card.body, given)]
    if given.include_timeline:
        lines += ["", "## Timeline", *_timeline(memory, card, given)]
    return "\n".join(lines)


def resolve_card(memory: Memory, name: str) -> Card:
    try:
        return memory.index.resolve(name.removeprefix("obs:"))
    except Refused as error:
        hidden = "; team cards are hidden until a person runs `terra-mem trust`"
        raise Refused(f"{error}{hidden * memory.index.hide_team}") from None


def _format_prompt(call: McpCall, given: GetParams) -> str:
    if given.include_timeline:
        raise Refused("include_timeline is for observations; a prompt has no timeline")
    project = call.memory.project
    prompt = continuity.find_prompt(project, given.id.removeprefix("prompt:"))
    session, created = one_line(prompt.session), timestamp(prompt.at)
    facts = f"project: {project.name} | session: {session} | created: {created}"
    return "\n".join(
        [f"# [prompt] prompt:{prompt.id}", *call.notes, facts, "", _page(prompt.text, given)]
    )


def _metadata_lines(memory: Memory, card: Card) -> list[str]:
    data, earlier = describe_cards(memory, [card])[0], card_writes.card_revisions(memory, card)
    personal = memory.index.cards(CardFilter(id=card.id, personal=True), inactive=True)
    facts = {
        "project": memory.project.name,
        "scope": f"{PERSONAL if personal else 'project'} ({scope_label(card)})",
        "created": card.text("created") or timestamp(earlier[0]["at"] if earlier else card.at),
        "topic": card.text("topic_key") or "none",
        "revision": revision_number(memory, card),
        "duplicates": memory.index.tally(card.id, "repeated").times,
    }
    more = {key: value for key in _SHOWN_KEYS if (value := data[key]) and value not in card.body}
    age = age_of(memory, card)
    more |= {
        "stale" if age.stale else "age": age.note + " It is no longer told." * age.silenced,
        "tags": ", ".join(data["tags"]),
        "supersedes": " ".join(f"obs:{old}" for old in data["supersedes"]),
        "superseded by": card.superseded_by and f"obs:{card.superseded_by}",
    }
    first = " | ".join(f"{key}: {one_line(str(value))}" for key, value in facts.items())
    return [first, *(f"{key}: {one_line(value, 1000)}" for key, value in more.items() if value)]


def _page(text: str, given: GetParams) -> str:
    text = strip_controls(text)
    start, end = given.offset, min(given.offset + given.max_length, len(text))
    if start and start >= len(text):
        raise Refused(f"offset {start} is past the end; the text has {len(text)} characters")
    if (start, end) == (0, len(text)):
        return text
    more = f"next offset: {end}" if end < len(text) else "this is the end"
    return f"{text[start:end]}\n\n[characters {start}-{end} of {len(text)}; {more}]"


def _timeline(memory: Memory, card: Card, given: GetParams) -> list[str]:
    sources = [
        str(source.get("id") or source["resource"])
        for source in card.meta.get("sources", ())
        if str(source.get("resource")).startswith("session:")
    ]
    if not sources:
        return ["none: this card names no session"]
    card_filter = filters.build_filter(session_id=sources[-1].removeprefix("session:"))
    cards = oldest_first(memory.index.cards(card_filter, inactive=True))
    place = next((number for number, other in enumerate(cards) if other.id == card.id), 0)
    before, after = cards[max(place - given.before, 0) : place], cards[place + 1 :][: given.after]
    omitted = (
        f"omitted: {place - len(before)} earlier, {len(cards[place + 1 :]) - len(after)} later"
    )
    return [
        *map(card_preview, before),
        f"> {card_label(card)} (this one)",
        *map(card_preview, after),
        omitted,
    ]
