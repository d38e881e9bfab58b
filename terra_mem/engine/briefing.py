"""What a session is told at its start: the memory that matters most, within a fixed budget."""

import math
import os
from collections import Counter
from typing import NamedTuple

from terra_mem.commands.errors.cause import (
    TRANSIENT_KINDS,
    is_missing_source,
    signature_family,
    signature_kind,
)
from terra_mem.context import Context
from terra_mem.failures import lookup
from terra_mem.failures.advice import card_line, describe_failure, describe_fix
from terra_mem.failures.pitfall import Pitfall, load_pitfalls
from terra_mem.findings import Finding, advice
from terra_mem.memory import queries
from terra_mem.memory.continuity import last_summary
from terra_mem.memory.importance import importance
from terra_mem.memory.index import CardFilter
from terra_mem.memory.memory import Memory
from terra_mem.procedures.catalogue import healthy_procedures
from terra_mem.store.cards import PITFALL_TYPES, Card
from terra_mem.store.events import Event, memory_line
from terra_mem.text.words import one_line, pluralise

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


class BriefingItem(NamedTuple):
    full: str
    short: str = ""  # a form that still names the matter, for when room is scarce


class BriefingSection(NamedTuple):
    heading: str
    share: int  # the characters that it gets before any section gets more
    items: list[BriefingItem]


def brief(context: Context) -> list[Finding]:
    """The handler for a session's start."""
    text = briefing_text(context.memory, context.event)
    return [advice(text)] if text else []


def briefing_text(memory: Memory, event: Event) -> str:
    """The briefing, or nothing when there is nothing to tell."""
    known = _known_pitfalls(memory)
    live = [pitfall for pitfall in known if _is_worth_telling(pitfall)]
    today, earlier = _corrections(memory, event.at)
    procedures = _procedure_items(memory)
    facts = _by_importance(memory, _newest_cards(memory, "environment_fact"), event.at)
    of_cards = [
        BriefingSection("Corrections made today:", 1100, [_card_item(card) for card in today]),
        BriefingSection(
            "Corrections and preferences:", 450, [_card_item(card) for card in earlier]
        ),
        BriefingSection("Facts:", 250, [_card_item(card) for card in facts]),
        BriefingSection(
            "Lessons:", 650, [_pitfall_item(s) for s in _by_likelihood(live, event.at)]
        ),
        BriefingSection("Healthy procedures:", 220, procedures),
    ]
    notice = [UNTRUSTED] if _has_untrusted_memory(memory) else []
    sections = [*of_cards, BriefingSection("Last session:", 300, _summary_items(memory, event))]
    room = MAX_CHARS - _CLOSING_CHARS - sum(len(line) + 1 for line in (OPENING, *notice))
    chosen = _fit_sections(sections, room)
    untold = len(known) - len(live)
    held = memory.index.count(CardFilter(except_subtype="session_summary")) - untold
    left_out = held + len(procedures) - sum(map(len, chosen[: len(of_cards)]))
    lines = [
        line
        for s, said in zip(sections, chosen, strict=True)
        if said
        for line in (s.heading, *said)
    ]
    if left_out > 0:
        more = pluralise(left_out, "more note" if lines else "note")
        lines.append(f"{more} left out; `terra-mem recall TEXT` searches them.")
    return "\n".join([*notice, *([OPENING, *lines] if lines else [])])


def _fit_sections(sections: list[BriefingSection], room: int) -> list[list[str]]:
    """Each section's first item, then its share in full, then short forms while room lasts."""
    chosen: list[list[str]] = [[] for _ in sections]

    def extend(
        section: BriefingSection, said: list[str], share: int, most: int, short: bool
    ) -> None:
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


def _newest_cards(memory: Memory, kind: str) -> list[Card]:
    return memory.index.cards(CardFilter(type=kind), order="last_added", limit=CANDIDATES)


def _by_importance(memory: Memory, cards: list[Card], now: float) -> list[Card]:
    tallies = memory.index.tallies(*(card.id for card in cards))
    return sorted(cards, key=lambda card: -importance(card, tallies[card.id], now))


def _corrections(memory: Memory, now: float) -> tuple[list[Card], list[Card]]:
    """Today's, newest first, and the others. A fresh clone makes every undated file today's."""
    today = queries.corrections_dated_after(memory.index, now - DAY, limit=CANDIDATES)
    others = [card for card in _newest_cards(memory, "human_correction") if card not in today]
    today += [card for card in others if card.at > now - DAY][:1]
    earlier = _by_importance(memory, [card for card in others if card not in today], now)
    # The agent reads an instruction file itself.
    preferences = [c for c in _newest_cards(memory, "preference") if not c.text("stated_in")]
    return today, earlier + _by_importance(memory, preferences, now)


