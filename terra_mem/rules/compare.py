"""Whether a new rule repeats an older one, or overrules it."""

import re

from terra_mem.rules.classifier import Correction
from terra_mem.text.similarity import content_words, is_paraphrase

# What frames a rule without being part of it.
_FRAME = (
    r"(?i)\b(?:from now on|going forward|in (?:the )?future|remember|actually|again|ever|ugh|pls"
    r"|i (?:already )?told you|as i said|in this (?:repo|project|codebase))\b|^no,|!+(?!=)"
)
_LIMITED_TO = r"(?i)\b(?:in|for|under|inside|on) (?:the )?`?([\w./-]+)"
_NO_LIMIT = ("this", "our", "my", "these", "all", "any", "everything", "future", "general", "here")


def repeats_rule(new: Correction, old: Correction) -> bool:
    """Whether the older rule already says all that the new one does."""
    if new.subtype == old.subtype == "tool_preference" and new.avoid:
        return _avoided(new) <= _avoided(old) and _preferred(new) in ("", _preferred(old))
    same_sides = (_avoided(new), _preferred(new)) == (_avoided(old), _preferred(old))
    if same_sides and new.avoid and new.prefer and _scope_words(new) == _scope_words(old):
        return True
    return is_paraphrase(_core_text(new), _core_text(old))


def contradicts_rule(new: Correction, old: Correction) -> bool:
    """Whether both cannot be followed. Tabs in Go and spaces in YAML can."""
    if new.subtype == old.subtype == "tool_preference":
        return _tools_conflict(new, old)
    if _scope_words(new) and _scope_words(old) and _scope_words(new) != _scope_words(old):
        return False
    if _preferred(new) in _avoided(old) or _preferred(old) in _avoided(new):
        return not _scope_words(new) or _scope_words(new) == _scope_words(old)
    one, other = content_words(_core_text(new)), content_words(_core_text(old))
    if ("not" in one) == ("not" in other) or (new.prefer and new.avoid):
        return False
    return [word for word in one if word != "not"] == [word for word in other if word != "not"]


def _tools_conflict(new: Correction, old: Correction) -> bool:
    def shuns(rule: Correction, command: str) -> bool:
        if rule.prefer and f"{command} ".startswith(f"{_preferred(rule)} "):
            return False
        return any(f"{command} ".startswith(f"{avoided} ") for avoided in _avoided(rule))

    if shuns(new, _preferred(old)) or shuns(old, _preferred(new)):
        return True
    replaces_the_same = _avoided(old) and _avoided(old) <= _avoided(new)
    return bool(replaces_the_same and new.prefer and _preferred(new) != _preferred(old))


def _avoided(rule: Correction) -> set[str]:
    return {phrase.casefold() for phrase in rule.avoid}


def _preferred(rule: Correction) -> str:
    return rule.prefer.casefold()


def _core_text(rule: Correction) -> str:
    return re.sub(_FRAME, " ", rule.text)


def _scope_words(rule: Correction) -> set[str]:
    return {word.lower().rstrip(".") for word in re.findall(_LIMITED_TO, _core_text(rule))} - {
        *_NO_LIMIT
    }
