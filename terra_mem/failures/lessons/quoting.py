"""Words that the shell reads as its own syntax unless they are quoted.

This works on a line's text, since a line that the shell refuses cannot be parsed.
"""

import re

from terra_mem.failures.lessons.words import WORD, typed_words

# By the character at fault, a word that was never meant for the shell.
_HAZARDS = {
    "[": r"[\w./@:+={-]*(?:(?<=/)\[+[\w.]+\]+|(?<=[\w.])\[(?:[a-z][\w,:=-]{2,}|\*|\d+(?!\]=)|)\])"
    r"[\w./\[\]=<>+{}*@-]*",
    "?": r"[\w./:@{}-]+\?[\w\[\]]+=[\w.,:%=&+/\[\]-]*",
    "(": r"(?:[\w.@-]+/)+\([\w.-]+\)/?[\w./()\[\]-]*|\([\w.-]+\)/[\w./()\[\]-]+"
    r"|[\w.%=:,-]*[\w%]\([\w.:,=-]+\)[\w.%=:,()-]*",
    "*": r"--?[\w-]+=[\w./{},*-]*\*[\w./{},*-]*",
    "`": r'(?:[\w-]+=)?"(?:\\.|[^"\\])*(?<!\\)`(?:\\.|[^"\\])*"',
}
_TAKING_A_PATTERN = ("-name", "-iname", "-path", "--include", "--exclude", "--glob", "-g")
_RANGE = r"\[\w-\w(?:\w-\w)*\]"


def find_quoting(failed: str, later: str) -> tuple[str, str] | None:
    """The character that the later line quotes and the failed one did not, and in which style."""
    for character in _HAZARDS:
        if _hazards(failed, character) and not _hazards(later, character):
            for word in typed_words(later):
                if character in word and (style := _style_of(word, character)):
                    return character, style
    return None


def quote_line(line: str, character: str, style: str) -> str:
    """The line with each word that this character endangers quoted in a style."""
    for hazard in reversed(_hazards(line, character)):
        word = hazard[0].rstrip(";")
        quoted = _quoted(word, character, style)
        line = line[: hazard.start()] + quoted + line[hazard.start() + len(word) :]
    return line


def endangered_words(line: str, character: str) -> list[str]:
    return [hazard[0] for hazard in _hazards(line, character)]


def _hazards(line: str, character: str) -> list[re.Match[str]]:
    if "<<" in line:  # a heredoc's body is no part of the command
        line = line[: line.index("<<")]
    found, previous = [], ""
    for match in re.finditer(WORD, line) if character in line else ():
        word = match[0].rstrip(";")
        after_option = character == "*" and previous in _TAKING_A_PATTERN
        shape = r"[\w./-]*\*[\w./*-]*" if after_option else _HAZARDS[character]
        if len(word) < 2000 and re.fullmatch(shape, word) and not re.search(_RANGE, word):
            found.append(match)
        previous = word
    return found


def _style_of(word: str, character: str) -> str:
    """A quotation mark or a backslash. `=` comes first if only an option's value is quoted."""
    if f"\\{character}" in word:
        return "\\"
    mark = re.match(r"""(?:-[\w-]+(=))?[^'"]*(['"])""", word)
    if not mark or (character == "`" and mark[2] == '"'):
        return ""
    return (mark[1] or "") + mark[2]


def _quoted(word: str, character: str, style: str) -> str:
    if character == "`":
        name, _, text = word.removesuffix('"').partition('"')
        if style == "\\" or re.search(r"['$\\]", text):  # single quotes would change more
            return re.sub(r"(?<!\\)`", r"\\`", word)
        return f"{name}'{text}'"
    if style == "\\":
        return re.sub(r"[][()?*&]", r"\\\g<0>", word)
    option = re.match(r"-[\w-]+=", word) if style.startswith("=") else None
    start = option.end() if option else 0
    return f"{word[:start]}{style[-1]}{word[start:]}{style[-1]}"
