"""Add and remove members of a JSON settings file, leaving every other character as it was.

Comments, a byte order mark, line ends and indentation survive, which no load and dump offers.
"""

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

JsonPath = Sequence[str | int]

_STRING_OR_COMMENT = re.compile(r'"(?:[^"\\\n]|\\.)*+"?|//[^\r\n]*|/\*.*?(?:\*/|\Z)|\A\ufeff', re.S)
_PRETTIER_WIDTH = 80
_GAP = re.compile(r"[\s,:]*")


class _Member(NamedTuple):
    name: str | int
    start: int
    value: int
    end: int


def load(text: str) -> Any:
    """Raises `json.JSONDecodeError`. A file with nothing in it has no settings."""
    plain = _blank_comments(text)
    return json.loads(plain) if plain.strip() else {}


def has_comments(text: str) -> bool:
    text = text.removeprefix("\ufeff")
    return _blank_comments(text) != text


def get(data: Any, path: JsonPath) -> Any:
    for name in path:
        data = data.get(name) if isinstance(data, dict) else None
    return data


def put(text: str, path: Sequence[str], value: Any) -> str:
    """Add a member that is not there, and the objects that lead to it."""
    if not _blank_comments(text).strip():
        text += ("\n" if text.strip("\ufeff") and not text.endswith("\n") else "") + "{}\n"
    *parents, name = path
    if get(load(text), parents) is None:
        return put(text, parents, {name: value})
    return _insert(text, parents, name, value)


def append(text: str, path: Sequence[str], value: Any) -> str:
    """Add an item to a list, and the list if it is not there."""
    if get(load(text), path) is None:
        return put(text, path, [value])
    return _insert(text, path, None, value)


def remove(text: str, path: JsonPath) -> str:
    """Take a member out, and each container that this leaves with nothing in it."""
    plain = _blank_comments(text)
    opening = _locate(plain, path[:-1])
    members, closing = _parse_members(plain, opening)
    gone = _find_member(members, path[-1])
    start, end = len(text[: gone.start].rstrip()), gone.end
    after_comment = plain[start - 1] != text[start - 1]
    if after_comment and not re.match(r",?[ \t]*[\r\n]", text[end:]):
        start = gone.start  # or what follows would join the comment's line
    if len(members) == 1:
        if len(path) > 1 and not (text[opening + 1 : start] + text[end:closing]).strip():
            return remove(text, path[:-1])
        return text[:start] + text[end:]
    if gone is members[-1]:
        comma = plain.rindex(",", 0, gone.start)
        return text[:comma] + text[comma + 1 : start] + text[end:]
    comma = plain.index(",", end)
    return text[:start] + text[end:comma] + text[comma + 1 :]


def _insert(text: str, path: JsonPath, name: str | None, value: Any) -> str:
    plain = _blank_comments(text)
    opening = _locate(plain, path)
    members, closing = _parse_members(plain, opening)
    label = "" if name is None else json.dumps(name, ensure_ascii=False) + ": "
    at = len(text[:closing].rstrip())  # after any comment on the last member
    if members and "\n" not in text[opening:closing]:
        added = " " + label + json.dumps(value, ensure_ascii=False)
    else:
        newline = "\r\n" if "\r\n" in text else "\n"
        step = found[1] if (found := re.search(r'\n([ \t]+)"', plain)) else "  "
        outer = _indent_at(text, opening)
        indent = _indent_at(text, members[-1].start) if members else outer + step
        lines = f"\n{label}{json.dumps(value, indent=step, ensure_ascii=False)}"
        added = _with_short_lists(lines.replace("\n", "\n" + indent)).replace("\n", newline)
        if not members and "\n" not in text[at:closing]:
            added += newline + outer
    last = members[-1].end if members else at
    return text[:last] + ("," if members else "") + text[last:at] + added + text[at:]


def _with_short_lists(text: str) -> str:
    """A list of strings on one line where it fits, or Prettier's check would fail on our part."""

    def join(found: re.Match[str]) -> str:
        items = " ".join(item.strip() for item in found[2].split("\n")[1:])
        line = f"{found[1]}[{items}]{found[3]}"
        return line if len(line) <= _PRETTIER_WIDTH else found[0]

    return re.sub(r'(?m)^(.*)\[((?:\n[ \t]*".*",?)+)\n[ \t]*\](,?)', join, text)


def _blank_comments(text: str) -> str:
    """The text with spaces for comments, so that positions in it are positions in the text."""

    def blank(found: re.Match[str]) -> str:
        unclosed = found[0].startswith("/*") and not found[0].endswith("*/")
        return found[0] if found[0][0] == '"' or unclosed else re.sub(r"[^\n]", " ", found[0])

    return _STRING_OR_COMMENT.sub(blank, text)


def _locate(plain: str, path: JsonPath) -> int:
    position = _skip_separators(plain, 0)
    for name in path:
        position = _find_member(_parse_members(plain, position)[0], name).value
    return position


def _find_member(members: list[_Member], name: str | int) -> _Member:
    return next(member for member in reversed(members) if member.name == name)  # the last wins


def _parse_members(plain: str, opening: int) -> tuple[list[_Member], int]:
    """The members of the object or list that opens here, and where it closes."""
    decode = json.JSONDecoder().raw_decode
    members: list[_Member] = []
    end = opening + 1
    while plain[start := _skip_separators(plain, end)] not in "]}":
        name, end = decode(plain, start) if plain[opening] == "{" else (len(members), start)
        value = _skip_separators(plain, end)
        end = decode(plain, value)[1]
        members.append(_Member(name, start, value, end))
    return members, start


def _skip_separators(plain: str, position: int) -> int:
    found = _GAP.match(plain, position)
    return found.end() if found else position


def _indent_at(text: str, position: int) -> str:
    line = text[text.rfind("\n", 0, position) + 1 : position]
    return line[: len(line) - len(line.lstrip(" \t"))]
