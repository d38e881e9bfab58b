"""Prepare a passage for reading: without markup and remarks, and joined to the lead above it."""

import re

from terra_mem.reading import wording as w
from terra_mem.reading.names import NAME, Name, mark_names

MAX_CHARS = 1000
SENTENCE_END = r"(?<!\be\.g)(?<!\bi\.e)(?<!\betc)[.!;]+(?: |$)"
_CROSSED_OUT = r"^(\**)[❌🚫⛔✗✘]\ufe0f? ?(?!\W*(?i:never|do|don|no|avoid)\b)"


def prepare(*texts: str) -> tuple[list[str], dict[str, Name]]:
    """Each text as one plain line with its names marked, and the name for each mark."""
    marked, names = mark_names("\n".join(map(_one_line, texts)))
    return [_without_ornaments(line) for line in marked.split("\n")], names


def _one_line(text: str) -> str:
    if len(text) > MAX_CHARS:  # whole sentences only, as a condition often comes last
        text = text[:MAX_CHARS].rpartition(". ")[0]
    line = " ".join(text.translate(str.maketrans("’“”", '\'""')).split())
    line = re.sub(r"^(?:(?:[-*+>•]|#+|\d+[.)]|\[[ xX]\]) )+", "", line)
    return re.sub(_CROSSED_OUT, r"\1never ", line)


def _without_ornaments(text: str) -> str:
    text = re.sub(r"[^\x20-\x7e\ue000-\ue7ff\w–—→]|\*", "", text)
    return " ".join(re.sub(r"(\S) \(([^()]*)\)", _unbracket, text).split())


def _unbracket(found: re.Match[str]) -> str:
    """A bracket becomes part of its sentence if it bans, limits or lists; else it is dropped."""
    before, inside = found[1], re.sub(r"^(?:e\.g\.|i\.e\.|like|such as),? ", "", found[2])
    if re.match(rf"(?:not|never|instead of) (?:\w+ )?{NAME}", inside):
        return f"{before}, {inside}{';' * found.string.startswith(' and ', found.end())}"
    if re.match(rf"{w.NOT} ", inside):
        return f"{before} - {inside} - "
    if re.match(w.CONDITION, inside) or re.search(r"\b(?:only|if|optional|except)\b", inside):
        return f"{before} {inside}"
    if re.match(rf"{NAME}(?:$|,| or | and |/)", inside) and not re.match(NAME, before):
        return f"{before} like {', '.join(re.findall(NAME, inside))}"
    return before


def under_label(passage: str) -> str:
    """As sentences, what follows "Never run:" or "Forbidden:" on the same line."""
    label = re.match(rf"(?:never )?(?:{w.BANNED}|never(?: do)?): ", passage)
    if not label:
        # `avoid:` may be a card's key in the wrong place, which `check` names.
        return re.sub(rf"^(?!avoid:)({w.NOT}(?: (?:{w.VERB}))?): ", r"\1 ", passage)
    first, *others = re.split(SENTENCE_END, passage[label.end() :])
    # A later "use X" may as well be the remedy as another ban.
    others = [f"never {s}" if re.match("edit|modify|commit|push|force", s) else s for s in others]
    return ". ".join([f"never {first}", *others])


def under_leads(item: str, leads: list[str]) -> str:
    """An item under "Never:" or "Forbidden commands", as a sentence of its own."""
    if re.match(rf"{w.NOT}\b", item):
        return item
    for lead in reversed(leads[-2:]):
        lead = re.split(rf"{SENTENCE_END}| [-–—] ", lead.strip(":. "))[-1]
        if re.search(w.APPROVING, lead):
            break
        if ban := _as_ban(item, lead):
            return ban
        if len(lead.split()) < 5:  # a title of its own, where a sentence would only explain
            break
    return item


def _as_ban(item: str, lead: str) -> str:
    is_named = re.match(NAME, item)
    verb = re.search(rf"\b{w.NOT} (?:(?:{w.BY_HAND}) )?((?!do\b)(?:{w.VERB}))\b(.*)", lead)
    if verb and is_filler(re.sub(r"\bany of\b", "", without_remarks(verb[2])), 4):
        return f"never {verb[1]} {item}" if is_named else ""
    ends_in_ban = rf"(?:.* )?(?:{w.NOT}|don'ts|not to do)(?: do)?(?: these| this| the following)?"
    if re.fullmatch(rf"{ends_in_ban}|ask first", without_remarks(lead)):
        is_advice = re.match(rf"(?:use|prefer|run|keep) {NAME}", item) and "avoid" in lead
        return "" if is_advice else f"never {item}"
    if not re.search(rf"\b(?:{w.BANNED}|anti-?patterns?|off[- ]limits|protected files)\b", lead):
        return ""
    if is_named:
        is_file = re.search(r"\b(?:files|paths|folders|directories|limits)\b", lead)
        return f"never {'edit' if is_file else 'run' if 'command' in lead else 'use'} {item}"
    return f"never {item}" if re.match(r"[\w-]+ing\b|force", item) else ""


def without_remarks(text: str) -> str:
    """Without reasons, and without the words that only make a rule firmer or wider."""
    firm = rf",? ?\b(?:{w.WITHOUT_LEAVE}|{w.EVERYWHERE}|{w.BY_HAND}|please|etc\.?)(?![\w-])"
    wider = r",? (?:or|and) (?:any )?(?:other|similar)\b[\w ]*$"
    return re.sub(w.REASON, "", re.sub(f"{firm}|{wider}", "", text)).rstrip(" .,:")


def is_filler(words: str, most: int) -> bool:
    """Whether these are a few words that only say what kind of thing is named."""
    return len(words.split()) <= most and not re.search(rf"{w.LINK}|{NAME}", words)
