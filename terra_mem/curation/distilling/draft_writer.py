"""Hold lessons against what is known, and write all of the outcome or none of it."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from terra_mem.curation.distilling.lessons import QUOTING_KEYS, Lesson, without_transients
from terra_mem.curation.distilling.transients import strip_transients
from terra_mem.failures import lookup
from terra_mem.failures.same_cause import cards_for_signature
from terra_mem.memory import card_writes
from terra_mem.memory.duplicates import find_near_duplicates
from terra_mem.memory.index import CardFilter
from terra_mem.memory.memory import Memory
from terra_mem.rules.classifier import Correction
from terra_mem.rules.compare import contradicts_rule, repeats_rule
from terra_mem.store.cards import PITFALL_TYPES, Card, content_key, timestamp
from terra_mem.store.evidence import content_subject
from terra_mem.store.files import Json, read_text, remove_file, replace_file
from terra_mem.text.similarity import is_paraphrase

CORRECTION = "human_correction"


class LessonResult(NamedTuple):
    action: str  # stored, merged, superseded or skipped
    title: str
    card: Card | None = None
    reason: str = ""


class LessonOrigin(NamedTuple):
    source: Json  # an entry of a card's `sources`
    by: str
    at: float


@contextmanager
def draft_transaction(memory: Memory, origin: LessonOrigin) -> Iterator["DraftWriter"]:
    """If anything goes wrong inside, every file is put back as it was."""
    drafts = DraftWriter(memory, origin)
    with memory.locked():
        memory.index.refresh(full=True)
        try:
            yield drafts
        except BaseException:
            drafts.undo()
            raise


class DraftWriter:
    """Only local drafts are ever written. A reviewed card can be superseded, but not changed."""

    def __init__(self, memory: Memory, origin: LessonOrigin) -> None:
        self.memory, self.origin = memory, origin
        self._before: dict[str, str | None] = {}

    def place(self, lesson: Lesson) -> LessonResult:
        if reason := self._skip_reason(lesson):
            return LessonResult("skipped", lesson.title, reason=reason)
        outdated = self._outdated(lesson)
        newer = [card for card in outdated if card.at > self.origin.at + 1]
        if newer and not lesson.supersedes:
            return LessonResult("skipped", lesson.title, newer[0], "a newer card says otherwise")
        duplicate = self._duplicate_of(lesson)
        if duplicate and duplicate not in outdated and not (outdated and lesson.supersedes):
            return self._handle_duplicate(lesson, duplicate)
        card = self._create(lesson, outdated)
        if not outdated:
            return LessonResult("stored", card.title, card, "")
        replaced = f"in place of {', '.join(old.id for old in outdated)}"
        return LessonResult("superseded", card.title, card, replaced)

    def undo(self) -> None:
        for path, text in self._before.items():
            if text is not None:
                replace_file(path, text)
            elif os.path.exists(path):
                remove_file(path)
        self.memory.index.refresh(full=True)

    def _skip_reason(self, lesson: Lesson) -> str:
        index, content = self.memory.index, content_key(lesson.type, lesson.title, lesson.body)
        signature = lesson.fields.get("signature", "")
        if index.was_rejected(*filter(None, (signature, content_subject(content)))):
            return "it was dropped in review"
        same = index.by_key("content", content, inactive=True)
        same += [
            c for c in lookup.cards_by_signature(self.memory, signature, inactive=True) if signature
        ]
        if same and all(card.state != "active" for card in same):
            return f"its card {same[0].id} is {same[0].state}"
        return ""

    def _outdated(self, lesson: Lesson) -> list[Card]:
        index = self.memory.index
        cards = index.cards(CardFilter(id=lesson.supersedes))
        if lesson.type == CORRECTION:
            rule = _rule(lesson.title, lesson.fields)
            cards += [
                c for c in self._corrections() if contradicts_rule(rule, _rule(c.title, c.meta))
            ]
        if topic := lesson.fields.get("topic_key"):
            cards += [c for c in index.by_key("topic_key", topic) if not _says_the_same(lesson, c)]
        # Only a person's word replaces a person's word.
        return list(
            {c.id: c for c in cards if c.type != CORRECTION or lesson.type == CORRECTION}.values()
        )

    def _duplicate_of(self, lesson: Lesson) -> Card | None:
        memory, signature = self.memory, lesson.fields.get("signature", "")
        cards = memory.index.cards(CardFilter(id=lesson.merges))
        if signature:
            cards += cards_for_signature(memory, signature)
        if lesson.type == CORRECTION:
            rule = _rule(lesson.title, lesson.fields)
            cards += [c for c in self._corrections() if repeats_rule(rule, _rule(c.title, c.meta))]
        cards += memory.index.by_key("content", content_key(lesson.type, lesson.title, lesson.body))
        cards += memory.index.by_key("topic_key", lesson.fields.get("topic_key", ""))
        near = find_near_duplicates(memory, lesson.title, lesson.body, threshold=0.3)
        cards += [
            card
            for card, _ in near
            if _says_the_same(lesson, card) or _is_same_failure(lesson, card)
        ]
        return next(iter(cards), None)

    def _handle_duplicate(self, lesson: Lesson, card: Card) -> LessonResult:
        solves = lesson.type == "error_resolution" and card.type == "failure_scenario"
        if card.draft:
            return self._merge(lesson, card, solves)
        if solves and not card.text("fix"):
            newer = self._create(lesson, [card])
            return LessonResult("superseded", newer.title, newer, f"it adds a fix to {card.id}")
        if lesson.merges and not _contains_text(card.body, lesson.body):
            added = self._create(lesson._replace(body=f"{lesson.body}\n\nAdds to {card.id}."), [])
            return LessonResult(
                "stored", added.title, added, f"beside {card.id}, which is reviewed"
            )
        return LessonResult("skipped", card.title, card, "already known")

    def _merge(self, lesson: Lesson, card: Card, solves: bool) -> LessonResult:
        changes, body = _clean_draft(card)
        for key, more in (
            ("sources", [self.origin.source]),
            ("tags", lesson.fields.get("tags", [])),
        ):
            had = card.meta.get(key, [])
            if new := [item for item in more if not _is_among(item, had)]:
                changes[key] = [*had, *new]
        if solves:
            changes |= {"type": lesson.type} | {
                k: v for k, v in lesson.fields.items() if k in QUOTING_KEYS
            }
            body = lesson.body
        if lesson.merges and not _contains_text(body, lesson.body):
            body = f"{body}\n\n{lesson.body}"
        if not changes and body == card.body:
            return LessonResult("skipped", card.title, card, "already known")
        self._before.setdefault(card.path, read_text(card.path))
        card = card_writes.update_card(self.memory, card, changes, body)
        return LessonResult("merged", card.title, card)

    def _create(self, lesson: Lesson, replaced: Sequence[Card]) -> Card:
        fields = {"type": lesson.type, "title": lesson.title, **lesson.fields, "status": "draft"}
        fields["generated"] = {"by": self.origin.by, "at": timestamp(self.origin.at)}
        fields["sources"] = [self.origin.source]
        if replaced:
            fields["supersedes"] = [card.id for card in replaced]
        card = card_writes.create_card(self.memory, "local", fields, lesson.body)
        self._before[card.path] = None
        return card

    def _corrections(self) -> list[Card]:
        return self.memory.index.cards(CardFilter(type=CORRECTION))


def _clean_draft(card: Card) -> tuple[Json, str]:
    """The changes and the body that make a hook's raw draft of a failure fit to keep."""
    if not card.text("signature"):
        return {}, card.body
    clean = without_transients(card.meta) | {"title": strip_transients(card.title)}
    return {k: v for k, v in clean.items() if v != card.meta.get(k)}, strip_transients(card.body)


