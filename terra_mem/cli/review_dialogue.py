"""`review` at a terminal: a key for each batch of drafts, and for each item that needs a look."""

import sys
import termios
from collections import Counter
from collections.abc import Mapping
from itertools import groupby

import click

from terra_mem.cli.card_views import print_card
from terra_mem.cli.cards import edit_card
from terra_mem.cli.output import ask_for_key, print_line, print_note
from terra_mem.cli.review_items import apply_decision, effects_of, item_json
from terra_mem.curation import like_drafts
from terra_mem.curation.review import ReviewItem
from terra_mem.curation.review_groups import Entry, content_lines, entry_of
from terra_mem.errors import Refused
from terra_mem.memory.memory import Memory
from terra_mem.store.cards import Card

BATCH_SIZE = 9  # each has a digit, and all are on the screen
_HEADINGS = {
    "rules": "Rules",
    "fixes": "Failures with a fix",
    "notes": "Notes and decisions",
    "failures": "Failures with no fix yet, best left for later",
}
# The words of each answer, with its key in brackets.
_OF_A_BATCH = {
    "accept": "[s]hare all",
    "private": "keep [p]rivate",
    "reject": "[d]rop",
    "each": "[o]ne by one",
}
_OF_A_DRAFT = {
    "accept": "[s]hare with the team",
    "edit": "[e]dit",
    "private": "keep [p]rivate",
    "reject": "[d]rop for good",
}
_OF_A_STALE_CARD = {
    "accept": "[c]onfirm that it is still true",
    "edit": "[e]dit",
    "reject": "[f]orget",
}
_END_OF_INPUT = ("", "\x04")


class _Quit(Exception):
    pass


