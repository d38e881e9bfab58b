"""Ask the agent about an error that keeps coming with no fix. `answers` keeps what it says."""

import re
from collections.abc import Sequence

from terra_mem.asking import asks
from terra_mem.commands.command import Command
from terra_mem.commands.errors.cause import Cause, is_missing_source
from terra_mem.commands.errors.describe import generic_cause
from terra_mem.commands.errors.error_text import (
    looks_wrong,
    main_error_line,
    normalise_error,
    shorten_paths,
    without_our_advice,
)
from terra_mem.commands.errors.test_failures import has_sign
from terra_mem.commands.invocation import Invocation, source_text
from terra_mem.commands.purpose import activity, is_test_or_lint
from terra_mem.context import Context
from terra_mem.failures.advice import describe_failure, failure_line, with_age
from terra_mem.failures.pitfall import Pitfall, load_pitfalls
from terra_mem.failures.same_cause import cards_for_signature, was_rejected
from terra_mem.findings import Finding, advice
from terra_mem.store.cards import Card
from terra_mem.store.files import Json
from terra_mem.text.redaction import redact
from terra_mem.text.words import one_line

SESSIONS_TO_ASK = 2
_SIGNATURE_WORDS = 12
_SOURCE_PLACE = r"\S+\.\w+:\d+:\d+"


def ask_about_cards(context: Context, cards: Sequence[Card]) -> list[Finding]:
    """Ask about the first of these cards, which were just met, that needs a remedy."""
    for pitfall in load_pitfalls(context.memory, cards) if asks.can_ask(context) else ():
        card, sessions = pitfall.card, pitfall.seen.sessions
        if sessions >= SESSIONS_TO_ASK and _needs_remedy(pitfall):
            subject, title = card.text("signature") or card.id, describe_failure(card, 200)
            if asked := _ask(context, subject, title, sessions, {"card": card.id}):
                return asked
    return []


def ask_about_unexplained(context: Context, call: Invocation) -> list[Finding]:
    """Count a failed command that no card and no pattern knows, and ask once it has come back."""
    output = without_our_advice(context.event.output)
    if not output.strip():
        return []
    cause = generic_cause(Command(redact(source_text(call))), redact(output))
    return [] if _is_ordinary_work(call, cause.error) else _ask_about_cause(context, cause)


def follow_tool_error(context: Context) -> list[Finding]:
    """The handler for an error of a tool other than the shell: tell its remedy, or ask for one."""
    memory, event = context.memory, context.event
    if "[terra-mem " in event.output or not (cause := _tool_cause(event.text, event.output)):
        return []
    cards = cards_for_signature(memory, cause.signature, inactive=True)
    if not cards:
        return _ask_about_cause(context, cause)
    for card in [card for card in cards if card.state == "active"][:1]:
        context.record_evidence(card.id, "seen")
        [pitfall] = load_pitfalls(memory, [card])
        once = context.session.advised, pitfall.advice_key(event.agent), True
        line = with_age(context, card, failure_line(pitfall, "", [], "Known failure"))
        return [advice(line, once, "failure")] if line else []
    return []


def _needs_remedy(pitfall: Pitfall) -> bool:
    card = pitfall.card
    if pitfall.remedy or (pitfall.fix and not pitfall.fix_broken):
        return False
    explained = card.body and not card.text("signature")  # by the person who wrote the card
    return not (explained or is_missing_source(card.text("signature")))


def _is_ordinary_work(call: Invocation, error: str) -> bool:
    """Whether it is a verdict on the code or a slip with files. An ask needs more than a lesson."""
    if re.match(_SOURCE_PLACE, error):
        return True
    if is_test_or_lint(call):
        return not (looks_wrong(error) or has_sign("not_run", error))
    return activity(call) in ("remove", "move") and "No such file" in error


def _tool_cause(tool: str, output: str) -> Cause | None:
    line = one_line(shorten_paths(main_error_line(redact(output))), 300)
    if not (words := normalise_error(line).split()[:_SIGNATURE_WORDS]):
        return None
    tool = one_line(tool, 80)
    signature = f"tool/{'-'.join(words)[:120]} in {tool}"
    return Cause(
        "tool", " ".join(words), tool, f"{tool}: {one_line(line, 120)}", line, tool, signature
    )


def _ask_about_cause(context: Context, cause: Cause) -> list[Finding]:
    sessions = asks.count_sessions(context, cause.signature)
    if sessions < SESSIONS_TO_ASK or was_rejected(context.memory, cause):
        return []
    return _ask(context, cause.signature, cause.title, sessions, {"cause": cause._asdict()})


def _ask(context: Context, subject: str, title: str, sessions: int, about: Json) -> list[Finding]:
    question = (
        f'This error has come in {sessions} sessions, and has no remedy: "{title}". Once you know'
        " what to do about it, call mem_save(answers=ID) with one line of cause and remedy as"
        " `content`. If there is no lesson in it, do nothing."
    )
    return asks.put(context, "error", subject, question, about)