def _known_pitfalls(memory: Memory) -> list[Pitfall]:
    most_seen = queries.most_seen_cards(memory.index, 4 * CANDIDATES)
    cards = [card for card in most_seen if card.type in PITFALL_TYPES]
    cards += [card for kind in PITFALL_TYPES for card in _newest_cards(memory, kind)]
    return load_pitfalls(memory, list({card.id: card for card in cards}.values()))


def _is_worth_telling(pitfall: Pitfall) -> bool:
    """Whether it has a fix or has come back, and has not been disproved since."""
    card = pitfall.card
    if card.draft and pitfall.fix.startswith(
        "rm "
    ):  # right after the failure, but never as a habit
        return False
    if pitfall.quiet:  # only an error that comes and goes outlives a pass
        transient = signature_kind(card.text("signature")) in TRANSIENT_KINDS
        return pitfall.seen.sessions > 1 and (transient or pitfall.passed.times >= 2)
    programs = lookup.programs_of(card)
    if programs and all(map(pitfall.is_quiet_for, programs)):
        return False
    return (
        bool(pitfall.fix or (pitfall.remedy and pitfall.seen.times))
        or not card.draft
        or pitfall.seen.sessions > 1
    )


def _by_likelihood(pitfalls: list[Pitfall], now: float) -> list[Pitfall]:
    """The likeliest to be met again first; the same error from a second program counts less."""

    def likelihood(pitfall: Pitfall) -> float:
        card, seen = pitfall.card, pitfall.seen
        days = max(now - (seen.last_at or card.at), 0) // DAY
        # A note that names no error, and was never met here, is the least likely to be.
        on_record = seen.times or card.text("error") or card.text("command")
        return (
            (max(seen.sessions, 1) + (0 if card.draft else 1) if on_record else 0.5)
            * (0.25 + math.pow(0.5, days / HALF_LIFE_DAYS))
            * importance(card, pitfall.tallies, now - now % DAY)
            * (0.7 if pitfall.quiet else 1)
            * (2 if pitfall.remedy or (pitfall.fix and not pitfall.fix_broken) else 1)
            * (0.2 if is_missing_source(card.text("signature")) and not pitfall.fix else 1)
        )

    met: Counter[str] = Counter()
    scored = []
    for pitfall in sorted(pitfalls, key=lambda s: (-likelihood(s), -s.seen.last_seq)):
        error = signature_family(pitfall.card.text("signature")) or pitfall.card.id
        met[error] += 1
        scored.append((likelihood(pitfall) / met[error], pitfall))
    return [pitfall for _, pitfall in sorted(scored, key=lambda pair: -pair[0])]


def _pitfall_item(pitfall: Pitfall) -> BriefingItem:
    card = pitfall.card
    text = describe_failure(card, 150) + (" (comes and goes)" if pitfall.quiet else "")
    fix = describe_fix(pitfall, 120) or one_line(card.text("hint"), 80)
    if not fix and not card.text("signature"):
        fix = one_line(card.body, 120)
    # Where room is scarce, the error's words give way, and never what to do about it.
    short = f"{describe_failure(card, 50)}. {fix}" if pitfall.fix or pitfall.remedy else text
    return BriefingItem(card_line(card, f"{text}. {fix}" if fix else text), card_line(card, short))


def _card_item(card: Card) -> BriefingItem:
    title = one_line(card.title, 220)
    avoid, prefer = (one_line(", ".join(card.texts(key)), 40) for key in ("avoid", "prefer"))
    if avoid and prefer and not (avoid in title and prefer in title):
        title += f" ({prefer}, not {avoid})"
    body = one_line(card.body, max(220 - len(title), 1))
    adds = len(body) > 20 and title[:20].lower() not in body.lower()
    return BriefingItem(
        card_line(card, f"{title}: {body}" if adds else title), card_line(card, title)
    )


def _procedure_items(memory: Memory) -> list[BriefingItem]:
    items = []
    for entry in healthy_procedures(memory):
        record = f"worked {entry.successes} of {entry.runs} times"
        text = f"{one_line(entry.title or entry.name, 70)}, {record}: `{entry.replay_command}`"
        items.append(BriefingItem(memory_line(entry.name, one_line(text, 240))))
    return items


def _summary_items(memory: Memory, event: Event) -> list[BriefingItem]:
    card = None if event.agent else last_summary(memory, event.session)
    return [BriefingItem(card_line(card, one_line(card.body or card.title, 280)))] if card else []


def _has_untrusted_memory(memory: Memory) -> bool:
    if not memory.index.hide_team:
        return False
    folders = (memory.project.folder("team", name) for name in ("kg", "procedures"))
    names = (name for folder in folders if os.path.isdir(folder) for name in os.listdir(folder))
    has_files = any(name.endswith((".md", ".jsonl")) for name in names)
    return has_files or queries.holds_team_cards(memory.index)
