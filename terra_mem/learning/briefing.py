"""What a session is told at its start: the memory that matters most, within a fixed budget."""

import math
import os
from collections import Counter
from typing import NamedTuple

from terra_mem.learning.advice import card_line, remedy, trouble
from terra_mem.learning.continuity import last_summary
from terra_mem.learning.events import Event, memory_line
from terra_mem.learning.mistakes.expiry import expire_drafts
from terra_mem.learning.mistakes.pitfalls import forget_told
from terra_mem.learning.mistakes.standing import Standing, standings
from terra_mem.matching.causes.cause import TRANSIENT, family, is_missing_source, kind_of
from terra_mem.matching.words import counted, one_line
from terra_mem.procedures.catalogue import healthy_procedures
from terra_mem.recall import queries
from terra_mem.recall.importance import importance
from terra_mem.recall.index import CardFilter
from terra_mem.recall.memory import Memory
from terra_mem.store.cards import PITFALL_TYPES, Card
from terra_mem.store.marks import Marks

MAX_CHARS = 2000
CANDIDATES = 60  # of each sort; more could never fit
DAY = 86400
HALF_LIFE_DAYS = 45
OPENING = "terra-mem: what this project's memory holds, most important first."
UNTRUSTED = (
    "terra-mem: the team memory in .memory/ is not trusted in this clone and is not shown;"
    " a person can run `terra-mem trust`."
)
_CLOSING_CHARS = 80


class Item(NamedTuple):
    full: str
    short: str = ""  # a form that still names the matter, for when room is scarce


class Section(NamedTuple):
    heading: str
    share: int  # the characters that it gets before any section gets more
    items: list[Item]


def brief(memory: Memory, marks: Marks, event: Event) -> str:
    """The briefing, or nothing when there is nothing to tell."""
    if not event.agent:
        expire_drafts(memory, event.at)
    if event.source == "compact":
        forget_told(marks, event.agent)
    known = _known_pitfalls(memory)
    live = [standing for standing in known if not _disproved(standing)]
    today, earlier = _corrections(memory, event.at)
    procedures = _procedures(memory)
    facts = _ranked(memory, _newest(memory, "environment_fact"), event.at)
    of_cards = [
        Section("Corrections made today:", 1100, [_note(card) for card in today]),
        Section("Corrections and preferences:", 450, [_note(card) for card in earlier]),
        Section("Facts:", 250, [_note(card) for card in facts]),
        Section("Known pitfalls:", 650, [_pitfall(s) for s in _commonest(live, event.at)]),
        Section("Healthy procedures:", 220, procedures),
    ]
    notice = [UNTRUSTED] if _holds_untrusted(memory) else []
    sections = [*of_cards, Section("Last session:", 300, _summary(memory, event))]
    room = MAX_CHARS - _CLOSING_CHARS - sum(len(line) + 1 for line in (OPENING, *notice))
    chosen = _fitted(sections, room)
    held = memory.index.count(CardFilter(except_subtype="session_summary")) - (
        len(known) - len(live)
    )
    left_out = held + len(procedures) - sum(map(len, chosen[: len(of_cards)]))
    lines = [
        line
        for s, said in zip(sections, chosen, strict=True)
        if said
        for line in (s.heading, *said)
    ]
    if left_out > 0:
        more = counted(left_out, "more note" if lines else "note")
        lines.append(f"{more} left out; `terra-mem recall TEXT` searches them.")
    return "\n".join([*notice, *([OPENING, *lines] if lines else [])])


def _fitted(sections: list[Section], room: int) -> list[list[str]]:
    """Each section's first item, then its share in full, then short forms while room lasts."""
    chosen: list[list[str]] = [[] for _ in sections]

    def extend(section: Section, said: list[str], share: int, most: int, short: bool) -> None:
        nonlocal room
        for item in section.items[len(said) : most]:
            line = (item.short if short else "") or item.full
            cost = len(line) + 1 + (0 if said else len(section.heading) + 1)
            if cost > room or sum(map(len, said)) + cost > share:
                return
            said.append(line)
            room -= cost

    for section, said in zip(sections, chosen, strict=True):
        extend(section, said, room, 1, short=False)
    for section, said in zip(sections, chosen, strict=True):
        extend(section, said, section.share, CANDIDATES, short=False)
    for section, said in zip(sections, chosen, strict=True):
        extend(section, said, MAX_CHARS, CANDIDATES, short=True)
    for section, said in zip(sections, chosen, strict=True):
        for number, item in enumerate(section.items[: len(said)]):
            if (growth := len(item.full) - len(said[number])) <= room:
                said[number], room = item.full, room - growth
    return chosen


