"""Read and write the JSON Lines of procedures and runs, with each fault and its line named.

`jsonlines` is slow to import, so the logs that every hook reads and appends to go through `files`.
"""

import io
import json
from collections.abc import Iterable, Iterator
from typing import Any

import jsonlines

from terra_mem.errors import BadFile, Refused
from terra_mem.store.files import Json, redacted, replace_file

MAX_NESTING = 20


def read_json_lines(text: str, path: str) -> Iterator[tuple[int, Json | BadFile]]:
    """Yield each line's number with its object, or with its fault. Blank lines are passed over."""
    lines = numbered_lines(text)
    reader = jsonlines.Reader(lines.values(), loads=parse_json_line)
    for number in lines:
        try:
            yield number, reader.read(type=dict)
        except Refused as error:
            yield number, BadFile(path, number, str(error))


def format_json_lines(records: Iterable[Json]) -> str:
    """Return the records as text, one a line, unredacted."""
    text = io.StringIO()
    jsonlines.Writer(text).write_all(records)
    return text.getvalue()


def write_json_lines(path: str, records: Iterable[Json]) -> None:
    """Redact the records and put their file in place, whole or not at all."""
    replace_file(path, format_json_lines(map(redacted, records)))


def numbered_lines(text: str) -> dict[int, str]:
    """Return the lines that are not blank, by number."""
    lines = (line.strip().lstrip("\ufeff") for line in text.split("\n"))
    return {number: line for number, line in enumerate(lines, 1) if line}


def parse_json_line(line: str | bytes) -> Json:
    """Parse one object, more strictly than `json` does, or refuse it with the cause."""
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
