"""The one way to tell cards unasked: once a session for each agent, and only while they hold."""

from collections.abc import Iterable
from itertools import islice

from terra_mem.ageing.ages import ages_of
from terra_mem.context import Context
from terra_mem.failures.advice import card_line
from terra_mem.findings import Finding, advice
from terra_mem.store.cards import Card

MAX_CARDS = 3  # for one event
_SPARE_CARDS = 6  # to take the place of any that are silenced


def tell(
    context: Context, reminders: Iterable[tuple[Card, str]], limit: int = MAX_CARDS
) -> list[Finding]:
    """Advice from the first few of these cards, each with its words, that are news and hold."""
    news = islice((p for p in reminders if not was_told(context, p[0].id)), limit + _SPARE_CARDS)
    findings: list[Finding] = []
    while chosen := list(islice(news, limit - len(findings))):
        ages = ages_of(context.memory, [card for card, _ in chosen])
        findings += [
            advice(
                card_line(card, f"{text} {ages[card.id].note}"),
                once=(context.session.reminded, _key(context, card.id), context.event.kind),
            )
            for card, text in chosen
            if not ages[card.id].silenced
        ]
    return findings


def was_told(context: Context, card_id: str) -> bool:
    key = _key(context, card_id)
    return key in context.session.reminded or key in context.session.advised


def note_briefed(context: Context, card_ids: Iterable[str]) -> None:
    """Count the cards that a briefing gave whole as told."""
    with context.session.batch_writes():
        for card_id in card_ids:
            context.session.reminded.set(_key(context, card_id), "started")


def _key(context: Context, card_id: str) -> str:
    """A subagent has not heard what its parent was told."""
    return f"{card_id} {context.event.agent}".strip()
