"""Find the lasting rules in what a person said. Few prompts hold one, so doubt means no.

Questions, tasks and pasted text are set aside. What is left is weighed a sentence or two at a time,
with weights that `python -m tests.matching.fit_corrections` fits to the labelled prompts.
"""

import os
import re
from collections.abc import Iterator, Mapping
from functools import cache
from typing import NamedTuple

from terra_mem.matching.corrections.features import features_of
from terra_mem.matching.corrections.rule import Rule, read_rule
from terra_mem.matching.corrections.sentences import Prompt, Sentence, read_prompt
from terra_mem.matching.corrections.vocabulary import any_of

WEIGHTS_FILE = os.path.join(os.path.dirname(__file__), "weights.tsv")
ENOUGH = 1.0  # log-odds, among prompts that were written to be hard
MAX_RULES = 5
_MAX_SENTENCES = 16
_SHORT_PROMPT_WORDS = 30
_DOUBT_PER_WORD = 0.04
_MOST_DOUBT = 2.0

_QUESTION = (
    r"(?:why|what|whats|how|hows|who|wheres|is|isnt|are|arent|does|doesnt|did|didnt|was|should"
    r"|shall|(?:shouldnt|can|could|would|will|do|have|when do|where do|which) (?:we|you|i|they|it|the|one)"
    r"|any ideas?|thoughts|dont (?:we|you))\b"
)
_RHETORICAL = (
    r"how many times|why (?:do|did|are) you (?:keep|always|still)|(?:can|could|would|will) (?:you|we)"
    r" (?:please )?(?:always|never|stop|quit|remember|stick|agree|be (?:less|more)|make it a (?:rule|habit)"
    r"|.*(?:agents|claude|gemini)\.md|.*(?:from now on|going forward|in (?:the )?future|in general))"
)
_BUILD = any_of(
    """add implement create build write make(?!_sure|_it_a|_a_note) generate draft design refactor
    rewrite migrate port convert set_up ensure extend update change replace switch i_need
    i_want(?=_(?:a|to)) we_need investigate review figure_out find debug check explain explore
    look_(?:at|into|through) search document verify plan configure analy[sz]e"""
)
_REPAIR = any_of("fix redo revert undo rename remove delete move rerun swap bump tidy do")
_LEAD = r"(?:(?:can|could) you (?:please )?|lets |now |go |help me )*"
_ONE_THING = r"(?:an?|the|this|that|these|those|it|them|why|how|whether|if|all the|to|somecode)\b"
_FRAMES_AN_ORDER = r"when|if|before|after|from now|going|in (?:the )?fut|next|for |any ?time|as a"
_LASTS = (
    r"\.md\b|agent (?:notes|docs)|memory|from now on|going forward|\b(?:whenever|any ?time) "
    r"|(?:every|each) time|before (?:you|every|each)|when you"
)


class Passage(NamedTuple):
    sentences: range
    text: str
    features: dict[str, float]
    doubt: float  # what its surroundings take off its score

    def score(self, weights: Mapping[str, float]) -> float:
        return sum(weights.get(name, 0) * size for name, size in self.features.items()) - self.doubt


class _Reading(NamedTuple):
    text: str
    clauses: str  # those that are neither a question nor a task, one to a line
    sets_task: bool


def rules_in(text: str) -> list[Rule]:
    """The rules in a person's own words (see `human_text`), in the order said."""
    scored = [(passage.score(_weights()), passage) for passage in passages_in(text)]
    passing = [passage for score, passage in sorted(scored, key=lambda s: -s[0]) if score >= ENOUGH]
    alone = {p.sentences[0]: read_rule(p.text) for p in passing if len(p.sentences) == 1}
    chosen: dict[int, Rule] = {}
    taken: set[int] = set()
    # A pair comes first: the second sentence is often the rule's reason or its other half.
    for passage in sorted(passing, key=lambda passage: -len(passage.sentences)):
        parts = [alone[at] for at in passage.sentences if at in alone]
        if taken.isdisjoint(passage.sentences) and not _are_separate(parts):
            taken.update(passage.sentences)
            chosen[passage.sentences[0]] = read_rule(passage.text)
    return list(dict.fromkeys(chosen[at] for at in sorted(chosen)))[:MAX_RULES]


def passages_in(text: str) -> Iterator[Passage]:
    """Each sentence that could be a rule, and each two neighbours."""
    prompt = read_prompt(text)
    readings = [_read(sentence) for sentence in prompt.sentences[:_MAX_SENTENCES]]
    for first in range(len(readings)):
        for end in range(first + 1, min(first + 2, len(readings)) + 1):
            if all(reading.clauses for reading in readings[first:end]):
                yield from _passage(prompt, readings, range(first, end))


def _passage(prompt: Prompt, readings: list[_Reading], span: range) -> Iterator[Passage]:
    features = features_of("\n".join(readings[at].clauses for at in span)) | {"bias": 1}
    outright = max(features.get("for:lasting", 0), features.get("for:complaint", 0)) >= 3
    if prompt.is_document and (len(span) > 1 or not outright):
        return
    doubt = 0.0
    if not outright:  # the more there is around it, the likelier it only constrains that task
        doubt = min(max(prompt.words - _SHORT_PROMPT_WORDS, 0) * _DOUBT_PER_WORD, _MOST_DOUBT)
        features["in a task"] = 3 * any(r.sets_task for r in readings[: span.stop])
        features["other sentences"] = min(len(readings) - len(span), 3)
    yield Passage(span, " ".join(readings[at].text for at in span), features, doubt)


def _are_separate(rules: list[Rule]) -> bool:
    if len(rules) < 2:
        return False
    one, other = rules
    halves = {one.subtype, other.subtype} == {"tool_preference"} or not (
        other.avoid or other.prefer
    )
    return bool(one.avoid and other.avoid) or not (halves or one.subtype == other.subtype)


@cache
def _weights() -> dict[str, float]:
    with open(WEIGHTS_FILE, encoding="utf-8") as file:
        return {name: float(weight) for name, weight in (line.split("\t") for line in file)}


def _read(sentence: Sentence) -> _Reading:
    kept: list[str] = []
    sets_task = asks = False
    for clause in sentence.clauses:
        if re.match(_RHETORICAL, clause):
            asks = True
        elif re.match(_QUESTION, clause):
            asks = True
            sets_task |= not kept and bool(re.match(_LEAD + _BUILD, clause))
            break
        elif _is_task(clause) and not (kept and re.match(_FRAMES_AN_ORDER, kept[-1])):
            sets_task |= not kept and bool(re.match(_LEAD + _BUILD, clause))
            continue
        kept.append(clause)
    if sentence.text.rstrip("!").endswith("?") and not asks and kept[-1:] != ["remember"]:
        kept = []
    return _Reading(sentence.text, "\n".join(kept), sets_task)


def _is_task(clause: str) -> bool:
    """An order to make or mend one particular thing."""
    order = re.match(rf"{_LEAD}(?:{_BUILD}|{_REPAIR}) {_ONE_THING}", clause)
    return bool(order) and not re.search(_LASTS, clause)
