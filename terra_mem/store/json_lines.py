"""JSON Lines that people may have edited, where each fault is named with its line."""

import json
from collections.abc import Iterator
from typing import Any

from terra_mem.errors import BadFile, Refused
from terra_mem.store.files import Json

MAX_NESTING = 20


def objects_in(text: str, path: str) -> Iterator[tuple[int, Json]]:
    """Each line's number and object. Blank lines are skipped."""
    for number, line in enumerate(text.split("\n"), 1):
        if not (line := line.strip().lstrip("\ufeff")):
            continue
        try:
            found = json.loads(line, object_pairs_hook=_without_repeats, parse_constant=_refuse)
            _check_nesting(found)
        except json.JSONDecodeError as error:
            cause = f"not valid JSON at column {error.colno} ({error.msg}); write one object a line"
            raise BadFile(path, number, cause) from None
        except RecursionError:
            raise BadFile(path, number, f"nested more than {MAX_NESTING} deep") from None
        except (Refused, ValueError) as error:
            raise BadFile(path, number, str(error)) from None
        if not isinstance(found, dict):
            raise BadFile(path, number, "each line must be one JSON object, {...}")
        yield number, found


def _without_repeats(pairs: list[tuple[str, Any]]) -> Json:
    found: Json = {}
    for key, value in pairs:
        if key in found:  # a reviewer would read the first, and the last would run
            raise Refused(f"the key {key!r} is given twice")
        found[key] = value
    return found


def _refuse(constant: str) -> None:
    raise Refused(f"{constant} is not a JSON value")


def _check_nesting(value: Any, depth: int = 0) -> None:
    if depth > MAX_NESTING:
        raise RecursionError
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            _check_nesting(item, depth + 1)
