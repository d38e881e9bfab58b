"""Find the lasting rules in what a person said. Few prompts hold one, so doubt means no."""

import re
from typing import NamedTuple

from terra_mem.matching.corrections.cues import AGAINST, FOR, weigh
from terra_mem.matching.corrections.rule import Rule, read_rule
from terra_mem.matching.corrections.sentences import Prompt, Sentence, read_prompt
from terra_mem.matching.corrections.vocabulary import any_of

ENOUGH = 4
MAX_RULES = 5
_SHORT_PROMPT_WORDS = 50
_SHORT_SENTENCE_WORDS = 8

_QUESTION = (
    r"(?:why|what|whats|how|hows|which|who|where|wheres|is|isnt|are|arent|does|doesnt|did|didnt|was"
    r"|should|shouldnt|shall|can|could|would|will|any idea|(?:do|dont|have|when do) (?:we|you|i|they))\b"
)
_RHETORICAL = (
    r"how many times|why (?:do|did|are) you (?:keep|always|still)|(?:can|could|would|will) you"
    r" (?:please )?(?:always|never|stop \w+ing|quit|remember|.*(?:agents|claude|gemini)\.md"
    r"|.*(?:from now on|going forward|in (?:the )?future))"
)
_BUILD = any_of(
    """add implement create build write make(?!_sure|_it_a) generate draft design refactor rewrite
    migrate port convert set_up ensure extend update change replace switch i_need i_want_(?:a|to)
    we_need we_want investigate review figure_out find debug check_(?:if|whether|why|that) explain
    look_(?:at|into) search grep document verify test_that"""
)
_REPAIR = any_of(
    "fix redo revert undo rename remove move go(?!es) carry_on continue try now rerun swap"
)
_LEAD = r"(?:(?:can|could) you (?:please )?|lets |now |go |help me )?"
# Kinds that say outright that something outlasts the task in hand.
_EXPLICIT = ("lasting", "complaint", "custom")
_SUPPORTING = ("order", "craft", "reach")


class _Reading(NamedTuple):
    text: str
    clauses: str  # those that are neither a question nor a task, one to a line
    sets_task: bool


def rules_in(text: str) -> list[Rule]:
    """The rules in a person's own words (see `human_text`), in the order said."""
    prompt = read_prompt(text)
    readings = [_read(sentence) for sentence in prompt.sentences]
    rules: list[Rule] = []
    for first, last in _passages(prompt, readings):
        rules.append(read_rule(" ".join(reading.text for reading in readings[first : last + 1])))
    return list(dict.fromkeys(rules))[:MAX_RULES]


def _passages(prompt: Prompt, readings: list[_Reading]) -> list[tuple[int, int]]:
    """Each rule is one sentence, or two neighbours of which one completes the other."""

    def holds(first: int, last: int) -> bool:
        clauses = "\n".join(reading.clauses for reading in readings[first : last + 1])
        in_task = any(reading.sets_task for reading in readings[: last + 1])
        return _is_rule(clauses, prompt, in_task)

    alone = [bool(reading.clauses) and holds(at, at) for at, reading in enumerate(readings)]
    passages, at = [], 0
    while at < len(readings):
        pair = readings[at : at + 2]
        joined = len(pair) == 2 and _can_join(prompt, *pair)
        if joined and (alone[at] or alone[at + 1]):
            joined = _completes(*pair, alone[at], alone[at + 1])
        elif joined:
            joined = holds(at, at + 1)
        if joined or alone[at]:
            passages.append((at, at + joined))
        at += 1 + joined
    return passages


def _can_join(prompt: Prompt, one: _Reading, other: _Reading) -> bool:
    shorter = min(len(one.text.split()), len(other.text.split()))
    close = prompt.words <= _SHORT_PROMPT_WORDS or shorter <= _SHORT_SENTENCE_WORDS
    return bool(one.clauses and other.clauses) and close and not prompt.is_document


def _completes(one: _Reading, other: _Reading, one_holds: bool, other_holds: bool) -> bool:
    """Whether a sentence belongs with the rule beside it: its reason, its scope, its other half."""
    if one_holds and other_holds:
        first, second = read_rule(one.text), read_rule(other.text)
        return first.subtype == second.subtype and not (first.avoid and second.avoid)
    extra, rule = (other, one) if one_holds else (one, other)
    if "once" in weigh(extra.clauses, AGAINST) or extra.sets_task:
        return False
    kinds = weigh(extra.clauses, FOR).keys()
    if one_holds:
        return bool(kinds - {"order"}) or extra.clauses.startswith(("use ", "its ", "it ", "they "))
    leans_back = re.search(r"\b(?:that|it|this|them)\b", rule.clauses) or len(rule.text.split()) < 9
    return bool(kinds and leans_back)


def _is_rule(clauses: str, prompt: Prompt, in_task: bool) -> bool:
    found = weigh(clauses, FOR)
    if all(kind in _SUPPORTING or weight < 2 for kind, weight in found.items()):
        return False
    explicit = any(found.get(kind, 0) >= 3 for kind in _EXPLICIT)
    against = weigh(clauses, AGAINST)
    if explicit:
        against.pop("symptom", None)  # then it is the rule's reason
    needed = ENOUGH
    if prompt.is_document:
        needed += 1 if max(found.get("lasting", 0), found.get("complaint", 0)) >= 3 else 99
    elif not explicit:
        needed += in_task + (prompt.words > _SHORT_PROMPT_WORDS)  # a constraint on that one task
    return sum(found.values()) - sum(against.values()) >= needed


def _read(sentence: Sentence) -> _Reading:
    kept: list[str] = []
    sets_task = asks = False
    for clause in sentence.clauses:
        framed = kept and re.match(
            r"when|if|before|after|from now|going|in (?:the )?fut|next", kept[-1]
        )
        if re.match(_RHETORICAL, clause):
            asks = True
        elif re.match(_QUESTION, clause):
            asks = True
            if not kept:
                return _Reading(sentence.text, "", bool(re.match(_LEAD + _BUILD, clause)))
            break
        elif not framed and _is_task(clause):
            sets_task |= not kept and bool(re.match(_LEAD + _BUILD, clause))
            continue
        kept.append(clause)
    if sentence.text.rstrip("!").endswith("?") and not asks and kept[-1:] not in ([], ["remember"]):
        kept = []
    return _Reading(sentence.text, "\n".join(kept), sets_task)


def _is_task(clause: str) -> bool:
    if not re.match(rf"{_LEAD}(?:{_BUILD}|{_REPAIR})\b", clause):
        return False
    found = weigh(clause, {kind: FOR[kind] for kind in ("lasting", "habit")})
    names_a_thing = re.match(
        rf"{_LEAD}\w+ (?:an?|the|this|that|it)\b.*\b(?:that|which|to|so)\b", clause
    )
    notes = re.search(r"\.md|notes|memory", clause)
    return max(found.values(), default=0) < 2 and not notes or bool(names_a_thing and not notes)
