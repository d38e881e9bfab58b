"""Read the plainest forms of a rule about tools, such as "Use pnpm instead of yarn".

What is read here pauses commands with nobody asked, so a sentence counts only if every word of it
is understood. A condition, or a name that may not be a command's, means that nothing is read.
"""

import re
from typing import NamedTuple

from terra_mem.text.term_lists import is_tool, program_of, split_terms
from terra_mem.text.tool_words import SUBCOMMANDS, TOOLS

_MAX_CHARS = 400
_EVERYWHERE = r"here|any ?more|everywhere|from now on|in this (?:repo|repository|project|codebase)"
_OPENING = rf"^(?:(?:please|always|we|you|should|must|only|now|rule|{_EVERYWHERE}),? )+"
_CLOSING = (
    rf"(?:,? (?:instead|only|please|directly|ever|again|{_EVERYWHERE}))+$|,? because .*| here(?=,)"
)
_NOT = r"(?:do not|don'?t|never|not|no longer)(?: ever)?"
_BAN = rf"(?:{_NOT} (?:use|run)|stop (?:using|running)|avoid(?: using| running)?|never|no)"
_USE = r"(?:use|prefer|run|(?:this|the) (?:repo|project) uses)"
_FORMS = (
    rf"{_BAN} (?P<avoid>.+?)(?:,? (?:always )?{_USE} (?P<prefer>.+))?",
    rf"(?:{_USE} )?(?P<prefer>.+?),? (?:instead of|rather than|in place of"
    rf"|(?:and |but )?(?:{_NOT}|avoid)(?: use| run)?) (?P<avoid>.+)",
    r"(?:(?:prefer|use) )?(?P<prefer>(?!run ).+?) over (?P<avoid>.+)",
    rf"instead of (?P<avoid>.+?),? {_USE} (?P<prefer>.+)",
    rf"{_USE} (?P<prefer>.+)",
)
# Any other label before a rule may be its scope ("Frontend:") or deny it ("Myth:").
_LABEL = (
    r"no|note|important|rule|preference|convention|tool(?:s|ing)|(?:python |js )?packages"
    r"|package manage\w+|dependencies|linting|formatting|testing"
)
_CONDITION = r"(?:in|inside|under|on|for|when|while|if|until|during|but|before|after|without)\b"
_SENTENCE_END = r"(?<=[\w`*])[.!;:]+(?: |$)| [-–] | ?— ?"
_EXCEPTION = (
    r"\b(?:except\w*|unless|(?:only|but) (?:in|on|for|if|when)|(?:is|are) (?:fine|ok\w*))\b"
)
# "Use Python, not bash" is about what to write, and "Use bun, not node" about what to run.
_LANGUAGES = ("python", "python2", "python3", "node", "go", "perl", "bash", "sh", "zsh", "fish")
_RUNTIMES = ("bun", "deno", "uv")
# Words too, but not ones that a rule about code would ban.
_RARE_WORDS = ("poetry", "prettier", "hatch", "rye", "helm", "composer", "rake")


class PlainRule(NamedTuple):
    avoid: tuple[str, ...] = ()
    prefer: str = ""


def read_plain_rule(text: str) -> PlainRule:
    """The commands that a line's plain sentences ban, and the one that they ask for."""
    line = " ".join(text[:_MAX_CHARS].replace("’", "'").split())
    line = re.sub(r"^(?:[-*+>]|#+) |\*\*", "", line)
    line = re.sub(r"(?i) \(((?:not|never|instead of) [^()]+)\)", r", \1", line)
    avoid: list[str] = []
    prefer = ""
    for sentence in re.split(_SENTENCE_END, line):
        rule = _read_sentence(re.sub(f"(?i){_OPENING}|{_CLOSING}", "", sentence))
        if rule == PlainRule() and sentence:
            follows = bool(avoid or prefer)
            if re.match(_CONDITION, sentence.lower().removeprefix("only ")) or not (
                follows or re.fullmatch(_LABEL, sentence.lower())
            ):
                return PlainRule()
        avoid += rule.avoid
        prefer = prefer or rule.prefer
    return PlainRule(() if prefer in avoid else tuple(dict.fromkeys(avoid)), prefer)


def makes_exception(text: str) -> bool:
    """Whether a text may limit the rule that it states."""
    return bool(re.search(_EXCEPTION, text, re.IGNORECASE))


def names_scope(heading: str) -> bool:
    """Whether a heading may confine the rules under it to a place or a time."""
    return bool(re.search(rf"\b{_CONDITION}|/|\b(?:legacy|old|ci)\b", heading.lower()))


def _read_sentence(sentence: str) -> PlainRule:
    for form in _FORMS:
        if found := re.fullmatch(form, sentence, re.IGNORECASE):
            sides = found.groupdict()
            avoid, prefer = (_commands(sides.get(side) or "") for side in ("avoid", "prefer"))
            if sides["prefer"] and len(prefer) != 1:
                break
            preferred = "".join(prefer)
            if all(_is_meant_as_command(command, preferred) for command in avoid):
                return PlainRule(tuple(avoid), preferred)
            break
    return PlainRule()


def _commands(phrase: str) -> list[str]:
    """The commands that a phrase lists, or none if it holds anything else."""
    if re.search(r"[(#]", phrase):  # a remark may be a condition
        return []
    commands = []
    for term in split_terms(phrase):
        program, *words = term.split()
        plain = all(word in SUBCOMMANDS or word in TOOLS or word[0] == "-" for word in words)
        if not (
            (is_tool(program) or program.startswith("./")) and (plain or f"`{term}`" in phrase)
        ):
            return []
        commands.append(" ".join([program.lower() if is_tool(program) else program, *words]))
    return commands


def _is_meant_as_command(avoided: str, preferred: str) -> bool:
    if avoided in _LANGUAGES:
        return program_of(preferred) in _RUNTIMES or preferred.startswith(avoided)
    return bool(preferred) or " " in avoided or avoided in TOOLS or avoided in _RARE_WORDS
