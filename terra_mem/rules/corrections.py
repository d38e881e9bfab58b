"""Keep a person's corrections as cards: one card a rule, and the newest of two that disagree."""

import re

from terra_mem.context import Context
from terra_mem.errors import Refused
from terra_mem.findings import Finding, notice
from terra_mem.memory import card_writes
from terra_mem.memory.card_writes import SaveResult
from terra_mem.memory.index import CardFilter
from terra_mem.memory.memory import Memory
from terra_mem.rules.classifier import Correction, find_corrections
from terra_mem.rules.command_names import add_replaced_tool, find_replaced_tool, leading_command
from terra_mem.rules.compare import contradicts_rule, repeats_rule
from terra_mem.rules.effects import (
    describe_effect,
    forget_command,
    lifts_ban,
    read_rule,
    undo_command,
    why_no_command,
    with_plain_reading,
)
from terra_mem.store.cards import Card, content_key
from terra_mem.store.events import Event
from terra_mem.store.evidence import content_subject
from terra_mem.store.files import Json
from terra_mem.text.human_text import without_pastes
from terra_mem.text.pointing import only_points
from terra_mem.text.redaction import redact
from terra_mem.text.similarity import content_stems
from terra_mem.text.term_lists import is_tool, split_terms
from terra_mem.text.words import command_words, one_line

TYPE = "human_correction"
ALSO_SAID = "Also said:"  # before the words of each draft that was merged into a card
_TITLE_CHARS = 300
_MAX_OUTDATED = 3
_ALIKE = 0.6  # the share of words that two statements about one thing have in common
# "Production runs podman, not docker" says how something else works, and bans nothing here.
_DESCRIBES = (
    r"(?i)(?!.{0,30}?\b(?:we|i|you|agents?|this|project|repo\w*|codebase|team|everyone|here)\b)"
    r"(?:the|our|their|ci|prod\w*|staging)\b[\w' -]{0,30}?"
    r" (?:uses|used|runs|ran|(?:do|does|did)(?:n't| not) (?:use|run))\b"
)


def learn(context: Context) -> list[Finding]:
    """The handler that keeps the rules in a prompt or a refusal as drafts, and tells the user."""
    memory, lines = context.memory, []
    for rule in rules_in_event(context.event):
        with memory.locked():
            memory.index.refresh()
            checked = _as_advice_if_code(rule, memory.project.root)
            lines.append(_save_draft(memory, checked, context.event))
    return [notice(line) for line in lines if line]


def rules_in_event(event: Event) -> list[Correction]:
    typed = without_pastes(event.text)
    if event.kind != "refusal":
        return _rules_in_text(typed)
    rules = _rules_in_text(add_replaced_tool(typed, event.output))
    return [_with_refused_tool(event.output, rule) for rule in rules]


def _rules_in_text(text: str) -> list[Correction]:
    found = find_corrections(redact(text))
    return [with_plain_reading(rule) for rule in found if not only_points(rule.text)]


def _with_refused_tool(refused: str, rule: Correction) -> Correction:
    """A reason for a refusal need not name the tool that it turns down."""
    replaced = "" if rule.avoid else find_replaced_tool(refused, leading_command(rule.prefer))
    return rule._replace(subtype="tool_preference", avoid=(replaced,)) if replaced else rule


def save_correction(
    memory: Memory, scope: str, text: str, avoid: list[str], prefer: str, subtype: str, by: str
) -> SaveResult:
    """Keep a correction that a person states on purpose, whatever it looks like."""
    rule = _build_rule(redact(text).strip(), avoid, prefer.strip(), memory.project.root)
    rule = rule._replace(subtype=subtype or rule.subtype)
    with memory.locked():
        memory.index.refresh()
        same, contrary = _same_and_contrary(memory, rule)
        for card in same:
            if card.scope == scope and not card.draft and _says_the_same(card, rule):
                memory.record_evidence(card.id, "repeated")
                return card_writes.SaveResult(card, "duplicate")
        # The same words, with another avoid or prefer.
        reworded = memory.index.by_key("content", _content_key(rule))
        replaced = contrary + [card for card in same + reworded if card.draft]
        replaced += [card for card in reworded if card.scope == scope]
        return card_writes.save_card(memory, scope, _fields(rule, replaced), _body(rule), by=by)


def _build_rule(text: str, avoid: list[str], prefer: str, root: str) -> Correction:
    avoid = list(dict.fromkeys(filter(None, (" ".join(a.strip("` ").split()) for a in avoid))))
    if not (text or avoid or prefer):
        raise Refused("say what to remember: give TEXT, or --avoid and --prefer")
    if prefer.lower() in map(str.lower, avoid):
        raise Refused(f"{prefer!r} cannot be both avoided and preferred")
    if not (avoid or prefer):
        if re.match(_DESCRIBES, text):
            return Correction(read_rule(text).text, "fact_correction", (), "")
        return _as_advice_if_code(read_rule(text), root)
    avoided = " or ".join(avoid)
    if not text and avoid:
        text = f"Use {prefer} instead of {avoided}" if prefer else f"Do not use {avoided}"
    read = read_rule(text or f"Use {prefer}")
    # It takes effect only on a command that runs it, so an unknown name may well be a program's.
    commands = split_terms("\n".join(avoid))
    is_program = any(not why_no_command(phrase, root) for phrase in commands)
    subtype = read.subtype
    if is_program and _may_be_tools(read, commands):
        subtype, avoid = "tool_preference", commands
    elif avoid and subtype == "tool_preference":
        subtype = "workflow_step"
    return Correction(read.text, subtype, tuple(avoid) or read.avoid, prefer or read.prefer)


