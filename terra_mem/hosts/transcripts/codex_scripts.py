"""Codex's code mode, where the model calls the shell from JavaScript that we read and never run."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress

from terra_mem.hosts.base import CommandOutcome
from terra_mem.hosts.codex import codex_exit_outcome, parse_codex_outcome
from terra_mem.store.files import Json

_STRING = r""""(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'|`(?:[^`\\]|\\.)*+`"""
_TOKEN = re.compile(
    r"tools\.(?P<tool>\w+)\("
    rf"""|["']?\b(?P<key>cmd|command|workdir|session_id)["']?\s*:\s*(?P<value>{_STRING}|\d+)"""
    rf"(?P<joined>\s*\+)?|{_STRING}",
    re.DOTALL,
)
_TOOLS = ("exec_command", "shell_command", "write_stdin")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "\n": ""}


def parse_script_commands(script: str, printed: list[str]) -> Iterator[tuple[Json, CommandOutcome]]:
    """The arguments of each shell call, and its end as far as the script printed it."""
    calls = _parse_calls(script)
    header, _, first = (printed[0] if printed else "").partition("Output:\n")
    parts = [part for part in (first, *printed[1:]) if part.strip()]
    results = [result for part in parts for result in _parse_results(part)]
    if len(results) == len(calls):
        yield from zip(calls, results, strict=True)
    elif header.startswith("Script completed"):
        output = "\n".join(parts) if len(calls) == 1 else ""
        yield from (
            (call, CommandOutcome(output=output)) for call in calls if "session_id" not in call
        )


def _parse_calls(script: str) -> list[Json]:
    """Only literal arguments are known. One that the script computes is left out."""
    calls: list[Json] = []
    arguments: Json = {}
    for token in _TOKEN.finditer(script):
        if token["tool"]:
            arguments = {}
            calls += [arguments] if token["tool"] in _TOOLS else []
        elif token["key"] and not token["joined"]:
            value = token["value"]
            if not (value.startswith("`") and re.search(r"(?<!\\)\$\{", value)):
                arguments.setdefault(token["key"], _parse_literal(value))
    return calls


def _parse_literal(value: str) -> str:
    if value.isdecimal():
        return value
    with suppress(ValueError):
        return str(json.loads(value))
    return re.sub(r"(?s)\\(.)", lambda found: _ESCAPES.get(found[1], found[1]), value[1:-1])


def _parse_results(part: str) -> list[CommandOutcome]:
    try:
        return list(_find_results(json.loads(part)))
    except ValueError:
        return [outcome] if (outcome := parse_codex_outcome(part)) else []


def _find_results(value: object) -> Iterator[CommandOutcome]:
    if isinstance(value, dict) and isinstance(output := value.get("output"), str):
        if type(code := value.get("exit_code")) is int:
            yield codex_exit_outcome(code, output)
        elif value.get("session_id") is not None:
            yield CommandOutcome(
                output=output, status="background", process=str(value["session_id"])
            )
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _find_results(item)
