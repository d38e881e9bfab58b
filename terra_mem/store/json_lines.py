"""JSON Lines that people may have edited, with each fault named."""

import json
from collections.abc import Iterator
from typing import Any

from terra_mem.errors import BadFile, Refused
from terra_mem.store.files import Json

MAX_NESTING = 20


def parse_json_lines(text: str, path: str) -> Iterator[tuple[int, Json]]:
    """Each line's number and object, up to the first fault."""
    for number, line in numbered_lines(text):
        try:
            found = parse_json_line(line)
        except Refused as error:
            raise BadFile(path, number, str(error)) from None
        yield number, found


def numbered_lines(text: str) -> Iterator[tuple[int, str]]:
    """Without the blank ones."""
    lines = (line.strip().lstrip("\ufeff") for line in text.split("\n"))
    return ((number, line) for number, line in enumerate(lines, 1) if line)


def parse_json_line(line: str) -> Json:
    try:
        found = json.loads(
            line, object_pairs_hook=_refuse_duplicate_keys, parse_constant=_refuse_constant
        )
        _check_nesting(found)
    except json.JSONDecodeError as error:
        cause = f"not valid JSON at column {error.colno} ({error.msg}); write one object a line"
        raise Refused(cause) from None
    except RecursionError:
        raise Refused(f"nested more than {MAX_NESTING} deep") from None
    except ValueError:
        raise Refused("a number is too long") from None
    if not isinstance(found, dict):
        raise Refused("each line must be one JSON object, {...}")
    return found


def _refuse_duplicate_keys(pairs: list[tuple[str, Any]]) -> Json:
    found: Json = {}
    for key, value in pairs:
        if key in found:  # a reviewer would read the first, and the last would run
            raise Refused(f"the key {key!r} is given twice")
        found[key] = value
    return found


def _refuse_constant(constant: str) -> None:
    raise Refused(f"{constant} is not a JSON value")


def _check_nesting(value: Any, depth: int = 0) -> None:
    if depth > MAX_NESTING:
        raise RecursionError
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            _check_nesting(item, depth + 1)
