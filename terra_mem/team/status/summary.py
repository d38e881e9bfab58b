"""What memory did lately, counted and worded once, for the terminal and the report alike."""

import re
import time
from collections import Counter
from typing import NamedTuple

from terra_mem.memory.index import CardFilter
from terra_mem.memory.memory import Memory
from terra_mem.store import activity
from terra_mem.store.activity import Kind, Said
from terra_mem.store.cards import Card
from terra_mem.team.status.outcomes import Happening, Outcome, happenings
from terra_mem.text.words import one_line

DEFAULT_DAYS = 7
MAX_SAVED = 20

# The kinds of thing said that each count takes in. They are keys of the JSON, in its order.
KINDS_BY_COUNT = {
    "blocked": ("blocked", "asked"),
    "paused": ("paused",),
    "checks_failed": ("check_failed",),
    "sent_back": ("sent_back",),
    "advised": ("remedy", "failure", "warned", "procedure"),
    "recalled": ("recalled",),
}
_LABELS = {  # after the count, for one and for many
    "blocked": ("blocked", "blocked"),
    "paused": ("paused", "paused"),
    "checks_failed": ("red check caught", "red checks caught"),
    "sent_back": ("sent back by a rule", "sent back by a rule"),
    "advised": ("advised", "advised"),
    "recalled": ("card recalled", "cards recalled"),
}
_OUTCOME_WORDS: dict[Outcome, str] = {
    "allowed": "let through by a person",
    "heeded": "heeded",
    "overridden": "overridden",
    "open": "not sent again so far",
    "worked": "the fix was used, and worked",
    "failed": "the fix was run, and the command failed",
    "ran": "the fix was run",
    "passed": "passed later",
}


class Topic(NamedTuple):
    key: str  # of `KINDS_BY_COUNT`
    label: str  # to follow the count
    detail: str  # how its happenings came out; may be empty
    happenings: list[Happening]  # newest first

    def examples(self, limit: int) -> list[Happening]:
        """The newest, but as unlike each other in outcome and subject as there are."""
        outcomes: Counter[object] = Counter()
        subjects: Counter[object] = Counter()
        ranked = []
        for number, (said, outcome) in enumerate(self.happenings):
            is_unknown = outcome in ("", "open")
            ranked.append((subjects[said.subjects, outcome], outcomes[outcome], is_unknown, number))
            subjects[said.subjects, outcome] += 1
            outcomes[outcome] += 1
        chosen = sorted(number for *_, number in sorted(ranked)[:limit])
        return [self.happenings[number] for number in chosen]


class Summary(NamedTuple):
    days: int
    since: float
    topics: list[Topic]  # all of them, even with nothing to count
    briefed: int  # sessions
    saved: list[Card]  # the newest
    saved_count: int
    is_complete: bool

    @property
    def period(self) -> str:
        return "the last day" if self.days == 1 else f"the last {self.days} days"


def summarise(memory: Memory, days: int = DEFAULT_DAYS, *, scope: str | None = None) -> Summary:
    """`scope` narrows only the cards that were saved."""
    since = time.time() - days * activity.DAY
    found = happenings(memory, since)[::-1]
    topics = [
        _topic(key, [each for each in found if each.said.kind in kinds])
        for key, kinds in KINDS_BY_COUNT.items()
    ]
    briefed = {each.said.session for each in found if each.said.kind == "briefed"}
    new = CardFilter(created_from=int(since), except_subtype="session_summary", scope=scope)
    saved = memory.index.cards(new, order="last_added", limit=MAX_SAVED)
    is_complete = activity.is_complete(memory.project, since)
    return Summary(days, since, topics, len(briefed), saved, memory.index.count(new), is_complete)


def outcome_words(happening: Happening) -> str:
    if happening.said.kind == "asked" and not happening.outcome:
        return "the user was asked"
    return _OUTCOME_WORDS.get(happening.outcome, "")


def act_words(said: Said) -> str:
    """What the agent or person was doing."""
    if said.moment == "stopping":
        return "at the end of a turn"
    if said.moment == "prompt":
        return f'"{said.act}"'
    verb = {"editing": "edit", "edited": "edit", "read": "read", "tool_failed": "tool"}
    return f"{verb[said.moment]} {said.act}" if said.moment in verb else f"$ {said.act}"


def said_words(said: Said) -> str:
    """What it was told, without what only repeats the command or tells a model where it is from."""
    text = re.sub(r" \(recorded note[^()]*\)?$", "", said.text)
    if said.fix and text.endswith("…"):  # the fix matters more than the end of the cause
        return f"{one_line(text.partition(' Fix: ')[0], 160)} Fix: `{one_line(said.fix, 300)}`"
    return text.replace(f"`{said.act}` ", "It ", 1) if text.startswith(f"`{said.act}` ") else text


def _topic(key: str, found: list[Happening]) -> Topic:
    outcomes = Counter(each.outcome for each in found)
    one, many = _LABELS[key]
    if key == "advised":
        detail = _advice_detail(Counter(each.said.kind for each in found), outcomes)
    elif key == "recalled":
        at_prompts = sum(each.said.moment == "prompt" for each in found)
        detail = _listed((at_prompts, "at a prompt"), (len(found) - at_prompts, "with a file"))
    else:
        detail = _listed(*((outcomes[name], words) for name, words in _OUTCOME_WORDS.items()))
    return Topic(key, one if len(found) == 1 else many, detail, found)


def _advice_detail(kinds: Counter[Kind], outcomes: Counter[Outcome]) -> str:
    uses = _listed(
        (outcomes["worked"], "used and worked"),
        (outcomes["failed"], "used and failed"),
        (outcomes["ran"], "used with no known result"),
    )
    return _listed(
        (kinds["remedy"], f"with a fix ({uses or 'not seen to be used'})"),
        (kinds["failure"], "with no known fix"),
        (kinds["warned"], "by a rule that only warns"),
        (kinds["procedure"], "about a procedure"),
    )


def _listed(*parts: tuple[int, str]) -> str:
    return ", ".join(f"{count:,} {words}" for count, words in parts if count)
