"""Read what a rule is about: its kind, what it avoids and what it prefers."""

import re
from typing import NamedTuple

from terra_mem.matching.corrections.sentences import MAX_SENTENCE_CHARS, clauses_of
from terra_mem.matching.corrections.vocabulary import (
    CODE,
    LIBRARIES,
    NAMING,
    RIVALS,
    SETTING,
    STYLE,
    SUBCOMMANDS,
    TOOLS,
    WORDLIKE_TOOLS,
    WORKFLOW,
    any_of,
)

SUBTYPES = (
    "tool_preference",
    "code_pattern",
    "naming",
    "workflow_step",
    "fact_correction",
    "style_preference",
)

_ENDS_PHRASE = any_of(
    """instead rather not never over in on for here when whenever because since so but from at
    anymore again please pls unless until without before after if as is are it its it's that which
    ever anywhere everywhere going now directly and or with to like only too you we i any_more
    around across throughout then always use yourself thanks last these this anything by ages
    a_while"""
)
_WORD = (
    rf"""(?:`[^`]+`|"[^"]+"|(?!{_ENDS_PHRASE}(?![\w-]))(?!-+\s)[^\s,;:!?()`"—]*[^\s,;:!?()`".—])"""
)
_PHRASE = rf"(?<![\w'./-])({_WORD}(?: (?:or |and (?=\S+(?:[,.]|$)))?{_WORD}){{0,5}})"
_USE = (
    r"(?:use|uses|using|run|runs|call(?: it| them)?|stick (?:to|with)|go with|prefer"
    r"|with|via|through)"
)
_DONT = r"(?:don'?t|do not|doesn'?t|never|stop|quit|no longer|shouldn'?t|must not)(?: ever)?"
_AVOIDED = (
    rf"\b(?:instead of|rather than|in place of)(?: using| running)? {_PHRASE}",
    rf"\b{_DONT} (?:use|using|run|running|call|calling|have|want(?: you (?:using|to use))?|like"
    rf"|reach(?:ing)? for)(?: anything with| with)? {_PHRASE}",
    rf"\byou (?:keep |always )?(?:used|use|using|ran|running|assuming|reaching for) {_PHRASE}",
    rf"\b(?:prefer|use|choose) .{{1,60}}? over {_PHRASE}|\bprefer (?!to ).{{1,60}}? to {_PHRASE}",
    rf"\b(?:(?:moved|switched|migrated) (?:away from|off(?: of)?|from)|dropped|ditched|replaced) "
    rf"{_PHRASE}",
    rf"(?<!\bdo )(?<!\bis )(?<!\bare )(?<!'s )\bnot (?:with |on |in |via )?{_PHRASE}",
    rf"\b(?:never|avoid|hate|no(?: more)?(?! need| exceptions| go| we\b)|{_DONT}) {_PHRASE}",
    (
        rf"{_PHRASE} (?:is|are)"
        r"(?: banned| gone|n'?t used| forbidden| off.limits|(?:n'?t| not) allowed)"
    ),
)
_PREFERRED = (
    rf"\b(?:this is|we'?re|we are|it'?s) an? {_PHRASE} (?:repo|project|shop|codebase|monorepo)",
    (
        r"\b(?:use|uses|prefer|stick (?:to|with)|call (?:it|them)"
        rf"|(?:moved|switched|migrated)(?: \S+ \S+)? to) {_PHRASE}"
    ),
    rf"\b{_USE} {_PHRASE}",
    rf"\b(?:it'?s|is|are) always {_PHRASE}|\bwe(?:'re| are) on {_PHRASE}|\bwe have {_PHRASE}",
    rf"{_PHRASE},? (?:not|never|instead|rather than|only)\b",
    r"\bit'?s (?:all )?(`[^`]+`|\S+(?= now))",
)
_CONDITION = (
    r"\b(?:without|before|after|unless|until|first|while|when(?:ever)? you|locally"
    r"|(?:to|on|against|in) (?:the )?"
    r"(?:main|master|trunk|prod|production|staging|release|shared|ci))\b"
)
_SET_AGAINST = r"(?i)\b(?:instead of|rather than|in place of|over|not|no|use|using|used|run|call) "
_FACT = (
    rf"\b(?:{SETTING}|app|service)(?: \w+| in this \w+)? "
    r"(?:runs? on|uses the|is|are|ha(?:s|ve) no|listens|lives|has lived|shares?)\b"
    r"|\b(?:theres no|assuming|we (?:still |only )?(?:support|target)"
    r"|we are (?:still )?on|thats wrong)\b"
)


class Rule(NamedTuple):
    text: str  # the person's words
    subtype: str
    avoid: tuple[str, ...] = ()  # for a tool preference, commands
    prefer: str = ""


