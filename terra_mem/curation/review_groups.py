"""Sort what waits for review into a few questions, and keep out of a batch what needs a look."""

import re
from typing import NamedTuple

from terra_mem.curation.like_drafts import find_like
from terra_mem.curation.review import ReviewItem
from terra_mem.failures.pitfall import load_pitfalls
from terra_mem.guard.check import check_command
from terra_mem.memory import proposals
from terra_mem.memory.memory import Memory
from terra_mem.store.cards import PITFALL_TYPES, Card
from terra_mem.store.files import redacted
from terra_mem.store.rule_format import written_rules

GROUPS = ("rules", "fixes", "notes", "failures", "stale", "proposals")  # in the order of asking
MAX_BATCH_CHARS = 700  # of one draft, all of which a batch shows
MAX_BATCH_LINES = 10

_PARTS = ("command", "error", "fix", "remedy")
# Keys that a list leaves out. What those of a rule do is said as its effect.
_BOOKKEEPING = """type id title subtype status generated created verified sources entities
    supersedes signature trigger change exit_code avoid prefer rules stated_as stated_at"""
_SECRET = (
    r"(?i)\[REDACTED|passw(?:or)?d|passphrase|secret|credential|\b(?:api|access|private)[ _-]?key"
    r"|(?<!unexpected )(?<![a-z])token(?![a-z])|\b(?=[a-z]*\d)(?=\d*[a-z])[a-z\d]{20,}\b"
)
_PERSONAL = r"/(?:home|Users)/\w|(?<![\w.+-])(?!git@)[\w.+-]+@[\w-]+\.[a-z]{2,}"


class Entry(NamedTuple):
    """One thing to decide: an item, with the drafts that say the same."""

    item: ReviewItem
    like: list[ReviewItem]
    group: str
    caution: str = ""  # why it is not taken in a batch

    @property
    def cards(self) -> list[Card]:
        return [each.card for each in (self.item, *self.like) if each.card]


def group_items(memory: Memory, items: list[ReviewItem]) -> list[Entry]:
    """By group, and within one in the order given."""
    drafts = {item.id: item for item in items if item.proposal == "share"}
    sets = find_like([item.card for item in drafts.values() if item.card])
    like = {first.id: [drafts[card.id] for card in rest] for first, *rest in sets}
    merged = {item.id for rest in like.values() for item in rest}
    entries = [
        entry_of(memory, item, like.get(item.id, []) if item.proposal == "share" else [])
        for item in items
        if item.proposal != "share" or item.id not in merged
    ]
    return sorted(entries, key=lambda entry: GROUPS.index(entry.group))


def entry_of(memory: Memory, item: ReviewItem, like: list[ReviewItem]) -> Entry:
    if item.card is None or item.proposal != "share" or item.card.texts(proposals.KEY):
        return Entry(item, [], "stale" if item.proposal == "stale" else "proposals", item.reason)
    cautions = (_caution(memory, each, each.card) for each in (item, *like) if each.card)
    return Entry(item, like, _group(memory, item.card), next(filter(None, cautions), ""))


def content_lines(memory: Memory, card: Card) -> list[str]:
    """All that a card says besides its title, once and as it is written."""
    parts = {key: card.text(key) for key in _PARTS} | {"fix": _fix(memory, card)}
    others = (key for key in card.meta if key not in (*_PARTS, *_BOOKKEEPING.split()))
    parts |= {key: ", ".join(card.texts(key)) or str(card.meta[key]) for key in others}
    known = {f"## {key.capitalize()}" for key in _PARTS if parts[key]} | {card.title, ""}
    known.update(line.strip() for text in parts.values() for line in text.split("\n"))
    if parts["error"].removeprefix("bash: ").rstrip(".") in card.title:
        del parts["error"]
    labelled = [
        line for key, text in parts.items() if text for line in f"{key}: {text}".split("\n")
    ]
    return labelled + [line for line in card.body.split("\n") if line.strip() not in known]


def _group(memory: Memory, card: Card) -> str:
    if proposals.is_instruction(card):
        return "rules"
    if card.type in PITFALL_TYPES and card.texts("signature"):
        return "fixes" if _fix(memory, card) or card.text("remedy") else "failures"
    return "notes"


def _fix(memory: Memory, card: Card) -> str:
    return load_pitfalls(memory, [card])[0].fix if card.type in PITFALL_TYPES else card.text("fix")


def _caution(memory: Memory, item: ReviewItem, card: Card) -> str:
    lines = content_lines(memory, card)
    if len(lines) > MAX_BATCH_LINES or sum(map(len, lines)) > MAX_BATCH_CHARS:
        return "it is too long to show in a list"
    said = "\n".join([card.title, *lines, *card.texts("trigger")])
    if re.search(_SECRET, said) or redacted(said) != said:
        return "it may hold a secret, or part of one"
    if not "".join(said.split()).isprintable():
        return "it has characters that cannot be seen"
    if re.search(_PERSONAL, said):
        return "it names a home folder or an email address"
    if card.text("procedure") or any(rule.procedure for rule in written_rules(card)):
        return "it names a procedure to run"
    if any(rule.verdict == "block" for rule in written_rules(card)):
        return "once reviewed, it blocks"
    for old in map(memory.index.get, card.texts("supersedes")):
        if old and old.scope != "local":
            return f'it replaces {old.id}, "{old.title}"'
    if (fix := _fix(memory, card)) and check_command(memory, fix, memory.project.root):
        return "the guard or a rule would stop its fix"
    return item.age.note if item.age.stale else ""
