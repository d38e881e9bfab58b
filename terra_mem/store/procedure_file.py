"""A procedure's file: a header line, then one line a step."""

import json
import os
import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from terra_mem.errors import BadFile, Refused
from terra_mem.store.config import FORMAT
from terra_mem.store.files import Json, read_text, refuse_escaping_links
from terra_mem.store.json_lines import format_json_lines, read_json_lines
from terra_mem.store.procedures import SUFFIX, Procedure, Step, validate_name

MAX_STEPS = 500
MAX_COMMAND_BYTES = 100_000  # Linux passes no longer argument to bash than 128 KiB
MAX_TIMEOUT = 7 * 86400

# Through these a value would be run as code, or change how the checked text is read.
_SHELL_SETTINGS = ("BASH_ENV", "BASHOPTS", "SHELLOPTS", "IFS", "PS4", "CDPATH", "LD_PRELOAD")
_BOOLEANS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_UNITS = {"": 1, "s": 1, "m": 60, "h": 3600}


def read_procedures(folder: str) -> tuple[list[Procedure], list[BadFile]]:
    """Every procedure in a folder by name, and the files that were skipped."""
    found: dict[str, Procedure] = {}
    problems = []
    try:
        paths = list_jsonl_files(folder)
    except BadFile as problem:
        return [], [problem]
    for path in paths:
        try:
            procedure = read_procedure(path)
            if (first := found.setdefault(procedure.name.casefold(), procedure)) is not procedure:
                other = os.path.basename(first.path)
                raise BadFile(path, 1, f"only letter case tells it from {other}; rename one")
        except BadFile as problem:
            problems.append(problem)
    return [found[name] for name in sorted(found)], problems


def list_jsonl_files(folder: str) -> list[str]:
    refuse_escaping_links(folder)
    try:
        names = sorted(os.listdir(folder))
    except (FileNotFoundError, NotADirectoryError):
        return []
    except OSError as error:
        raise BadFile(folder, 1, f"cannot be read: {error.strerror}") from None
    return [os.path.join(folder, n) for n in names if n.lower().endswith(SUFFIX) and n[0] != "."]


def name_from_path(path: str) -> str:
    return os.path.basename(path)[: -len(SUFFIX)]


def read_procedure(path: str) -> Procedure:
    return parse_procedure(read_text(path), path)


def parse_procedure(text: str, path: str) -> Procedure:
    """The file's name is the procedure's."""
    procedure, steps, line = None, [], 1
    try:
        name = validate_name(name_from_path(path))
        for line, record in read_json_lines(text, path):
            if isinstance(record, BadFile):
                raise record
            if procedure is None and "command" not in (key.strip().lower() for key in record):
                fields = _parse_fields(record, _HEADER_KEYS)
                fields.pop("format", None)
                procedure = Procedure(name, path=path, line=line, **fields)
                continue
            procedure = procedure or Procedure(name, path=path, line=line)
            steps.append(_parse_step(record, line))
            if len(steps) > MAX_STEPS:
                raise Refused(f"more than the limit of {MAX_STEPS} steps")
    except BadFile:
        raise
    except Refused as error:
        raise BadFile(path, line, str(error)) from None
    if procedure is None:
        raise BadFile(path, 1, "the file is empty; it needs a header line, then one line a step")
    return procedure._replace(steps=tuple(steps))


def procedure_records(procedure: Procedure) -> list[Json]:
    """The lines of its file, without the keys that say nothing."""
    header = {"format": FORMAT} | _to_record(procedure, _HEADER_KEYS)
    return [header, *(_to_record(step, _STEP_KEYS) for step in procedure.steps)]


def procedure_text(procedure: Procedure, through: Callable[[Json], Json] = dict) -> str:
    return format_json_lines(map(through, procedure_records(procedure)))


def parse_parameters(texts: Iterable[str]) -> dict[str, str | None]:
    """From `NAME` and `NAME=VALUE`."""
    pairs = (text.partition("=") for text in texts)
    return {name.strip(): value if equals else None for name, equals, value in pairs}


def known_keys() -> list[str]:
    return [*_HEADER_KEYS, *_STEP_KEYS]


def _to_record(item: Procedure | Step, keys: Iterable[str]) -> Json:
    record = {}
    for key in keys:
        value = getattr(item, key, None)
        if (value is False) if key == "enabled" else value:
            record[key] = dict(value) if isinstance(value, Mapping) else value
    return record | {key: value for key, value in item.extra.items() if key not in record}


