"""Read a list of commands or terms as people type one, with markup, remarks and punctuation."""

import re

from terra_mem.text.tool_words import TOOLS, WORDLIKE_TOOLS

_MAX_LINE_CHARS = 20_000
_MAX_TERM_CHARS = 200
_QUOTED = r"`[^`]*`|\"[^\"]*\"|“[^“”]*”|(?<!\w)'[^']*'(?!\w)"
_BULLET = r"^(?:[-*+•]|\d+[.)]) (?:\[[ xX]\] )?"
_ASIDE = r"<!--.{0,200}?-->|(?<=\])\([^()]*\)| \([^()]*\)"
_REST_OF_LINE = r"(?:(?<![,;]) #|(?<!\S)(?:#|//|%%) | [-–] |—|(?<=[\w`*])(?:: |\. (?=[A-Z]))).*"
# The commas of `sort -k1,2` and `cut -d, -f1` belong to the command.
_SEPARATOR = r"(?<!\S)-[^\s,]*(?:,[^\s,]+)+|(?<= -\w),(?= -)|([,;，、；])"
_CONJUNCTION = r"( (?i:and/or|and|or|nor|&|/) )"
_MARKUP = r"(\*\*|_(?!_)|[*`\"'])(.+)\1|\[\[?(.+?)\]\]?|[“‘](.+)[”’]"


def split_terms(text: str) -> list[str]:
    """Each term once, without the markup, remarks and punctuation around it."""
    terms = []
    for line in text.splitlines():
        line = re.sub(_BULLET, "", " ".join(line[:_MAX_LINE_CHARS].split()))
        line = " ".join(_replace_unquoted(f"({_ASIDE})", "", line).split())
        line = _replace_unquoted(f"({_REST_OF_LINE})", "", line)
        line = re.sub(r"^`([\w -]+, [\w ,-]+)`$", r"\1", line).replace("` `", "`, `")
        for item in _replace_unquoted(_SEPARATOR, "\n", line).split("\n"):
            terms += _alternatives(re.sub(r"(?i)^(?:and|or|nor|&) ", "", item.strip()))
    return [term for term in dict.fromkeys(terms) if term.lower() not in ("", "etc", "...", "…")]


def program_of(command: str) -> str:
    return command.partition(" ")[0].lower()


def is_tool(word: str) -> bool:
    return word.lower() in TOOLS or word.lower() in WORDLIKE_TOOLS


def _replace_unquoted(pattern: str, new: str, text: str) -> str:
    """Replace what the pattern's group finds outside quotes."""
    return re.sub(f"{_QUOTED}|{pattern}", lambda found: new if found[1] else found[0], text)


def _alternatives(item: str) -> list[str]:
    """Two terms in `npm or yarn` and `npm/yarn`, but one in `find and replace` or `bin/rails`."""
    parts = _replace_unquoted(_CONJUNCTION, "\n", item).split("\n")
    programs = [program_of(_bare(part)) for part in parts]
    if not (programs[0] in TOOLS or item.startswith("`") or all(map(is_tool, programs))):
        parts = [item]
    terms = []
    for term in map(_bare, parts):
        terms += term.split("/") if all(map(is_tool, term.split("/"))) else [term]
    return terms


def _bare(term: str) -> str:
    before = ""
    while term != before and len(term) <= _MAX_TERM_CHARS:
        before = term = term.strip()
        # A full stop goes, but not the dots of `git add .` or `go test ./...`.
        term = re.sub(r"(?<=[\w`'\"”’*\]])[.!。]+$|(?: <[^<>]+>| \.\.\.| ?…| etc)$", "", term)
        term = re.sub(r"^(?:\$ |#(?=[a-zA-Z]))", "", term)
        verb = re.match(r"(?i)(?:use|using|run|running|calling|plain|bare) (?=`?([\w-]+))", term)
        term = term[verb.end() :] if verb and verb[1].lower() in TOOLS else term
        if marked := re.fullmatch(_MARKUP, term):
            term = marked[marked.lastindex or 0]
    return term
