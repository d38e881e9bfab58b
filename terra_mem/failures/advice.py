"""What an agent is told about a card: one line, in which a fix always follows the word "Fix"."""

from collections.abc import Sequence

from terra_mem.ageing.ages import age_of
from terra_mem.commands.errors.cause import signature_kind
from terra_mem.commands.invocation import Invocation, source_text
from terra_mem.context import Context
from terra_mem.failures import lookup
from terra_mem.failures.lessons.lesson import Lesson, is_shared, lesson_of, tool_name
from terra_mem.failures.pitfall import Pitfall
from terra_mem.failures.pitfall_matcher import PitfallMatcher
from terra_mem.findings import Finding, advice
from terra_mem.store.cards import Card
from terra_mem.store.events import memory_line
from terra_mem.store.project import checksum
from terra_mem.text.words import one_line, pluralise

MAX_LINES = 3  # of advice about one command
MAX_CORRECTED_CHARS = 500
MAX_PROGRAMS_NAMED = 6


def advice_before(context: Context, candidates: list[Pitfall]) -> list[Finding]:
    """Warnings of those pitfalls that a proposed command would meet."""
    event, matcher = context.event, PitfallMatcher(context)
    lines: dict[str, str] = {}  # cards of one cause share a line
    findings = []
    for pitfall in sorted(candidates, key=lambda p: (p.fix_broken, not p.fix, -p.seen.sessions)):
        cause = pitfall.card.text("signature") or pitfall.card.id
        if (cause in lines or len(lines) < MAX_LINES) and (calls := matcher.would_meet(pitfall)):
            line = with_age(context, pitfall.card, _warning_line(pitfall, event.text, calls))
            if not line:
                continue
            once = context.session.advised, pitfall.advice_key(event.agent), checksum(event.text)
            findings.append(advice(lines.setdefault(cause, line), once, "failure"))
    return findings


def failure_line(pitfall: Pitfall, line: str, calls: Sequence[Invocation], lead: str) -> str:
    """Advice on a pitfall that these commands of a line have met."""
    card, sessions = pitfall.card, pitfall.seen.sessions
    often = f", met in {pluralise(sessions, 'session')}" if sessions > 1 else ""
    said = [f"{lead}{often}: {describe_failure(card, 200)}", _hint_sentence(card.text("hint"))]
    if pitfall.fix or pitfall.remedy:
        said.append(_corrected_fix(pitfall, line, calls) or describe_fix(pitfall, 300))
    elif card.body and not card.text("signature"):
        said.append(one_line(card.body, 240).rstrip("."))
    elif not card.text("hint"):
        said.append("No fix is known yet")
    return card_line(card, ". ".join(filter(None, said)) + ".")


def with_age(context: Context, card: Card, line: str) -> str:
    """The line with what has changed since the card; nothing if the card is no longer told."""
    if not context.live:  # today's code says nothing about a session of the past
        return line
    age = age_of(context.memory, card, in_passing=True)
    return "" if age.silenced else f"{line} {age.note}".rstrip()


def card_line(card: Card, text: str) -> str:
    """Any card's line. Stored text can neither start a line of its own nor pose as our tag."""
    origin = f" ({_describe_origin(card)})" if card.scope == "team" else ""
    safe = one_line(text + origin, 1100).replace("[terra-mem", "(terra-mem")
    return memory_line(one_line(card.id, 80), safe)