class ReviewDialogue:
    def __init__(self, memory: Memory) -> None:
        self._memory = memory
        self._outcomes: Counter[str] = Counter()
        self._has_asked = False

    def run(self, entries: list[Entry]) -> None:
        try:
            for group, members in groupby(entries, key=lambda entry: entry.group):
                self._ask_about_group(group, list(members))
        except _Quit:
            pass
        done = ", ".join(f"{count} {outcome}" for outcome, count in self._outcomes.items())
        commit = " Commit .memory/ to give it to the team." * bool(self._outcomes["shared"])
        print_note(f"\n{done or 'Nothing was changed'}.{commit}")

    def _ask_about_group(self, group: str, entries: list[Entry]) -> None:
        plain = [entry for entry in entries if not entry.caution]
        for start in range(0, len(plain), BATCH_SIZE):
            batch = plain[start : start + BATCH_SIZE]
            part = f"{start + 1} to {start + len(batch)} of " * (len(plain) > BATCH_SIZE)
            self._ask_about_batch(f"{_HEADINGS[group]} ({part}{len(plain)})", batch)
        for entry in entries:
            if entry.caution:
                self._ask_about_one(entry)

    def _ask_about_batch(self, heading: str, batch: list[Entry]) -> None:
        while batch[1:]:
            self._forget_early_keys()
            print_line(f"\n{heading}", bold=True)
            for number, entry in enumerate(batch, 1):
                self._print_in_list(number, entry)
            digits = {str(number): entry for number, entry in enumerate(batch, 1)}
            action = self._ask(_OF_A_BATCH, digits=len(batch))
            if action in digits:
                batch = [entry for entry in batch if entry is not digits[action]]
                self._ask_about_one(digits[action])
                heading = f"The other {len(batch)}"
            elif action == "each":
                break
            elif action == "later":
                return
            elif action != "reject" or self._confirms_dropping(len(batch)):
                for entry in batch:
                    self._decide(entry, action, quiet=True)
                return
        for entry in batch:
            self._ask_about_one(entry)

    def _confirms_dropping(self, count: int) -> bool:
        question = f"Delete these {count}, and never record them again? [y]es, [n]o: "
        return ask_for_key(question, only=("y", "n", "q", *_END_OF_INPUT)) == "y"

    def _ask_about_one(self, entry: Entry) -> None:
        # An earlier answer may have moved the card, or dropped it.
        item, card = entry.item, entry.item.card and self._memory.index.get(entry.item.id)
        if item.card and not card:
            return
        entry = entry._replace(item=item._replace(card=card))
        while True:
            self._forget_early_keys()
            self._print_alone(entry)
            action = self._ask(_answers_for(entry))
            if action != "edit":
                break
            entry = self._edited(entry)
        if action == "apart":
            for each in (entry.item, *entry.like):
                self._ask_about_one(entry_of(self._memory, each, []))
        elif action != "later":
            self._decide(entry, action)

    def _edited(self, entry: Entry) -> Entry:
        first, *rest = entry.cards
        card = like_drafts.merge(self._memory, first, rest)
        try:
            card = edit_card(self._memory, card) or card
        except (Refused, click.ClickException) as error:  # the other answers are still open
            print_note(f"terra-mem: {error}")
        return entry._replace(item=entry.item._replace(card=card), like=[])

    def _decide(self, entry: Entry, action: str, *, quiet: bool = False) -> None:
        memory, items = self._memory, [entry.item, *entry.like]
        with memory.locked():
            memory.index.refresh(full=True)
            if changed := next(filter(self._has_changed, entry.cards), None):
                return print_note(
                    f"{changed.id} changed after it was shown, and is left for later."
                )
            if entry.like and action != "reject":
                first, *rest = entry.cards
                items = [entry.item._replace(card=like_drafts.merge(memory, first, rest))]
            for item in items:
                result = apply_decision(memory, item, action, quiet=quiet)
                self._outcomes[result["outcome"]] += 1
                if quiet:
                    print_line(f"{result['outcome']}: {result['id']} {result['title']}")
        return None

    def _has_changed(self, shown: Card) -> bool:
        """An agent may be at work meanwhile, and only what the person saw is decided on."""
        now = self._memory.index.get(shown.id)
        return not now or (now.title, now.body, now.meta) != (shown.title, shown.body, shown.meta)

    def _print_in_list(self, number: int, entry: Entry) -> None:
        first, *rest = entry.cards
        print_line(f"{number:>3}. {first.title}")
        merged = first._replace(body=like_drafts.merged_body(first, rest))
        lines = content_lines(self._memory, merged) + effects_of(self._memory, first)
        lines += [f"(merged from {len(entry.cards)} drafts)"] * bool(rest)
        for line in lines:
            print_line(f"     {line}", dim=True)

    def _print_alone(self, entry: Entry) -> None:
        item = entry.item
        if item.age.stale:  # `print_card` says which
            print_line("\nAbout code that is gone", fg="yellow")
        elif entry.caution and entry.caution != item.reason:
            print_line(f"\nOn its own, since {entry.caution}", fg="yellow")
        else:
            print_line(f"\n{item.reason[:1].upper()}{item.reason[1:]}", dim=True)
        if not item.card:
            data = item_json(self._memory, item)
            print_line(data["title"], bold=True)
            print_line(data["body"])
            return
        print_card(self._memory, item.card, in_review=True)
        for line in _unprinted(self._memory, item):
            print_line(line)
        for other in entry.cards[1:]:
            print_line(f"\nTo be merged into it: {other.title}", bold=True)
            for line in content_lines(self._memory, other):
                print_line(f"  {line}")

    def _ask(self, answers: Mapping[str, str], digits: int = 0) -> str:
        answers = {**answers, "later": "[l]ater", "quit": "[q]uit"}
        keys = {words.partition("[")[2][0]: action for action, words in answers.items()}
        keys |= {str(number): str(number) for number in range(1, digits + 1)}
        keys |= dict.fromkeys(_END_OF_INPUT, "quit")
        offered = list(answers.values())
        offered[-2:-2] = [f"just one [1-{digits}]"] * bool(digits)
        key = ask_for_key(f"{', '.join(offered)}: ", only=keys)
        self._has_asked = True
        if keys[key] == "quit":
            raise _Quit
        return keys[key]

    def _forget_early_keys(self) -> None:
        """A key that was pressed twice must not answer for what has not been shown yet."""
        if self._has_asked:
            termios.tcflush(sys.stdin, termios.TCIFLUSH)


def _answers_for(entry: Entry) -> Mapping[str, str]:
    proposal = entry.item.proposal
    if proposal == "share":
        return _OF_A_DRAFT | ({"apart": "take them [a]part"} if entry.like else {})
    if proposal == "stale":
        return _OF_A_STALE_CARD
    return {"accept": f"Make it a {proposal}? [y]es", "reject": "[n]ever"}


def _unprinted(memory: Memory, item: ReviewItem) -> list[str]:
    """What `print_card` does not know of: a fix that was found later, and steps to be run."""
    card = item.card
    shown = f"{card.body}\n{card.text('fix')}" if card else ""
    found = content_lines(memory, card) if card else []
    later = [
        line
        for line in found
        if line.startswith(("fix: ", "remedy: ")) and line.partition(" ")[2] not in shown
    ]
    steps = item.procedure.steps if item.procedure else ()
    return later + [f"step: {step.command}" for step in steps if step.command not in shown]
