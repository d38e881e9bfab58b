"""Lines that hold an error's words without being that error: source, assertions, warnings."""

import re

# Source, diffs, assertions and passing tests.
_MENTION = (
    r"\[terra-mem |\((?:pass|skip|fail)\) |[✓✔] |\bPASSED\b|\.\.\. ok$|\bAssertionError\b"
    r"|^(?:\S+: )?\s*(?:[Rr]eceived|[Ee]xpected|[Aa]ctual|got|want|left|right)\b[\w ]{0,20}:"
    r"|^(?:[>E]\s+)?(?:assert|raise|throw|return|echo|printf?|except|expect|self\.assert\w+)[ (]"
    r"|\b(?:assert\w*|raises|expect|toThrow\w*|throw new \w+)\(|^E\s+[-+?] |^FAILED .* - assert "
    r"|^(?:[+-]\s|>\s(?!Could not |Unknown )|[+-][\w'\"]+[ (]|//|# |--- |=== |ok \d+ )"
    r"|^\d+(?:\s*[|│┃]| [-+~] |: {2})"
)
_CARETS = r"[\s|│]*(?:~*\^[\^~-]*|~{2,})(?:\s|$)"
_PYTHON_FRAME = r'\s*File ".*", line \d'
# A statement, or a linter's finding: what these put in quotation marks is the source's text.
_QUOTES_SOURCE = (
    r"(?:[a-z_][\w.]*!?\(|(?:[\w.]+,? ){1,3}:?= |(?:if|elif|case|when|puts) |\d+:\d+ +\w"
    r"|\S+\.\w+(?::\d+:\d+|\(\d+,\d+\)): )"
)
_LITERAL = r"\"(?:[^\"\\]|\\.)*\"|(?<!\w)'[^']*'|`[^`]*`"
_WARNING = (
    r"(?i)^(?:\W?\d[\d/:.,TZ+-]+\W? +){0,2}(?:\S+ +){0,2}\W{0,2}"
    r"(?:\w*warn(?:ing)?|hint|note|info|debug)\b|\blevel\W{1,4}(?:warn|info|debug)"
)


def is_mention(line: str, span: tuple[int, int]) -> bool:
    """Whether the message at `span` is only quoted."""
    if re.search(_MENTION, line):
        return True
    if line[0] in "'\"":  # a string, unless a sentence goes on: `'jq' is not recognized`
        named = re.match(rf"(?:{_LITERAL}) [a-z]", line)
        return not named or span[1] <= named.end()
    return bool(re.match(_QUOTES_SOURCE, line)) and any(
        text.start() < span[0] and span[1] < text.end() for text in re.finditer(_LITERAL, line)
    )


def is_excerpt(before: str, line: str, after: str) -> bool:
    """Whether its neighbours show a line to be source, from a compiler or in a traceback."""
    in_frame = _indent(line) > _indent(before) and re.match(_PYTHON_FRAME, before)
    return bool(in_frame or re.match(_CARETS, after[:300]))


def is_warning(line: str) -> bool:
    return re.search(_WARNING, line) is not None


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
