"""Score the cards that a prompt may bear on: each by the one sentence that shares most with it.

A score adds up the weights of the shared terms, which are on the scale of log odds. From that is
taken what chance would give, which grows with the prompt and with the store.
"""

import math
import re
from collections.abc import Callable
from heapq import nlargest
from typing import NamedTuple

from terra_mem.memory import postings, relevance, tokens
from terra_mem.memory.index import Index
from terra_mem.reminders.prompt_terms import Sentence, read_sentences, split_sentences
from terra_mem.reminders.prompt_weights import IDENTIFIER, Clue, Prompt, weigh_pair
from terra_mem.store.cards import PITFALL_TYPES, Card

# What a score must reach: this, and each of the next three times the logarithm of how much more
# there is than one sentence, a short sentence and a small store.
ENOUGH = 10.1
PER_SENTENCE = 7.0
PER_WORD = 1.5
PER_CARD = 0.7
SHORT_SENTENCE = 6
SMALL_STORE = 40
MANY_SENTENCES = 20  # more than these raise it no further
FEW_SENTENCES = 5  # the same for a sentence at either end, where people say what they want
CHORE = 5.0  # more, for a sentence about a chore that the card does not mention
WITH_MEANING = 2.5  # more, where there is a second kind of evidence

IN_TITLE = 0.3  # a word counts this much more there,
RULED_OUT = 0.7  # and this much more after "no" or "never": the prompt may be asking for just that
SHARED = 0.4  # a word that n cards of a small store hold is worth n to the power of minus this
WIDESPREAD = 0.2  # what is left of one that `MAX_HOLDERS` cards hold
JARGON = 0.6
MESSAGE = 12.0  # for an error's message word for word, which may have only everyday words
SHORT_CARD = 40  # terms; a longer card shares more of them by chance
LEAD_IN_MEANING = 40.0  # times the cosine by which the closest card is ahead of the next

MAX_TERMS = 80  # the weightiest of a prompt
MAX_HOLDERS = 50  # a word that more cards hold points at none of them
HOPED_GAIN = 2.0  # how many times its rough score a card may prove worth, once it is read
MAX_CANDIDATES = 5
MAX_WHOLE_CHARS = 1500  # of a longer body, only the best passage is compared
MAX_PASSAGE_CHARS = 3000
MAX_EMBEDDED = 3  # sentences
MAX_EMBEDDED_CHARS = 300

_NEGATION = r"(?i)\b(?:no|not|never|instead of|rather than|don['’]t)\b"
_RULES_OUT = _NEGATION + r"((?:[^.,;:\n]|[.,](?=\S)){1,40})"
_REJECTED = r"([\w.-]{1,40}) (?:is|are|was|were) (?:abandoned|banned|deprecated|forbidden|rejected)"
_RULED_OUT_WORDS = 3
_QUOTED = r'"[^"\n]*"'
_WRAPPED = r"(?<=[^\n]{50}[\w,;`])\n {0,3}(?=[a-z`(])"
_LABELS = ("description", "tags", "error", "avoid", "prefer")


# From some sentences to how close each card is to any of them, by file. None if that is not known.
ByMeaning = Callable[[list[str]], dict[int, float] | None]


class Match(NamedTuple):
    card: Card
    score: float  # above 0, the card bears on the prompt
    clue: Clue
    title: Sentence
    body: list[Sentence]


class _CardTerms(NamedTuple):
    title: Sentence
    body: list[Sentence]
    prominence: dict[str, float]  # by stem
    pairs: set[str]
    names: set[str]


def match_cards(index: Index, prompt: Prompt, by_meaning: ByMeaning | None) -> list[Match]:
    """The likeliest cards, the best first."""
    if not prompt.clues:
        return []
    holders = _look_up(index, prompt)
    closeness = by_meaning(_weightiest_sentences(prompt)) if by_meaning else None
    bonuses = _lead_in_meaning(closeness or {})
    for file in _holders_of_messages(index, prompt):
        bonuses[file] = bonuses.get(file, 0) + MESSAGE
    size = max(postings.store_size(index), SMALL_STORE)
    shares = {stem: _share(prompt, stem, len(found), size) for stem, found in holders.items()}
    needed = ENOUGH + _chance_in_store(size) + (0 if closeness is None else WITH_MEANING)
    chances = [_chance_in_prompt(prompt, clue) for clue in prompt.clues]
    rough = _rough_scores(prompt, holders, shares, chances)
    for file, bonus in bonuses.items():
        rough[file] = rough.get(file, -min(chances)) + bonus
    hopeful = [file for file, score in rough.items() if score > needed]
    cards = relevance.cards_by_file(index, nlargest(2 * MAX_CANDIDATES, hopeful, rough.__getitem__))
    matches = []
    for file in nlargest(MAX_CANDIDATES, cards, key=rough.__getitem__):
        card = cards[file]
        terms = _read_card(card, _passage(index, prompt, holders, file, card))
        scores = [
            _score(clue, terms, shares) - chance
            for clue, chance in zip(prompt.clues, chances, strict=True)
        ]
        best = max(scores)
        score = best + bonuses.get(file, 0) - needed
        matches.append(
            Match(card, score, prompt.clues[scores.index(best)], terms.title, terms.body)
        )
    return sorted(matches, key=lambda match: (-match.score, -match.card.at))


def _look_up(index: Index, prompt: Prompt) -> dict[str, list[int]]:
    """By stem, the cards that hold it. Of a long prompt, the ends go first."""
    weights: dict[str, float] = {}
    for clue in prompt.clues:
        for stem, weight in clue.words.items():
            weights[stem] = max(weights.get(stem, 0), weight * (2 if clue.is_at_end else 1))
    stems = nlargest(MAX_TERMS, weights, key=weights.__getitem__)
    found = postings.files_holding(index, [prompt.typed[stem] for stem in stems], MAX_HOLDERS)
    return {stem: files for stem, files in zip(stems, found, strict=False) if files}


