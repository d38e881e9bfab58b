"""Search with a long alternation, and compile only the branches whose words are in the text.

Compiling every cue takes several times as long as the rest of a hook, and a sentence can match few.
The patterns are in lower case, without flags or named groups, and escape a literal parenthesis.
"""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cache

# What a branch needs: all of its literals, and for each of its groups what one branch there needs.
_Needs = tuple[list[str], list[list["_Needs"]]]

_ATOM = (
    r"(\(\?:[^()]*\)|\(\?(?::|<?[=!])|[()|]|[a-z ]+|\\.|\[[^\]]*\]|.)"
    r"(?:([?*]|\{0,\d*\})|\+|\{[\d,]+\})?\??"
)
_SEARCHES_TO_COMPILE = 100  # a process that lives so long is faster with the whole pattern
_searches: Counter[str] = Counter()


def search_words(text: str, pattern: str) -> bool:
    """Whether the pattern matches whole words of the text. `^` and `$` are those of a line."""
    _searches[pattern] += 1
    if _searches[pattern] > _SEARCHES_TO_COMPILE:
        return bool(_compile_branch(f"(?:{pattern})").search(text))
    return search_by_branch(text, pattern)


def search_by_branch(text: str, pattern: str) -> bool:
    return any(
        _may_match(needs, text) and _compile_branch(branch).search(text)
        for branch, needs in _branches(pattern)
    )


@cache
def _compile_branch(branch: str) -> re.Pattern[str]:
    return re.compile(rf"(?m)\b{branch}\b")


def _may_match(needs: _Needs, text: str) -> bool:
    literals, groups = needs
    for literal in literals:
        if literal not in text:
            return False
    return all(any(_may_match(branch, text) for branch in group) for group in groups)


@cache
def _branches(pattern: str) -> list[tuple[str, _Needs]]:
    return _parse_branches(re.finditer(_ATOM, pattern + ")"))[0]


def _parse_branches(atoms: Iterator[re.Match[str]]) -> tuple[list[tuple[str, _Needs]], bool]:
    """The branches up to the closing parenthesis, and whether their group is optional."""
    branches: list[tuple[str, _Needs]] = []
    needs: _Needs = ([], [])
    start = -1
    for atom in atoms:
        source, optional = atom[1], bool(atom[2])
        start = atom.start() if start < 0 else start
        if source in ("|", ")"):
            branches.append((atom.string[start : atom.start()], needs))
            needs, start = ([], []), -1
            if source == ")":
                return branches, optional
        elif source[0] == "(":
            is_whole = source[-1] == ")"
            inner, optional = (
                (_branches(source[3:-1]), optional) if is_whole else _parse_branches(atoms)
            )
            if source.startswith("(?:") and not optional:
                needs[1].append([branch_needs for _, branch_needs in inner])
        elif source[0].isalpha() or source[0] == " ":
            needs[0].append(source[:-1] if optional else source)
    raise ValueError("a parenthesis is not closed")