def _newest(memory: Memory, kind: str) -> list[Card]:
    return memory.index.cards(CardFilter(type=kind), order="last_added", limit=CANDIDATES)


def _ranked(memory: Memory, cards: list[Card], now: float) -> list[Card]:
    tallies = memory.index.tallies(*(card.id for card in cards))
    return sorted(cards, key=lambda card: -importance(card, tallies[card.id], now))


def _corrections(memory: Memory, now: float) -> tuple[list[Card], list[Card]]:
    """Today's, newest first, and the others. A fresh clone makes every undated file today's."""
    today = queries.corrections_dated_after(memory.index, now - DAY, limit=CANDIDATES)
    others = [card for card in _newest(memory, "human_correction") if card not in today]
    today += [card for card in others if card.at > now - DAY][:1]
    earlier = _ranked(memory, [card for card in others if card not in today], now)
    return today, earlier + _ranked(memory, _newest(memory, "preference"), now)


def _known_pitfalls(memory: Memory) -> list[Standing]:
    most_seen = queries.most_seen_cards(memory.index, 4 * CANDIDATES)
    cards = [card for card in most_seen if card.type in PITFALL_TYPES]
    cards += [card for kind in PITFALL_TYPES for card in _newest(memory, kind)]
    return standings(memory, list({card.id: card for card in cards}.values()))


def _disproved(standing: Standing) -> bool:
    """Quiet, and not one of those that come and go."""
    transient = kind_of(standing.card.text("signature")) in TRANSIENT
    return standing.quiet and not transient and standing.passed.times < 2


def _commonest(pitfalls: list[Standing], now: float) -> list[Standing]:
    """The likeliest to be met again first; the same error from a second program counts less."""

    def likelihood(standing: Standing) -> float:
        card, seen = standing.card, standing.seen
        days = max(now - (seen.last_at or card.at), 0) // DAY
        # A note that names no error, and was never met here, is the least likely to be.
        on_record = seen.times or card.text("error") or card.text("command")
        return (
            (max(seen.sessions, 1) + (0 if card.draft else 1) if on_record else 0.5)
            * (0.25 + math.pow(0.5, days / HALF_LIFE_DAYS))
            * importance(card, standing.tallies, now - now % DAY)
            * (0.7 if standing.quiet else 1)
            * (0.2 if is_missing_source(card.text("signature")) and not standing.fix else 1)
        )

    met: Counter[str] = Counter()
    scored = []
    for standing in sorted(pitfalls, key=lambda s: (-likelihood(s), -s.seen.last_seq)):
        error = family(standing.card.text("signature")) or standing.card.id
        met[error] += 1
        scored.append((likelihood(standing) / met[error], standing))
    return [standing for _, standing in sorted(scored, key=lambda pair: -pair[0])]


def _pitfall(standing: Standing) -> Item:
    card = standing.card
    text = trouble(card, 150) + (" (comes and goes)" if standing.quiet else "")
    cure = remedy(standing, 120) or one_line(card.text("hint"), 80)
    if not cure and not card.text("signature"):
        cure = one_line(card.body, 120)
    return Item(card_line(card, f"{text}. {cure}" if cure else text), card_line(card, text))


def _note(card: Card) -> Item:
    title = one_line(card.title, 220)
    avoid, prefer = (one_line(", ".join(card.texts(key)), 40) for key in ("avoid", "prefer"))
    if avoid and prefer and not (avoid in title and prefer in title):
        title += f" ({prefer}, not {avoid})"
    body = one_line(card.body, max(220 - len(title), 1))
    adds = len(body) > 20 and title[:20].lower() not in body.lower()
    return Item(card_line(card, f"{title}: {body}" if adds else title), card_line(card, title))


def _procedures(memory: Memory) -> list[Item]:
    items = []
    for entry in healthy_procedures(memory):
        record = f"worked {entry.successes} of {entry.runs} times"
        text = f"{one_line(entry.title or entry.name, 70)}, {record}: `{entry.replay_command}`"
        items.append(Item(memory_line(entry.name, one_line(text, 240))))
    return items


def _summary(memory: Memory, event: Event) -> list[Item]:
    card = None if event.agent else last_summary(memory, event.session)
    return [Item(card_line(card, one_line(card.body or card.title, 280)))] if card else []


def _holds_untrusted(memory: Memory) -> bool:
    if not memory.index.hide_team:
        return False
    folders = (memory.project.folder("team", name) for name in ("kg", "procedures"))
    names = (name for folder in folders if os.path.isdir(folder) for name in os.listdir(folder))
    has_files = any(name.endswith((".md", ".jsonl")) for name in names)
    return has_files or queries.holds_team_cards(memory.index)
