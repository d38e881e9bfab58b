"""Which pitfalls a briefing names, and in what order."""

import math
from collections import Counter

from terra_mem.commands.errors.cause import (
    TRANSIENT_KINDS,
    is_missing_source,
    signature_family,
    signature_kind,
)
from terra_mem.failures import lookup
from terra_mem.failures.pitfall import Pitfall, load_pitfalls
from terra_mem.memory import queries
from terra_mem.memory.importance import importance
from terra_mem.memory.index import CardFilter
from terra_mem.memory.memory import Memory
from terra_mem.store.activity import DAY
from terra_mem.store.cards import PITFALL_TYPES

HALF_LIFE_DAYS = 45


def ranked_lessons(memory: Memory, now: float, limit: int) -> tuple[list[Pitfall], set[str]]:
    """Those worth telling, the likeliest first, and the ids of those that are not.

    It looks at the most seen, and at the `limit` newest of each type.
    """
    known = _known_pitfalls(memory, limit)
    live = [pitfall for pitfall in known if _is_worth_telling(pitfall)]
    idle = {pitfall.card.id for pitfall in known} - {pitfall.card.id for pitfall in live}
    return _by_likelihood(live, now), idle


def _known_pitfalls(memory: Memory, limit: int) -> list[Pitfall]:
    most_seen = queries.most_seen_cards(memory.index, 4 * limit)
    cards = [card for card in most_seen if card.type in PITFALL_TYPES]
    for kind in PITFALL_TYPES:
        cards += memory.index.cards(CardFilter(type=kind), order="last_added", limit=limit)
    return load_pitfalls(memory, list({card.id: card for card in cards}.values()))


def _is_worth_telling(pitfall: Pitfall) -> bool:
    """Whether it has a fix or has come back, and has not been disproved since."""
    card = pitfall.card
    if card.draft and pitfall.fix.startswith("rm "):
        return False  # right after the failure, but never as a habit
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
