"""What one card states and points to: the edges that leave it in the graph."""

import os
import re
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import unquote

from terra_mem.store.cards import Card
from terra_mem.text.words import one_line

_NAME = "(what|why|where|learned)"
_FIELD = (
    rf"^[ \t]{{0,8}}(?:#{{1,6}} {_NAME}(?::|[ \t]*$)"
    rf"|(?:[-*+] )?[*_]{{0,2}}{_NAME}(?:[*_]{{0,2}}:|:)[*_]{{0,2}})"
)
_LINK = r"\]\(<?([^\s()<>#]{1,300}\.md)[>#) ]|\[\[([^\[\]|#\n]{1,300})[\]|#]|\bobs:([\w-]{1,80})"
_FIELD_CHARS = 300


class Fact(NamedTuple):
    relation: str
    value: str  # text, or a node's name such as `concept:bun`


def card_facts(card: Card, project: str) -> Iterator[Fact]:
    yield Fact("HAS_TYPE", type_label(card))
    yield Fact("IN_PROJECT", "every project" if card.scope == "global" else project)
    if topic := card.text("topic_key"):
        yield Fact("HAS_TOPIC_KEY", f"topic:{topic}")
    yield from body_facts(card)


def type_label(card: Card) -> str:
    return f"{card.type}/{one_line(card.subtype, 40)}" if card.subtype else card.type


def body_facts(card: Card) -> Iterator[Fact]:
    """The parts of a body that are labelled What, Why, Where or Learned, inline or by heading."""
    labels = list(re.finditer(_FIELD, card.body, re.IGNORECASE | re.MULTILINE))
    ends = [label.start() for label in labels[1:]] + [len(card.body)]
    for label, end in zip(labels, ends, strict=False):
        text = re.split(r"\n#{1,6} ", card.body[label.end() : end], maxsplit=1)[0]
        if value := one_line(text, _FIELD_CHARS):
            yield Fact(f"HAS_{(label[1] or label[2]).upper()}", value)


def link_targets(card: Card) -> Iterator[str]:
    """The names by which a body refers to other cards: a file's stem, a title or an id."""
    for path, wiki, card_id in re.findall(_LINK, card.body):
        if "://" not in path:
            yield stem_of(unquote(path)) if path else (wiki or card_id).strip().lower()


def stem_of(path: str) -> str:
    return os.path.splitext(os.path.basename(path))[0].lower()
