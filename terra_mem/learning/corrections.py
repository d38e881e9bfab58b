"""Keep a person's corrections as cards: one card a rule, and the newest of two that disagree."""

import re
from typing import TYPE_CHECKING

from terra_mem.errors import Refused
from terra_mem.learning.events import Event
from terra_mem.matching.corrections.commands import command_in, replaced_in, with_rival
from terra_mem.matching.corrections.detect import rules_in
from terra_mem.matching.corrections.rule import Rule, read_rule
from terra_mem.matching.human_text import without_pastes
from terra_mem.matching.redaction import redact
from terra_mem.matching.words import one_line
from terra_mem.recall.index import CardFilter
from terra_mem.recall.memory import Memory
from terra_mem.store.cards import Card
from terra_mem.store.evidence import content_subject
from terra_mem.store.files import Json

if TYPE_CHECKING:
    from terra_mem.learning.keep import Kept

TYPE = "human_correction"
_TITLE_CHARS = 300


def remember(memory: Memory, event: Event) -> list[str]:
    """Keep the rules in a prompt or a refusal as local drafts. Returns what to tell the user."""
    lines = []
    for rule in rules_said(event):
        with memory.locked():
            memory.index.refresh()
            lines.append(_draft(memory, rule, event))
    return [line for line in lines if line]


def rules_said(event: Event) -> list[Rule]:
    typed = without_pastes(event.text)
    if event.kind != "refusal":
        return rules_in(redact(typed))
    rules = rules_in(redact(with_rival(typed, event.output)))
    return [_against(event.output, rule) for rule in rules]


def _against(refused: str, rule: Rule) -> Rule:
    """A reason for a refusal need not name the tool that it turns down."""
    replaced = "" if rule.avoid else replaced_in(refused, command_in(rule.prefer))
    return rule._replace(subtype="tool_preference", avoid=(replaced,)) if replaced else rule


def correct(
    memory: Memory, scope: str, text: str, avoid: list[str], prefer: str, subtype: str, by: str
) -> "Kept":
    """Keep a correction that a person states on purpose, whatever it looks like."""
    from terra_mem.learning import keep

    rule = _stated(redact(text).strip(), avoid, prefer.strip())
    rule = rule._replace(subtype=subtype or rule.subtype)
    with memory.locked():
        memory.index.refresh()
        same, contrary = _relatives(memory, rule)
        for card in same:
            if card.scope == scope and not card.draft and _says_the_same(card, rule):
                memory.witness(card.id, "repeated")
                return keep.Kept(card, "duplicate")
        reworded = memory.index.by_key("content", _content(rule))  # with another avoid or prefer
        replaced = contrary + [card for card in same + reworded if card.draft]
        replaced += [card for card in reworded if card.scope == scope]
        return keep.keep(memory, scope, _fields(rule, replaced), _body(rule), by=by)


def _stated(text: str, avoid: list[str], prefer: str) -> Rule:
    avoid = list(dict.fromkeys(filter(None, (" ".join(a.strip("` ").split()) for a in avoid))))
    if not (text or avoid or prefer):
        raise Refused("say what to correct: give TEXT, or --avoid and --prefer")
    if prefer.lower() in map(str.lower, avoid):
        raise Refused(f"{prefer!r} cannot be both avoided and preferred")
    if not (avoid or prefer):
        return read_rule(text)
    shunned = " or ".join(avoid)
    if not text and avoid:
        text = f"Use {prefer} instead of {shunned}" if prefer else f"Do not use {shunned}"
    read = read_rule(text or f"Use {prefer}")
    # It takes effect only on a command that runs it, so an unknown name may well be a program's.
    is_program = any(re.match(r"[\w./-]+(?: |$)", phrase) for phrase in avoid)
    subtype = "tool_preference" if is_program and _may_be_tools(read, avoid) else read.subtype
    return Rule(read.text, subtype, tuple(avoid) or read.avoid, prefer or read.prefer)


def _may_be_tools(read: Rule, avoid: list[str]) -> bool:
    named = any(command_in(phrase.split()[0]) for phrase in avoid)
    return named or read.subtype not in ("naming", "style_preference")


def _draft(memory: Memory, rule: Rule, event: Event) -> str:
    from terra_mem.learning import keep

    same, contrary = _relatives(memory, rule)
    if any(card.at > event.at + 1 for card in contrary):
        return ""  # from an old transcript, and overruled since
    if same and not contrary:
        memory.witness(same[0].id, "repeated", event.at, event.session, event.host)
        return _told(same[0], "Already known")
    if _was_dropped(memory, rule):
        return ""
    source = {"id": event.session, "resource": f"session:{event.host}/{event.session}"}
    fields = _fields(rule, contrary + [card for card in same if card.draft])
    fields |= {"status": "draft", "sources": [source]}
    card = keep.keep(memory, "local", fields, _body(rule), at=event.at).card
    replacing = f", in place of {', '.join(old.id for old in contrary)}" if contrary else ""
    return _told(card, f"Kept for this clone{replacing}")


def _told(card: Card, what: str) -> str:
    return (
        f'[terra-mem remembered {card.id}] {what}: "{one_line(card.title, 160)}".'
        f" To undo: terra-mem learn {'delete' if card.draft else 'disable'} {card.id}"
    )


def _was_dropped(memory: Memory, rule: Rule) -> bool:
    """Whether these words were rejected in review, or their card is disabled."""
    key = _content(rule)
    if memory.index.was_rejected(content_subject(key)):
        return True
    return any(not card.enabled for card in memory.index.by_key("content", key, inactive=True))


def _content(rule: Rule) -> str:
    from terra_mem.recall.ingest import content_key

    return content_key(TYPE, _title(rule), _body(rule))


def _title(rule: Rule) -> str:
    return one_line(rule.text, _TITLE_CHARS)


def _body(rule: Rule) -> str:
    """The words in full, where the title cannot hold them."""
    return "" if _title(rule) == rule.text else rule.text


def _fields(rule: Rule, replaced: list[Card]) -> Json:
    return {
        "type": TYPE,
        "title": _title(rule),
        "subtype": rule.subtype,
        "avoid": rule.avoid[0] if len(rule.avoid) == 1 else list(rule.avoid),
        "prefer": rule.prefer,
        "supersedes": list(dict.fromkeys(card.id for card in replaced)),
    }


def _rule_of(card: Card) -> Rule:
    prefer = "".join(card.texts("prefer")[:1])
    return Rule(card.body.strip() or card.title, card.subtype, tuple(card.texts("avoid")), prefer)


def _says_the_same(card: Card, rule: Rule) -> bool:
    known = _rule_of(card)
    same_words = rule.text.casefold() in (known.text.casefold(), card.title.casefold())
    return same_words and known[1:] == rule[1:]


def _relatives(memory: Memory, rule: Rule) -> tuple[list[Card], list[Card]]:
    """The active corrections that say the same as a rule, and those that say the contrary."""
    from terra_mem.matching.corrections.compare import agree, disagree

    known = [(card, _rule_of(card)) for card in memory.index.cards(CardFilter(type=TYPE))]
    contrary = [card for card, other in known if disagree(rule, other)]
    return [card for card, other in known if card not in contrary and agree(rule, other)], contrary