def _parse_step(record: Json, line: int) -> Step:
    fields = _parse_fields(record, _STEP_KEYS)
    if not fields.get("command"):
        raise Refused('a step needs a "command"')
    return Step(line=line, **fields)


def _parse_fields(record: Json, readers: Mapping[str, Callable[[Any], Any]]) -> Json:
    fields: Json = {"extra": {}}
    for given, value in record.items():
        key = given.strip().lower()
        # Version 0.2.0 kept any value of "check", as a key that it did not know.
        if key not in readers or (key == "check" and str(value).strip().lower() not in _BOOLEANS):
            fields["extra"][given] = value
        elif key in fields:
            raise Refused(f"the key {key!r} is given twice")
        elif value is not None and value != "":
            try:
                fields[key] = readers[key](value)
            except Refused as error:
                raise Refused(f'"{key}" {error}') from None
    return fields


def _format(value: Any) -> int:
    version = str(value).strip().removesuffix(".0")
    if not version.isdecimal() or not version.strip("0"):
        raise Refused(f"must be {FORMAT}, not {value!r}")
    if version.lstrip("0") != str(FORMAT):
        raise Refused(f"{version} is newer than this terra-mem reads ({FORMAT}); upgrade terra-mem")
    return FORMAT


def _text(value: Any) -> str:
    if isinstance(value, bool | list | dict):
        raise Refused(f"must be a string, not {json.dumps(value)[:60]}")
    if "\0" in str(value):
        raise Refused("holds a NUL character")
    return str(value).encode(errors="replace").decode()


def _stripped_text(value: Any) -> str:
    return _text(value).strip()


def _command(value: Any) -> str:
    command = _text(value).replace("\r\n", "\n")
    if len(command.encode()) > MAX_COMMAND_BYTES:
        raise Refused(f"is over the limit of {MAX_COMMAND_BYTES:,} bytes; put it in a script")
    trimmed = command.strip()
    return command.lstrip() if trimmed.endswith("\\") else trimmed


def _boolean(value: Any) -> bool:
    if (truth := _BOOLEANS.get(str(value).strip().lower())) is None:
        raise Refused(f"must be true or false, not {value!r}")
    return truth


def _reason(value: Any) -> str:
    if str(value).strip().lower() in _BOOLEANS:
        raise Refused("must give the reason in words")
    return _stripped_text(value)


def _seconds(value: Any) -> float:
    found = re.fullmatch(r"(\d{1,9}(?:\.\d{1,20})?) ?([smh]?)", str(value).strip().lower())
    seconds = float(found[1]) * _UNITS[found[2]] if found else 0.0
    if not 0 < seconds <= MAX_TIMEOUT:
        raise Refused(f"must be a number of seconds, above 0 and up to a week, not {value!r}")
    return int(seconds) if seconds.is_integer() else seconds


def _list(value: Any) -> tuple[str, ...]:
    items = value if isinstance(value, list) else _text(value).split(",")
    return tuple(
        dict.fromkeys(filter(None, (_stripped_text(item) for item in items if item is not None)))
    )


def _parameters(value: Any) -> dict[str, str | None]:
    given = value if isinstance(value, dict) else parse_parameters(_list(value))
    for name in given:
        if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
            raise Refused(f"are environment variables, and {name!r} cannot name one")
        if name in _SHELL_SETTINGS:
            raise Refused(f"cannot include {name}, which changes how the shell runs every step")
    return {name: _default(default) for name, default in given.items()}


def _default(value: Any) -> str | None:
    return None if value is None else json.dumps(value) if type(value) is bool else _text(value)


_HEADER_KEYS: dict[str, Callable[[Any], Any]] = {
    "format": _format,
    "id": _stripped_text,
    "title": _stripped_text,
    "description": _stripped_text,
    "params": _parameters,
    "validate": _command,
    "rollback": _command,
    "acknowledged": _reason,
    "tags": _list,
    "entities": _list,
    "source": _stripped_text,
    "enabled": _boolean,
    "check": _boolean,
}
_STEP_KEYS: dict[str, Callable[[Any], Any]] = {
    "command": _command,
    "pre": _command,
    "post": _command,
    "cwd": _stripped_text,
    "timeout": _seconds,
    "privileged": _boolean,
    "acknowledged": _reason,
    "unverified": _boolean,
    "requires": _stripped_text,
    "expects": _stripped_text,
}
