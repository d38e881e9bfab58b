"""Look up the pitfall cards that a command or a failure calls to mind."""

from terra_mem.commands.tools import find_tool
from terra_mem.failures.pitfall import Pitfall, load_pitfalls
from terra_mem.failures.trigger_words import ANY_PROJECT_TOOL, trigger_words
from terra_mem.memory.memory import Memory
from terra_mem.store.cards import PITFALL_TYPES, Card
from terra_mem.text.words import command_words

_SCOPE_ORDER = {"team": 0, "global": 1, "local": 2}


def triggers_of(card: Card) -> list[str]:
    return card.texts("trigger") or ([] if card.text("signature") else card.texts("command"))


def programs_of(card: Card) -> list[str]:
    """The programs that a card for several of them has been met by."""
    return [trigger.split()[-1] for trigger in card.texts("trigger") if trigger[0] != "@"]


def covers_project_tools(card: Card) -> bool:
    return ANY_PROJECT_TOOL in card.texts("trigger")


def pitfalls_for_command(memory: Memory, command: str) -> list[Pitfall]:
    """Those with a trigger that its words could spell. No parser is needed to tell."""
    words = trigger_words(command)
    cards = _pitfall_cards(memory.index.by_key("trigger", *words))
    root = memory.project.root
    return load_pitfalls(memory, [c for c in cards if _may_apply(c, command, words, root)])


def cards_by_signature(memory: Memory, signature: str, *, inactive: bool = False) -> list[Card]:
    """Cards of this signature, or of this family of them; reviewed cards first."""
    return _pitfall_cards(memory.index.by_key("signature", signature, inactive=inactive))


def has_error_text_cards(memory: Memory) -> bool:
    """Whether any card is for an error that no pattern knows."""
    return memory.index.has_key("error")


def cards_by_error_words(memory: Memory, normalised_output: str) -> list[Card]:
    """Those cards, if the output has the longest word of their error."""
    return _pitfall_cards(memory.index.by_key("error", *set(normalised_output.split())))


def pitfalls_for_success(memory: Memory, command: str) -> tuple[list[Pitfall], list[Pitfall]]:
    """Those that a command may disprove by succeeding, and those whose fix it spells out."""
    words = trigger_words(command)
    if not memory.index.has_key("trigger", "fix", values=words):  # true of nearly every command
        return [], []
    warned = [pitfall for pitfall in pitfalls_for_command(memory, command) if not pitfall.quiet]
    fixed = [
        c for c in _pitfall_cards(memory.index.by_key("fix", *words)) if c.text("fix") in command
    ]
    return warned, load_pitfalls(memory, fixed)


def _may_apply(card: Card, command: str, words: set[str], root: str) -> bool:
    triggers = triggers_of(card)
    if any(_is_trigger_in(trigger, words) for trigger in triggers if trigger[0] != "@"):
        return True
    if not any(trigger[0] == "@" for trigger in triggers):
        return False
    from terra_mem.failures.lessons.open_triggers import words_at_fault

    return bool(words_at_fault(card, command, root))


def _is_trigger_in(trigger: str, words: set[str]) -> bool:
    missing = (w for w in command_words(trigger) if w not in words and not w.startswith("python"))
    if " -" in trigger:  # a bad flag is bad under any launcher
        return all(word == "run" or find_tool(word).launches_scripts for word in missing)
    return all(word == "import" for word in missing)


def _pitfall_cards(cards: list[Card]) -> list[Card]:
    found = [card for card in cards if card.type in PITFALL_TYPES]
    return sorted(found, key=lambda card: (_SCOPE_ORDER[card.scope], card.draft))
