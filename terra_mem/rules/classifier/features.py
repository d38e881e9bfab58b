"""Describe a passage by its cues and its grammar: the features that the weights are fitted on."""

import re
from functools import lru_cache
from itertools import combinations, pairwise

from terra_mem.rules.classifier import vocabulary
from terra_mem.rules.classifier.cues import CUES_AGAINST, CUES_FOR, match_cues
from terra_mem.rules.classifier.sentences import Sentence
from terra_mem.rules.tool_words import TOOLS

_WORD = r"\w+(?:[./-]\w+)*"
# Words that do one job in a sentence stand for each other.
_ROLES = {
    "THIS": "this these those",
    "IT": "it them that",
    "A": "a an",
    "BE": "is are",
    "WAS": "was were did didnt had wasnt been",
    "MUST": "must need needs ought supposed meant",
    "SHOULD": "should shouldnt",
    "DONT": "dont doesnt",
    "ISNT": "isnt arent",
    "EVERY": "every each any all",
    "ANYTHING": "anything everything nothing nobody everyone",
    "ANYWHERE": "anywhere everywhere wherever throughout across whenever altogether",
    "ALWAYS": "always never ever",
    "USUALLY": "usually normally generally typically deliberately general",
    "WHEN": "when if once",
    "BEFORE": "before after until unless without",
    "IN": "in on at under inside",
    "VIA": "through via",
    "INSTEAD": "instead rather over",
    "GO": "go goes get gets live lives belong belongs come comes stay stays follow follows",
    "USE": "use uses using used",
    "LIKE": "prefer like hate fan",
    "WILL": "will would could can",
}
_GRAMMAR = """i we you us our your my me the not no only here there to for of with from by and or
    than as be have has do its thats theres now still again lets stop keep want please too first
    own how what so just new old other same more"""
_CLASSES = (
    "PLACE",
    "ARTEFACTS",
    "PRODUCT",
    "STYLE",
    "NAMING",
    "CODE",
    "WORKFLOW",
    "SETTING",
    "ACT",
)
_SHAPES = (("NUMBER", r".*\d.*"), ("PATH", r".*[/._].*"), ("ING", r"..+ing"), ("ED", r"..+ed"),
           ("PLURAL", r"..+[^su]s"))  # fmt: skip
_ROLE_OF = {word: role for role, words in _ROLES.items() for word in words.split()}
_ROLE_OF |= {word: word for word in _GRAMMAR.split()}


def passage_features(clauses: str) -> dict[str, float]:
    """The cues and wording of a passage, which has one clause to a line."""
    found, against = match_cues(clauses, CUES_FOR), match_cues(clauses, CUES_AGAINST)
    cues: dict[str, float] = {f"for:{kind}": weight for kind, weight in found.items()}
    cues |= {f"against:{kind}": weight for kind, weight in against.items()}
    present = [f"{kind} {weight}" for kind, weight in (found | against).items()]
    cues |= {f"both:{one} {other}": 1 for one, other in combinations(present, 2)}
    patterns = [f"cue:{cue}" for cue in present]
    return cues | _scale_by_length([*patterns, *ngram_features(clauses)])


def prompt_features(sentences: list[Sentence]) -> dict[str, float]:
    """A whole prompt by its wording alone, its questions and tasks included."""
    clauses = [clause for sentence in sentences for clause in sentence.clauses]
    patterns = ngram_features("\n".join(clauses))
    for clause in clauses:
        tags = ["^", *(word_tags(word)[0] for word in re.findall(_WORD, clause)), "$"]
        patterns += [f"three:{' '.join(tags[at : at + 3])}" for at in range(len(tags) - 2)]
    opening = clauses[0].split()
    patterns += [f"opens:{opening[0]}", f"opens:{' '.join(opening[:2])}"]
    patterns += ["asks" for sentence in sentences if sentence.text.endswith("?")]
    return _scale_by_length(list(dict.fromkeys(patterns))) | {"bias": 1}


def ngram_features(clauses: str) -> list[str]:
    """Its words, their classes, and the pairs of each."""
    patterns = []
    for clause in clauses.split("\n"):
        words = re.findall(_WORD, clause)
        tags = ["^", *(word_tags(word)[0] for word in words), "$"]
        patterns += [f"word:{word}" for word in words]
        patterns += [f"words:{one} {other}" for one, other in pairwise(["^", *words, "$"])]
        patterns += [f"class:{tag}" for word in words for tag in word_tags(word)]
        patterns += [f"pair:{one} {other}" for one, other in pairwise(tags)]
    return list(dict.fromkeys(patterns))


def has_strong_cue(features: dict[str, float]) -> bool:
    """Whether anything speaks for a rule besides its grammar and its subject."""
    return any(features.get(f"for:{kind}", 0) >= 2 for kind in CUES_FOR)


def _scale_by_length(patterns: list[str]) -> dict[str, float]:
    """A long text must not add up to a rule through many faint signs."""
    return dict.fromkeys(patterns, min(1.0, (40 / len(patterns)) ** 0.5))


@lru_cache(maxsize=4096)
def word_tags(word: str) -> tuple[str, ...]:
    """Every class that a word is in, the most telling first."""
    if word in _ROLE_OF:
        return (_ROLE_OF[word],)
    if word in TOOLS or word == "somecommand" or re.fullmatch(vocabulary.LIBRARIES, word):
        return ("TOOL",)
    shapes = [name for name, shape in _SHAPES if re.fullmatch(shape, word)][:1]
    classes = [name for name in _CLASSES if re.fullmatch(getattr(vocabulary, name), word)]
    return (*shapes, *classes) if shapes in (["ING"], ["ED"]) else (*classes, *shapes) or ("WORD",)
