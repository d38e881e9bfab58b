"""Keep an agent's answer about an error as that error's remedy."""

import re
import time

from terra_mem.asking.asks import Ask
from terra_mem.commands.command import Command
from terra_mem.commands.errors.cause import Cause
from terra_mem.errors import Refused
from terra_mem.failures import drafts
from terra_mem.failures.lessons.explain import switches_off_a_safeguard
from terra_mem.failures.lessons.lesson import last_command
from terra_mem.memory import card_writes
from terra_mem.memory.card_writes import SaveResult
from terra_mem.memory.memory import Memory
from terra_mem.store.cards import Card
from terra_mem.store.events import Event
from terra_mem.text.words import one_line

MAX_REMEDY_CHARS = 400
_HEADING = "## Remedy"
# What an answer warns against is not its remedy: "never pass `--no-verify`".
_WARNED_AGAINST = (
    r"(?i)(?:\b(?:never|not|without|avoid|instead of|rather than|no need (?:to|for))|n['’]t)"
    r"(?: (?:us|pass|add|runn?|sett?|try|commit|committ|with|it)(?:e|ing)?\b)* (?:`[^`]*`|\S+)"
)
_SWITCHED_OFF_IN_WORDS = (
    r"(?i)\b(?:disable|skip|bypass|(?:turn|switch) off) (?:[\w-]+ ){0,3}"
    r"(?:hooks?|verification|sandbox|tls|ssl|signing|tests?|checks?|guard)\b|\bchmod (?:-R )?777"
)


def save_remedy(memory: Memory, ask: Ask, answer: str) -> SaveResult:
    """Put the remedy on the error's draft, or on a new one. No other card is changed."""
    with memory.locked():
        memory.index.refresh()
        cause = Cause(**ask.about["cause"]) if "cause" in ask.about else None
        known = None if cause else memory.index.get(ask.about["card"])
        _refuse_a_bypass(answer, cause.part if cause else known.text("command") if known else "")
        card = _draft_for(memory, ask, cause) if cause else known
        if card is None or card.state != "active":
            raise Refused("this error's card has been dropped or disabled; nothing was saved")
        earlier = memory.index.get(memory.index.tally(card.id, "answered").detail)
        draft = card if card.draft else earlier if earlier and earlier.draft else None
        remedy = one_line(answer.replace("**", ""), MAX_REMEDY_CHARS)
        fields = {"type": "error_resolution", "remedy": remedy}
        if draft:
            body = f"{draft.body.partition(_HEADING)[0].rstrip()}\n\n{_HEADING}\n\n{answer}"
            saved = card_writes.update_card(memory, draft, fields, body)
        else:
            fields |= {"title": card.title, "status": "draft"}
            saved = card_writes.save_card(memory, "local", fields, f"{_HEADING}\n\n{answer}").card
        memory.record_evidence(card.id, "answered", 0, ask.session, ask.host, saved.id)
        is_new = not earlier and (cause is not None or draft is None)
        return SaveResult(saved, "created" if is_new else "updated")


def _draft_for(memory: Memory, ask: Ask, cause: Cause) -> Card | None:
    event = Event("finished", ask.session, ask.host, "", time.time())
    if (card := drafts.draft_pitfall(memory, cause, event)) and not card.text("remedy"):
        memory.record_evidence(card.id, "seen", event.at, ask.session, ask.host)
    return card


def _refuse_a_bypass(answer: str, failed: str) -> None:
    advised = re.sub(_WARNED_AGAINST, " ", answer[: 10 * MAX_REMEDY_CHARS])
    quoted = [call for code in re.findall("`([^`]+)`", advised) for call in Command(code).calls]
    # Outside a quoted command, only flags and settings are taken as additions to the failed one.
    words = (word.strip("`'\".,;()") for word in advised.split())
    added = tuple(word for word in words if word.startswith("-") or "=" in word or word == "sudo")
    others = [call for call in quoted if call.program != last_command(failed).program]
    added = tuple(word for word in added if not any(word in call.text.split() for call in others))
    if (
        re.search(_SWITCHED_OFF_IN_WORDS, advised)
        or switches_off_a_safeguard(last_command(failed), added)
        or any(switches_off_a_safeguard(call, tuple(call.text.split())) for call in quoted)
    ):
        raise Refused(
            "this switches a safeguard off, which is never a fix; say how to remove the cause, or"
            " leave the ask unanswered; nothing was saved"
        )
