"""Find the lasting rules in what a person said. Few prompts hold one, so doubt means no.

Questions, tasks and pasted text are set aside, and what is left is weighed by its cues, a sentence
or two at a time. The wording of the whole prompt gives a second opinion, which errs elsewhere.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from terra_mem.rules.classifier.correction import TOOL_PREFERENCE, Correction, parse_correction
from terra_mem.rules.classifier.features import has_strong_cue, passage_features, prompt_features
from terra_mem.rules.classifier.sentences import ParsedPrompt, parse_prompt
from terra_mem.rules.classifier.statements import Statement, extract_statement
from terra_mem.rules.classifier.trimming import without_task
from terra_mem.rules.classifier.weights import score_features

SCORE_THRESHOLD = 1.2  # the sum of both opinions, in log-odds
_EXTRA_RULE_THRESHOLD = 1.0
_PROMPT_SCORE_WEIGHT = 0.7
_MIN_PROMPT_SCORE = -2.0
MAX_RULES = 5
_TERSE_WORDS = 14
_SHORT_PROMPT_WORDS = 26
_SHORT_RULE_WORDS = 18
_LONG_WORDS = 45
_TOOL_SWAP_BONUS = 20.0
_PLAIN_RULE_BONUS = 1.2
_FORMS = ("habit", "custom", "ban", "taste", "complaint")
_PENALTY_PER_WORD = 0.05
_MAX_LENGTH_PENALTY = 2.0
_PENALTY_WITHOUT_CUE = 1.2
_PENALTY_PER_OBJECTION = 0.4
_PENALTY_PER_NAME = 0.6  # talk full of identifiers and paths is about particular code
_PENALTY_BESIDE_A_QUESTION = 0.6
_PENALTY_IN_A_TASK = 0.6

# A rule has someone who holds it, someone who is to follow it, or a word of obligation or scope.
_VOICE = (
    r"(?m)\b(?:i|we|us|you|my|our|your|me|please|here|should\w*|must\w*|ought|dont"
    r"|never|always|ever|need|needs|ha(?:ve|s) to|(?:meant|supposed) to|allowed"
    r"|go(?:es)? through|this (?:repo|project|codebase|app|machine|is an?)|thats"
    r"|future|next time|now on|forward|remember|fyi|mind|rule|convention|every\w*|any\w+"
    r"|off limits|only|standard|rules?|principle|nothing|nobody|note|agree|context)\b"
    r"|^(?:use|prefer|avoid|keep|stop|no|not)\b"
)
_STRONG_CUE_WORDS = (
    r"(?i)always|ever\b|now on|forward|future|remember|next time|\buse\b|prefer|, not "
)
_ONLY_POINTS = r"(?:keep|bear) \w+ in mind|remember(?: \w+)?|(?:going|moving) forward|from now on"
_PLAIN_SWAP = (
    r"(?m)^(?:\w+ you (?:please )?)?use (?:\S+ ){1,3}(?:instead of|rather than) \S+(?: \S+)?$"
)
_NAME_IN_CODE = r"\b(?:[A-Za-z][a-z]+[A-Z]\w+|[A-Za-z]+_\w+|\w+\(|\w+=|\w+[/.]\w\w\S*)"


class Passage(NamedTuple):
    sentences: range
    text: str
    features: dict[str, float]
    penalty: float  # not fitted: real prompts hold far fewer rules than the labelled ones

    @property
    def score(self) -> float:
        return score_features("lasting", self.features) - self.penalty


def find_corrections(text: str, *, assume_rule: bool = False) -> list[Correction]:
    """The rules in a person's own words (see `human_text`), in the order said.

    With `assume_rule`, the text is known to be a rule, and exactly one comes back.
    """
    if assume_rule:
        return [parse_correction(text)]
    passing = _accepted_passages(parse_prompt(text))
    alone = {p.sentences[0]: parse_correction(p.text) for p in passing if len(p.sentences) == 1}
    chosen: dict[int, Correction] = {}
    taken: set[int] = set()
    # A pair comes first: the second sentence is often the rule's reason or its other half.
    for passage in sorted(passing, key=lambda passage: -len(passage.sentences)):
        parts = [alone[at] for at in passage.sentences if at in alone]
        if taken.isdisjoint(passage.sentences) and not _are_separate(parts):
            taken.update(passage.sentences)
            chosen[passage.sentences[0]] = _rule_in(passage.text)
    return list(dict.fromkeys(chosen[at] for at in sorted(chosen)))[:MAX_RULES]


def _rule_in(text: str) -> Correction:
    """The task stays if only it names the tool: "You ran npm, can you redo it? We use pnpm." """
    whole, cut = parse_correction(text), without_task(text)
    if cut == text:
        return whole
    rule = parse_correction(cut)
    names_tool = whole.subtype == TOOL_PREFERENCE and whole.avoid
    return whole if names_tool and not rule.avoid else rule


def find_passages(prompt: ParsedPrompt) -> Iterator[Passage]:
    """Each sentence that could be a rule, and each two neighbours."""
    statements = [extract_statement(sentence) for sentence in prompt.sentences]
    for first in range(len(statements)):
        for end in range(first + 1, min(first + 2, len(statements)) + 1):
            if all(statement.clauses for statement in statements[first:end]):
                yield from _build_passage(prompt, statements, range(first, end))


def _accepted_passages(prompt: ParsedPrompt) -> list[Passage]:
    """The passages that score as rules, the best first."""
    if not prompt.sentences:
        return []
    prompt_score = _PROMPT_SCORE_WEIGHT * score_features("tone", prompt_features(prompt.sentences))
    # The cues are slow to load, and only a word like these outweighs so low a score.
    if prompt_score < _MIN_PROMPT_SCORE and not any(
        re.search(_STRONG_CUE_WORDS, s.text) for s in prompt.sentences
    ):
        return []
    scored = sorted(((p.score, p) for p in find_passages(prompt)), key=lambda pair: -pair[0])
    if not scored or scored[0][0] + prompt_score < SCORE_THRESHOLD:
        return []
    return [p for score, p in scored if score >= min(scored[0][0], _EXTRA_RULE_THRESHOLD)]


def _build_passage(
    prompt: ParsedPrompt, statements: list[Statement], span: range
) -> Iterator[Passage]:
    clauses = "\n".join(statements[at].clauses for at in span)
    if prompt.words > _TERSE_WORDS and not re.search(_VOICE, clauses):
        return  # it describes something
    if re.fullmatch(_ONLY_POINTS, clauses):
        return
    text = " ".join(statements[at].text for at in span)
    features = passage_features(clauses) | {"bias": 1}
    if max(features.get("for:lasting", 0), features.get("for:complaint", 0)) >= 3:
        if len(span) == 1 or not prompt.is_document:  # it says outright that it is to last
            features["outright, but in passing"] = any(
                statements[at].leads_into_task for at in span
            )
            yield Passage(span, text, features, 0)
    elif not prompt.is_document and (has_strong_cue(features) or prompt.words <= _LONG_WORDS):
        features["in a task"] = 3 * any(
            statement.sets_task for statement in statements[: span.stop]
        )
        features["background"] = 2 * any(statements[at].leads_into_task for at in span)
        others = statements[: span.start] + statements[span.stop :]
        features["beside a task"] = any(statement.leads_into_task for statement in others)
        features["other sentences"] = min(len(others), 3)
        is_sure = _swaps_tools(prompt, clauses if len(span) == 1 else "", features)
        yield Passage(
            span, text, features, -_TOOL_SWAP_BONUS if is_sure else _penalty(prompt, text, features)
        )


def _swaps_tools(prompt: ParsedPrompt, sentence: str, features: dict[str, float]) -> bool:
    """Keeping "use X instead of Y", said of tools, must never be a matter of luck."""
    if features.get("for:swap") != 3:
        return False
    objections = _objections(features)
    if re.search(_PLAIN_SWAP, sentence):
        return max(objections, default=0) < 3
    return not objections and prompt.words <= _TERSE_WORDS


def _is_plain_rule(prompt: ParsedPrompt, features: dict[str, float]) -> bool:
    """A few words in the very form of a rule, about the craft, with nothing against them."""
    has_form = any(features.get(f"for:{kind}") == 3 for kind in _FORMS)
    has_form = has_form or features.get("for:habit") == 2
    is_about_craft = "for:craft" in features and not _objections(features)
    return has_form and is_about_craft and prompt.words <= _TERSE_WORDS


def _objections(features: dict[str, float]) -> list[float]:
    return [size for name, size in features.items() if name.startswith("against:")]


def _penalty(prompt: ParsedPrompt, text: str, features: dict[str, float]) -> float:
    if _is_plain_rule(prompt, features):
        return -_PLAIN_RULE_BONUS
    # The more there is around it, the likelier it only constrains that task.
    penalty = min(
        max(prompt.words - _SHORT_PROMPT_WORDS, 0) * _PENALTY_PER_WORD, _MAX_LENGTH_PENALTY
    )
    penalty += max(len(text.split()) - _SHORT_RULE_WORDS, 0) * _PENALTY_PER_WORD
    penalty += _PENALTY_PER_NAME * len(re.findall(_NAME_IN_CODE, text))
    penalty += _PENALTY_PER_OBJECTION * sum(_objections(features))
    penalty += _PENALTY_BESIDE_A_QUESTION * any(
        "?" in sentence.text for sentence in prompt.sentences
    )
    penalty += _PENALTY_IN_A_TASK * bool(features["in a task"])
    return penalty + _PENALTY_WITHOUT_CUE * (not has_strong_cue(features))


def _are_separate(rules: list[Correction]) -> bool:
    if len(rules) < 2:
        return False
    one, other = rules
    halves = {one.subtype, other.subtype} == {"tool_preference"} or not (
        other.avoid or other.prefer
    )
    return bool(one.avoid and other.avoid) or not (halves or one.subtype == other.subtype)
