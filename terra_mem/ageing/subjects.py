"""What a card depends on, read from its keys and its words."""

import re
from collections.abc import Iterator
from string import ascii_letters, digits
from typing import Literal, NamedTuple

from terra_mem.store.card_paths import is_history, usable_patterns
from terra_mem.store.cards import RULE_TYPES, Card
from terra_mem.store.rule_format import rules_of
from terra_mem.text.code_names import MAX_CHARS, find_identifiers, find_paths, find_scripts
from terra_mem.text.prohibitions import gives_ban

MAX_OF_A_KIND = 20  # in one part of a card

_ENDED = r"(?:remov|delet|dropp|retir|replac|renam|deprecat|supersed|mov)ed"
# What stands just before, and just after, the name of something that the card knows to be going.
_BEFORE_AN_END = (
    rf"(?i)\b(?:{_ENDED}|replaces|instead of|rather than|formerly|used to (?:be|live in)|removal of"
    r"|no longer (?:use|have)|bring back|re-?(?:add|introduce|create))(?: the)?(?: old)? \W{0,3}$"
)
_AFTER_AN_END = (
    r"(?i)\W{0,4}(?: (?:script|file|module|function|target|class))? (?:no longer exists"
    rf"|(?:is|are|was|were|has|have|will)(?: been| be| being| now)? (?:{_ENDED}|gone|obsolete))"
)
# An example, a pointer that follows what the card has to say, or a look back.
_BEFORE_AN_ASIDE = (
    r"(?i)(?:\b(?:e\.g\.|for (?:example|instance)|such as|like|as in|see also|the old(?: \w+ in)?)"
    r"|[.;(] ?(?:see|cf\.|(?:more|details|notes|documented|described)(?: is| are)? in))\W+$"
)
_RUNNER = r"(?:make|just|npm|pnpm|yarn|bun)(?: run)? $"
_IN_A_PATH = ascii_letters + digits + "_./-"
_DEMAND = r"(?i)\bmust\b|^(?:always|avoid|no) "


class Subject(NamedTuple):
    # `patterns` are the card's own `paths`; `guarded` are those of one of its rules.
    kind: Literal["patterns", "guarded", "path", "script", "identifier"]
    name: str
    is_central: bool = False  # it is in the title, or the fix


def subjects_of(card: Card) -> list[Subject]:
    if card.scope == "global" or is_history(card):
        return []
    found = [Subject("patterns", p) for p in usable_patterns(card) if p[0] != "!"]
    found += [Subject("guarded", p) for rule in rules_of(card) for p in rule.paths if p[0] != "!"]
    # What a fix shares with the command that failed is only the occasion of the lesson.
    failed = _named_in(card.text("command"), is_central=True)
    fix = _named_in(card.text("fix"), is_central=True)
    found += [subject for subject in fix if subject not in failed and subject.kind != "identifier"]
    if not card.text("signature"):
        found += _named_in(card.title, is_central=True) + _named_in(card.body)
    found += _named_in(card.text("remedy"))
    distinct: dict[tuple[str, str], Subject] = {}
    for subject in found:
        distinct.setdefault((subject.kind, subject.name), subject)
    return list(distinct.values())


def knows_of_end(card: Card, subject: Subject) -> bool:
    """Whether the card itself says that this is removed, or is to be."""
    return any(
        re.search(_BEFORE_AN_END, before) or re.match(_AFTER_AN_END, after)
        for before, after in _surroundings(card, subject)
    )


def is_aside(card: Card, subject: Subject) -> bool:
    mentions = [re.search(_BEFORE_AN_ASIDE, before) for before, _ in _surroundings(card, subject)]
    return bool(mentions) and all(mentions)


def is_owner(card: Card, subject: Subject, member: Subject) -> bool:
    """Whether the card has `Subject.member`, and so names the one to place the other."""
    return any(f"{subject.name}{sign}{member.name}" in _text(card) for sign in (".", "#", "::"))


def is_rule(card: Card) -> bool:
    """Whether it says what must or must not be done, which may well outlive the code."""
    return bool(
        card.type in RULE_TYPES
        or "rules" in card.meta
        or (not card.text("signature") and _gives_order(card))
    )


def is_set_as_code(card: Card, identifier: str) -> bool:
    """Otherwise `PostgreSQL` and `macOS` would pass for identifiers."""
    marked = rf"`[^`\s]*{identifier}|\.{identifier}|{identifier}(?:\(|\.\w)"
    return "_" in identifier or bool(re.search(marked, _text(card)))


def _gives_order(card: Card) -> bool:
    lines = [card.title, *card.body[:MAX_CHARS].splitlines()]
    return bool(re.search(_DEMAND, card.title)) or any(gives_ban(line[:2000]) for line in lines)


def _surroundings(card: Card, subject: Subject) -> Iterator[tuple[str, str]]:
    """The words before and after each mention of it."""
    # A pattern that held the name would have to be compiled for each one.
    name = subject.name.rpartition(" ")[2]
    pieces = " ".join(_text(card).split()).split(name) if name else []
    for number in range(1, min(len(pieces), MAX_OF_A_KIND + 1)):
        before, after = name.join(pieces[:number])[-160:], name.join(pieces[number:])[:160]
        before = re.sub(_RUNNER, "", before.rstrip(_IN_A_PATH))
        yield before[-60:], after.lstrip(_IN_A_PATH)[:60]


def _text(card: Card) -> str:
    return f"{card.title}\n{card.text('remedy')}\n{card.body[:MAX_CHARS]}"


def _named_in(text: str, *, is_central: bool = False) -> list[Subject]:
    if not text:
        return []
    return [
        *(Subject("path", name, is_central) for name in find_paths(text)[:MAX_OF_A_KIND]),
        *(Subject("script", name, is_central) for name in find_scripts(text)[:MAX_OF_A_KIND]),
        *(Subject("identifier", n, is_central) for n in find_identifiers(text)[:MAX_OF_A_KIND]),
    ]