def _as_advice_if_code(rule: Correction, root: str) -> Correction:
    """A ban on `console.log` is worded like a rule about a tool, but names no command."""
    is_code = rule.avoid and all(
        why_no_command(phrase, root) or _is_product(phrase) for phrase in rule.avoid
    )
    is_misread = is_code and rule.subtype == "tool_preference"
    return rule._replace(subtype="code_pattern") if is_misread else rule


def _is_product(phrase: str) -> bool:
    """As in "Postgres over Mongo". Nobody types a program so."""
    return phrase.istitle() and not is_tool(phrase.split()[0])


def overruled_by(memory: Memory, text: str, avoid: list[str], prefer: str) -> list[Card]:
    """The cards that `save_correction` would supersede, other than drafts."""
    try:
        rule = _build_rule(redact(text).strip(), avoid, prefer.strip(), memory.project.root)
    except Refused:
        return []
    reworded = memory.index.by_key("content", _content_key(rule))
    changed = [card for card in reworded if not _says_the_same(card, rule)]
    return _same_and_contrary(memory, rule)[1] + changed


def perhaps_outdated(memory: Memory, card: Card) -> list[Card]:
    """Corrections that a new one may be meant to replace, though it is not sure to contradict."""
    stems, words = set(content_stems(card.title)), command_words(card.title)
    allows = lifts_ban(card.title)

    def is_alike(other: Card) -> bool:
        theirs = set(content_stems(other.title))
        if allows and any(command.lower() in words for command in other.paused_commands):
            return True
        return len(stems & theirs) >= max(2, _ALIKE * len(stems | theirs))

    others = memory.index.cards(CardFilter(type=TYPE))
    return [other for other in others if other.id != card.id and is_alike(other)][:_MAX_OUTDATED]


def _may_be_tools(read: Correction, avoid: list[str]) -> bool:
    named = any(leading_command(phrase.split()[0]) for phrase in avoid)
    return named or read.subtype not in ("naming", "style_preference")


def _save_draft(memory: Memory, rule: Correction, event: Event) -> str:
    same, contrary = _same_and_contrary(memory, rule)
    if any(card.at > event.at + 1 for card in contrary):
        return ""  # from an old transcript, and overruled since
    if same and not contrary:
        memory.record_evidence(same[0].id, "repeated", event.at, event.session, event.host)
        return _saved_notice(memory, same[0], "Already known", forget_command(same[0]))
    if _was_rejected(memory, rule):
        return ""
    source = {"id": event.session, "resource": f"session:{event.host}/{event.session}"}
    fields = _fields(rule, contrary + [card for card in same if card.draft])
    fields |= {"status": "draft", "sources": [source]}
    card = card_writes.save_card(memory, "local", fields, _body(rule), at=event.at).card
    replacing = f", in place of {', '.join(old.id for old in contrary)}" if contrary else ""
    return _saved_notice(memory, card, f"Kept for this clone{replacing}", undo_command(card))


def _saved_notice(memory: Memory, card: Card, what: str, undo: str) -> str:
    return (
        f'[terra-mem remembered {card.id}] {what}: "{one_line(card.title, 160)}".'
        f" {describe_effect(card, memory.project.root)}"
        f" To undo: {undo}"
    )


def _was_rejected(memory: Memory, rule: Correction) -> bool:
    """Whether these words were rejected in review, or their card is disabled."""
    key = _content_key(rule)
    if memory.index.was_rejected(content_subject(key)):
        return True
    return any(not card.enabled for card in memory.index.by_key("content", key, inactive=True))


def _content_key(rule: Correction) -> str:
    return content_key(TYPE, _title(rule), _body(rule))


def _title(rule: Correction) -> str:
    return one_line(rule.text, _TITLE_CHARS)


def _body(rule: Correction) -> str:
    """The words in full, where the title cannot hold them."""
    return "" if _title(rule) == rule.text else rule.text


def _fields(rule: Correction, replaced: list[Card]) -> Json:
    return {
        "type": TYPE,
        "title": _title(rule),
        "subtype": rule.subtype,
        "avoid": rule.avoid[0] if len(rule.avoid) == 1 else list(rule.avoid),
        "prefer": rule.prefer,
        "supersedes": list(dict.fromkeys(card.id for card in replaced)),
    }


def _rule_of(card: Card) -> Correction:
    prefer = "".join(card.texts("prefer")[:1])
    return Correction(
        card.body.partition(ALSO_SAID)[0].strip() or card.title,
        card.subtype,
        tuple(card.texts("avoid")),
        prefer,
    )


def _says_the_same(card: Card, rule: Correction) -> bool:
    known = _rule_of(card)
    same_words = rule.text.casefold() in (known.text.casefold(), card.title.casefold())
    return same_words and known[1:] == rule[1:]


def _same_and_contrary(memory: Memory, rule: Correction) -> tuple[list[Card], list[Card]]:
    """The active corrections that say the same as a rule, and those that say the contrary."""
    known = [(card, _rule_of(card)) for card in memory.index.cards(CardFilter(type=TYPE))]
    contrary = [card for card, other in known if contradicts_rule(rule, other)]
    same = [card for card, other in known if card not in contrary and _repeats(rule, card, other)]
    return same, contrary


def _repeats(rule: Correction, card: Card, known: Correction) -> bool:
    wordings = [known.text, *card.body.split(ALSO_SAID)[1:]]
    return any(repeats_rule(rule, known._replace(text=text.strip())) for text in wordings)
