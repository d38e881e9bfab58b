"""Learn from commands whose output was not seen, as at a prompt: only their status is known."""

import os
import shutil

from terra_mem.commands.invocation import Invocation, source_text
from terra_mem.commands.layers import innermost_tool
from terra_mem.commands.parse import parse
from terra_mem.commands.purpose import (
    EDIT,
    TEST,
    activities_named,
    is_read_only,
    is_shell_glue,
    purpose,
)
from terra_mem.context import Context
from terra_mem.failures import drafts, lookup, setup_steps
from terra_mem.failures.advice import known_failure_line
from terra_mem.failures.fixes import fix_text, is_corrected_form, is_same_command
from terra_mem.failures.pitfall import Pitfall, load_pitfalls
from terra_mem.failures.pitfall_matcher import match_card
from terra_mem.findings import Finding, advice
from terra_mem.memory import card_writes
from terra_mem.memory.memory import Memory
from terra_mem.store.cards import content_key, timestamp
from terra_mem.store.events import Event
from terra_mem.store.evidence import content_subject
from terra_mem.store.files import Json
from terra_mem.store.project import checksum
from terra_mem.store.session_state import SessionState, UnseenFailure
from terra_mem.text.redaction import redact
from terra_mem.text.words import lookup_words, one_line

MAX_LINES = 2
MAX_COMMAND_CHARS = 400
MAX_SECONDS_TO_FIX = 1800
_SETTING_UP = {"install", "bootstrap", "configure", "migrate", "seed", "fix"}


def note_failure(context: Context) -> list[Finding]:
    """Watch for the fix of a failure, and give what is known of its command."""
    event, session = context.event, context.session
    calls = _commands(event.text, event.cwd)
    plain = redact(event.text) == event.text and len(event.text) <= MAX_COMMAND_CHARS
    if plain and event.exit_code != 127 and not all(map(is_read_only, calls)):
        code, step = event.exit_code or 0, len(session.setup_steps)
        failure = UnseenFailure(line=event.text, cwd=event.cwd, at=event.at, code=code, step=step)
        session.unseen_failures.set(checksum(event.text), failure)
    # The cause may be another this time, so it is told but not counted.
    likely = _likely_pitfalls(context.memory, event.text)[:MAX_LINES]
    return [advice(known_failure_line(pitfall)) for pitfall in likely]


def track_fix(context: Context) -> None:
    """See whether a success ends a failure that nobody saw."""
    event, failures = context.event, context.session.unseen_failures
    calls = _commands(event.text, event.cwd)
    for key, failure in failures.items():
        edited = any(purpose(call) == EDIT for call in calls)
        if edited or event.at - failure["at"] > MAX_SECONDS_TO_FIX:
            failures.remove(key)
        elif (fix_calls := _find_fix(context.session, failure, calls)) is not None:
            failures.remove(key)
            _save_fix(context.memory, event, failure, fix_calls)
        elif not all(map(is_read_only, calls)):
            since = [*failure.get("since", ()), [event.text[:MAX_COMMAND_CHARS], event.cwd]]
            failures.set(key, failure | {"since": since[-2:]})


def has_open_failure(session: SessionState, now: float) -> bool:
    """Whether a later success could still be a fix."""
    ages = (now - failure["at"] for failure in session.unseen_failures.values())
    return bool(session.open_failures) or any(age < MAX_SECONDS_TO_FIX for age in ages)


def _find_fix(
    session: SessionState, failure: UnseenFailure, calls: list[Invocation]
) -> list[Invocation] | None:
    """The commands that made the difference; None while the failure is still open."""
    failed = _commands(failure["line"], failure["cwd"])
    if all(any(is_same_command(old, call) for call in calls) for old in failed):
        taken = setup_steps.fixing_steps("", "", setup_steps.steps_since(session, failure["step"]))
        taken = taken or _sole_step(failure)
        return [step for step in taken if all(step.words != old.words for old in failed)]
    # With no error to compare it to, a change is believed only when it follows at once.
    if len(failed) != 1 or len(calls) != 1 or failure.get("since"):
        return None
    old, new = failed[0], calls[0]
    # A check that passes with more flags has mostly checked less.
    narrowed = purpose(old) == TEST and innermost_tool(old).args != innermost_tool(new).args
    return calls if not narrowed and is_corrected_form("", old, new) else None


