"""Cut the task of the day from the words of a rule, or later sessions would be set it again."""

import re

from terra_mem.rules.classifier.features import has_strong_cue, passage_features
from terra_mem.rules.classifier.sentences import SENTENCE_END, Sentence, split_clauses
from terra_mem.rules.classifier.statements import extract_statement
from terra_mem.rules.classifier.vocabulary import any_of
from terra_mem.text.pointing import only_points

_LINK = r"(?i)^(?:(?:oh|and|also|but|btw|by the way|ps)\b[,:]? )+"
_OPENS_A_RULE = r"from now on|going forward|in (?:the )?future|remember|never|always|don'?t ever"
_JOINT = (
    rf"(?i){SENTENCE_END}|(?<=[,;]) (?=(?:and )?then\b)"
    rf"| (?=(?:and|but|btw) (?:please )?(?:{_OPENS_A_RULE})\b)"
)
_GO_ON = any_of(
    """start_(?:with|in|on|by) begin go_ahead go_on carry_on continue proceed try_again retry rerun
    re-run redo"""
)
_DEED = any_of(
    """add apply build change check clean commit convert delete deploy do drop fix merge migrate
    move open push rebase redeploy regenerate remove rename replace revert rewrite run swap switch
    take undo update write"""
)
# One thing at hand, where a rule would speak of a kind of thing.
_AT_HAND = (
    r"\b(?:it|this|that|these|those|them|again|now|the (?:ones?|rest|branch|pr))\b|\w[_.]\w\w"
)
# These make an order the other half of the rule: how to do it, or when.
_BELONGS = (
    r"\b(?:instead|rather|with|via|through|using|by|into|in|from|to|at|always|never|ever|each"
    r"|every\w*|any\w*|only|when\w*|if|unless|before|after\w*|first|dont|not|next time|forward)\b"
)


def without_task(text: str) -> str:
    """A passage without the question or errand at its start or its end."""
    pieces = _pieces(text)
    first, end = 0, len(pieces)
    while first < end and _is_for_today(pieces[first], follows_rule=False):
        first += 1
    while first < end and _is_for_today(pieces[end - 1], follows_rule=True):
        end -= 1
    if (first, end) == (0, len(pieces)):
        return text
    rest = re.sub(_LINK, "", " ".join(pieces[first:end])).rstrip(",; ")
    # "Never do that again" needs what came before it.
    return text if len(rest.split()) < 3 or only_points(rest) else rest


def _pieces(text: str) -> list[str]:
    masked = re.sub(r'"[^"]*"|`[^`]*`', lambda quoted: quoted[0].replace(" ", "\0"), text)
    return [piece.replace("\0", " ") for piece in re.split(_JOINT, masked)]


def _is_for_today(piece: str, *, follows_rule: bool) -> bool:
    clauses = split_clauses(piece)
    if not clauses:
        return False
    said = " ".join(clauses).removeprefix("now ")
    if follows_rule and re.match(rf"{_GO_ON}\b", said):
        return not re.search(_BELONGS, re.sub(rf"^{_GO_ON}", "", said))
    if follows_rule and re.search(_BELONGS, said) and not piece.endswith("?"):
        return False
    statement = extract_statement(Sentence(piece, clauses))
    if statement.clauses and has_strong_cue(passage_features(statement.clauses)):
        return False
    if not follows_rule:
        is_order = any(re.match(rf"{_DEED}\b", clause) for clause in clauses)
        return statement.leads_into_task and (is_order or piece.endswith("?"))
    is_errand = re.match(rf"{_DEED}\b", said) and re.search(_AT_HAND, said)
    return bool(is_errand or said.startswith("install ") or piece.endswith("?"))
