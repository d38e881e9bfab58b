"""Choose the cards that a prompt bears on, and word them."""

import re
from collections.abc import Iterator

from terra_mem.commands.errors.diagnose import find_signatures
from terra_mem.context import Context
from terra_mem.failures.advice import describe_fix
from terra_mem.failures.pitfall import load_pitfalls
from terra_mem.findings import Finding
from terra_mem.reminders.prompt_match import Match
from terra_mem.reminders.prompt_terms import Sentence
from terra_mem.reminders.prompt_weights import Prompt
from terra_mem.reminders.telling import tell
from terra_mem.store.cards import PITFALL_TYPES, Card
from terra_mem.text.words import one_line

RUNNER_UP = 12.0  # a card that is further behind another only shares its subject
MAX_SENTENCE_CHARS = 280
MIN_QUOTED_CHARS = 20
INSTRUCTS = 4.0  # a sentence that says what to do is ahead by about one shared word

_MARKUP = r"^(?:[-*+>]|\d{1,2}[.)])\s+|\*\*"
_NO_PROSE = r"#{1,6} |```|~~~|\|?[-:| ]+$"
_INSTRUCTION = (
    r"(?i)\b(?:add|always|call|delete|do not|don't|fix(?:ed)?|install|instead|must|never|now|pass"
    r"|remove|run|set|use)\b"
)


def tell_about_prompt(context: Context, prompt: Prompt, matches: list[Match]) -> list[Finding]:
    return tell(context, _reminders(context, prompt, matches))


def _reminders(
    context: Context, prompt: Prompt, matches: list[Match]
) -> Iterator[tuple[Card, str]]:
    yield from _quoted_pitfalls(context, prompt, matches)
    found = [m for m in matches if m.score > 0 and not m.card.text("signature")]
    leading: dict[str, float] = {}  # by sentence of the prompt
    for match in found:
        if _is_from_prompt(context, match.card):
            continue
        if match.score > leading.setdefault(match.clue.text, match.score) - RUNNER_UP:
            yield match.card, _words(match)


def _quoted_pitfalls(
    context: Context, prompt: Prompt, matches: list[Match]
) -> Iterator[tuple[Card, str]]:
    """A learned pitfall comes only for its very error: those of one kind share all other words."""
    cards = [match.card for match in matches if match.card.text("signature")]
    pitfalls = load_pitfalls(context.memory, cards)
    cured = [p for p in pitfalls if (p.remedy or (p.fix and not p.fix_broken)) and not p.quiet]
    quoted = find_signatures(prompt.text) if cured else []
    for pitfall in cured:
        title = one_line(pitfall.card.title, 200).rstrip(".")
        is_verbatim = len(title) >= MIN_QUOTED_CHARS and title in prompt.text
        if is_verbatim or pitfall.card.text("signature") in quoted:
            yield pitfall.card, f"{title}. {describe_fix(pitfall, 300)}."


def _is_from_prompt(context: Context, card: Card) -> bool:
    """Whether it is the draft that has just been made of this very prompt."""
    event, sources = context.event, card.meta.get("sources", ())
    is_new = card.type == "human_correction" and card.at >= int(event.at)
    return is_new and any(source.get("id") == event.session for source in sources)


def _words(match: Match) -> str:
    """The title and the sentence that matters. An error's card also says what to do."""
    card, title = match.card, one_line(match.card.title, 300)
    body = [s for s in match.body if s.terms and not re.match(_NO_PROSE, s.text)]
    body = [s for s in body if not s.terms.keys() <= match.title.terms.keys()]
    chosen = [max(body, key=lambda sentence: _relevance(match, sentence))] if body else []
    fix = card.text("fix")
    instructions = [sentence for sentence in body if re.search(_INSTRUCTION, sentence.text)]
    if card.type in PITFALL_TYPES and not fix and not any(s in instructions for s in chosen):
        chosen += instructions[-1:] or body[-1:]
    said = [_plain(sentence.text) for sentence in body if sentence in chosen]
    if fix and not any(fix in sentence for sentence in said):
        said.append(f"Fix: `{one_line(fix, MAX_SENTENCE_CHARS)}`.")
    return f"{title.rstrip('.:')}: {' '.join(said)}" if said else _plain(title)


def _relevance(match: Match, sentence: Sentence) -> float:
    """What a sentence shares with the prompt, and above all what the title does not."""
    weights, in_title = match.clue.words, match.title.stems
    shared = weights.keys() & sentence.stems
    score = sum(weights[stem] * (0.3 if stem in in_title else 1) for stem in shared)
    return score + INSTRUCTS if re.search(_INSTRUCTION, sentence.text) else score


def _plain(text: str) -> str:
    line = one_line(re.sub(_MARKUP, "", text), MAX_SENTENCE_CHARS)
    return line if line.endswith((".", "!", "?", "…", "。")) else f"{line}."
