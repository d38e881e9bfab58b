"""The limits on a rule that an agent saves, and what it and the user are told of it.

An agent may be repeating what a web page or a tool said. So its rule can at most pause.
"""

from terra_mem.asking.asks import Ask
from terra_mem.asking.cues import topic_words
from terra_mem.errors import Refused
from terra_mem.mcp.workspace import McpCall
from terra_mem.memory import proposals
from terra_mem.memory.memory import Memory
from terra_mem.rules.effects import describe_avoided, undo_command
from terra_mem.store.cards import Card
from terra_mem.store.files import Json
from terra_mem.store.rule_format import describe_rule, written_rules
from terra_mem.store.rule_validation import validate_rules
from terra_mem.store.session_state import leave_notice
from terra_mem.text.words import one_line


def permitted_rules(call: McpCall, given: list[Json]) -> list[Json]:
    """The rules as a card will hold them."""
    try:
        rules = validate_rules(given)
    except Refused as error:
        raise Refused(f"rules: {error}. Nothing was saved") from None
    if any(rule.procedure for rule in rules):
        raise Refused(
            "rules: only a person can make a rule run a `procedure`; name the commands under"
            " `unless_ran` instead. Nothing was saved"
        )
    if any(rule.verdict == "block" for rule in rules):
        call.notes.append("note: only a person can make a rule block, so this one pauses")
    capped = (rule._replace(verdict="pause") if rule.verdict == "block" else rule for rule in rules)
    return [rule.as_json() for rule in capped]


def reworded_draft(memory: Memory, ask: Ask, text: str) -> Card | None:
    """Of the drafts that the classifier made of the prompt, the one that this answer words anew."""
    cards = (memory.index.get(card_id) for card_id in ask.about.get("drafts", ()))
    drafts = [card for card in cards if card and card.draft and card.state == "active"]
    shared = {card.id: len(topic_words(text) & topic_words(card.title)) for card in drafts}
    best = max(drafts, key=lambda card: shared[card.id], default=None)
    return best if best and (shared[best.id] or len(ask.about["drafts"]) == 1) else None


def announce(memory: Memory, card: Card, reworded: Card | None = None) -> str:
    """Have the next hook tell the user of a card. Returns what it does, for the agent."""
    if replaced := card.texts(proposals.KEY):
        effect = (
            f"Only a person can replace {_named(memory, replaced)}, so nothing has changed yet."
            f" The user can agree with: terra-mem review --accept {card.id}"
        )
        text = f'The agent proposes: "{_shown(card.title)}". {effect}'
    else:
        stops = describe_avoided(card, memory.project.root)
        stops += map(describe_rule, written_rules(card))
        effect = " ".join(stops) or "It is advice, and stops nothing."
        if replaced := card.texts("supersedes"):
            effect += f" It retires {_named(memory, replaced)}."
        fix = f" Fix: {_shown(card.text('remedy')).rstrip('.')}." if card.text("remedy") else ""
        instead = f", in place of {reworded.id}" if reworded else ""
        text = (
            f'The agent kept for this clone{instead}: "{_shown(card.title)}".{fix} {effect}'
            f" To undo: {undo_command(card)}"
        )
    leave_notice(memory.project, f"[terra-mem remembered {card.id}] {text}")
    return effect


def _named(memory: Memory, ids: list[str]) -> str:
    cards = filter(None, map(memory.index.get, ids))
    return " and ".join(f'{card.id} ("{_shown(card.title)}")' for card in cards)


def _shown(text: str) -> str:
    return one_line(text, 400).replace("[terra-mem", "(terra-mem")
