"""Settle what a card's rule is, from its `avoid` and `prefer` keys and from its own words."""

import os
import re
from collections.abc import Iterable

from terra_mem.reading.forms import makes_exception, names_scope, read_plain_rule
from terra_mem.reading.plain_rule import PlainRule
from terra_mem.store.cards import RULE_TYPES, Card
from terra_mem.text.markdown import prose_lines
from terra_mem.text.term_lists import program_of, split_terms


def with_settled_rule(card: Card) -> Card:
    """The card with one command to each item of `avoid` and `prefer`. Its file is not changed.

    The keys hold, as they can say more than a title. The words take over where there are no keys,
    where the keys ban what the words ask for, and where the title was reworded without them.
    A card without `rules` gets those that its words plainly state.
    """
    if card.type not in RULE_TYPES:
        return card
    has_rules = "rules" in card.meta
    if has_rules and "avoid" not in card.meta:
        return card
    said = stated_rule(card.title, card.body)
    # `avoid: []` says that a card is only advice, and `paths` that it is about some files only.
    is_limited = card.meta.get("avoid") == [] or "paths" in card.meta
    if said.rules and not (has_rules or is_limited or makes_exception(card.body)):
        card = card._replace(meta=card.meta | {"rules": list(said.rules)})
    if not card.is_about_tools:
        return card
    avoid, prefer = listed_commands(card, "avoid"), listed_commands(card, "prefer")
    if avoid:
        avoid, prefer = _following_words(avoid, prefer, said, former_title(card))
    elif said.avoid and "avoid" not in card.meta and not card.meta.get("rules"):
        fits = not any(bans(command, kept) for command in said.avoid for kept in prefer)
        if fits and not makes_exception(f"{card.title}\n{card.body}"):
            avoid, prefer = list(said.avoid), prefer or split_terms(said.prefer)
    meta = dict(card.meta)
    for key, commands in (("avoid", avoid), ("prefer", prefer)):
        if commands != card.texts(key):
            meta[key] = commands[0] if len(commands) == 1 else commands
    return card._replace(meta=meta)


def _following_words(
    avoid: list[str], prefer: list[str], said: PlainRule, former: str
) -> tuple[list[str], list[str]]:
    """The keys without what the words contradict or no longer say, and with what they now say."""
    former = former if said.avoid else ""
    kept = [
        command
        for command in avoid
        if not contradicts(said, command)
        and (same_program(command, said.avoid) or not names(former, command))
    ]
    if kept == avoid and not former:
        return avoid, prefer
    banned = kept + [command for command in said.avoid if not same_program(command, kept)]
    is_outdated = kept != avoid or not prefer or any(names(former, c) for c in prefer)
    if is_outdated and not same_program(said.prefer, prefer):
        prefer = split_terms(said.prefer)
    return banned, prefer


def listed_commands(card: Card, key: str) -> list[str]:
    return split_terms("\n".join(card.texts(key)))


def rule_lines(title: str, body: str) -> list[str]:
    """Where a card states its rule: in its title, or else in the first line under it."""
    lines = (line.strip() for _, line in prose_lines(body))
    below = (line for line in lines if line.strip("=") and line[0] != "#" and line != title)
    return [title, next(below, "")]


def stated_rule(title: str, body: str) -> PlainRule:
    above, below = map(read_plain_rule, rule_lines(title, body))
    if (
        above.stops_something
        or names_scope(title)
        or (above.prefer and above.prefer in below.avoid)
    ):
        return above
    return below._replace(prefer=below.prefer or above.prefer)


def former_title(card: Card) -> str:
    """The title that we named a card's file after, as a slug, if the card now has another."""
    slug, found, _ = os.path.basename(card.path).rpartition(f"-{card.id}.md")
    return slug if found and slug != title_slug(card.title) else ""


def title_slug(title: str) -> str:
    return "-".join(re.findall(r"[a-z0-9]+", title.lower()))[:48].strip("-") or "card"


def contradicts(said: PlainRule, avoided: str) -> bool:
    """Whether words ask for what a key bans. "Use uv run pytest" agrees with a ban on pytest."""
    if avoided.lower() == said.prefer.lower():
        return True
    # "Use npm ci" with `avoid: npm` bans the rest of npm, unless the words ban another program.
    return bans(avoided, said.prefer) and bool(said.avoid) and not same_program(avoided, said.avoid)


def bans(avoided: str, command: str) -> bool:
    return f"{command} ".lower().startswith(f"{avoided} ".lower())


def names(slug: str, command: str) -> bool:
    """Whether a slug has a command's program among its words."""
    return f"-{title_slug(program_of(command))}-" in f"-{slug}-"


def same_program(command: str, others: Iterable[str]) -> bool:
    return program_of(command) in map(program_of, others)