def _sole_step(failure: UnseenFailure) -> list[Invocation]:
    """The one thing that was done meanwhile, if it is of the sort that sets something up."""
    since = failure.get("since", ())
    if len(since) != 1 or len(since[0][0]) >= MAX_COMMAND_CHARS:
        return []
    calls = _commands(*since[0])
    named = activities_named(word for call in calls for word in call.words[:3]) & _SETTING_UP
    made = any(call.program != "rm" for call in setup_steps.setup_calls(calls))
    return calls if named or made else []


def _save_fix(
    memory: Memory, event: Event, failure: UnseenFailure, fix_calls: list[Invocation]
) -> None:
    line, failed = failure["line"], _commands(failure["line"], failure["cwd"])[-1]
    fix = fix_text(fix_calls, failed, memory.project.root)
    suspects = _likely_pitfalls(memory, line, inactive=True)
    if not fix or any(s.fix and not s.fix_broken for s in suspects):
        return  # `recording` has credited a known fix, if that was the one used
    if same := [s for s in suspects if s.card.text("command") in (line, source_text(failed))]:
        drafts.save_fix(memory, same[0], fix, event)
        card = same[0].card
    else:
        title = f"`{one_line(line, 120)}` failed at a prompt"
        body = f"It ended with status {failure['code']}. Its output was not seen."
        body += f"\n\n## Fix\n\n    {fix}"
        if memory.index.was_rejected(content_subject(content_key("error_resolution", title, body))):
            return
        fields = {"type": "error_resolution", "title": title, "command": line, "fix": fix}
        generated = {"by": card_writes.MACHINE_AUTHOR, "at": timestamp(event.at)}
        fields_as_draft: Json = fields | {"status": "draft", "generated": generated}
        card = card_writes.save_card(memory, "local", fields_as_draft, body).card
    memory.record_evidence(card.id, "seen", failure["at"], event.session, event.host)
    memory.record_evidence(card.id, "worked", event.at, event.session, event.host, fix)


def _likely_pitfalls(memory: Memory, line: str, *, inactive: bool = False) -> list[Pitfall]:
    """The pitfalls that this command is known to meet, the likeliest first."""
    calls, words = parse(line).invocations, lookup_words(line)
    found = [s for s in lookup.pitfalls_for_words(memory, words) if match_card(s.card, calls)]
    # Some causes foretell nothing and have no trigger, yet this very command met them.
    cards = memory.index.pitfalls_of(line, limit=MAX_LINES, inactive=inactive)
    exact = load_pitfalls(memory, [card for card in cards if all(s.card != card for s in found)])
    return sorted(exact + found, key=lambda s: (s.fix_broken, not s.fix, -s.seen.last_at))


def infer_shell_error(event: Event) -> str:
    """What the shell printed, if that can be told. For 126 and 127 the disk still shows it."""
    if event.exit_code not in (126, 127):
        return ""
    said = []
    for call in _commands(event.text, event.cwd):
        name = call.words[0]
        path = os.path.join(call.cwd or event.cwd, name)
        if event.exit_code == 126:
            if "/" in name and os.path.isfile(path) and not os.access(path, os.X_OK):
                said.append(f"bash: {name}: Permission denied")
        elif "/" not in name and not shutil.which(name):
            said.append("" if _is_typo(name) else f"bash: {name}: command not found")
    return said[0] if len(said) == 1 else ""  # of several, some are aliases or functions


def _is_typo(name: str) -> bool:
    """`gti` and `giit` are nothing to remember."""
    swapped = (name[:n] + name[n + 1] + name[n] + name[n + 2 :] for n in range(len(name) - 1))
    doubled = (name[:n] + name[n + 1 :] for n in range(len(name) - 1) if name[n] == name[n + 1])
    return len(name) > 40 or any(shutil.which(meant) for meant in (*swapped, *doubled))


def _commands(line: str, cwd: str) -> list[Invocation]:
    return [
        call for call in parse(line, cwd).invocations if not call.via and not is_shell_glue(call)
    ]