def _holders_of_messages(index: Index, prompt: Prompt) -> set[int]:
    found = postings.files_holding(index, prompt.messages, MAX_CANDIDATES)
    return {file for files in found if len(files) < MAX_CANDIDATES for file in files}


def _share(prompt: Prompt, stem: str, holders: int, size: int) -> float:
    """What is left of a term's weight, given how many cards of the store hold it."""
    if holders == MAX_HOLDERS:
        return WIDESPREAD
    share = math.pow(1 + (holders - 1) / math.sqrt(size / SMALL_STORE), -SHARED)
    if stem in prompt.identifiers:  # no store is so large as to have one by chance
        return share * (1 + _chance_in_store(size) / IDENTIFIER)
    if holders > 1 and stem in prompt.unlisted:  # a name to the world, but jargon here
        return share * JARGON
    return share


def _chance_in_store(size: int) -> float:
    return PER_CARD * math.log(size / SMALL_STORE)


def _weightiest_sentences(prompt: Prompt) -> list[str]:
    clues = nlargest(MAX_EMBEDDED, prompt.clues, key=lambda clue: sum(clue.words.values()))
    return [clue.text[:MAX_EMBEDDED_CHARS] for clue in clues]


def _lead_in_meaning(closeness: dict[int, float]) -> dict[int, float]:
    """A prompt is close to every card of its subject. What tells is that one card stands out."""
    if not closeness:
        return {}
    first, second = nlargest(2, [*closeness.values(), 0.0])
    return {max(closeness, key=closeness.__getitem__): LEAD_IN_MEANING * (first - second)}


def _rough_scores(
    prompt: Prompt,
    holders: dict[str, list[int]],
    shares: dict[str, float],
    chances: list[float],
) -> dict[int, float]:
    """The most to be hoped for by the index, which does not say where in a card a word stands."""
    best: dict[int, float] = {}
    for clue, chance in zip(prompt.clues, chances, strict=True):
        scores: dict[int, float] = {}
        for stem, weight in clue.words.items():
            if 0 < len(files := holders.get(stem, ())) < MAX_HOLDERS:
                gain = HOPED_GAIN * weight * shares[stem]
                for file in files:
                    scores[file] = scores.get(file, -chance) + gain
        for name, weight in clue.names.items():
            for file in set.intersection(*(set(holders.get(stem, ())) for stem in name.split(" "))):
                scores[file] += weight
        best |= {file: score for file, score in scores.items() if score > best.get(file, -math.inf)}
    return best


def _chance_in_prompt(prompt: Prompt, clue: Clue) -> float:
    """How much more a sentence must share, for its own length and that of the prompt."""
    sentences = min(len(prompt.clues), FEW_SENTENCES if clue.is_at_end else MANY_SENTENCES)
    words = max(len(clue.words) / SHORT_SENTENCE, 1)
    return PER_SENTENCE * math.log((sentences + 2) / 3) + PER_WORD * math.log(words)


def _passage(
    index: Index, prompt: Prompt, holders: dict[str, list[int]], file: int, card: Card
) -> str:
    if len(card.body) <= MAX_WHOLE_CHARS:
        return card.body
    held = [s for s, files in holders.items() if len(files) < MAX_HOLDERS and file in files]
    best = relevance.best_passages(index, [prompt.typed[stem] for stem in held], [file])
    passages = tokens.passage_windows(tokens.split_paragraphs(card.body))
    return passages[min(best.get(file, (0, 0))[1], len(passages) - 1)][:MAX_PASSAGE_CHARS]


def _read_card(card: Card, body: str) -> _CardTerms:
    labels = ", ".join(text[:300] for key in _LABELS for text in card.texts(key)[:10])
    title, said = card.title[:500], split_sentences(re.sub(_WRAPPED, " ", body))
    # In an error's words, "not found" rules nothing out.
    stated = re.sub(_QUOTED, "", body if card.type in PITFALL_TYPES else f"{title}\n{body}")
    negated = re.findall(_RULES_OUT, stated) + re.findall(_REJECTED, stated)
    negated += card.texts("avoid")[:10]
    read = read_sentences([title, labels, *said, *negated])
    sentences, phrases = read[: len(said) + 2], read[len(said) + 2 :]
    stems = set().union(*(sentence.stems for sentence in sentences))
    prominence = dict.fromkeys(stems, min(SHORT_CARD / max(len(stems), 1), 1) ** 0.25)
    prominence |= dict.fromkeys(read[0].stems, 1 + IN_TITLE)
    for stem in {stem for phrase in phrases for stem in [*phrase.terms][:_RULED_OUT_WORDS]} & stems:
        prominence[stem] += RULED_OUT
    pairs = {pair for sentence in sentences for pair in sentence.pairs}
    names = {name for sentence in sentences for name in sentence.names}
    return _CardTerms(read[0], sentences[2:], prominence, pairs, names)


def _score(clue: Clue, card: _CardTerms, shares: dict[str, float]) -> float:
    shared = clue.words.keys() & card.prominence.keys() & shares.keys()
    score = sum(clue.words[stem] * card.prominence[stem] * shares[stem] for stem in shared)
    for pair in clue.pairs & card.pairs:  # no more cards hold it than its rarer word
        score += weigh_pair(pair) * max(shares.get(stem, 0) for stem in pair.split(" "))
    score += max((clue.names[name] for name in clue.names.keys() & card.names), default=0)
    return score - CHORE if clue.chores - card.prominence.keys() else score