def describe_failure(card: Card, limit: int) -> str:
    """The title, and the command and error too where a person's title leaves them out."""
    text = one_line(card.title, limit).rstrip(".")
    if card.text("signature"):
        return text
    command = one_line(card.text("command") or next(iter(card.texts("trigger")), ""), limit // 2)
    error = one_line(card.text("error"), limit)
    details = [f"`{command}`"] if command and command not in text else []
    details += [error] if error and error not in text else []
    return f"{text} ({': '.join(details)})" if details else text


def describe_fix(pitfall: Pitfall, limit: int) -> str:
    """The fix in its general form, or nothing."""
    if pitfall.remedy and (not pitfall.fix or pitfall.fix_broken):
        remedy = one_line(pitfall.remedy, 2 * limit).rstrip(".")
        return remedy if "Fix: " in remedy else f"Fix: {remedy}"
    if not pitfall.fix:
        return ""
    fix, lesson = one_line(pitfall.fix, limit), lesson_of(pitfall)
    if pitfall.fix_broken:
        return f"`{fix}` fixed it once, but not when last tried"
    if not lesson.changes or {"rewrite", "line"} & set(lesson.kinds):
        return f"Fix: `{fix}`"
    instruction = one_line(lesson.instruction(_what_it_covers(pitfall, lesson)), 2 * limit)
    example = f", as in `{fix}`" if lesson.kinds == ["quote"] else ""
    return f"Fix: {instruction}{example}"


def _what_it_covers(pitfall: Pitfall, lesson: Lesson) -> str:
    card = pitfall.card
    if is_shared(pitfall):
        programs = lookup.programs_of(card)[-MAX_PROGRAMS_NAMED:]
        others = " and the project's other tools" if lookup.covers_project_tools(card) else ""
        return ", ".join(f"`{program}`" for program in programs) + others
    if lesson.kinds == ["drop launcher"]:
        missing = signature_kind(card.text("signature")) == "program"
        return "commands" if missing else f"`{lesson.changes[0].near}`"
    return f"`{tool_name(lesson.failed)}`"


def _warning_line(pitfall: Pitfall, line: str, calls: list[Invocation]) -> str:
    card, lesson = pitfall.card, lesson_of(pitfall)
    fix = _corrected_fix(pitfall, line, calls)
    if not (fix and lesson.alters_command and card.text("signature")):
        return failure_line(pitfall, line, calls, "Known pitfall")
    wrong, reason = _wrong_part(lesson, calls[0]), one_line(card.title, 200).rstrip(".")
    if is_shared(pitfall):
        reason = "command not found" if lesson.kinds == ["add launcher"] else "no such subcommand"
    elif reason.partition(": ")[0] in f"{wrong} {source_text(lesson.failed)}":
        reason = reason.partition(": ")[2] or reason
    return card_line(card, f"{wrong} fails here ({reason}). {fix}")


def _wrong_part(lesson: Lesson, call: Invocation) -> str:
    change = next(change for change in lesson.changes if change.kind != "step")
    if change.kind == "quote":
        return (
            f"An unquoted `{change.old[0]}`" if change.old[0] != "`" else 'A backtick inside "..."'
        )
    if change.kind == "line":
        return "This line"
    if change.kind == "add launcher":
        return f"`{call.typed}`"
    if change.kind in ("drop launcher", "program"):
        return f"`{change.old[0]}`"
    flags = [word.partition("=")[0] for word in change.old[:1] if word.startswith("-")]
    return f"`{one_line(' '.join([tool_name(call), *flags]), 80)}`"


def _corrected_fix(pitfall: Pitfall, line: str, calls: Sequence[Invocation]) -> str:
    """The line with the lesson applied or, where that is long, only the command that needs it."""
    lesson = lesson_of(pitfall)
    for text in [] if pitfall.fix_broken else [line.strip(), *map(source_text, calls[:1])]:
        corrected = lesson.correct(text, calls)
        if corrected and len(corrected) <= MAX_CORRECTED_CHARS and "\n" not in corrected:
            return f"Fix: `{corrected}`"
    return ""


def _hint_sentence(text: str) -> str:
    return f"Note: {one_line(text, 120)}" if text else ""


def _describe_origin(card: Card) -> str:
    author = str(card.meta.get("generated", {}).get("by", ""))
    by = f" by {one_line(author[6:], 30)}" if author.startswith("human:") else ""
    return f"recorded note{by}, from {one_line(card.text('origin'), 40) or 'team memory'}"