def _rule(title: str, fields: Json) -> Correction:
    avoid, prefer = (_as_list(fields.get(key)) for key in ("avoid", "prefer"))
    return Correction(title, fields.get("subtype", ""), tuple(avoid), "".join(prefer[:1]))


def _as_list(value: str | list[str] | None) -> list[str]:
    return [value] if isinstance(value, str) else value or []


def _says_the_same(lesson: Lesson, card: Card) -> bool:
    if is_paraphrase(f"{lesson.title}\n{lesson.body}", f"{card.title}\n{card.body}"):
        return True
    return is_paraphrase(lesson.title, card.title) and _contains_text(card.body, lesson.body)


def _is_same_failure(lesson: Lesson, card: Card) -> bool:
    """The same fault, told once with its fix and once without."""
    return {lesson.type, card.type} == set(PITFALL_TYPES) and is_paraphrase(
        lesson.title, card.title
    )


def _contains_text(body: str, addition: str) -> bool:
    return " ".join(addition.lower().split()) in " ".join(body.lower().split())


def _is_among(item: Json | str, items: Sequence[Json | str]) -> bool:
    def name(each: Json | str) -> str:
        return (
            each.lower() if isinstance(each, str) else str(each.get("id") or each.get("resource"))
        )

    return name(item) in map(name, items)
