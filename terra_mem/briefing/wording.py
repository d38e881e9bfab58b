"""How a briefing says each thing. Stored text can neither start a line nor pose as our tag."""

from collections.abc import Sequence

from terra_mem.ageing.age import Age
from terra_mem.briefing.last_session import LastSession
from terra_mem.briefing.layout import Item
from terra_mem.failures.advice import describe_failure, describe_fix
from terra_mem.failures.pitfall import Pitfall
from terra_mem.procedures.catalogue import ProcedureSummary
from terra_mem.store.card_rule import rule_lines
from terra_mem.store.cards import RULE_TYPES, Card
from terra_mem.store.priority import is_prohibition
from terra_mem.store.rule_format import describe_rule, written_rules
from terra_mem.text.dates import ago
from terra_mem.text.own_words import SECTION_TAG, defused
from terra_mem.text.prohibitions import forbids
from terra_mem.text.words import excerpt, one_line

MAX_TITLE_CHARS = 600
BODY_CHARS, PINNED_BODY_CHARS = 200, 500
TOPIC_WORDS = 3  # a title as short as "Migrations" names a rule, and does not state it
# For each line about the last session.
BARE_CHARS, SHORT_CHARS, FULL_CHARS = 50, 75, 240


def card_item(section: str, card: Card) -> Item:
    title, body = _title_and_rest(card)
    avoid, prefer = (one_line(", ".join(card.texts(key)), 60) for key in ("avoid", "prefer"))
    tools = ""
    if avoid and prefer and not all(name in title for name in [*card.texts("avoid"), prefer]):
        tools = f" ({prefer}, not {avoid})"
    origin = f" (from {one_line(card.text('origin'), 40)})" if card.text("origin") else ""
    limit = PINNED_BODY_CHARS if card.pinned else BODY_CHARS
    needed = body if card.pinned else _rule_below_title(card)
    short = _joined(title + tools, one_line(needed, BODY_CHARS)) + origin
    full = _joined(title + tools, one_line(body, limit)) + origin
    return _item(section, card.id, short, max(full, short, key=len), card, len(body) <= limit)


def lesson_item(pitfall: Pitfall) -> Item:
    card = pitfall.card
    text = describe_failure(card, 150) + (" (comes and goes)" if pitfall.quiet else "")
    fix = describe_fix(pitfall, 120) or one_line(card.text("hint"), 80)
    if not fix and not card.text("signature"):
        fix = one_line(card.body, 120)
    full = f"{text}. {fix}" if fix else text
    # Where room is scarce, the error's words give way, and never what to do about it.
    short = f"{describe_failure(card, 80)}. {fix}" if pitfall.fix or pitfall.remedy else text
    is_whole = bool(card.text("signature")) or one_line(card.body, 1000) in full
    return _item("lessons", card.id, short, full, card, is_whole)


def procedure_item(entry: ProcedureSummary) -> Item:
    record = f"worked {entry.successes} of {entry.runs} times"
    text = f"{one_line(entry.title or entry.name, 70)}, {record}: `{entry.replay_command}`"
    return _item("procedures", entry.name, text, text)


def with_age(item: Item, age: Age) -> Item:
    if not age.note:
        return item
    bare, short, full = item.forms
    flag = defused(f" {age.short_note}")
    return item._replace(
        forms=(bare + flag * age.stale, short + flag, f"{_sentence(full)} {defused(age.note)}")
    )


def last_session_item(last: LastSession, *, is_own: bool) -> Item:
    whose = "Last session on this branch" if last.branch else "Last session here"
    heading = f"{SECTION_TAG} {'This session' if is_own else whose}, {ago(last.at)}"

    def block(use: str, lines: Sequence[str]) -> str:
        return "\n".join([f"{heading}{use}:", *map(defused, lines)])

    return Item(
        "last session",
        last.session,
        (
            block("", _last_session_lines(last, BARE_CHARS)[:1]),
            block("", _last_session_lines(last, SHORT_CHARS)),
            block(
                "" if is_own else " (background; take it up only if the user asks)",
                _last_session_lines(last, FULL_CHARS),
            ),
        ),
    )


def _last_session_lines(last: LastSession, width: int) -> list[str]:
    is_full = width == FULL_CHARS
    later = " / ".join(excerpt(text, width // 2) for text in last.later_requests if is_full)
    summary = excerpt(last.summary, width * (2 if is_full else 1))
    if is_full and last.summary_card and summary != last.summary:
        summary += f" (`terra-mem learn show {one_line(last.summary_card, 80)}`)"
    words = excerpt(last.closing_words, width) if is_full or not summary else ""
    parts = {
        "Request": excerpt(last.request, width),
        "Later": later,
        "Changed": _file_list(last.files, width),
        "Its summary": summary,
        "It had said" if last.unfinished else "Closing words": words,
        "Unfinished": "its last turn was cut off, or is still running" if last.unfinished else "",
        "Another session then": excerpt(last.alongside, width // 2) if is_full else "",
    }
    return [f"{label}: {text}" for label, text in parts.items() if text]


def _file_list(files: Sequence[str], width: int) -> str:
    named: list[str] = []
    for name in files:
        if named and len(", ".join([*named, name])) > width:
            return f"{', '.join(named)} and {len(files) - len(named):,} more"
        named.append(one_line(name, 160))
    return ", ".join(named)


def _item(
    section: str, name: str, short: str, full: str, card: Card | None = None, whole: bool = False
) -> Item:
    label = one_line(name, 80).replace(":", " ")
    forms = (f"- {short}", f"{label}: {short}", f"{label}: {full}")
    bare, short, full = (defused(one_line(form, 1500)) for form in forms)
    return Item(section, name, (bare, short, full), card, whole)


def _title_and_rest(card: Card) -> tuple[str, str]:
    """Each on one line. A body that begins with the title is not said twice."""
    title, body = card.title, one_line(card.body, 2000).lstrip("# ")
    stem = title.rstrip("…. ")
    if body.lower().startswith(stem.lower()):
        rest = body[len(stem) :]
        first_line = one_line(card.body.lstrip().partition("\n")[0], 2000).lstrip("# ")
        if first_line[len(stem) :].strip() and not rest.startswith((".", ":")):
            # The title is only how its first sentence starts: "Use tabs", "... in Makefiles only".
            sentence = first_line[len(stem) :].partition(". ")[0]
            title, rest = stem + sentence, rest[len(sentence) :]
        body = rest.lstrip(" .:=")
    elif not body and len(title.split()) <= TOPIC_WORDS and not is_prohibition(card):
        title = _joined(title, " ".join(map(describe_rule, written_rules(card)[:2])))
    return one_line(title, MAX_TITLE_CHARS), body


def _rule_below_title(card: Card) -> str:
    """The line that states the rule, where the title does not."""
    if card.type not in RULE_TYPES or not card.body:
        return ""
    line = rule_lines(card.title, card.body)[1]
    if line.lower().startswith(card.title.rstrip(".").lower()):
        return ""
    is_needed = len(card.title.split()) <= TOPIC_WORDS or forbids(line)
    return line if is_needed and not forbids(card.title) else ""


def _joined(title: str, more: str) -> str:
    return f"{_sentence(title)} {more}" if more else title


def _sentence(text: str) -> str:
    return text if text.endswith((".", "!", "?", ":", "…", "。")) else f"{text}."