def read_rule(text: str) -> Rule:
    """Any text is taken for a rule. Only its start is read."""
    said = " ".join(text[: 2 * MAX_SENTENCE_CHARS].replace("’", "'").split())
    plain = "\n".join(clauses_of(said))
    avoided, rest = _avoided(said)
    preferred = _first(_PREFERRED, rest)
    shunned = tuple(
        filter(None, map(command_in, re.split(r" or | and |(?<=\w)/(?=[a-z]+$)", avoided)))
    )
    chosen = command_in(preferred) or next((w for w in preferred.split()[:1] if w in TOOLS), "")
    if (
        not shunned
        and chosen
        and re.search(_SET_AGAINST + re.escape(avoided), said)
        and _is_one_name(avoided)
    ):
        shunned = (_bare(avoided),)  # what is set against a tool is a tool
    if avoided in WORDLIKE_TOOLS and not re.search(_SET_AGAINST + avoided, said):
        shunned = ()  # "never go around the review"
    subtype = _subtype(plain, bool(shunned), bool(chosen), bool(preferred))
    if subtype == "tool_preference":
        chosen = chosen or _bare(preferred)
        return Rule(text, subtype, tuple(c for c in shunned if c != chosen), chosen)
    return Rule(text, subtype, (_bare(avoided),) if avoided else (), _bare(preferred))


def with_rival(reason: str, refused: str) -> str:
    """Complete "use bun instead", said of a refused command, with the tool that it replaces."""
    short = re.fullmatch(
        r"(?i)(?:no\W+)?(?:please )?(?:we )?use `?([\w-]+)`?(?: instead| here)?\W*", reason
    )
    ran = re.findall(r"(?:^|[;&|(]) ?([\w-]+)", refused)
    for family in RIVALS if short else ():
        rival = next((program for program in ran if program in family), "")
        if short and rival and short[1].lower() in family and short[1].lower() not in ran:
            return f"Use {short[1]} instead of {rival}"
    return reason


def command_in(phrase: str) -> str:
    """The command that a phrase begins with, if it names one."""
    phrase = re.sub(r"(?i)^(?:(?:the|a|plain|bare|raw|system|global|use|run) )+", "", phrase)
    quoted = re.match(r"[`\"']([^`\"']+)[`\"']", phrase)
    first, *rest = (quoted[1] if quoted else phrase).split() or [""]
    known = first.lower() in TOOLS or first.lower() in WORDLIKE_TOOLS
    if not (known or re.fullmatch(r"\./\S+|[\w/-]+\.sh|[a-z]+(?:ctl|-cli)", first)):
        is_command = quoted and re.fullmatch(r"[a-z][\w-]*(?: [a-z-][\w:=-]*)+", quoted[1])
        return quoted[1] if quoted and is_command and phrase[0] == "`" else ""
    words = [first.lower() if known else first]
    for word in rest:
        if not (quoted or word in SUBCOMMANDS or word[0] == "-" or words[-1] in ("-m", "run")):
            break
        words.append(word)
    if len(words) == 1 and rest and rest[0] not in ("commands", "command", "cli", "either"):
        return ""  # "docker volumes", "make changes": not the program itself
    return " ".join(words)


def _avoided(said: str) -> tuple[str, str]:
    """The avoided phrase, a command if there is one, and the text with it blanked out."""
    found = [m for pattern in _AVOIDED for m in re.finditer(pattern, said, re.IGNORECASE)]
    if not found:
        return "", said
    best = next((m for m in found if command_in(m[m.lastindex or 0].split(" or ")[0])), found[0])
    start, end = best.span(best.lastindex or 0)
    return said[start:end], f"{said[:start]}; {said[end:]}"


def _first(patterns: tuple[str, ...], said: str) -> str:
    said = re.sub(rf"(?i)\b{_DONT} {_USE}\b|\bdo(?= not\b)", ";", said)
    found = [m[m.lastindex or 0] for p in patterns for m in re.finditer(p, said, re.IGNORECASE)]
    return next((phrase for phrase in found if command_in(phrase)), found[0] if found else "")


def _is_one_name(phrase: str) -> bool:
    return re.fullmatch(r"`[a-z][\w -]*`|[a-z][a-z0-9-]+(?<!ing)", phrase) is not None


def _bare(phrase: str) -> str:
    return re.sub(r"(?i)^(?:(?:the|an?|our|any) )+|[`\"]", "", phrase)


def _subtype(plain: str, avoids_tool: bool, prefers_tool: bool, prefers: bool) -> str:
    def count(pattern: str) -> int:
        return len(re.findall(rf"\b(?:{pattern})\b", plain))

    conditional = re.search(_CONDITION, plain)
    if (
        avoids_tool
        and (prefers_tool or not conditional)
        and (prefers or not re.search("theres no|have no", plain))
    ):
        return "tool_preference"
    if count(NAMING) > count(
        "named (?:ex|im)ports|called (?:master|main|trunk)|start with a|names out"
    ):
        return "naming"
    if re.search(_FACT, plain) and not re.search(r"(?m)^(?:always|never|dont) ", plain):
        return "fact_correction"
    if prefers_tool and not conditional:
        return "tool_preference"
    votes = {
        "style_preference": 1.5 * count(STYLE),
        "code_pattern": count(CODE) + count(LIBRARIES) + count("somecode") / 2,
        "workflow_step": count(WORKFLOW) + bool(conditional) + count("run|somecommand") / 2,
    }
    best = max(votes, key=lambda subtype: votes[subtype])
    return best if votes[best] else "code_pattern" if prefers else "workflow_step"
