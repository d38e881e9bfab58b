"""Ask the agent to word the rule that a prompt may state, or to retire one that it takes back."""

from terra_mem.asking import asks
from terra_mem.asking.cues import has_cue, may_take_back, topic_words
from terra_mem.context import Context
from terra_mem.findings import Finding
from terra_mem.memory.index import CardFilter
from terra_mem.store.cards import RULE_TYPES, Card
from terra_mem.store.rule_format import MOMENTS
from terra_mem.text.words import one_line

MAX_COMPARED = 200  # of the newest cards of each type
MAX_NAMED = 2
MAX_PROMPT_CHARS = 1000

_FIRST = (
    "If this prompt states a rule, preference or correction that holds beyond this task, call"
    " mem_save(answers=ID) with it as one instruction that makes sense without this conversation,"
    " and with `rules` if a breach would show in a command, an edit or a commit. Most prompts"
    " state none: then do nothing, and do not mention this."
)
_AGAIN = "A lasting rule here? Then mem_save(answers=ID); if not, ignore this."
_TAKEN_BACK = (
    "If this prompt changes or takes back {cards}, call mem_save(answers=ID, supersedes=that id)"
    " with what holds now, and rules=[] if nothing is to be stopped."
)


def ask_about_rule(context: Context) -> list[Finding]:
    """Comes after the classifier, whose drafts of this prompt the answer is to replace."""
    event = context.event
    if not asks.can_ask(context):
        return []
    of_session = context.memory.index.cards(
        CardFilter(scope="local", status="draft", session=event.session), order="last_added"
    )
    rules = [card for card in of_session if card.type in RULE_TYPES]
    drafts = [card for card in rules if _was_made_of_prompt(context, card)]
    states_rule, takes_back = bool(drafts) or has_cue(event.text), may_take_back(event.text)
    if not (states_rule or takes_back):
        return []
    named = _cards_spoken_of(context, drafts, min_shared=1 if takes_back else 2)
    if takes_back and not named and not topic_words(event.text, without_cues=True):
        named = [card for card in rules if card not in drafts][:1]  # "forget that"
    if any(card.texts("supersedes") for card in drafts):
        named = []  # what it takes back is known, and a stray word would name another rule
    said = [_AGAIN if "rule" in context.session.asked.values() else _FIRST] if states_rule else []
    if named:
        cards = " or ".join(f'{card.id} ("{one_line(card.title, 120)}")' for card in named)
        said.append(_TAKEN_BACK.format(cards=cards))
    if not said:
        return []
    about = {"drafts": [card.id for card in drafts]}
    return asks.put(context, "rule", f"{event.session} {event.text}", " ".join(said), about)


def _was_made_of_prompt(context: Context, card: Card) -> bool:
    """By the classifier, whose source has an `id`. A card's time is only good to the second."""
    by_classifier = any("id" in source for source in card.meta.get("sources", ()))
    is_new = by_classifier and card.at == int(context.event.at)
    return is_new and context.session.offered_drafts.once(card.id)


def _cards_spoken_of(context: Context, drafts: list[Card], min_shared: int) -> list[Card]:
    """The rules whose titles share the most words with the prompt."""
    index = context.memory.index
    words = topic_words(context.event.text[:MAX_PROMPT_CHARS], without_cues=True)
    cards = [
        c for kind in RULE_TYPES for c in index.cards(CardFilter(type=kind), limit=MAX_COMPARED)
    ]
    cards += [card for card in index.by_key("rule", *MOMENTS) if card.type not in RULE_TYPES]
    scored = [(len(words & topic_words(card.title)), card) for card in cards if card not in drafts]
    best = max((shared for shared, _ in scored), default=0)
    return [card for shared, card in scored if shared == best >= min_shared][:MAX_NAMED]
